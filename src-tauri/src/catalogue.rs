//! The catalogue of public recipes.

use press_engine::{CatalogueEntry, CatalogueSource, recipes::LibraryEntry};
use press_records::Error;
use tauri::{AppHandle, State};

use crate::{machine::operation, state::App};

#[tauri::command]
#[specta::specta]
pub async fn catalogue_source(app: State<'_, App>) -> Result<Option<CatalogueSource>, Error> {
    Ok(app.engine()?.catalogue_source())
}

#[tauri::command]
#[specta::specta]
pub async fn update_catalogue(app: AppHandle, from: Option<String>) -> Result<CatalogueSource, Error> {
    operation(app, false, async move |engine, _| engine.update_catalogue(from.as_deref().map(AsRef::as_ref))).await
}

#[tauri::command]
#[specta::specta]
pub async fn search_catalogue(app: AppHandle, words: String) -> Result<Vec<CatalogueEntry>, Error> {
    operation(app, false, async move |engine, _| engine.search_catalogue(&words)).await
}

#[tauri::command]
#[specta::specta]
pub async fn check_catalogue(app: AppHandle, names: Vec<String>) -> Result<Vec<CatalogueEntry>, Error> {
    operation(app, true, async move |engine, operation| engine.check_catalogue(&names, operation).await).await
}

#[tauri::command]
#[specta::specta]
pub async fn catalogue_for(app: AppHandle, model: String) -> Result<Vec<CatalogueEntry>, Error> {
    operation(app, false, async move |engine, _| Ok(engine.catalogue_for(&model))).await
}

#[tauri::command]
#[specta::specta]
pub async fn copy_catalogue_entry(app: AppHandle, name: String) -> Result<Vec<LibraryEntry>, Error> {
    operation(app, false, async move |engine, _| engine.copy_catalogue_entry(&name).await).await
}
