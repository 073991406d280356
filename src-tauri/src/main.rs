//! The window. It holds no logic: commands call the engine, and events carry what the engine's database says.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod batches;
mod bindings;
mod closing;
mod commands;
mod comparing;
mod events;
mod files;
mod logs;
mod machine;
mod recipes;
mod state;
mod steering;

use tauri::Manager;

fn main() {
    let bindings = bindings::builder();
    tauri::Builder::default()
        .plugin(tauri_plugin_shell::init())
        .plugin(tauri_plugin_dialog::init())
        .on_window_event(closing::on_window_event)
        .invoke_handler(bindings.invoke_handler())
        .setup(move |app| {
            bindings.mount_events(app);
            let state = tauri::async_runtime::block_on(state::App::open(app.handle()));
            if let Ok(engine) = state.engine() {
                let revision = tauri::async_runtime::block_on(engine.revisions()).unwrap_or_default().any;
                tauri::async_runtime::spawn(events::push_changes(app.handle().clone(), engine.clone(), revision));
            }
            app.manage(state);
            Ok(())
        })
        .run(tauri::generate_context!())
        .expect("the window could not be opened");
}
