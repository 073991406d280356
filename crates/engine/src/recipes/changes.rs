//! The changes that the command line and an agent can ask for at once, as the Recipe screen's form makes them one by one.

use press_recipe::Edit;
use press_records::{Context, Result};

use super::Draft;

#[derive(Debug, Default)]
pub struct RecipeChanges {
    /// A file or a folder is named from the current folder, wherever the recipe lies.
    pub model: Option<String>,
    pub task: Option<String>,
    pub provider: Option<String>,
    pub preset: Option<String>,
    /// From `prepare_texts`.
    pub texts: Option<Edit>,
    pub passes: Vec<String>,
    pub settings: Vec<Edit>,
}

impl Draft {
    pub fn change(&mut self, asked: RecipeChanges) -> Result<()> {
        if let Some(model) = asked.model {
            let local = std::env::current_dir().doing("read", "the current folder")?.join(&model);
            self.edit(&[Edit::SetModel { model: if local.exists() { local.display().to_string() } else { model } }])?;
        }
        let task = asked.task.zip(self.inspect().outline);
        let mut edits =
            Vec::from_iter(task.map(|(task, outline)| Edit::Set { at: outline.task.at, value: task.into() }));
        edits.extend(asked.provider.map(|provider| Edit::SetProvider { provider }));
        edits.extend(asked.preset.map(|name| Edit::ApplyPreset { name }));
        edits.extend(asked.texts);
        edits.extend(asked.passes.into_iter().map(|kind| Edit::AddPass { kind, place: None }).chain(asked.settings));
        self.edit(&edits)
    }
}
