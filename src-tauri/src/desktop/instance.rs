//! One window for each data folder and display. A second launch leaves its files in the first one's inbox, and ends.
//!
//! Tauri's plug-in for this knows no data folders, and needs a session bus, which a forwarded display lacks.

use std::{
    env,
    fs::{self, File, TryLockError},
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use press_engine::Home;
use serde::Serialize;
use specta::Type;
use tauri::{AppHandle, Manager, State};
use tauri_specta::Event;

const TICK: Duration = Duration::from_millis(400);
/// A first window that is still there after this long is busy, and will find the files later.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Instance {
    /// With the lock that marks this window as the first. Absent where the data folder cannot be used.
    inbox: Option<(PathBuf, File)>,
    /// Until the page takes them.
    files: Mutex<Vec<String>>,
}

/// There are files for the page to take.
#[derive(Debug, Clone, Serialize, Type, Event)]
pub struct Handed;

impl Instance {
    /// Nothing, if another window has been given the files.
    pub fn first_or_hand_over(home: Option<&Home>, files: Vec<String>) -> Option<Self> {
        let mut display = DefaultHasher::new();
        ["DISPLAY", "WAYLAND_DISPLAY", "SESSIONNAME"].map(env::var_os).hash(&mut display);
        let inbox = home.map(|home| home.window().join(format!("inbox-{:x}", display.finish()))).and_then(|inbox| {
            let lock = fs::create_dir_all(&inbox).and_then(|()| File::create(inbox.with_extension("lock")));
            Some((inbox, lock.ok()?))
        });
        if let Some((inbox, lock)) = &inbox
            && matches!(lock.try_lock(), Err(TryLockError::WouldBlock))
        {
            let letter = inbox.join(format!("{}.json", std::process::id()));
            if press_files::replace(&letter, serde_json::json!(files).to_string()).is_ok()
                && is_delivered(&letter, lock)
            {
                return None;
            }
        }
        Some(Self { inbox, files: Mutex::new(files) })
    }

    pub fn step_down(&self) {
        self.inbox.iter().for_each(|(_, lock)| _ = lock.unlock());
    }

    /// Whether another launch has left word.
    fn collect(&self) -> bool {
        let entries = self.inbox.iter().flat_map(|(inbox, _)| fs::read_dir(inbox)).flatten().flatten();
        let letters = entries.map(|entry| entry.path()).filter(|it| it.extension().is_some_and(|it| it == "json"));
        let mut found = false;
        for letter in letters {
            let files = fs::read(&letter).ok().and_then(|text| serde_json::from_slice::<Vec<String>>(&text).ok());
            if press_files::remove(&letter).is_ok() {
                self.files.lock().unwrap_or_else(PoisonError::into_inner).extend(files.unwrap_or_default());
                found = true;
            }
        }
        found
    }
}

/// Not if the first window was closing and never read it. This launch then holds the lock.
fn is_delivered(letter: &Path, lock: &File) -> bool {
    let started = Instant::now();
    while letter.exists() && started.elapsed() < PATIENCE {
        if lock.try_lock().is_ok() {
            let _ = press_files::remove(letter);
            return false;
        }
        std::thread::sleep(TICK / 8);
    }
    true
}

pub async fn watch(app: AppHandle) {
    loop {
        tokio::time::sleep(TICK).await;
        if let Some(window) = app.get_webview_window("main").filter(|_| app.state::<Instance>().collect()) {
            let _ = window.unminimize().and_then(|()| window.set_focus());
            let _ = Handed.emit(&app);
        }
    }
}

/// The files that launches were given, each once.
#[tauri::command]
#[specta::specta]
pub fn take_handed_files(instance: State<'_, Instance>) -> Vec<String> {
    std::mem::take(&mut instance.files.lock().unwrap_or_else(PoisonError::into_inner))
}
