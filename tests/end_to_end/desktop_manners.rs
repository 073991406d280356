//! The window among other programs.

use crate::rig::{
    Desktop, Sandbox,
    processes::{Process, signal},
    until,
};

fn until_background(window: &Desktop, colour: &str) {
    until(colour, || (window.script("return getComputedStyle(document.body).backgroundColor") == colour).then_some(()));
}

#[test]
fn a_second_launch_hands_over_its_files_and_size_and_theme_outlive_the_window() {
    let mut sandbox = Sandbox::new();
    sandbox.set("OLIVE_PRESS_ENVIRONMENTS", "");
    let mut window = Desktop::open(&sandbox);
    window.until_text("The first job downloads");
    let handed = window.on_its_display(sandbox.command("olive-press-desktop").arg("good.json")).status().unwrap();
    assert!(handed.success());
    window.until_text("It needs a new Python environment");
    window.click("Cancel");

    until_background(&window, "rgb(255, 255, 255)");
    window.click("Settings");
    window.choose("Theme", "Dark");
    window.click("Save");
    until_background(&window, "rgb(23, 24, 21)");
    window.resize(1111, 777);
    let size = window.script("return [innerWidth, innerHeight]");
    window.press("ctrl+q");
    until("the window has closed", || sandbox.processes("olive-press-desktop").is_empty().then_some(()));

    window.quit();
    window.launch();
    until_background(&window, "rgb(23, 24, 21)");
    assert_eq!(window.script("return [innerWidth, innerHeight]"), size);
    sandbox.json(&["settings", "--theme", "light"], 0);
    until_background(&window, "rgb(255, 255, 255)");
}

#[test]
fn a_launch_while_the_first_window_is_ending_opens_a_window_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.json(&["queue", "halt"], 0);
    let window = Desktop::open(&sandbox);
    let first = sandbox.processes("olive-press-desktop").remove(0);
    assert!(signal("-STOP", &first));
    let second =
        Process(window.on_its_display(sandbox.command("olive-press-desktop").arg("good.json")).spawn().unwrap());
    let letter = format!("{}.json", second.0.id());
    until("it has left its files", || {
        let mut files = walkdir::WalkDir::new(sandbox.home().join("window")).into_iter().flatten();
        files.find(|file| file.file_name() == letter.as_str())
    });
    assert!(signal("-KILL", &first));
    until("the file is queued", || (sandbox.json(&["jobs"], 0)[0]["name"] == "good").then_some(()));
}

#[test]
fn a_first_launch_takes_its_files_and_a_missing_data_folder_can_be_exchanged() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.remove("OLIVE_PRESS_HOME");
    sandbox.set("XDG_DATA_HOME", sandbox.scratch("data").display());
    let (gone, chosen) = (sandbox.scratch("gone"), sandbox.scratch("big disk"));
    sandbox.json(&["settings", "--data-folder", gone.to_str().unwrap()], 0);
    std::fs::remove_dir_all(&gone).unwrap();
    let window = Desktop::open(&sandbox);
    window.until_text("gone is not there");
    window.click("Use another data folder…");
    window.fill("Folder (empty: the usual one)", &format!("{}\n", chosen.display()));
    until("the window is back on the new folder", || chosen.join("window/webview").exists().then_some(()));
    window.ask_to_close();
    until("it has closed", || window.is_closed().then_some(()));

    sandbox.json(&["queue", "halt"], 0);
    let _opened =
        Process(window.on_its_display(sandbox.command("olive-press-desktop").arg("good.json")).spawn().unwrap());
    until("the file is queued", || (sandbox.json(&["jobs"], 0)[0]["name"] == "good").then_some(()));
}
