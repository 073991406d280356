//! Steering jobs, reading a failure and closing, in the real window.

use serde_json::json;

use crate::rig::{Desktop, Sandbox, ids, until};

fn until_listed(window: &Desktop, names: &[&str]) {
    let script = "return [...document.querySelectorAll('.job-row strong')].map(name => name.textContent)";
    until(&format!("the list is {names:?}"), || (window.script(script) == json!(names)).then_some(()));
}

fn from_the_menu(window: &Desktop, action: &str) {
    window.click("More actions");
    window.click(action);
}

#[test]
fn jobs_are_selected_moved_renamed_filtered_and_deleted() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c", "d"] {
        sandbox.json(&["add", "good.json", "--name", name], 0);
    }
    let window = Desktop::open(&sandbox);
    window.click("d");
    from_the_menu(&window, "Run next");
    until_listed(&window, &["d", "a", "b", "c"]);
    from_the_menu(&window, "Rename…");
    window.fill("Name", "first\n");
    until_listed(&window, &["first", "a", "b", "c"]);
    from_the_menu(&window, "Time limit…");
    window.fill("Minutes", "90\n");
    until("the limit is set", || (sandbox.job(4)["time_limit_seconds"] == 5400).then_some(()));

    window.click("a");
    window.xdotool(&["key", "alt+Down"]);
    until_listed(&window, &["first", "b", "a", "c"]);
    window.xdotool(&["key", "shift+Down"]);
    window.until_text("2 jobs selected");
    window.screenshot("several");
    window.click("Cancel jobs");
    window.choose("Show", "Cancelled");
    until("both are cancelled", || (ids(&sandbox.json(&["jobs", "--status", "cancelled"], 0)) == [1, 3]).then_some(()));
    until_listed(&window, &["c", "a"]);
    window.until_text("Retry without cache");
    window.click("Delete…");
    window.click("Delete");
    window.until_text("No job matches");
    window.choose("Show", "All jobs");
    until_listed(&window, &["first", "b"]);
    window.fill("Search the jobs", "FIRST");
    until_listed(&window, &["first"]);

    window.click("Halt");
    from_the_menu(&window, "Edit and rerun");
    window.fill("Name", "again\n");
    window.click("Queue this recipe");
    until_listed(&window, &["first", "b", "again"]);
    assert_eq!(
        (ids(&sandbox.json(&["jobs"], 0)), &sandbox.job(5)["time_limit_seconds"]),
        (vec![2, 4, 5], &json!(5400))
    );
}

#[test]
fn a_failure_is_explained_searched_and_reported_and_its_remedy_outlives_the_window() {
    let mut sandbox = Sandbox::new();
    sandbox.own_environments();
    sandbox.recipe_with_script(
        "long",
        "import os, time\nfor n in range(30_000):\n    print('ValueError: early' if n == 99 else f'step {n}.')\n\
         print('holding')\nfor _ in range(6000):\n    os.path.exists('released') or time.sleep(0.05)\n",
    );
    sandbox.json(&["add", "long.json", "--trust", "--no-measure"], 0);
    let window = Desktop::open(&sandbox);
    window.resize(1024, 700);
    window.click("Start");
    window.until_text("step 29999.");
    sandbox.json(&["limit", "1", "1s"], 0);
    window.until_text("stopped at its time limit");
    window.screenshot("failed");
    window.click("Copy report");
    window.until_text("Copied");
    assert_eq!(window.clipboard().trim_end(), sandbox.run(&["report", "1"]).stdout.trim_end());

    window.click("Log");
    window.click("First error");
    window.until_text("step 98.");
    assert!(window.script("return document.querySelectorAll('.log-line').length").as_u64().unwrap() < 300);
    window.screenshot("log");
    window.fill("Search the log", "STEP 1234");
    window.until_text("11 of 30,0");
    window.fill("Search the log", "");
    window.choose("Level", "Errors");
    window.until_text("2 of 30,0");
    window.click("Save the log…");
    window.save_as("Save the log", &sandbox.scratch("saved.log"));
    window.until_text("Saved as saved.log");
    assert_eq!(std::fs::read_to_string(sandbox.scratch("saved.log")).unwrap(), sandbox.run(&["logs", "1"]).stdout);

    window.click("Retry with no time limit");
    window.click("Stop now");
    window.until_text("Halted · 1 queued");
    window.click("Start");
    window.until_text("1 running");
    window.ask_to_close();
    window.until_text("1 job will run in the background");
    window.screenshot("closing");
    // With real keys, since the driver would wait for an answer from a page that has gone.
    window.press("Return");
    until("the window has closed", || sandbox.processes("olive-press-desktop").is_empty().then_some(()));
    sandbox.release();
    sandbox.json(&["wait", "1"], 0);
    drop(window);

    let window = Desktop::open(&sandbox);
    window.click("Machine");
    window.click("Clean up…");
    window.click("Environments");
    window.choose("What to remove", "All of it");
    window.until_text("That removes 2 items");
    window.screenshot("clean");
    window.click("Remove");
    window.until_text("Removed ");
    assert_eq!(sandbox.json(&["clean"], 0)["kinds"][1]["items"], 0);
}
