//! The system's file dialog and file manager. The page names a job, never a path to open.

use std::path::Path;

use press_engine::recipes::Draft;
use press_records::{Context, Error, JobId};
use serde::Deserialize;
use specta::Type;
use tauri::{State, WebviewWindow, Wry};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder};

use crate::state::App;

#[derive(Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    Recipes,
    Data,
    Model,
    Export,
    Batches,
    Python,
    Requirements,
    AnyFile,
    Folder,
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
            let dialog = filtered(
                "Choose evaluation data",
                "Evaluation data",
                &[
                    "csv", "CSV", "tsv", "jsonl", "json", "txt", "raw", "conll", "gz", "parquet", "xlsx", "xls", "ods",
                    "npz", "npy",
                ],
            );
            Box::new(|| dialog.blocking_pick_file().map(|file| vec![file]))
        }
        Wanted::Model => {
            let dialog = filtered("Choose a model", "Models", &["onnx", "ONNX", "pt", "pth"]);
            Box::new(|| dialog.blocking_pick_file().map(|file| vec![file]))
        }
        Wanted::Export => {
            let dialog = filtered("Open an export", "Comparisons", &["json", "JSON"]);
            Box::new(|| dialog.blocking_pick_files())
        }
        Wanted::Batches => {
            let dialog = filtered("Open a batch file", "Batch files", &["yaml", "yml", "json"]);
            Box::new(|| dialog.blocking_pick_file().map(|file| vec![file]))
        }
        Wanted::Requirements => {
            let dialog = filtered("Choose a requirements file", "Requirements", &["txt", "in"]);
            Box::new(|| dialog.blocking_pick_file().map(|file| vec![file]))
        }
        Wanted::Python | Wanted::AnyFile => {
            let title = if matches!(wanted, Wanted::Python) { "Choose a Python interpreter" } else { "Choose a file" };
            let dialog = window.dialog().file().set_parent(&window).set_title(title);
            Box::new(|| dialog.blocking_pick_file().map(|file| vec![file]))
        }
        Wanted::Folder => {
            let dialog = window.dialog().file().set_parent(&window).set_title("Choose a folder");
            Box::new(|| dialog.blocking_pick_folder().map(|folder| vec![folder]))
        }
    };
    let picked = tauri::async_runtime::spawn_blocking(pick).await.map_err(Error::internal)?;
    Ok(picked.into_iter().flatten().map(|file| file.to_string()).collect())
}

/// Asks where to write the recipe, and returns that, or nothing if the user chose no file.
#[tauri::command]
#[specta::specta]
pub async fn export_draft(window: WebviewWindow, draft: Draft) -> Result<Option<String>, Error> {
    let dialog = window.dialog().file().set_parent(&window).set_title("Export the recipe");
    let dialog = dialog.add_filter("Olive recipes", &["json"]).set_file_name(draft.file_name());
    let dialog = if draft.source.is_some() { dialog.set_directory(&draft.folder) } else { dialog };
    save(dialog, move |file| draft.export(file)).await
}

/// The same for a job's whole log.
#[tauri::command]
#[specta::specta]
pub async fn save_log(app: State<'_, App>, window: WebviewWindow, id: JobId) -> Result<Option<String>, Error> {
    let engine = app.engine()?.clone();
    let dialog = window.dialog().file().set_parent(&window).set_title("Save the log");
    save(dialog.set_file_name(format!("job-{id}.log")), move |file| engine.save_log(id, file)).await
}

pub async fn save(
    dialog: FileDialogBuilder<Wry>,
    write: impl FnOnce(&Path) -> Result<(), Error> + Send + 'static,
) -> Result<Option<String>, Error> {
    let work = || {
        let file = dialog.blocking_save_file().map(|file| file.to_string());
        file.map(|file| write(file.as_ref()).map(|()| file)).transpose()
    };
    tauri::async_runtime::spawn_blocking(work).await.map_err(Error::internal)?
}

/// Selects the job's model in the file manager, or its log if it has no model.
#[tauri::command]
#[specta::specta]
pub async fn show_in_folder(app: State<'_, App>, id: JobId) -> Result<(), Error> {
    let engine = app.engine()?;
    let job = engine.job(id).await?;
    let path = job.output.filter(|_| !job.output_removed).map_or_else(|| engine.log_path(id), Into::into);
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
