//! Saves a model in a folder that stands alone: with its tokenizer, a script, a model card, its recipe and its results.

use std::{
    fs,
    path::{Path, PathBuf},
};

use press_analysis::{
    chart::Axes,
    compare::{Goal, Question, compare},
    export::{Card, Compared},
};
use press_jobs::{
    integrity::{require_intact, sha256},
    model_set::model_name,
};
use press_records::{Context, Error, Job, JobId, Packaged, Quality, Result, Saved, SavedFile};
use press_runtime::{
    Worker, aside,
    protocol::{Observer, Package},
};
use walkdir::WalkDir;

use super::private::Private;
use crate::{Engine, ExportFormat, Operation, Picks, write_export};

impl Engine {
    /// To offer for the folder in which a job's model is saved.
    pub async fn usual_folder_name(&self, id: JobId) -> Result<String> {
        let job = self.store.job(id).await?;
        Ok(format!("{}-{id}", press_jobs::model_set::model_name(&job).trim_end_matches(".onnx")))
    }

    /// A search's or a repair's choice, or else the job's own model. The folder must be new or empty.
    pub async fn save(&self, id: JobId, folder: &Path, operation: &Operation<'_>) -> Result<Saved> {
        let job = self.builder_of(id).await?;
        // Its report ranks it by what it has gained.
        let is_only_smaller = job.metrics.speedup_low <= Some(1.0) && job.metrics.compression > Some(1.0);
        let question = Question { goal: if is_only_smaller { Goal::Size } else { Goal::Speed }, ..Question::default() };
        let compared = self.compare(&Picks { jobs: vec![job.id], ..Picks::default() }, &question).await?;
        self.save_with(job, &compared, folder, true, operation).await
    }

    /// The same with the results of a comparison. `model` is a job's id or a name; by default, the winner.
    ///
    /// As in the first release, this works with no Python and no original, and a note then says what is lacking.
    /// The model's outputs keep the names that the job gave them, which programs written against that release use.
    pub async fn save_model(
        &self,
        compared: &Compared,
        model: Option<&str>,
        folder: &Path,
        operation: &Operation<'_>,
    ) -> Result<Saved> {
        let of = &compared.comparison;
        let row = match (model, of.winners.as_slice()) {
            (Some(wanted), _) => of.row(wanted)?,
            (None, [winner]) => of
                .rows
                .iter()
                .find(|row| row.name == *winner)
                .ok_or_else(|| Error::internal("the winner has no row"))?,
            (None, _) => {
                return Err(Error::new(
                    "no-winner",
                    format!("No single model has won, so it is not clear which to save. {}", of.sentence),
                )
                .hint("Name the model (--choose)."));
            }
        };
        let id = row.job.ok_or_else(|| {
            Error::new("no-model", format!("{} was not built by a job here, so it cannot be saved.", row.name))
        })?;
        self.save_with(self.job(id).await?, compared, folder, false, operation).await
    }

    /// Whole or not at all.
    async fn save_with(
        &self,
        job: Job,
        compared: &Compared,
        folder: &Path,
        must_be_usable: bool,
        operation: &Operation<'_>,
    ) -> Result<Saved> {
        require_intact(&self.home, &self.store, &job).await?;
        let folder = std::path::absolute(folder).doing("write", folder)?;
        if folder.symlink_metadata().is_ok() && !fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none())
        {
            return Err(Error::new("not-empty", format!("{} exists, and is not an empty folder.", folder.display()))
                .hint("Name a new folder."));
        }
        let (output, user) = (self.home.job(job.id).output(), dirs::home_dir().unwrap_or_default());
        let others = [self.home.root(), &self.home.environments().folder, &user];
        let private = Private::new(&output, job.working_folder.as_ref(), &others, operation.scope.log.clone());
        // Listed first, since the new folder may lie inside the one that is copied.
        let files = files_in(&output)?;
        let scratch = self.part_folder_in(folder.parent().unwrap_or(&folder))?;
        let part = scratch.path.as_path();
        operation.progress(None, "Copying the model");
        let copy = part.join("model");
        aside(move || copy_all(&output, &files, &copy)).await?;

        let (packaged, mut notes) = match self.package(&job, part, &private, must_be_usable, operation).await {
            Ok((packaged, notes)) => (Some(packaged), notes),
            Err(error) if error.is_cancelled() || error.code == "disk-full" => return Err(error),
            Err(error) if must_be_usable && error.code != "no-model" => return Err(error),
            Err(error) => {
                let message =
                    format!("The model was saved without its tokenizer, config and script. {}", error.message);
                (None, vec![Error::new("no-script", message).hint(error.hint)])
            }
        };
        files_in(&part.join("model"))?.iter().try_for_each(|file| private.file(file))?;
        self.write_recipe(&job, part, &private)?;
        let compared = self.without_paths(compared, &private).await?;
        write_export(&compared, ExportFormat::Json, &Axes::default(), &part.join("results.json"))?;
        write_export(&compared, ExportFormat::Html, &Axes::default(), &part.join("report.html"))?;

        operation.progress(None, "Writing the model card");
        let root = part.to_owned();
        let files = aside(move || files_in(&root)?.iter().map(|file| described(&root, file)).collect()).await?;
        let saved = Saved {
            job: job.id,
            folder: folder.display().to_string(),
            files,
            commands: commands(packaged.as_ref()),
            notes: Vec::new(),
        };
        let of_quality = [Error::QUALITY_BUDGET, Error::RULED_OUT, Error::DEGRADED_LATER];
        let of_quality = job.notes.iter().filter(|it| of_quality.contains(&it.code.as_str()));
        let card = Card {
            compared: &compared,
            saved: &saved,
            base_name: model_name(&job),
            packaged: packaged.as_ref(),
            notes: &Vec::from_iter(of_quality.chain(&notes).cloned()),
        };
        fs::write(part.join("README.md"), private.text(&card.markdown())).doing("write to", &folder)?;
        notes.extend(card.quality().and_then(warning));
        operation.scope.unless_cancelled(async { Ok(()) }).await?;
        let _ = fs::remove_dir(&folder);
        press_files::rename(part, &folder).map(|()| Saved { notes, ..saved })
    }

    async fn package(
        &self,
        job: &Job,
        folder: &Path,
        private: &Private,
        restores_names: bool,
        operation: &Operation<'_>,
    ) -> Result<(Packaged, Vec<Error>)> {
        let (launch, output) = (self.launch(job.clone(), &[], operation).await?, self.home.job(job.id).output());
        // The baseline has no part in this.
        launch.take_notes();
        let request = Package { of: launch.of(), output: &output, folder, private: &private.folders, restores_names };
        let ask = async |worker: &mut Worker<'_>| worker.ask(&request, &launch).await;
        let packaged =
            launch.launcher.with_worker(&launch.scope, ask).await.map_err(|error| launch.explained(error))?;
        Ok((packaged, launch.take_notes()))
    }

    /// With the scripts of ours that a search's recipe loads.
    fn write_recipe(&self, job: &Job, folder: &Path, private: &Private) -> Result<()> {
        let mut recipe = job.recipe.clone();
        let scripts =
            recipe["data_configs"].as_array().into_iter().flatten().filter_map(|it| it["user_script"].as_str());
        for script in scripts.map(Path::new).filter(|it| it.starts_with(self.home.root()) && it.is_file()) {
            fs::copy(script, folder.join(script.file_name().unwrap_or_default())).doing("copy", script)?;
        }
        private.json(&mut recipe);
        fs::write(folder.join("recipe.json"), format!("{recipe:#}\n")).doing("write to", folder)
    }

    async fn without_paths(&self, compared: &Compared, private: &Private) -> Result<Compared> {
        let mut sessions = compared.sessions.clone();
        for session in &mut sessions {
            let mut models = serde_json::to_value(&session.models)?;
            private.json(&mut models);
            session.models = serde_json::from_value(models)?;
        }
        let comparison = compare(&sessions, &compared.comparison.question, &self.settings().await?)?;
        Ok(Compared { comparison, sessions, made_at: compared.made_at })
    }
}

fn warning(quality: Quality) -> Option<Error> {
    let message = match quality {
        Quality::Kept => return None,
        Quality::Degraded => "This model's quality is degraded.",
        Quality::Unknown => "It is not known whether this model has kept its quality.",
    };
    Some(Error::new("quality-not-kept", message).hint("Its README.md says what was measured."))
}

fn commands(packaged: Option<&Packaged>) -> Vec<String> {
    let run =
        packaged.filter(|it| it.has_script).map(|it| format!("python predict.py {}", it.intake.example_argument()));
    run.map(|run| vec!["pip install -r requirements.txt".to_owned(), run]).unwrap_or_default()
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let entries =
        entries.collect::<std::result::Result<Vec<_>, _>>().map_err(std::io::Error::from).doing("read", folder)?;
    Ok(entries.into_iter().filter(|it| it.file_type().is_file()).map(|it| it.into_path()).collect())
}

fn copy_all(from: &Path, files: &[PathBuf], to: &Path) -> Result<()> {
    files.iter().try_for_each(|file| {
        let copy = to.join(file.strip_prefix(from).map_err(Error::internal)?);
        // Not by `fs::copy`, which would keep a file of the pass store read-only.
        let write = || std::io::copy(&mut fs::File::open(file)?, &mut fs::File::create(&copy)?);
        fs::create_dir_all(copy.with_file_name("")).and_then(|()| write()).map(drop).doing("copy", file)
    })
}

fn described(root: &Path, file: &Path) -> Result<SavedFile> {
    let (size_bytes, sha256) = (file.metadata().doing("read", file)?.len(), sha256(file).doing("read", file)?);
    Ok(SavedFile { path: press_files::relative(file, root), size_bytes, sha256 })
}
