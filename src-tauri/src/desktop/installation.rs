//! What the page can ask about the installation, also when the data folder cannot be opened.

use std::path::Path;

use press_engine::About;
use press_records::{Error, Plan};
use serde::Serialize;
use specta::Type;
use tauri::{AppHandle, Manager, State};

use super::instance::Instance;
use crate::state::App;

#[derive(Serialize, Type)]
pub struct AboutWindow {
    about: About,
    webview: Option<String>,
}

#[tauri::command]
#[specta::specta]
pub fn about() -> Result<AboutWindow, Error> {
    Ok(AboutWindow { about: press_engine::about()?, webview: tauri::webview_version().ok() })
}

#[tauri::command]
#[specta::specta]
pub async fn first_download(app: State<'_, App>) -> Result<Option<Plan>, Error> {
    Ok(app.engine()?.first_download())
}

/// Opens the window again on that folder, or on the usual one.
#[tauri::command]
#[specta::specta]
pub async fn choose_data_folder(app: AppHandle, folder: Option<String>) -> Result<(), Error> {
    press_engine::choose_data_folder(folder.as_deref().map(Path::new))?;
    // The new window may open on this same folder, and must not take the old one for the first.
    app.state::<Instance>().step_down();
    // With no arguments, or the files that it was started with would be queued again.
    let mut start = app.env();
    start.args_os.truncate(1);
    tauri::process::restart(&start)
}
