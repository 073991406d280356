//! Saves a model in a folder that is named in the system's dialog, never by the page.

use std::path::PathBuf;

use press_engine::{Picks, compare::Question};
use press_records::{Error, JobId, Saved};
use tauri::{Manager, WebviewWindow};
use tauri_plugin_dialog::DialogExt;

use crate::{files::save, machine::operation, state::App};

/// With the results of a comparison, or else with its own. Nothing, if the user chose no folder.
#[tauri::command]
#[specta::specta]
pub async fn save_model(
    window: WebviewWindow,
    id: JobId,
    among: Option<(Picks, Question)>,
) -> Result<Option<Saved>, Error> {
    let dialog = window.dialog().file().set_parent(&window).set_title("Name a new folder for the model");
    let name = window.state::<App>().engine()?.usual_folder_name(id).await?;
    let Some(folder) = save(dialog.set_file_name(name), |_| Ok(())).await?.map(PathBuf::from) else {
        return Ok(None);
    };
    let saved = operation(window.app_handle().clone(), true, async move |engine, operation| match among {
        Some((picks, question)) => {
            let compared = engine.compare(&picks, &question).await?;
            engine.save_model(&compared, Some(&id.to_string()), &folder, operation).await
        }
        None => engine.save(id, &folder, operation).await,
    });
    saved.await.map(Some)
}
