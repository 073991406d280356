//! The system's file dialog and file manager. The page names a job, never a path to open.

use press_records::{Context, Error, JobId};
use serde::Deserialize;
use specta::Type;
use tauri::{State, WebviewWindow};
use tauri_plugin_dialog::DialogExt;

use crate::state::App;

#[derive(Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    Recipes,
    Data,
}

/// Empty if the user chose nothing.
#[tauri::command]
#[specta::specta]
pub async fn choose_files(window: WebviewWindow, wanted: Wanted) -> Result<Vec<String>, Error> {
    let dialog = window.dialog().file().set_parent(&window);
    let filtered = |title: &str, kind: &str, suffixes: &[&str]| {
        dialog.set_title(title).add_filter(kind, suffixes).add_filter("All files", &["*"])
    };
    let pick: Box<dyn FnOnce() -> _ + Send> = match wanted {
        Wanted::Recipes => {
            let dialog = filtered("Add recipes", "Olive recipes", &["json", "JSON", "jsonc", "yaml", "yml"]);
            Box::new(|| dialog.blocking_pick_files())
        }
        Wanted::Data => {
            let dialog =
                filtered("Choose evaluation data", "Text data", &["csv", "CSV", "tsv", "jsonl", "json", "txt"]);
            Box::new(|| dialog.blocking_pick_file().map(|file| vec![file]))
        }
    };
    let picked = tauri::async_runtime::spawn_blocking(pick).await.map_err(Error::internal)?;
    Ok(picked.into_iter().flatten().map(|file| file.to_string()).collect())
}

/// Selects the job's model in the file manager, or its log if it has no model.
#[tauri::command]
#[specta::specta]
pub async fn show_in_folder(app: State<'_, App>, id: JobId) -> Result<(), Error> {
    let engine = app.engine()?;
    let path = engine.job(id).await?.output.map_or_else(|| engine.log_path(id), Into::into);
    path.metadata().doing("show", &path)?;
    let reveal = move || {
        // Not every Linux desktop has a file manager that can select a file.
        let open_folder = |_| tauri_plugin_opener::open_path(path.parent().unwrap_or(&path), None::<&str>);
        tauri_plugin_opener::reveal_item_in_dir(&path).or_else(open_folder).map_err(|cause| {
            Error::new("no-file-manager", format!("No file manager opened: {cause}."))
                .hint(format!("The file is {}.", path.display()))
        })
    };
    tauri::async_runtime::spawn_blocking(reveal).await.map_err(Error::internal)?
}
