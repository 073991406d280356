//! Where packages and models are downloaded to: the user's own caches if they have them, and else the data folder.

use std::{fs, path::PathBuf};

use press_runtime::{
    hub,
    variables::{self, Variables},
};

use crate::Home;

impl Home {
    /// This process's variables that bear on a job, and those that keep its downloads in the data folder.
    pub fn job_variables(&self) -> Variables {
        let mut all = variables::current();
        // Folders that the variable names come and go, and each would download everything again.
        if self.is_named {
            return all;
        }
        let (hub, token) = (hub::home(&all), hub::home(&all).join("token"));
        let uv_data = dirs::data_dir().unwrap_or_default().join("uv");
        let uses_uv = [dirs::cache_dir(), dirs::config_dir()].iter().flatten().any(|folder| folder.join("uv").exists());
        for (name, ours, has_own) in [
            ("UV_CACHE_DIR", self.uv_cache(), uses_uv),
            ("UV_PYTHON_INSTALL_DIR", self.outer.join("tools").join("python"), uv_data.exists()),
            ("HF_HOME", self.hub_home(), hub.join("hub").exists()),
        ] {
            if !all.contains_key(name) && (ours.exists() || !has_own) {
                all.insert(name.to_owned(), ours.display().to_string());
            }
        }
        if hub::home(&all) != hub {
            // Or the weights would lie apart from their model's folder, by which they are counted and removed.
            all.insert("HF_HUB_DISABLE_SHARED_BLOBS".to_owned(), "1".to_owned());
            all.entry("HF_TOKEN_PATH".to_owned()).or_insert(token.display().to_string());
        }
        all
    }

    /// What can be removed, and downloaded again: uv's cache, each model or data set, and any weights that those share.
    pub fn downloaded(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.hub_home().join("hub")).into_iter().flatten().flatten();
        let repositories =
            entries.filter(|it| it.file_name() == "blobs" || it.file_name().to_string_lossy().contains("--"));
        repositories.map(|entry| entry.path()).chain([self.uv_cache()]).collect()
    }

    fn uv_cache(&self) -> PathBuf {
        self.outer.join("downloads").join("uv")
    }

    fn hub_home(&self) -> PathBuf {
        self.outer.join("downloads").join("hf")
    }
}
