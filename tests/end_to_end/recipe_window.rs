//! The Recipe screen and the import list in the real window.

use std::fs;

use serde_json::{Value, json};

use crate::rig::{Desktop, EDITOR, Sandbox, until};

fn until_in_editor(window: &Desktop, selector: &str, text: &str) {
    let script = format!("return {EDITOR}?.querySelector('{selector}')?.textContent ?? ''");
    until(&format!("{selector} shows {text}"), || window.script(&script).as_str()?.contains(text).then_some(()));
}

#[test]
fn a_recipe_built_in_the_form_runs_here_and_under_plain_olive() {
    let sandbox = Sandbox::new();
    let window = Desktop::open(&sandbox);
    window.resize(1024, 700);
    window.drop_files(&[sandbox.path("tiny.onnx")]);
    window.act("//summary", "click", &json!({}));
    window.click("Write a recipe instead");
    window.until_text("Now choose a preset");
    window.fill("Name", "from the form");
    window.click("Dynamic INT8");
    window.until_text("No problems");
    window.click("Add a pass…");
    window.fill("Search the passes", "peephole");
    window.screenshot("recipe-passes");
    window.click("Add OnnxPeepholeOptimizer");
    window.click("Move optimize up");
    window.until_text("1\nOnnxPeepholeOptimizer");
    window.act("(//button[starts-with(., 'Show all')])[last()]", "click", &json!({}));
    window.fill("Filter the parameters of quantize", "per_ch");
    window.choose("per_channel", "true");
    until_in_editor(&window, ".cm-content", "\"per_channel\": true");
    window.screenshot("recipe-parameters");
    window.click("Show only what is set");

    // The other way: a key that is completed in the editor appears in the form.
    let line = format!("[...{EDITOR}.querySelectorAll('.cm-line')].find(it => it.textContent.includes('per_channel'))");
    // The menu bar takes the part of the window that the page does not.
    let point = "[box.right - 20, box.top + 8 + 700 - innerHeight]";
    let place = window.script(&format!("const box = {line}.getBoundingClientRect(); return {point}"));
    let [x, y] = [0, 1].map(|axis| place[axis].as_f64().unwrap() as i32);
    window.click_in_editor(x, y);
    window.xdotool(&["type", "--delay", "40", ", \"reduce_r"]);
    // The list opens before the last key has arrived.
    until_in_editor(&window, ".cm-content", "true, \"reduce_r");
    until_in_editor(&window, ".cm-tooltip-autocomplete", "reduce_range");
    window.until_text("The form waits");
    window.screenshot("recipe-completion");
    // CodeMirror ignores Enter for a moment after its list opens, and never a click.
    window
        .script(&format!("{EDITOR}.querySelector('li').dispatchEvent(new MouseEvent('mousedown', {{bubbles: true}}))"));
    window.xdotool(&["type", "--delay", "40", "true"]);
    window.until_text("No problems");
    until("the form has it", || {
        window
            .script("return document.querySelector('.pipeline').innerText")
            .as_str()?
            .contains("reduce_range")
            .then_some(())
    });
    window.click("Save");
    window.until_text("In the library");
    window.screenshot("recipe");

    window.click("Export…");
    let exported = sandbox.scratch("exported.json");
    window.save_as("Export the recipe", &exported);
    window.until_text("Exported as exported.json");
    window.click("Queue this recipe");
    window.until_text("3.8× smaller");
    let job = sandbox.job(1);
    let passes = json!({
        "optimize": { "type": "OnnxPeepholeOptimizer" },
        "quantize": { "type": "OnnxDynamicQuantization", "per_channel": true, "reduce_range": true },
    });
    assert_eq!((&job["name"], job["recipe"]["passes"].to_string()), (&json!("from the form"), passes.to_string()));

    assert_eq!(serde_json::from_slice::<Value>(&fs::read(&exported).unwrap()).unwrap()["passes"], passes);
    let folder = json!(sandbox.scratch(""));
    sandbox.python(&format!(
        "import os; os.chdir({folder}); from olive.cli.launcher import main; main(['run', '--config', 'exported.json'])"
    ));
    assert_eq!(fs::read(sandbox.scratch("model.onnx")).unwrap(), fs::read(job["output"].as_str().unwrap()).unwrap());
}

#[test]
fn a_dropped_folder_is_ticked_imported_and_mended() {
    let mut sandbox = Sandbox::new();
    sandbox.set("GTK_THEME", "Adwaita:dark");
    let model = json!({ "type": "ONNXModel", "model_path": "tiny.onnx", "onnx_file_name": null });
    let data = json!([{ "name": "rows", "user_script": "/path/to/script.py" }]);
    let passes = json!({ "quantize": { "type": "OnnxDynamicQuantisation" } });
    sandbox.recipe("blank.json", json!({ "input_model": model, "data_configs": data, "passes": passes }));
    let window = Desktop::open(&sandbox);
    window.resize(1024, 700);
    window.click("Halt");
    window.drop_files(&[sandbox.path("")]);
    window.until_text("recipes found");
    window.until_text("Needs mending");
    window.screenshot("import");
    window.fill("Filter the recipes", "old-format");
    window.click("Import 1 to the library");
    window.until_text("1 recipe");
    window.screenshot("library");
    window.click("Queue old-format");
    window.until_text("Halted · 1 queued");
    assert_eq!(sandbox.job(1)["recipe"]["pass_flows"], Value::Null);

    window.drop_files(&[sandbox.path("blank.json")]);
    window.click("Mend blank in the editor");
    window.until_text("2 errors");
    until_in_editor(&window, ".cm-lintRange-error", "OnnxDynamicQuantisation");
    window.screenshot("recipe-problems");
    window.click("Change to OnnxDynamicQuantization");
    window.until_text("1 error");
    window.fill("user_script", "leaves_a_mark.py\n");
    window.click("Queue this recipe");
    window.click("I trust this code");
    window.click("Queue");
    window.until_text("Halted · 2 queued");
    assert_eq!(sandbox.job(2)["recipe"]["input_model"], model);
    assert!(!sandbox.path("script-ran").exists());

    window.press("ctrl+2");
    window.until_text("In the library");
    window.fill("Name", "changed again");
    window.script(
        "const clipboardData = new DataTransfer(); clipboardData.setData('text/plain', 'hf:org/pasted'); \
         document.activeElement.blur(); document.dispatchEvent(new ClipboardEvent('paste', { clipboardData }))",
    );
    window.click("Discard them");
    until_in_editor(&window, ".cm-content", "org/pasted");
}
