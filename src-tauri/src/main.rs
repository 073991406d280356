//! The window. It holds no logic: commands call the engine, and events carry what the engine's database says.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod bindings;
mod commands;
mod events;
mod files;
mod machine;
mod recipes;
mod state;

use tauri::Manager;

fn main() {
    let bindings = bindings::builder();
    tauri::Builder::default()
        .plugin(tauri_plugin_shell::init())
        .plugin(tauri_plugin_dialog::init())
        .invoke_handler(bindings.invoke_handler())
        .setup(move |app| {
            bindings.mount_events(app);
            let state = tauri::async_runtime::block_on(state::App::open(app.handle()));
            if let Ok(engine) = state.engine() {
                tauri::async_runtime::spawn(events::push_changes(app.handle().clone(), engine.clone()));
            }
            app.manage(state);
            Ok(())
        })
        .run(tauri::generate_context!())
        .expect("the window could not be opened");
}
