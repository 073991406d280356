//! What the page can ask of the engine.

use std::path::{Path, PathBuf};

use press_engine::{
    Changes, DataChoice, DataReading, EXAMPLES, Engine, Example, ExampleFiles, LogChunk, Review, Setup, Submission,
    Trust, recipes::Draft,
};
use press_records::{Error, JobId, Settings};
use serde::Deserialize;
use specta::Type;
use tauri::State;

use crate::state::App;

#[derive(Deserialize, Type)]
pub struct Request {
    paths: Vec<String>,
    /// In place of the paths.
    draft: Option<Draft>,
    data: Option<DataChoice>,
    measure: bool,
    reuse: bool,
    build_only: bool,
    setup: Setup,
    /// The digests of the code that the user was shown, and agreed to run.
    trusted: Vec<String>,
}

#[tauri::command]
#[specta::specta]
pub async fn history(app: State<'_, App>) -> Result<Changes, Error> {
    app.engine()?.changes(None).await
}

#[tauri::command]
#[specta::specta]
pub async fn review(app: State<'_, App>, paths: Vec<String>, setup: Setup) -> Result<Vec<Review>, Error> {
    let mut reviews = Vec::new();
    for path in paths {
        reviews.push(app.engine()?.review(Path::new(&path), &setup).await?);
    }
    Ok(reviews)
}

#[tauri::command]
#[specta::specta]
pub async fn review_job(app: State<'_, App>, id: JobId) -> Result<Review, Error> {
    app.engine()?.review_job(id).await
}

#[tauri::command]
#[specta::specta]
pub async fn source_of(app: State<'_, App>, file: String) -> Result<String, Error> {
    app.engine()?.source_of(&file)
}

#[tauri::command]
#[specta::specta]
pub async fn read_data(choice: DataChoice) -> DataReading {
    Engine::read_data(&choice)
}

#[tauri::command]
#[specta::specta]
pub async fn submit(app: State<'_, App>, request: Request) -> Result<Vec<JobId>, Error> {
    let Request { paths, draft, data, measure, reuse, build_only, setup, trusted } = request;
    let paths: Vec<PathBuf> = paths.into_iter().map(PathBuf::from).collect();
    let trust = Trust::Only(trusted);
    let submission = Submission { data, measure, reuse, build_only, setup, trust, ..Submission::default() };
    let engine = app.engine()?;
    let jobs = match draft {
        Some(draft) => engine.submit_drafts(&[draft], &submission).await?,
        None => engine.submit(&paths, &submission).await?,
    };
    engine.start_queue_unless_halted().await?;
    Ok(jobs.iter().map(|job| job.id).collect())
}

#[tauri::command]
#[specta::specta]
pub async fn start_queue(app: State<'_, App>) -> Result<(), Error> {
    app.engine()?.start_queue().await.map(drop)
}

#[tauri::command]
#[specta::specta]
pub async fn halt_queue(app: State<'_, App>) -> Result<(), Error> {
    app.engine()?.halt_queue().await.map(drop)
}

#[tauri::command]
#[specta::specta]
pub async fn cancel(app: State<'_, App>, id: JobId) -> Result<(), Error> {
    app.engine()?.cancel(id).await.map(drop)
}

#[tauri::command]
#[specta::specta]
pub async fn retry(app: State<'_, App>, id: JobId, trusted: Vec<String>) -> Result<(), Error> {
    app.engine()?.retry(id, &Trust::Only(trusted)).await.map(drop)
}

#[tauri::command]
#[specta::specta]
pub async fn recipe_text(app: State<'_, App>, id: JobId) -> Result<String, Error> {
    Ok(format!("{:#}", app.engine()?.job(id).await?.recipe))
}

#[tauri::command]
#[specta::specta]
pub async fn read_log(app: State<'_, App>, id: JobId, offset: u64) -> Result<LogChunk, Error> {
    app.engine()?.read_log(id, offset)
}

#[tauri::command]
#[specta::specta]
pub async fn log_size(app: State<'_, App>, id: JobId) -> Result<u64, Error> {
    Ok(app.engine()?.log_size(id))
}

#[tauri::command]
#[specta::specta]
pub async fn save_settings(app: State<'_, App>, settings: Settings) -> Result<(), Error> {
    app.engine()?.save_settings(&settings).await
}

#[tauri::command]
#[specta::specta]
pub fn examples() -> Vec<Example> {
    EXAMPLES.to_vec()
}

#[tauri::command]
#[specta::specta]
pub async fn unpack_example(app: State<'_, App>, name: String) -> Result<ExampleFiles, Error> {
    app.engine()?.unpack_example(&name)
}
