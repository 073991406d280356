//! A recipe that is being worked on, apart from any file.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

use press_recipe::{Checked, Edit, Finding, Outline, Report, document::Syntax};
use press_records::{Context, Error, Job, Result};
use press_runtime::hub;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specta::Type;

use crate::{DataChoice, Engine, Review, Runner, Scoring, Setup, Submission, review::name_of};

const UNTITLED: &str = "untitled";
/// Two fixes could undo each other.
const MOST_FIXES: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Draft {
    /// Its entry in the library.
    pub id: Option<i64>,
    pub name: String,
    /// JSON or YAML, valid or not.
    pub text: String,
    /// It is read as if it were saved here.
    pub folder: String,
    /// The file that it came from.
    pub source: Option<String>,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct Inspection {
    pub report: Report,
    /// Absent while the text is not a recipe.
    pub outline: Option<Outline>,
}

impl Draft {
    pub fn open(path: &Path) -> Result<Self> {
        let text = press_recipe::text_of(path)?;
        let path = std::path::absolute(path).doing("read", path)?;
        let folder = path.parent().unwrap_or(&path);
        let folder = dunce::canonicalize(folder).doing("read", folder)?;
        let source = Some(folder.join(path.file_name().unwrap_or_default()).display().to_string());
        Ok(Self { id: None, name: name_of(&path), text, folder: folder.display().to_string(), source })
    }

    /// With no passes yet. The model is a hub id, a file or a folder, or is left empty.
    pub fn for_model(model: &str, folder: &Path) -> Result<Self> {
        let blank = json!({ "input_model": {}, "passes": {} }).to_string();
        let mut draft = Self::of_text(blank.as_bytes(), folder)?;
        draft.edit(&[Edit::SetModel { model: model.to_owned() }])?;
        Ok(draft.named_after_model())
    }

    #[must_use]
    pub fn named_after_model(self) -> Self {
        let model = self.check().report.model.unwrap_or_default();
        let last = model.rsplit(['/', '\\']).find(|part| !part.is_empty());
        Self { name: last.map_or(UNTITLED, |last| last.trim_end_matches(".onnx")).to_owned(), ..self }
    }

    pub fn of_text(bytes: &[u8], folder: &Path) -> Result<Self> {
        let text = press_text::decode(bytes)
            .ok_or_else(|| Error::new("not-text", "That file is not text, so it is not a recipe."))?;
        Ok(Self { id: None, name: UNTITLED.to_owned(), text, folder: folder.display().to_string(), source: None })
    }

    /// For the editor, which holds JSON. YAML that cannot be read is left as it is, to be mended there.
    #[must_use]
    pub fn in_json(mut self) -> Self {
        if self.syntax() == Syntax::Yaml
            && let Ok(document) = press_recipe::document::Document::parse(&self.text, Syntax::Yaml)
            && document.findings.is_empty()
        {
            self.text = format!("{:#}\n", document.value);
        }
        self
    }

    fn syntax(&self) -> Syntax {
        match &self.source {
            // YAML in braces need not be JSON.
            Some(source) if Syntax::of(source.as_ref(), &self.text) == Syntax::Yaml => Syntax::Yaml,
            _ => Syntax::of_text(&self.text),
        }
    }

    /// A job takes its name from this.
    fn path(&self) -> PathBuf {
        let name = plain_name(&self.name);
        let source = self.source.as_deref().map(Path::new).filter(|source| name_of(source) == name);
        let file = source.and_then(Path::file_name).map(PathBuf::from);
        Path::new(&self.folder).join(file.unwrap_or_else(|| self.file_name().into()))
    }

    pub fn file_name(&self) -> String {
        format!("{}.json", plain_name(&self.name).replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|'], "-"))
    }

    pub(crate) fn check(&self) -> Checked {
        self.check_for(&Setup::default())
    }

    fn check_for(&self, setup: &Setup) -> Checked {
        let mut checked = press_recipe::check_text(&self.text, self.syntax(), &self.path(), setup.other_olive());
        checked.report.path.clone_from(&self.name);
        checked
    }

    pub fn inspect(&self) -> Inspection {
        let Checked { report, recipe } = self.check();
        Inspection { report, outline: recipe.map(|recipe| press_recipe::outline(&recipe.value)) }
    }

    /// Makes all of the edits or none. The text becomes upgraded JSON, without comments.
    pub fn edit(&mut self, edits: &[Edit]) -> Result<()> {
        let mut edited = self.clone();
        // A preset that follows must find the model's task in place.
        for run in
            edits.split_inclusive(|edit| matches!(edit, Edit::SetModel { .. })).chain(edits.is_empty().then_some(edits))
        {
            edited.apply(run)?;
            if matches!(run.last(), Some(Edit::SetModel { .. }))
                && let Some(settings) = edited.settings_from_hub()
            {
                edited.apply(&settings)?;
            }
        }
        *self = edited;
        Ok(())
    }

    fn apply(&mut self, edits: &[Edit]) -> Result<()> {
        self.text = press_recipe::edit_text(&self.text, self.syntax(), &self.path(), edits)?;
        Ok(())
    }

    /// Nothing where the hub does not tell. A model in a folder has been given its task already.
    fn settings_from_hub(&self) -> Option<Vec<Edit>> {
        let recipe = self.check().recipe?;
        Some(hub::model_settings(&recipe.value, &recipe.working_folder)?.edits(&recipe.value))
    }

    /// Makes every fix that the checks offer, and returns the problems that they were for.
    pub fn fix_all(&mut self) -> Result<Vec<Finding>> {
        let has_edits = |problem: &Finding| problem.fix.as_ref().is_some_and(|fix| !fix.edits.is_empty());
        let mut fixed = self.check().report.problems;
        fixed.retain(|problem| problem.fix.is_some() && !has_edits(problem));
        while let Some(problem) =
            self.check().report.problems.into_iter().find(has_edits).filter(|_| fixed.len() < MOST_FIXES)
        {
            self.edit(problem.fix.as_ref().map_or(&[], |fix| &fix.edits))?;
            fixed.push(problem);
        }
        self.edit(&[]).map(|()| fixed)
    }

    /// The recipe as plain `olive run` takes it when it is started in `folder`.
    pub fn exported(&self, folder: &Path) -> Result<String> {
        let folder = dunce::canonicalize(folder).doing("write to", folder)?;
        Ok(press_recipe::export(&self.check().into_draft()?, &folder))
    }

    pub fn export(&self, file: &Path) -> Result<()> {
        if file.extension().is_none_or(|suffix| suffix != "json") {
            return Err(Error::new("invalid-path", format!("{} does not end in .json.", file.display()))
                .hint("A recipe is exported as JSON, which Olive knows by that suffix."));
        }
        let file = std::path::absolute(file).doing("write", file)?;
        fs::write(&file, self.exported(file.parent().unwrap_or(&file))?).doing("write", &file)
    }
}

pub(super) fn plain_name(name: &str) -> String {
    Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or(UNTITLED).replace(char::is_control, " ")
}

impl Engine {
    /// The folder of drafts that came from no file.
    pub(crate) fn drafts(&self) -> Result<PathBuf> {
        let folder = self.home.root().join("drafts");
        fs::create_dir_all(&folder).doing("create", &folder).map(|()| folder)
    }

    /// From what was pasted or dropped: a recipe's text or path, a model, or nothing at all.
    pub fn start_draft(&self, given: &str) -> Result<Draft> {
        let line = given.trim().trim_matches('"');
        if line.is_empty() || press_recipe::names_a_model(line) {
            Draft::for_model(line, &self.drafts()?)
        } else if Path::new(line).is_absolute() && Path::new(line).is_file() {
            Draft::open(Path::new(line)).map(Draft::in_json)
        } else {
            Draft::of_text(given.as_bytes(), &self.drafts()?).map(Draft::in_json)
        }
    }

    /// Writes a data file's texts in the one form that the presets read, and returns the edit that names them.
    pub fn prepare_texts(&self, data: &DataChoice) -> Result<Edit> {
        let rows = data.read()?.rows;
        let lines: String = rows.iter().map(|row| format!("{}\n", json!({ "text": row.texts.join(" ") }))).collect();
        let mut content = DefaultHasher::new();
        lines.hash(&mut content);
        let folder = self.drafts()?.join("texts").join(format!("{:016x}", content.finish()));
        let file = folder.join(format!("{}.jsonl", name_of(Path::new(&data.path)).replace(['[', ']'], "_")));
        // A running job may be reading it.
        if fs::read_to_string(&file).ok().as_deref() != Some(&lines) {
            fs::create_dir_all(&folder).and_then(|()| fs::write(&file, lines)).doing("write", &file)?;
        }
        Ok(Edit::SetTexts { file: file.display().to_string() })
    }

    pub async fn review_draft(&self, draft: &Draft, setup: &Setup, scoring: &Scoring) -> Result<Review> {
        self.review_for(&draft.path(), draft.check_for(setup).into_recipe(), setup, scoring, Runner::Local).await
    }

    /// Queues every draft or none.
    pub async fn submit_drafts(&self, drafts: &[Draft], submission: &Submission) -> Result<Vec<Job>> {
        let recipes = drafts.iter().map(|draft| draft.check_for(&submission.setup).into_recipe());
        self.submit_recipes(recipes.collect(), submission).await
    }
}
