//! The menu bar. The page carries out what is chosen.

use serde::{Deserialize, Serialize};
use specta::Type;
use tauri::{
    AppHandle, Manager, Wry,
    menu::{Menu, MenuEvent, MenuItem, Submenu},
};
use tauri_specta::Event;

#[derive(Debug, Clone, Copy, Serialize, Deserialize, Type)]
pub enum Action {
    AddRecipes,
    AddFolder,
    Optimize,
    Settings,
    Quit,
    Queue,
    Recipe,
    Batches,
    Compare,
    Machine,
    Start,
    Halt,
    Stop,
    Palette,
    Shortcuts,
    About,
}

#[derive(Debug, Clone, Serialize, Type, Event)]
pub struct Chosen(Action);

#[derive(Debug, Clone, Copy, Serialize, Type)]
pub struct MenuEntry {
    action: Action,
    /// `&` marks the letter that chooses it.
    label: &'static str,
    keys: Option<&'static str>,
}

const fn entry(action: Action, label: &'static str, keys: &'static str) -> MenuEntry {
    MenuEntry { action, label, keys: if keys.is_empty() { None } else { Some(keys) } }
}

const MENUS: [(&str, &[MenuEntry]); 4] = [
    (
        "&File",
        &[
            entry(Action::AddRecipes, "&Add recipes…", "Ctrl+O"),
            entry(Action::AddFolder, "Add a &folder…", "Ctrl+Shift+O"),
            entry(Action::Optimize, "&Optimize a model", "Ctrl+M"),
            entry(Action::Settings, "&Settings…", "Ctrl+,"),
            entry(Action::Quit, "&Quit", "Ctrl+Q"),
        ],
    ),
    (
        "&View",
        &[
            entry(Action::Queue, "&Queue", "Ctrl+1"),
            entry(Action::Recipe, "&Recipe", "Ctrl+2"),
            entry(Action::Batches, "&Batches", "Ctrl+3"),
            entry(Action::Compare, "&Compare", "Ctrl+4"),
            entry(Action::Machine, "&Machine", "Ctrl+5"),
        ],
    ),
    (
        "&Queue",
        &[
            entry(Action::Start, "&Start", "Ctrl+R"),
            entry(Action::Halt, "&Halt after the current job", ""),
            entry(Action::Stop, "Stop &now", ""),
        ],
    ),
    (
        "&Help",
        &[
            entry(Action::Palette, "&Find a command…", "Ctrl+K"),
            entry(Action::Shortcuts, "&Keyboard shortcuts", "F1"),
            entry(Action::About, "&About Olive Press", ""),
        ],
    ),
];

pub fn build(app: &AppHandle) -> tauri::Result<Menu<Wry>> {
    let bar = Menu::new(app)?;
    for (title, entries) in MENUS {
        let menu = Submenu::new(app, title, true)?;
        for MenuEntry { action, label, keys } in entries {
            menu.append(&MenuItem::with_id(app, format!("{action:?}"), label, true, *keys)?)?;
        }
        bar.append(&menu)?;
    }
    Ok(bar)
}

pub fn on_menu_event(app: &AppHandle, event: MenuEvent) {
    if let Ok(action) = serde_json::from_value(event.id().0.as_str().into()) {
        choose_from_menu(app.clone(), action);
    }
}

/// On Windows the keys reach the page and not the menus, so the page must know them too.
#[tauri::command]
#[specta::specta]
pub fn menu_entries() -> Vec<MenuEntry> {
    MENUS.iter().flat_map(|(_, entries)| entries.iter().copied()).collect()
}

#[tauri::command]
#[specta::specta]
pub fn choose_from_menu(app: AppHandle, action: Action) {
    // Not left to the page, so that a page which hangs can still be closed.
    let _ = match (action, app.get_webview_window("main")) {
        (Action::Quit, Some(window)) => window.close(),
        _ => Chosen(action).emit(&app),
    };
}
