//! What the Compare screen can ask. A file to write is always chosen in the system's dialog, never by the page.

use press_engine::{
    Axes, Charts, ExportFormat, MeasureRequest, PROVIDERS, Picks,
    compare::{Comparison, Question},
};
use press_records::{Error, JobId};
use serde::Serialize;
use specta::Type;
use tauri::{State, WebviewWindow};
use tauri_plugin_dialog::DialogExt;

use crate::{files::save, state::App};

#[derive(Serialize, Type)]
pub struct Shown {
    comparison: Comparison,
    /// The comparison's, with the short names.
    sentence: String,
    charts: Charts,
    /// For each row: whether it is the baseline and how it stands, and what is to be said of it.
    roles: Vec<String>,
    caveats: Vec<String>,
    /// The places of the rows, from the best down.
    ranked: Vec<usize>,
}

#[tauri::command]
#[specta::specta]
pub async fn compare(app: State<'_, App>, picks: Picks, question: Question, axes: Axes) -> Result<Shown, Error> {
    let compared = app.engine()?.compare(&picks, &question).await?;
    // An axis that was chosen for other models may be one that these have no figure for.
    let charts = Charts::of(&compared, &axes).or_else(|_| Charts::of(&compared, &Axes::default()))?;
    let comparison = compared.comparison;
    let roles = comparison.rows.iter().map(|row| comparison.role(row)).collect();
    Ok(Shown {
        sentence: comparison.short_sentence(),
        roles,
        ranked: comparison.ranked(),
        caveats: comparison.caveats(),
        comparison,
        charts,
    })
}

#[tauri::command]
#[specta::specta]
pub async fn usual_question(app: State<'_, App>, picks: Picks) -> Result<Option<Question>, Error> {
    app.engine()?.usual_question(&picks).await
}

/// The file that was written, or nothing if the user chose none.
#[tauri::command]
#[specta::specta]
pub async fn export_comparison(
    app: State<'_, App>,
    window: WebviewWindow,
    picks: Picks,
    question: Question,
    axes: Axes,
    format: ExportFormat,
) -> Result<Option<String>, Error> {
    let compared = app.engine()?.compare(&picks, &question).await?;
    let dialog = window.dialog().file().set_parent(&window).set_title("Export the comparison");
    let dialog = dialog.set_file_name(format!("comparison.{}", format.suffix()));
    save(dialog, move |file| press_engine::write_export(&compared, format, &axes, file)).await
}

#[tauri::command]
#[specta::specta]
pub async fn measure_together(app: State<'_, App>, together: MeasureRequest) -> Result<JobId, Error> {
    Ok(app.engine()?.measure_together(&together, true).await?.id)
}

#[tauri::command]
#[specta::specta]
pub fn measuring_providers() -> Vec<&'static str> {
    PROVIDERS.map(|(name, ..)| name).to_vec()
}
