//! The commands about the installation itself: its settings, its versions and its shell completions.

use std::path::PathBuf;

use clap::{Args, Subcommand, builder::BoolishValueParser};
use press_engine::{About, DataFolder, units};
use press_records::{Result, Settings, Theme};
use serde::Serialize;

use crate::{
    amounts,
    client::open_engine,
    cluster::one_of,
    print::{self, table},
};

#[derive(Subcommand)]
pub enum InstallationCommand {
    /// Show or change the settings
    Settings(Changes),
    /// Show the versions of Olive Press and of what it installs, and where its data is
    About,
    /// Print the script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Changes {
    /// The largest drop in accuracy, or in another score against labels, that is still accepted
    #[arg(long, value_name = "POINTS")]
    max_accuracy_drop: Option<f64>,
    /// With no labels, the least agreement with the baseline that is still accepted
    #[arg(long, value_name = "0..1")]
    min_agreement: Option<f64>,
    /// The largest drop that is accepted in one score, in its unit, as in perplexity=3 or perplexity=default
    #[arg(long, value_name = "SCORE=DROP", value_parser = limit)]
    limit: Vec<(String, Option<f64>)>,
    /// For new jobs that are given none of their own: 2h, say, or none
    #[arg(long, value_name = "TIME", value_parser = amounts::time_limit)]
    time_limit: Option<u32>,
    /// Whether a desktop notification says when the queue ends
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    notify: Option<bool>,
    /// The most builds of a batch at once, or 0 to follow the number of cores
    #[arg(long, value_name = "N")]
    concurrency: Option<u32>,
    /// The window's theme
    #[arg(long, value_parser = one_of::<Theme>(&["system", "light", "dark"]))]
    theme: Option<Theme>,
    /// Keep jobs, environments and settings in this folder from now on, or `default`. What the present one holds stays there
    #[arg(long, value_name = "FOLDER")]
    data_folder: Option<PathBuf>,
}

fn limit(written: &str) -> std::result::Result<(String, Option<f64>), &'static str> {
    let parsed = written.split_once('=').and_then(|(key, drop)| {
        let drop = if drop.trim() == "default" { None } else { Some(drop.trim().trim_end_matches('%').parse().ok()?) };
        Some((key.trim().to_lowercase(), drop)).filter(|(key, _)| !key.is_empty())
    });
    parsed.ok_or("write it as perplexity=3, or as perplexity=default")
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    settings: Settings,
    data_folder: DataFolder,
}

pub async fn run(command: InstallationCommand, json: bool, arguments: fn() -> clap::Command) -> Result<()> {
    match command {
        InstallationCommand::Settings(changes) => {
            let shown = change(changes).await?;
            print::either(json, &shown, || settings(&shown));
        }
        InstallationCommand::About => {
            let found = press_engine::about()?;
            print::either(json, &found, || about(&found));
        }
        InstallationCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut arguments(), "olive-press", &mut script);
            print::raw(&script);
        }
    }
    Ok(())
}

async fn change(asked: Changes) -> Result<Shown> {
    if let Some(folder) = &asked.data_folder {
        press_engine::choose_data_folder(Some(folder.as_path()).filter(|folder| folder.as_os_str() != "default"))?;
    }
    let engine = open_engine().await?;
    let was = engine.settings().await?;
    let mut limits = was.limits.clone();
    for (key, drop) in asked.limit {
        limits.remove(&key);
        limits.extend(drop.map(|drop| (key, drop)));
    }
    let settings = Settings {
        limits,
        max_accuracy_drop: asked.max_accuracy_drop.unwrap_or(was.max_accuracy_drop),
        min_agreement: asked.min_agreement.unwrap_or(was.min_agreement),
        time_limit_seconds: asked.time_limit.or(was.time_limit_seconds).filter(|&seconds| seconds > 0),
        concurrency: asked.concurrency.or(was.concurrency).filter(|&count| count > 0),
        notify: asked.notify.unwrap_or(was.notify),
        theme: asked.theme.unwrap_or(was.theme),
        cluster: was.cluster.clone(),
    };
    if settings != was {
        engine.save_settings(&settings).await?;
    }
    Ok(Shown { settings, data_folder: press_engine::data_folder()? })
}

fn settings(Shown { settings, data_folder }: &Shown) -> String {
    format!(
        "Quality is degraded when accuracy falls by more than {} points or, with no labels, when agreement is under {}.\n{}\
         New jobs have {}.\nThe end of the queue is {}announced on the desktop.\nA batch builds {} at once.\n\
         The window {}.\nThe data folder is {}.",
        settings.max_accuracy_drop,
        settings.min_agreement,
        String::from_iter(
            settings.limits.iter().map(|(key, drop)| format!("The limit for {key} is a drop of {drop}.\n"))
        ),
        settings
            .time_limit_seconds
            .map_or("no time limit".to_owned(), |it| format!("a time limit of {}", units::duration(it))),
        if settings.notify { "" } else { "not " },
        settings
            .concurrency
            .map_or("as many runs as the cores and memory allow".to_owned(), |count| format!("up to {count}")),
        match settings.theme {
            Theme::System => "follows the system's theme",
            Theme::Light => "is light",
            Theme::Dark => "is dark",
        },
        data_folder.path,
    )
}

fn about(found: &About) -> String {
    let rows = [
        ("Olive Press", found.version),
        ("Olive", found.olive),
        ("ONNX Runtime", found.onnxruntime),
        ("PyTorch", found.torch),
        ("uv", found.uv),
        ("System", &found.system),
        ("Program", &found.command_line),
        ("Data folder", &found.data_folder.path),
    ];
    table(&rows.map(|(name, value)| vec![name.to_owned(), value.to_owned()]))
}
