use std::sync::Arc;

use press_engine::{Engine, Home, Program};
use press_records::{Error, Result};
use tauri::AppHandle;
use tauri_plugin_shell::ShellExt;

/// The engine, or why the data folder could not be opened, which the page then shows.
pub struct App(Result<Engine>);

impl App {
    pub async fn open(app: &AppHandle, home: Result<Home>) -> Self {
        let app = app.clone();
        let start_runner = Arc::new(move |home: &Home| start_runner(&app, home));
        Self(async { Engine::open(home?, start_runner).await }.await)
    }

    pub fn engine(&self) -> Result<&Engine> {
        self.0.as_ref().map_err(Error::clone)
    }
}

/// The sidecar starts the real runner apart from itself and ends, so that jobs outlive the window.
fn start_runner(app: &AppHandle, home: &Home) -> Result<()> {
    // A sidecar would end with an AppImage's files.
    if let Some(image) = Program::own().ok().filter(Program::is_image) {
        return image.start_runner(home);
    }
    let sidecar = app.shell().sidecar("olive-press");
    sidecar.and_then(|sidecar| sidecar.args(["runner", "--detach"]).envs(home.variables()).spawn()).map(drop).map_err(
        |cause| {
            Error::new("no-runner", format!("The olive-press program, which runs the queue, did not start: {cause}."))
                .hint("It must lie beside the window's program.")
        },
    )
}
