//! The command line. It parses, calls the engine and prints; `docs/cli.md` is its contract.

mod arguments;
mod commands;
mod follow;
mod print;
mod progress;
mod report;

use std::{process::ExitCode, sync::Arc};

use arguments::{Arguments, Command};
use clap::Parser;
use press_engine::{Engine, Home, runner};
use press_records::Result;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    match run(command, json).await {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            print::error(&error, json);
            ExitCode::FAILURE
        }
    }
}

/// Whether the work succeeded.
async fn run(command: Command, json: bool) -> Result<bool> {
    let home = Home::locate()?;
    match command {
        Command::Runner { detach: true } => runner::start_detached(&home).map(|()| true),
        Command::Runner { detach: false } => runner::serve(&home).await.map(|()| true),
        Command::Client(command) => {
            let engine = Engine::open(home, Arc::new(runner::start_detached)).await?;
            commands::Client { engine, json }.run(command).await
        }
    }
}
