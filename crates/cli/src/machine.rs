//! The commands about this machine: its hardware, its environments and its Hugging Face token.

use std::{
    io::{IsTerminal, stdin},
    path::PathBuf,
};

use clap::{Subcommand, builder::PossibleValuesParser};
use press_engine::{Engine, Operation, PROVIDERS, ProofStep, Scoring, target_named};
use press_records::{Context, Error, Result};
use serde_json::json;

use crate::{
    flags::{SetupFlags, trust},
    machine_report::{self as report, Planned},
    print,
    progress::Progress,
};

#[derive(Subcommand)]
pub enum MachineCommand {
    /// Show this machine's hardware, test its providers, and name each problem with its fix
    Doctor {
        /// Run a built-in model on each provider, from its environment to its timing, and write a report for a bug
        #[arg(long)]
        prove: bool,
        /// Prove only this one, even if it has to be set up first
        #[arg(long, requires = "prove", ignore_case = true)]
        #[arg(value_parser = PossibleValuesParser::new(PROVIDERS.map(|(name, ..)| name)))]
        provider: Vec<String>,
    },
    /// List the Python environments, or plan, build, repair or remove one
    Env {
        #[command(subcommand)]
        action: Option<Box<EnvironmentAction>>,
    },
    /// Say which Hugging Face token is used, or keep one in the system keyring
    Token {
        #[command(subcommand)]
        action: Option<TokenAction>,
    },
}

#[derive(Subcommand)]
pub enum EnvironmentAction {
    /// List the environments
    List,
    /// Show what recipes need, and how much would be downloaded. Installs nothing
    Plan {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Also find the version of every package
        #[arg(long)]
        resolve: bool,
        /// Consent to the requirements files, whose packages may run code as they are resolved
        #[arg(long, requires = "resolve")]
        trust: bool,
        #[command(flatten)]
        setup: SetupFlags,
    },
    /// Build the environment of a recipe or a provider ahead of its first job, and print the path of its Python
    Prepare {
        #[arg(value_name = "PATH")]
        recipe: Option<PathBuf>,
        #[arg(long, default_value = "cpu", conflicts_with = "recipe", ignore_case = true)]
        #[arg(value_parser = PossibleValuesParser::new(PROVIDERS.map(|(name, ..)| name)))]
        provider: String,
        /// Consent to the recipe's requirements file
        #[arg(long)]
        trust: bool,
        #[command(flatten)]
        setup: SetupFlags,
    },
    /// Build an environment again from nothing
    Repair { id: String },
    /// Delete environments. A job that needs one builds it again
    Remove {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
}

#[derive(Subcommand)]
pub enum TokenAction {
    /// Read a token from standard input, and keep it in the system keyring
    Set,
    /// Take it out of the keyring
    Forget,
}

/// Whether the work succeeded.
pub async fn run(engine: &Engine, command: MachineCommand, json: bool) -> Result<bool> {
    match command {
        MachineCommand::Doctor { prove: true, provider } => {
            let progress = Progress::new();
            let said = |step: &ProofStep| {
                let line = report::proof_step(step);
                progress.above(|| if json { print::aside(&line) } else { print::text(&line) });
            };
            let prove = async |operation: &Operation<'_>| engine.prove(&provider, operation, &said).await;
            let proof = with_progress(engine, &progress, "proof", prove).await?;
            progress.above(|| print::either(json, &proof, || report::proof(&proof)));
            Ok(proof.passed)
        }
        MachineCommand::Doctor { .. } => {
            let diagnosis = with_operation(engine, async |operation| engine.diagnose(operation).await).await?;
            print::either(json, &diagnosis, || report::diagnosis(&diagnosis));
            Ok(diagnosis.problems.is_empty())
        }
        MachineCommand::Env { action } => {
            environments(engine, action.map_or(EnvironmentAction::List, |it| *it), json).await
        }
        MachineCommand::Token { action } => {
            match action {
                Some(TokenAction::Set) => engine.save_token(read_token()?).await?,
                Some(TokenAction::Forget) => engine.forget_token().await?,
                None => {}
            }
            let source = engine.token_source();
            print::either(json, &json!({ "source": source }), || report::token(source).to_owned());
            Ok(true)
        }
    }
}

async fn environments(engine: &Engine, action: EnvironmentAction, json: bool) -> Result<bool> {
    match action {
        EnvironmentAction::Plan { paths, resolve, trust: given, setup } => {
            let (setup, trust, mut plans) = (setup.setup(), trust(given), Vec::new());
            for path in &press_engine::recipes::find(&paths)? {
                let mut planned =
                    Planned { review: engine.review(path, &setup, &Scoring::default()).await?, packages: None };
                if resolve && planned.review.error.is_none() {
                    match with_operation(engine, async |operation| {
                        engine.resolve_recipe(path, &setup, &trust, operation).await
                    })
                    .await
                    {
                        Ok(packages) => planned.packages = Some(packages),
                        Err(error) if error.is_cancelled() => return Err(error),
                        Err(error) => planned.review.error = Some(error),
                    }
                }
                plans.push(planned);
            }
            print::either(json, &plans, || report::plans(&plans));
            return Ok(plans.iter().all(|planned| planned.review.error.is_none()));
        }
        EnvironmentAction::Prepare { recipe, provider, trust: given, setup } => {
            let prepare = async |operation: &Operation<'_>| match &recipe {
                Some(path) => engine.prepare_recipe(path, &setup.setup(), &trust(given), operation).await,
                None => {
                    engine.prepare_provider(&target_named(&provider)?, &setup.setup().extra_packages, operation).await
                }
            };
            let built = with_operation(engine, prepare).await?;
            print::either(json, &built, || built.python.clone());
        }
        EnvironmentAction::Repair { id } => {
            let built =
                with_operation(engine, async |operation| engine.repair_environment(&id, operation).await).await?;
            print::either(json, &built, || report::environments(std::slice::from_ref(&built)));
        }
        EnvironmentAction::Remove { ids } => {
            ids.iter().try_for_each(|id| engine.remove_environment(id))?;
            print::either(json, &engine.environments(), || format!("Removed {}.", ids.join(", ")));
        }
        EnvironmentAction::List => {
            let all = engine.environments();
            print::either(json, &all, || report::environments(&all));
        }
    }
    Ok(true)
}

/// With a progress bar, and with Ctrl-C as a cancel that cleans up.
pub async fn with_operation<T>(engine: &Engine, work: impl AsyncFnOnce(&Operation<'_>) -> Result<T>) -> Result<T> {
    with_progress(engine, &Progress::new(), "environment", work).await
}

pub async fn with_progress<T>(
    engine: &Engine,
    progress: &Progress,
    stage: &str,
    work: impl AsyncFnOnce(&Operation<'_>) -> Result<T>,
) -> Result<T> {
    let operation = engine.operation(|done, activity| progress.show(stage, done, activity))?;
    let cancel = operation.canceller();
    let listening = tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| cancel()) });
    let result = work(&operation).await;
    listening.abort();
    result
}

/// Never an argument, which other users and the shell's history could read.
fn read_token() -> Result<String> {
    if stdin().is_terminal() {
        print::aside("Paste your Hugging Face token. It is not shown.");
        return console::Term::stderr().read_secure_line().map_err(Error::internal);
    }
    std::io::read_to_string(stdin()).doing("read", "standard input")
}
