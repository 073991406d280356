//! What the page can ask of the engine.

use std::path::{Path, PathBuf};

use press_engine::{
    DataChoice, DataReading, EXAMPLES, Engine, Example, ExampleFiles, JobFilter, JobGroup, Overview, Review, Scoring,
    Setup, Submission, Trust, recipes::Draft,
};
use press_records::{Code, Error, Job, JobId, Score, Settings};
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
    task: Option<String>,
    metric: Option<String>,
    measure: bool,
    reuse: bool,
    build_only: bool,
    setup: Setup,
    /// In place of the one in the settings. 0 is no limit.
    time_limit_seconds: Option<u32>,
    /// The digests of the code that the user was shown, and agreed to run.
    trusted: Vec<String>,
}

#[tauri::command]
#[specta::specta]
pub async fn overview(app: State<'_, App>) -> Result<Overview, Error> {
    app.engine()?.overview().await
}

#[tauri::command]
#[specta::specta]
pub async fn list(app: State<'_, App>, filter: JobFilter) -> Result<Vec<JobId>, Error> {
    app.engine()?.list(&filter).await
}

/// Nothing, if it has been deleted.
#[tauri::command]
#[specta::specta]
pub async fn job(app: State<'_, App>, id: JobId) -> Result<Option<Job>, Error> {
    Ok(app.engine()?.these_jobs(&[id]).await?.pop())
}

#[tauri::command]
#[specta::specta]
pub async fn review(
    app: State<'_, App>,
    paths: Vec<String>,
    setup: Setup,
    scoring: Scoring,
) -> Result<Vec<Review>, Error> {
    let mut reviews = Vec::new();
    for path in paths {
        reviews.push(app.engine()?.review(Path::new(&path), &setup, &scoring).await?);
    }
    Ok(reviews)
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
pub fn tasks() -> Vec<String> {
    press_engine::tasks()
}

#[tauri::command]
#[specta::specta]
pub async fn review_metric(app: State<'_, App>, file: String) -> Result<Option<Code>, Error> {
    app.engine()?.review_metric(&file).await
}

/// Consents to it, if it still has the digest that the user was shown.
#[tauri::command]
#[specta::specta]
pub async fn trust_metric(app: State<'_, App>, file: String, digest: String) -> Result<(), Error> {
    app.engine()?.metric(Some(&file), &Trust::Only(vec![digest])).await.map(drop)
}

#[tauri::command]
#[specta::specta]
pub async fn submit(app: State<'_, App>, request: Request) -> Result<Vec<JobId>, Error> {
    let Request { paths, draft, data, task, metric, measure, reuse, build_only, setup, time_limit_seconds, trusted } =
        request;
    let paths: Vec<PathBuf> = paths.into_iter().map(PathBuf::from).collect();
    let trust = Trust::Only(trusted);
    let submission = Submission {
        data,
        task,
        metric,
        measure,
        reuse,
        build_only,
        setup,
        trust,
        time_limit_seconds,
        ..Submission::default()
    };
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
pub async fn recipe_text(app: State<'_, App>, id: JobId) -> Result<String, Error> {
    Ok(format!("{:#}", app.engine()?.job(id).await?.recipe))
}

#[tauri::command]
#[specta::specta]
pub async fn report(app: State<'_, App>, id: JobId) -> Result<String, Error> {
    app.engine()?.report(id).await
}

#[tauri::command]
#[specta::specta]
pub async fn limited_scores(app: State<'_, App>) -> Result<Vec<Score>, Error> {
    app.engine()?.limited_scores().await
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

#[tauri::command]
#[specta::specta]
pub async fn job_groups(app: State<'_, App>) -> Result<Vec<JobGroup>, Error> {
    app.engine()?.job_groups().await
}

#[tauri::command]
#[specta::specta]
pub async fn window_drafts(app: State<'_, App>) -> Result<String, Error> {
    Ok(app.engine()?.window_drafts())
}

#[tauri::command]
#[specta::specta]
pub async fn keep_window_drafts(app: State<'_, App>, json: String) -> Result<(), Error> {
    app.engine()?.keep_window_drafts(&json)
}
