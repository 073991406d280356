//! A model is tried, served and saved in the real window.

use std::fs;

use serde_json::json;

use crate::{
    exported_tasks,
    rig::{Desktop, Sandbox, until},
    tasks::{built_with, in_pytorch},
};

fn see(window: &Desktop, name: &str, text: &str) {
    window.until_text(text);
    window.screenshot(name);
    assert_eq!(window.barriers(), [""; 0], "{name}");
}

#[test]
fn a_tagger_is_tried_served_and_saved() {
    let sandbox = Sandbox::new();
    in_pytorch(&sandbox, "entities");
    built_with(&sandbox, "model", "data", &[]);
    let window = Desktop::open(&sandbox);
    window.resize(1024, 700);
    window.click("Try");
    window.fill("Text", "<b>bibo</b> du ke lomi\n");
    see(&window, "try-entities", "Original");
    let answers = window.script("return [...document.querySelectorAll('.marked')].map(it => [it.innerText, it.querySelectorAll('mark').length])");
    let expected =
        sandbox.json(&["try", "1", "<b>bibo</b> du ke lomi"], 0)[0]["result"]["entities"].as_array().unwrap().len();
    assert!(answers[1][1] == expected && answers[1][0].as_str().unwrap().starts_with('<'), "{answers}");

    window.click("List the rows");
    see(&window, "try-disagreements", "disagree on");
    window.click("Export…");
    window.save_as("Export the rows", &sandbox.scratch("rows.csv"));
    window.until_text("Saved as rows.csv");
    let rows = window.script("return document.querySelectorAll('.disagreements tbody tr').length");
    assert_eq!(json!(fs::read_to_string(sandbox.scratch("rows.csv")).unwrap().lines().count() - 1), rows);

    window.click("Serve");
    window.fill("Port", "");
    window.click("Start the server");
    window.until_text("0 requests answered");
    let curl = window.script("return document.querySelector('pre.command').innerText");
    let ask = || {
        std::process::Command::new("sh")
            .args(["-c", &format!("{} -sf --noproxy '*'", curl.as_str().unwrap())])
            .output()
            .unwrap()
    };
    assert!(String::from_utf8(ask().stdout).unwrap().contains("entities"));
    see(&window, "serve", "1 request answered");
    window.click("Stop the server");
    until("it has stopped", || window.text().contains("Start the server").then_some(()));
    assert!(!ask().status.success());

    window.click("Save…");
    window.save_as("Name a new folder for the model", &sandbox.scratch("saved"));
    see(&window, "saved", "python predict.py");
    assert!(sandbox.scratch("saved/model/tokenizer.json").exists());
}

#[test]
#[ignore = "slow suite"]
fn a_dropped_picture_or_clip_is_tried() {
    for (case, file, shown) in [("detector", "data/val/0.png", ".boxed img"), ("whisper", "data/0.wav", ".marked")] {
        let sandbox = Sandbox::new();
        exported_tasks::in_pytorch(&sandbox, &[case]);
        built_with(&sandbox, "model", "data", &exported_tasks::with_packages());
        let window = Desktop::open(&sandbox);
        window.click("Try");
        window.until_text("on the window, or");
        window.drop_files(&[sandbox.path(file)]);
        see(&window, &format!("try-{case}"), "Original");
        assert_eq!(window.script(&format!("return document.querySelectorAll('{shown}').length")), 2);
    }
}
