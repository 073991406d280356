//! What is different when an agent asks in place of the user.

use press_recipe::Recipe;
use press_records::{Error, Result};
use press_runtime::{Log, hub::token, variables};

use crate::Engine;

const LONGEST_NAME: usize = 60;

impl Engine {
    /// The jobs that it adds are marked with this name.
    #[must_use]
    pub fn for_agent(&self, name: &str) -> Self {
        let name: String = name.trim().chars().filter(|it| !it.is_control()).take(LONGEST_NAME).collect();
        Self { agent: Some(if name.is_empty() { "unnamed".to_owned() } else { name }), ..self.clone() }
    }

    /// Takes secrets out of a text, as a log does. A user's file of data may hold one.
    pub fn redactor(&self) -> impl Fn(&str) -> String + use<> {
        let own = self.home.job_variables();
        let mut secrets = variables::secret_values(&own);
        secrets.extend(token::from_login(&variables::current()));
        let log = Log::redacting(&secrets);
        move |text| log.redact(text)
    }

    /// A pass writes where its settings say, and replaces what is there.
    pub(crate) fn refuse_overwriting(&self, recipe: &Recipe) -> Result<()> {
        let named = self.agent.as_ref().and_then(|_| press_recipe::outside_file(&recipe.value, &recipe.working_folder));
        let Some(at) = named else { return Ok(()) };
        let message =
            format!("`{}` names a file outside the job's folder, which the job could overwrite.", at.0.join("."));
        Err(Error::new("not-for-agents", message).hint("Leave that setting out, or ask the user to run the recipe."))
    }
}
