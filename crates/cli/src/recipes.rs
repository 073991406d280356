//! The commands that work on recipes without running them.

use clap::Subcommand;
use press_records::Result;

#[derive(Subcommand)]
pub enum RecipeCommand {}

/// Whether the work succeeded.
pub async fn run(command: RecipeCommand, _json: bool) -> Result<bool> {
    match command {}
}
