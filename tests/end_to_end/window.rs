//! The Queue screen in the real window.

use crate::rig::{Desktop, Sandbox, until};

#[test]
fn a_dropped_recipe_runs_with_a_live_log_and_its_result_survives_a_restart() {
    let sandbox = Sandbox::new();
    let recipe = sandbox.held_recipe("held");
    let mut window = Desktop::open(&sandbox);
    window.until_text("Drop an Olive recipe here");
    window.screenshot("empty");

    window.drop_files(&[recipe]);
    window.until_text("held would run code");
    until("the script is shown", || {
        window.script("return document.querySelector('textarea').value").as_str()?.contains("time.sleep").then_some(())
    });
    window.screenshot("consent");
    assert_eq!(sandbox.json(&["jobs"], 0), serde_json::json!([]));
    window.click("I trust this code");
    window.click("Queue");

    // The job cannot end before it is released, so these lines arrive while it runs.
    window.until_text("holding in process");
    window.until_text("Running");
    window.screenshot("running");
    window.quit();
    window.launch();
    window.show_the_queue();
    window.until_text("holding in process");
    assert_eq!(sandbox.job(1)["status"], "running");

    sandbox.release();
    let summary = until("the job completes", || sandbox.job(1)["summary"].as_str().map(str::to_owned));
    assert!(summary.contains("3.9× smaller"), "{summary}");
    window.until_text(&summary);
    window.until_text("Latency, median");

    window.quit();
    window.launch();
    window.show_the_queue();
    window.until_text(&summary);
    window.click("Log");
    window.until_text("Stage: memory");
    window.click("Recipe");
    window.until_text("OnnxDynamicQuantization");
}

#[test]
fn the_window_steers_the_queue_that_the_command_line_fills() {
    let mut sandbox = Sandbox::new();
    sandbox.set("GTK_THEME", "Adwaita:dark");
    let window = Desktop::open(&sandbox);
    window.resize(1024, 700);
    window.click("Halt");
    window.until_text("Halted");
    window.click("Run: A tiny network to INT8");
    window.until_text("Halted · 1 queued");

    let name = "<img src=x onerror=alert(1)>";
    sandbox.json(&["add", "good.json", "--name", name], 0);
    window.click(name);
    window.click("Cancel job");
    window.until_text("Cancelled");

    let data =
        sandbox.write("reviews.csv", "title,story,blurb\nA long way home,They walk a lot,It is worth the walk\n");
    window.drop_files(&[sandbox.write("broken.json", "{\n  \"input_model\": ,\n}"), data]);
    window.until_text("line 2");
    window.until_text("which column holds the text");
    window.screenshot("refused");
    window.click("Close");
    window.click("Use no evaluation data");

    window.click("Start");
    window.click("tiny-int8");
    window.until_text("same top class on");
    window.screenshot("small-dark");

    window.click("Settings");
    window.fill("Least accepted agreement with the baseline", "1");
    window.screenshot("settings");
    window.click("Save");
    window.until_text("Quality degraded");
    assert_eq!(sandbox.job(1)["verdict"]["quality"], "degraded");
}

#[test]
fn the_page_can_reach_only_our_own_commands() {
    let sandbox = Sandbox::new();
    let window = Desktop::open(&sandbox);
    window.script(
        "window.refusals = [];
         const note = (reason) => refusals.push(String(reason.code ?? reason));
         document.addEventListener('securitypolicyviolation', (event) => note(event.effectiveDirective));
         document.head.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' }));
         __TAURI_INTERNALS__.invoke('plugin:shell|execute', { program: 'true', args: [], options: {} }).catch(note);
         __TAURI_INTERNALS__.invoke('source_of', { file: 'good.json' }).catch(note);",
    );
    until("all three are refused", || {
        let refusals = window.script("return refusals.join()").to_string();
        ["script-src", "not allowed", "not-a-script"].iter().all(|word| refusals.contains(word)).then_some(())
    });
    assert!(window.script("return window.ran").is_null());
}
