//! Keeps what the user has typed into the window and not saved, through a close or a crash.

use std::fs;

use press_records::{Context, Result};

use crate::Engine;

impl Engine {
    /// The page's own JSON. It is empty where there is none.
    pub fn window_drafts(&self) -> String {
        fs::read_to_string(self.home.window_drafts()).unwrap_or_default()
    }

    /// A token that was pasted into a recipe is not kept.
    pub fn keep_window_drafts(&self, json: &str) -> Result<()> {
        let (mut drafts, redacted) = (serde_json::from_str(json)?, self.redactor());
        press_recipe::walk::strings_mut(&mut drafts, "", &mut |_, text| {
            *text = redacted(text.as_str().unwrap_or_default()).into();
        });
        fs::create_dir_all(self.home.window()).doing("create", self.home.window())?;
        press_files::replace(&self.home.window_drafts(), drafts.to_string())
    }
}
