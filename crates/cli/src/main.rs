//! The command line. It parses, calls the engine and prints; `docs/cli.md` is its contract.

mod amounts;
mod arguments;
mod batches;
mod capacity;
mod cluster;
mod commands;
mod compare;
mod disk;
mod follow;
mod installation;
mod logs;
mod machine;
mod machine_report;
mod optimizing;
mod print;
mod progress;
mod recipes;
mod report;
mod steering;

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
    match command {
        Command::Runner { detach: true } => runner::start_detached(&Home::locate()?).map(|()| true),
        Command::Runner { detach: false } => runner::serve(&Home::locate()?).await.map(|()| true),
        Command::Machine(command) => machine::run(&open_engine().await?, command, json).await,
        Command::Cluster(command) => cluster::run(&open_engine().await?, *command, json).await.map(|()| true),
        Command::Installation(command) => installation::run(command, json).await.map(|()| true),
        Command::Recipe(command) => recipes::run(command, json).await,
        Command::Steering(command) => commands::Client { engine: open_engine().await?, json }.steer(command).await,
        Command::Client(command) => commands::Client { engine: open_engine().await?, json }.run(command).await,
    }
}

async fn open_engine() -> Result<Engine> {
    Engine::open(Home::locate()?, Arc::new(runner::start_detached)).await
}
