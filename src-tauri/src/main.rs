//! The window. It holds no logic: commands call the engine, and events carry what the engine's database says.
#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod batches;
mod bindings;
mod catalogue;
mod cluster;
mod commands;
mod comparing;
mod desktop;
mod events;
mod files;
mod logs;
mod machine;
mod optimizing;
mod recipes;
mod saving;
mod serving;
mod state;
mod steering;
mod trying;

use std::process::ExitCode;

use desktop::{closing, frame, instance::Instance, menu, start_up};
use press_engine::Home;
use tauri::{Manager, async_runtime::block_on};

fn main() -> ExitCode {
    if let Some(status) = start_up::answer_in_terminal() {
        return status;
    }
    start_up::avoid_a_blank_window();
    let home = Home::locate();
    let Some(instance) = Instance::first_or_hand_over(home.as_ref().ok(), start_up::files()) else {
        return ExitCode::SUCCESS;
    };
    let bindings = bindings::builder();
    tauri::Builder::default()
        .plugin(tauri_plugin_shell::init())
        .plugin(tauri_plugin_dialog::init())
        .manage(instance)
        .menu(menu::build)
        .on_menu_event(menu::on_menu_event)
        .on_window_event(|window, event| {
            frame::on_window_event(window, event);
            closing::on_window_event(window, event);
        })
        .invoke_handler(bindings.invoke_handler())
        .setup(move |app| {
            bindings.mount_events(app);
            let state = block_on(state::App::open(app.handle(), home.clone()));
            let overview = state.engine().ok().and_then(|engine| block_on(engine.overview()).ok());
            if let Ok(engine) = state.engine() {
                let revision = overview.as_ref().map_or(0, |overview| overview.revision);
                tauri::async_runtime::spawn(events::push_changes(app.handle().clone(), engine.clone(), revision));
            }
            app.manage(state);
            frame::open(app, home.as_ref().ok(), overview.map(|it| it.settings.theme).unwrap_or_default())?;
            tauri::async_runtime::spawn(desktop::instance::watch(app.handle().clone()));
            Ok(())
        })
        .run(context())
        .expect("the window could not be opened");
    ExitCode::SUCCESS
}

/// Tauri compresses the page into files that it takes as done once they exist. If the tests were compiled with it too,
/// at the same time as the program, either could embed a file that the other has only half written.
fn context() -> tauri::Context {
    #[cfg(test)]
    unreachable!("the tests open no window");
    #[cfg(not(test))]
    tauri::generate_context!()
}
