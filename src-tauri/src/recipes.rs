//! What the Recipe screen and the import list can ask of the engine.

use std::path::PathBuf;

use press_engine::{
    DataChoice, Review, Scoring, Setup,
    recipes::{
        Catalogue, Draft, Edit, Inspection, LibraryEntry, PRESETS, PROVIDERS, Preset, Provider, Survey, catalogue,
    },
};
use press_records::Error;
use serde::Serialize;
use specta::Type;
use tauri::State;

use crate::state::App;

/// What the form offers.
#[derive(Serialize, Type)]
pub struct Choices {
    catalogue: &'static Catalogue,
    presets: Vec<Preset>,
    providers: Vec<Provider>,
}

#[tauri::command]
#[specta::specta]
pub async fn recipe_choices() -> Choices {
    Choices { catalogue: catalogue::catalogue(), presets: PRESETS.to_vec(), providers: PROVIDERS.to_vec() }
}

#[tauri::command]
#[specta::specta]
pub async fn survey(app: State<'_, App>, paths: Vec<String>) -> Result<Survey, Error> {
    app.engine()?.survey(paths).await
}

#[tauri::command]
#[specta::specta]
pub async fn start_draft(app: State<'_, App>, given: String) -> Result<Draft, Error> {
    app.engine()?.start_draft(&given)
}

#[tauri::command]
#[specta::specta]
pub async fn inspect_draft(draft: Draft) -> Inspection {
    draft.inspect()
}

/// The new text.
#[tauri::command]
#[specta::specta]
pub async fn edit_draft(mut draft: Draft, edits: Vec<Edit>) -> Result<String, Error> {
    draft.edit(&edits).map(|()| draft.text)
}

#[tauri::command]
#[specta::specta]
pub async fn prepare_texts(app: State<'_, App>, data: DataChoice) -> Result<Edit, Error> {
    app.engine()?.prepare_texts(&data)
}

#[tauri::command]
#[specta::specta]
pub async fn review_draft(app: State<'_, App>, draft: Draft, setup: Setup, scoring: Scoring) -> Result<Review, Error> {
    app.engine()?.review_draft(&draft, &setup, &scoring).await
}

#[tauri::command]
#[specta::specta]
pub async fn import_recipes(app: State<'_, App>, paths: Vec<String>) -> Result<Vec<LibraryEntry>, Error> {
    app.engine()?.import(&paths.into_iter().map(PathBuf::from).collect::<Vec<_>>()).await
}

#[tauri::command]
#[specta::specta]
pub async fn library(app: State<'_, App>, search: String) -> Result<Vec<LibraryEntry>, Error> {
    app.engine()?.library(&search).await
}

#[tauri::command]
#[specta::specta]
pub async fn open_entry(app: State<'_, App>, id: i64) -> Result<Draft, Error> {
    app.engine()?.open_entry(&id.to_string()).await
}

#[tauri::command]
#[specta::specta]
pub async fn save_draft(app: State<'_, App>, draft: Draft) -> Result<LibraryEntry, Error> {
    app.engine()?.save_draft(&draft).await
}

#[tauri::command]
#[specta::specta]
pub async fn duplicate_draft(app: State<'_, App>, draft: Draft) -> Result<Draft, Error> {
    app.engine()?.duplicate_draft(&draft).await
}

#[tauri::command]
#[specta::specta]
pub async fn remove_entry(app: State<'_, App>, id: i64) -> Result<(), Error> {
    app.engine()?.remove_entry(id).await
}
