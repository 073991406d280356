//! The flags with which `new` and `export` do what the Recipe screen's form does.

use std::path::PathBuf;

use clap::Args;
use press_engine::{
    DataChoice,
    recipes::{Draft, Edit, RecipeChanges},
};
use press_records::{Context, Result};

use super::listing;
use crate::{client::open_engine, print};

#[derive(Args)]
pub struct Changes {
    /// Use this model: a hub id, a file or a folder
    #[arg(long)]
    model: Option<String>,
    /// The Hugging Face task that loads the model, such as text-classification
    #[arg(long)]
    task: Option<String>,
    /// Target this provider: cpu, cuda, tensorrt, openvino and so on
    #[arg(long)]
    provider: Option<String>,
    /// Replace the passes with a preset's
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// The texts on which the preset calibrates or trains (CSV, TSV, JSONL or one a line)
    #[arg(long, value_name = "FILE")]
    texts: Option<String>,
    /// The column of that file which holds the text
    #[arg(long, value_name = "NAME", requires = "texts")]
    text_column: Vec<String>,
    /// Add a pass at the end
    #[arg(long = "pass", value_name = "TYPE")]
    passes: Vec<String>,
    /// Set a value, as in passes.quantize.per_channel=true. What is not JSON is text, and null removes the key
    #[arg(long, value_name = "PATH=VALUE", value_parser = setting)]
    set: Vec<Edit>,
    /// Make every fix that the checks offer
    #[arg(long)]
    fix: bool,
    /// Write it to this .json file, in place of printing it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Keep it in the library under this name, in place of printing it
    #[arg(long, value_name = "NAME", conflicts_with = "output")]
    save: Option<String>,
}

impl Changes {
    pub async fn carry_out(self, mut draft: Draft, json: bool) -> Result<()> {
        let upgrades = draft.inspect().report.problems.into_iter();
        let mut fixed: Vec<_> = upgrades.filter(|it| it.fix.as_ref().is_some_and(|fix| fix.edits.is_empty())).collect();
        let texts = match self.texts {
            Some(path) => {
                let data = DataChoice { path, text_columns: self.text_column, ..DataChoice::default() };
                Some(open_engine().await?.prepare_texts(&data)?)
            }
            None => None,
        };
        let Self { model, task, provider, preset, passes, set: settings, .. } = self;
        draft.change(RecipeChanges { model, task, provider, preset, texts, passes, settings })?;
        if self.fix {
            fixed.extend(draft.fix_all()?);
        }
        for problem in fixed {
            print::aside(&format!(
                "fixed: {} ({})",
                problem.message,
                problem.fix.map(|fix| fix.label).unwrap_or_default()
            ));
        }
        draft.inspect().report.problems.iter().for_each(|problem| print::aside(&listing::remark(problem)));

        if let Some(name) = self.save {
            let id = draft.id.filter(|_| draft.name == name);
            let entry = open_engine().await?.save_draft(&Draft { id, name, ..draft }).await?;
            print::either(json, &entry, || listing::entries(std::slice::from_ref(&entry)));
        } else if let Some(file) = self.output {
            draft.export(&file)?;
            print::either(json, &serde_json::json!({ "path": file }), || format!("Wrote {}.", file.display()));
        } else {
            print::raw(&draft.exported(&here()?)?);
        }
        Ok(())
    }
}

pub fn setting(written: &str) -> std::result::Result<Edit, &'static str> {
    let (path, text) = written.split_once('=').filter(|(path, _)| !path.is_empty()).ok_or("it is not PATH=VALUE")?;
    Ok(Edit::setting(path, serde_json::from_str(text).unwrap_or_else(|_| text.into())))
}

pub fn here() -> Result<PathBuf> {
    std::env::current_dir().doing("read", "the current folder")
}
