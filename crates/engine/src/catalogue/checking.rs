//! Asks the hub and the package index about entries. It downloads no model and installs nothing.

use press_records::Result;
use press_runtime::protocol::Observer;

use super::{CatalogueEntry, answers::Answers, index::with_its_target};
use crate::{Engine, Operation};

impl Engine {
    /// Gives the entries as they then stand. What was answered before a cancel is kept.
    pub async fn check_catalogue(&self, names: &[String], operation: &Operation<'_>) -> Result<Vec<CatalogueEntry>> {
        let (root, mut answers) = (self.catalogue_root()?, Answers::default());
        let (all, wanted) = (self.entries_in(&root)?, self.catalogue_entries(names)?);
        let with_earlier = all.iter().filter(|it| wanted.iter().any(|own| own.name == it.name || own.needs(it)));
        let asked = Vec::from_iter(with_earlier);
        let ask = async {
            for (at, entry) in asked.iter().enumerate() {
                operation.progress(Some(at as f64 / asked.len() as f64), &format!("Checking {}", entry.name));
                operation.scope.unless_cancelled(async { Ok(()) }).await?;
                let checked = with_its_target(press_recipe::check_file(&root.join(&entry.name), None));
                if let Ok(own) = self.buildable(checked, entry.takes_result_of.is_some()) {
                    let (plain, secret) = self.variables_for(&own.recipe.value, &own.recipe.working_folder).await?;
                    self.ask_about(&own.wants, &mut answers, &plain.into_iter().chain(secret).collect(), operation)
                        .await?;
                }
            }
            Ok(())
        };
        let outcome: Result<()> = ask.await;
        answers.keep(&root)?;
        let mut entries = self.write_index(&root)?;
        entries.retain(|it| wanted.iter().any(|own| own.name == it.name));
        outcome.map(|()| entries)
    }
}
