//! Before the window closes on jobs that will go on, the page says so.

use std::sync::atomic::{AtomicBool, Ordering};

use press_records::Error;
use serde::Serialize;
use specta::Type;
use tauri::{Manager, Window, WindowEvent};
use tauri_specta::Event;

use crate::state::App;

/// While this is set a second request closes the window, so that a page which hangs cannot keep it open.
static ASKED: AtomicBool = AtomicBool::new(false);

#[derive(Debug, Clone, Serialize, Type, Event)]
pub struct Closing;

pub fn on_window_event(window: &Window, event: &WindowEvent) {
    let WindowEvent::CloseRequested { api, .. } = event else { return };
    if ASKED.swap(true, Ordering::Relaxed) {
        return;
    }
    api.prevent_close();
    let window = window.clone();
    tauri::async_runtime::spawn(async move {
        let queue = async { window.state::<App>().engine()?.tend().await }.await;
        let is_busy = queue.is_ok_and(|queue| queue.active + queue.due > 0);
        if !is_busy || Closing.emit(&window).is_err() {
            let _ = close_now(&window).await;
        }
    });
}

#[tauri::command]
#[specta::specta]
pub async fn answer_closing(window: Window, close: bool) -> Result<(), Error> {
    ASKED.store(false, Ordering::Relaxed);
    if close { close_now(&window).await } else { Ok(()) }
}

async fn close_now(window: &Window) -> Result<(), Error> {
    crate::serving::stop_all().await;
    window.destroy().map_err(Error::internal)
}
