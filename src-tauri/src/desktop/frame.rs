//! Opens the window at the size that it last had, in the chosen theme, with its files in the data folder.

use std::{
    fs,
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use press_engine::Home;
use press_records::Theme;
use serde::{Deserialize, Serialize};
use tauri::{App, AppHandle, Manager, WebviewWindowBuilder, Window, WindowEvent};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Size {
    width: f64,
    height: f64,
    maximized: bool,
}

struct Frame {
    file: Option<PathBuf>,
    size: Mutex<Size>,
    theme: Mutex<Theme>,
}

pub fn open(app: &App, home: Option<&Home>, theme: Theme) -> tauri::Result<()> {
    let file = home.map(|home| home.window().join("size.json"));
    let kept = file.as_ref().and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok());
    let size = kept.unwrap_or(Size { width: 1280.0, height: 820.0, maximized: false });
    app.manage(Frame { file, size: Mutex::new(size), theme: Mutex::new(theme) });
    let mut window = WebviewWindowBuilder::from_config(app, &app.config().app.windows[0])?;
    if let Some(home) = home {
        window = window.data_directory(home.window().join("webview"));
    }
    // The screen may be smaller than the one that it was last on.
    window
        .inner_size(size.width, size.height)
        .prevent_overflow()
        .maximized(size.maximized)
        .theme(native(theme))
        .build()?;
    Ok(())
}

pub fn on_window_event(window: &Window, event: &WindowEvent) {
    let frame = window.state::<Frame>();
    let mut size = frame.size.lock().unwrap_or_else(PoisonError::into_inner);
    match (event, &frame.file) {
        (WindowEvent::Resized(now), _) if now.width > 0 && !window.is_minimized().unwrap_or(false) => {
            size.maximized = window.is_maximized().unwrap_or(false);
            if !size.maximized {
                (size.width, size.height) = now.to_logical::<f64>(window.scale_factor().unwrap_or(1.0)).into();
            }
        }
        // A session can end with no request to close.
        (WindowEvent::CloseRequested { .. } | WindowEvent::Focused(false), Some(file)) => {
            let _ = press_files::replace(file, serde_json::json!(*size).to_string());
        }
        _ => {}
    }
}

/// For the title bar, menus and dialogs. The page follows the setting by itself.
pub fn follow_theme(app: &AppHandle, theme: Theme) {
    let Some((frame, window)) = app.try_state::<Frame>().zip(app.get_webview_window("main")) else { return };
    if std::mem::replace(&mut *frame.theme.lock().unwrap_or_else(PoisonError::into_inner), theme) != theme {
        let _ = window.set_theme(native(theme));
    }
}

fn native(theme: Theme) -> Option<tauri::Theme> {
    match theme {
        Theme::System => None,
        Theme::Light => Some(tauri::Theme::Light),
        Theme::Dark => Some(tauri::Theme::Dark),
    }
}
