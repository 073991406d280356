//! From an empty data folder to a saved model, and what the window must not lose on the way.

use serde_json::json;

use crate::rig::{Desktop, Sandbox, processes::signal, until};

/// Wide layers, whose time goes to reading their weights, so that INT8 is faster on any processor.
const WIDE: &str = r#"
import numpy as np, onnx
from onnx import helper, numpy_helper
random, sizes = np.random.default_rng(0), [512, 2048, 2048, 64]
weights = [numpy_helper.from_array(random.normal(0, a**-0.5, (a, b)).astype("f"), f"w{at}") for at, (a, b) in enumerate(zip(sizes, sizes[1:]))]
nodes = [helper.make_node("MatMul", [f"x{at}", f"w{at}"], [f"x{at + 1}"]) for at in range(3)]
ends = [[helper.make_tensor_value_info(f"x{at}", 1, ["batch", sizes[at]])] for at in (0, 3)]
graph = helper.make_graph(nodes, "wide", *ends, weights)
onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), "wide.onnx")
np.savez("rows.npz", x0=random.normal(size=(300, 512)).astype("f"))
np.savez("few.npz", x0=random.normal(size=(12, 512)).astype("f"))
"#;

fn focused(window: &Desktop, text: &str) {
    let name = "const it = document.activeElement; return it === document.body ? '' : it.ariaLabel ?? it.innerText";
    until(&format!("{text} has the focus"), || window.script(name).as_str()?.contains(text).then_some(()));
}

fn rows(window: &Desktop) -> u64 {
    window.script("return document.querySelectorAll('[role=treeitem]').length").as_u64().unwrap()
}

#[test]
fn five_actions_lead_from_an_empty_data_folder_to_a_saved_model() {
    let sandbox = Sandbox::new();
    sandbox.python(WIDE);
    let window = Desktop::open_on_its_first_screen(&sandbox);
    window.resize(1024, 700);
    window.see("start", "Make a model faster");

    window.drop_files(&[sandbox.path("wide.onnx")]);
    window.see("start-model", "Drop an .npz file with an array for each of its inputs");
    window.drop_files(&[sandbox.path("rows.npz")]);
    window.see("start-data", "300 samples");
    window.until_text("It will take about");
    window.click("Start");
    window.see("searching", " left");
    let stages = sandbox.job(1)["stages"].take();
    assert_eq!(stages.as_array().unwrap().last().unwrap()["name"], "check", "{stages}");
    sandbox.json(&["wait", "1"], 0);
    window.see("searched", "The choice is");
    window.click("Save…");
    window.save_as("Name a new folder for the model", &sandbox.scratch("saved"));
    window.see("saved", "The model is saved");
    assert!(sandbox.scratch("saved/predict.py").is_file());

    window.click("Close");
    assert!(rows(&window) == 1 && sandbox.json(&["jobs"], 0).as_array().unwrap().len() > 1);
    window.click("Optimize");
    window.until_text("Without data, quality is judged on made-up inputs");
}

#[test]
fn a_search_that_had_too_few_rows_is_run_again_on_more() {
    let sandbox = Sandbox::new();
    sandbox.python(WIDE);
    let said = sandbox.run(&["optimize", "wide.onnx", "--data", "few.npz", "--provider", "cpu", "--goal", "size"]);
    assert!(said.stdout.contains("olive-press rerun 1 --data FILE"), "{}{}", said.stdout, said.stderr);
    let listed = sandbox.run(&["jobs"]).stdout;
    assert!(listed.contains("\n1    optimize wide") && listed.contains("\n2      INT8"), "{listed}");
    assert_eq!(sandbox.job(2)["scores"]["agreement"]["budget"], 1.0);
    assert!(said.stdout.contains("Next: olive-press compare 1 --goal size"), "{}", said.stdout);
    assert!(sandbox.run(&["compare", "1"]).stderr.contains("add --goal size"));
    let search = sandbox.job(1);
    for candidate in search["findings"]["candidates"].as_array().unwrap().iter().filter(|it| it["is_finalist"] == false)
    {
        let note = crate::running::note(&sandbox.job(candidate["job"].as_i64().unwrap()), "ruled-out").to_owned();
        assert_eq!(note, format!("Job 1 ruled it out. {}", candidate["account"].as_str().unwrap()));
    }
    assert_eq!(sandbox.json(&["rerun", "1", "--no-cache"], 1)["error"]["code"], "wrong-input");
    assert_eq!(sandbox.json(&["rerun", "2", "--max-quality-drop", "2"], 1)["error"]["code"], "wrong-input");
    let next = sandbox.json(&["jobs"], 0).as_array().unwrap().len() + 1;

    let window = Desktop::open(&sandbox);
    window.resize(1024, 700);
    window.click("Search again on more data…");
    window.until_text("This search had 12 rows");
    window.drop_files(&[sandbox.path("rows.npz")]);
    window.see("more-data", "300 samples");
    window.click("Search");
    window.until_gone("300 samples");
    let again = sandbox.json(&["wait", &next.to_string()], 0)[0].take();
    let (options, first) = (&again["options"], sandbox.job(1));
    assert_eq!((&options["data"]["rows"], &options["inquiry"]), (&json!(300), &first["options"]["inquiry"]));
    assert_eq!(options["inquiry"]["goal"], "size");
    assert!(again["findings"]["candidates"][0]["rows"].as_u64() > first["findings"]["candidates"][0]["rows"].as_u64());
}

#[test]
fn the_first_screen_knows_a_reranker_and_warns_of_data_that_cannot_judge_it() {
    let sandbox = Sandbox::new();
    crate::tasks::in_pytorch(&sandbox, "reranking");
    let window = Desktop::open_on_its_first_screen(&sandbox);
    window.drop_files(&[sandbox.path("model")]);
    window.until_text("This is a reranker");
    window.drop_files(&[sandbox.write("passages.csv", "text\nbe de ge\nke le me\n")]);
    window.until_text("they say nothing of how well it ranks");
    window.drop_files(&[sandbox.path("data")]);
    window.see("start-few-rows", "The data has 30 queries, so the quality of the result will probably be unknown.");
    std::fs::remove_file(sandbox.path("data/qrels.txt")).unwrap();
    let refused = sandbox.json(&["optimize", "model", "--data", "data"], 1);
    assert!(refused["error"]["message"].as_str().unwrap().contains("but no qrels"), "{refused}");
}

#[test]
fn pairs_under_unusual_names_are_not_read_by_halves_in_silence_and_a_rerun_keeps_their_columns() {
    let sandbox = Sandbox::new();
    crate::tasks::in_pytorch(&sandbox, "similarity");
    let rows = String::from_iter((0..6).map(|row| format!("be de ge {row};ke le me {row};{row},5\n")));
    let [_, more] =
        ["few.csv", "more.csv"].map(|name| sandbox.write(name, format!("Document;Search text;Rating\n{rows}")));
    sandbox.json(&["new", "model", "--preset", "int8", "-o", "recipe.json"], 0);
    let columns = ["--text-column", "Document", "--text-column", "Search text", "--label-column", "Rating"];
    let first = sandbox.json(&[&["add", "recipe.json", "--data", "few.csv"][..], &columns].concat(), 0)[0].take();
    let again = sandbox.json(&["rerun", "1", "--data", "more.csv", "--add"], 0);
    let mut expected = first["options"]["data"].clone();
    expected["path"] = json!(more);
    assert_eq!(again["options"]["data"], expected);

    let window = Desktop::open_on_its_first_screen(&sandbox);
    window.click("Optimize");
    window.drop_files(&[sandbox.path("model")]);
    window.until_text("It will take about");
    window.drop_files(&[more]);
    window.until_text("The texts in the column Search text are not read");
    window.act("//label[span='Paired with']//option[.='Search text']", "click", &json!({}));
    window.until_gone("are not read");
}

#[test]
fn the_keyboard_alone_leads_to_a_saved_model_and_to_its_comparison() {
    let sandbox = Sandbox::new();
    sandbox.python(WIDE);
    let window = Desktop::open_on_its_first_screen(&sandbox);
    until("the model's field has the focus", || {
        (window.script("return document.activeElement.tagName") == "INPUT").then_some(())
    });
    window.press("shift");
    window.xdotool(&["type", "--", &sandbox.path("wide.onnx").display().to_string()]);
    window.until_text("It will take about");
    window.press("Return");
    focused(&window, "Jobs");
    sandbox.json(&["wait", "1"], 0);
    window.until_text("The choice is");
    window.press("ctrl+s");
    window.save_as("Name a new folder for the model", &sandbox.scratch("saved"));
    window.until_text("The model is saved");
    assert!(sandbox.scratch("saved/predict.py").is_file());

    window.press("Return");
    focused(&window, "Jobs");
    window.press("Right");
    until("the search opens to its runs", || (rows(&window) > 1).then_some(()));
    window.press("ctrl+k");
    window.see("palette", "Find a command");
    window.xdotool(&["type", "compare"]);
    window.until_gone("Keyboard shortcuts");
    window.press("Return");
    focused(&window, "The choice is");
    window.see("search-compared", "winner");
    let overflow = "const it = document.querySelector('.figures'); return it.scrollWidth - it.clientWidth";
    window.resize(1024, 700);
    until("the table fits the window", || (window.script(overflow) == 0).then_some(()));
    let (search, compared) = (sandbox.job(1), sandbox.json(&["compare", "1"], 0));
    let choice = sandbox.job(search["findings"]["choice"].as_i64().unwrap());
    assert_eq!(compared["winners"], json!([choice["name"]]));
    assert_eq!(window.script("return document.querySelector('.question input').value"), "1");
    assert_eq!(window.script("return document.querySelector('.figures tbody tr').className"), "winner");
}

#[test]
fn recipes_that_are_dropped_together_are_queued_together_once_one_is_mended_and_drafts_outlast_a_crash() {
    let sandbox = Sandbox::new();
    sandbox.json(&["queue", "halt"], 0);
    let pass = |pass| json!({ "passes": { "quantize": pass } });
    let files = [
        sandbox.recipe("misspelt.json", pass(json!({ "type": "OnnxDynamicQuantisation" }))),
        sandbox.recipe("warned.json", pass(json!({ "type": "OnnxDynamicQuantization", "per_chanel": true }))),
        sandbox.path("good.json"),
    ];
    let mut window = Desktop::open_on_its_first_screen(&sandbox);
    window.click("Recipe");
    window.see("recipe-start", "Start by naming a model.");
    assert!(!window.text().contains("error"), "{}", window.text());

    window.click("Optimize");
    window.fill("Model", "half a name");
    window.drop_files(&files);
    window.until_text("per_chanel");
    window.click("Mend misspelt in the editor");
    focused(&window, "OnnxDynamicQuantization");
    window.press("Return");
    focused(&window, "Queue this recipe");

    let is_kept = |drafts: String| drafts.contains("OnnxDynamicQuantization").then_some(());
    until("the edit is kept", || is_kept(std::fs::read_to_string(sandbox.home().join("window/drafts.json")).ok()?));
    assert!(signal("-KILL", &sandbox.processes("olive-press-desktop")[0]));
    window.quit();
    window.launch();
    window.click("Optimize");
    assert_eq!(window.script("return document.querySelector('.model-field input').value"), "half a name");
    window.click("Recipe");
    window.see("mending", "warned.json");
    window.click("Queue this recipe");
    window.click("Queue 3 recipes");
    window.until_text("3 queued");
    focused(&window, "Jobs");
    assert_eq!(sandbox.json(&["library", "list", "misspelt"], 0)[0]["passes"], json!(["OnnxDynamicQuantization"]));
}
