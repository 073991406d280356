//! The command line. It parses, calls the engine and prints; `docs/reference/cli.md` is its contract.

mod amounts;
mod arguments;
mod batches;
mod capacity;
mod capacity_report;
mod catalogue;
mod client;
mod cluster;
mod commands;
mod compare;
mod disk;
mod findings_report;
mod flags;
mod follow;
mod help;
mod installation;
mod logs;
mod machine;
mod machine_report;
mod optimizing;
mod print;
mod progress;
mod recipes;
mod report;
mod serving;
mod steering;
mod using;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::{CommandFactory, FromArgMatches};
use client::{Client, open_engine};
use press_engine::{Home, Program};
use press_records::Result;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let (succeeded, json) =
        match help::command().try_get_matches().and_then(|given| Arguments::from_arg_matches(&given)) {
            Ok(Arguments { command, json }) => (run(command, json).await, json),
            Err(misuse) if misuse.use_stderr() => misuse.exit(),
            Err(help) => {
                print::written(help.print());
                (Ok(true), false)
            }
        };
    match succeeded.and_then(|succeeded| print::finish().map(|()| succeeded)) {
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
    match command {
        Command::Runner { detach: true } => Program::own()?.start_runner(&Home::locate()?).map(|()| true),
        Command::Runner { detach: false } => Ok(press_runner::serve_and_log(&Home::locate()?).await),
        Command::Catalogue { action } => catalogue::run(&open_engine().await?, action, json).await.map(|()| true),
        Command::Mcp => press_mcp::serve(open_engine().await?).await.map(|()| true),
        Command::Machine(command) => machine::run(&open_engine().await?, command, json).await,
        Command::Cluster(command) => cluster::run(*command, json).await.map(|()| true),
        Command::Installation(command) => installation::run(command, json, Arguments::command).await.map(|()| true),
        Command::Recipe(command) => recipes::run(command, json).await,
        Command::Steering(command) => Client { engine: open_engine().await?, json }.steer(command).await,
        Command::Client(command) => Client { engine: open_engine().await?, json }.run(command).await,
    }
}
