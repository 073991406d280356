//! The catalogue of public recipes, from a small repository of the same form.

use std::{
    fs,
    io::{Read, Write},
    net::TcpListener,
    path::Path,
};

use serde_json::{Value, json};

use crate::{
    hub::with_hub,
    rig::{Desktop, Sandbox},
};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// Writes `repo`, and archives of it: whole, cut short, and with a name that leads out.
fn repository(sandbox: &Sandbox) {
    let tiny = fs::read(sandbox.path("tiny.onnx")).unwrap();
    for folder in ["tiny", "two-steps"] {
        sandbox.write(format!("repo/{folder}/tiny.onnx"), &tiny);
    }
    sandbox.write("repo/LICENSE", "\nA Licence\n\nIts terms.");
    sandbox.recipe("repo/tiny/cpu.json", json!({}));
    sandbox.recipe_for("repo/tiny/npu.json", "npu", "QNNExecutionProvider", "OnnxFloatToFloat16");
    sandbox.recipe("repo/tiny/listed.json", json!({}));
    sandbox.recipe("repo/tiny/broken.json", json!({ "passes": { "a": { "type": "OfAnotherOlive" } } }));
    sandbox.write(
        "repo/tiny/info.yml",
        "keywords:\n  small\nrecipes:\n  - file: listed.json\n    ep: VitisAIExecutionProvider\n",
    );
    sandbox.write("repo/two-steps/script.py", "");
    let (data, half) =
        (json!([{ "name": "data", "user_script": "script.py" }]), json!({ "type": "OnnxFloatToFloat16" }));
    let first = json!({ "data_configs": data, "passes": { "half": half }, "output_dir": "./models/half" });
    sandbox.recipe("repo/two-steps/export.json", first);
    let made = json!({ "type": "ONNXModel", "model_path": "models/half/model.onnx" });
    let blocks = json!({ "blocks": { "type": "OnnxBlockWiseRtnQuantization" } });
    sandbox.recipe("repo/two-steps/compress.json", json!({ "input_model": made, "passes": blocks }));
    sandbox.write("repo/two-steps/info.yml", "recipes: [");
    let system =
        json!({ "type": "LocalSystem", "accelerators": [{ "execution_providers": ["QNNExecutionProvider"] }] });
    sandbox.recipe("repo/tiny/unnamed.json", json!({ "systems": { "npu": system } }));
    let model = json!({ "type": "HfModel", "model_path": "some/Giant-9000B", "task": "text-generation" });
    sandbox.recipe(
        "repo/giant/cpu.json",
        json!({ "input_model": model, "passes": { "a": { "type": "OnnxConversion" } } }),
    );
    sandbox.python(&format!(
        r#"
import io, pathlib, shutil, tarfile, zipfile
for name in ["whole", "escaping"]:
    with tarfile.open(f"{{name}}.tar.gz", "w:gz", pax_headers={{"comment": "{COMMIT}"}}) as archive:
        archive.add("repo")
        link = tarfile.TarInfo("repo/link")
        link.type, link.linkname = tarfile.SYMTYPE, str(pathlib.Path.cwd())
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("repo/link/escaped" if name == "whole" else "../../../escaped"), io.BytesIO())
pathlib.Path("cut.tar.gz").write_bytes(pathlib.Path("whole.tar.gz").read_bytes()[:-6])
shutil.make_archive("whole", "zip", ".", "repo")
with zipfile.ZipFile("whole.zip", "a") as archive:
    archive.comment = b"{COMMIT}"
with zipfile.ZipFile(shutil.copy("whole.zip", "escaping.zip"), "a") as archive:
    archive.writestr("../../../escaped", "")
"#
    ));
}

fn search(sandbox: &Sandbox, words: &str) -> Vec<String> {
    let found = sandbox.json(&["catalogue", "search", words], 0);
    found.as_array().unwrap().iter().map(|it| format!("{} {}", it["name"], it["runs"]).replace('"', "")).collect()
}

/// Answers one request with the first bytes of the archive, and says that all of them will come.
fn download(sandbox: &mut Sandbox, share: f64, status: i32) -> Value {
    let (server, archive) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), fs::read(sandbox.path("whole.tar.gz")).unwrap());
    sandbox.set("OLIVE_PRESS_RECIPES_URL", format!("http://{}/main.tar.gz", server.local_addr().unwrap()));
    sandbox.set("NO_PROXY", "127.0.0.1");
    std::thread::spawn(move || {
        let (mut client, _) = server.accept().unwrap();
        assert!(client.read(&mut [0; 4096]).unwrap() > 0);
        write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", archive.len()).unwrap();
        client.write_all(&archive[..(share * archive.len() as f64) as usize]).unwrap();
    });
    sandbox.json(&["catalogue", "update"], status)
}

#[test]
fn an_update_is_whole_or_leaves_the_earlier_catalogue_and_each_entry_says_whether_it_runs() {
    let mut sandbox = Sandbox::new();
    repository(&sandbox);
    assert_eq!(sandbox.json(&["catalogue", "search", "tiny"], 1)["error"]["code"], "no-catalogue");
    let all = [
        "tiny/cpu.json yes",
        "two-steps/compress.json perhaps",
        "two-steps/export.json perhaps",
        "tiny/npu.json elsewhere",
        "tiny/unnamed.json elsewhere",
        "giant/cpu.json no",
        "tiny/broken.json no",
        "tiny/listed.json no",
    ];
    for (from, commit) in [("repo", Value::Null), ("whole.zip", json!(COMMIT)), ("whole.tar.gz", json!(COMMIT))] {
        let source = sandbox.json(&["catalogue", "update", "--from", from], 0);
        assert_eq!((&source["commit"], &source["licence"]), (&commit, &json!("A Licence")), "{from}");
        assert_eq!(source["unreadable"], json!(["two-steps/info.yml"]));
        assert_eq!(search(&sandbox, ""), all, "{from}");
    }
    assert_eq!(download(&mut sandbox, 1.0, 0)["commit"], COMMIT);
    assert_eq!(download(&mut sandbox, 0.5, 1)["error"]["code"], "download-failed");
    for from in ["cut.tar.gz", "escaping.tar.gz", "escaping.zip", "good.json"] {
        assert_eq!(
            sandbox.json(&["catalogue", "update", "--from", from], 1)["error"]["code"],
            "invalid-archive",
            "{from}"
        );
    }
    assert_eq!(search(&sandbox, ""), all);
    let written = Sandbox::files_in(&sandbox.scratch(""));
    assert_eq!(written.keys().filter(|it| it.ends_with("escaped")).count(), 1, "only within the catalogue");
    assert_eq!(fs::read_dir(sandbox.home().join("catalogue")).unwrap().count(), 3);

    for (words, found) in [("QNN fp16", all[3]), ("text-generation hf:some/giant", all[5]), ("small vitis", all[7])] {
        assert_eq!(search(&sandbox, words), [found]);
    }
    sandbox.set("HF_HUB_OFFLINE", "1");
    let giant = sandbox.json(&["catalogue", "show", "giant/cpu.json"], 0);
    assert!(giant["reason"].as_str().unwrap().contains("an estimated 36000 GB of memory"), "{giant}");

    let steps = sandbox.json(&["catalogue", "copy", "two-steps/compress.json"], 0);
    assert_eq!((&steps[0]["name"], &steps[1]["name"]), (&json!("export"), &json!("compress")));
    sandbox.json(&["catalogue", "update", "--from", "repo"], 0);
    assert_eq!(sandbox.json(&["library", "add", "export"], 1)["error"]["code"], "runs-code");
    assert_eq!(sandbox.json(&["library", "add", "compress"], 1)["error"]["code"], "missing-file");
    let jobs = sandbox.json(&["library", "run", "export", "compress", "--trust", "--no-measure"], 0);
    let taken = jobs[1]["recipe"]["input_model"]["model_path"].as_str().unwrap();
    assert_eq!(Path::new(taken), Path::new(jobs[0]["output"].as_str().unwrap()));
    assert_eq!(sandbox.json(&["catalogue", "copy", "tiny/unnamed.json"], 0)[0]["provider"], "QNNExecutionProvider");
}

#[test]
fn a_check_turns_perhaps_into_yes_or_no_and_a_search_remembers_it() {
    let mut sandbox = with_hub();
    let other_system = if cfg!(windows) { "triton==3.1.0" } else { "pywin32" };
    let cases = [
        ("open", json!(null), "", "yes", ""),
        ("gated", json!(null), "", "no", "is gated"),
        ("open", json!({ "load_dataset_config": { "data_name": "org/open" } }), "", "yes", ""),
        ("open", json!({ "load_dataset_config": { "data_name": "org/gone" } }), "", "no", "no data set `org/gone`"),
        ("open", json!({ "type": "DummyDataContainer", "user_script": "script.py" }), "", "perhaps", "`odd_module`"),
        ("open", json!(null), "six", "yes", ""),
        ("open", json!(null), other_system, "no", "has no wheels"),
        ("open", json!(null), "./a-package", "perhaps", "only their own code"),
    ];
    for (at, (model, data, requirement, ..)) in cases.iter().enumerate() {
        let model = json!({ "type": "HfModel", "model_path": format!("org/{model}"), "task": "text-classification" });
        let mut recipe = json!({ "input_model": model, "passes": { "a": { "type": "OnnxConversion" } } });
        if !data.is_null() {
            recipe["data_configs"] = json!([data]);
            recipe["data_configs"][0]["name"] = "data".into();
        }
        sandbox.recipe(&format!("repo/{at}/r.json"), recipe);
        sandbox.write(format!("repo/{at}/script.py"), "import numpy\nimport odd_module\n");
        if !requirement.is_empty() {
            sandbox.write(format!("repo/{at}/requirements.txt"), requirement);
        }
    }
    sandbox.json(&["catalogue", "update", "--from", "repo"], 0);
    assert!(search(&sandbox, "").iter().all(|it| it.ends_with("perhaps")));
    sandbox.json(&["catalogue", "check"], 0);
    sandbox.set("HF_HUB_OFFLINE", "1");
    for (at, (.., runs, reason)) in cases.iter().enumerate() {
        let entry = sandbox.json(&["catalogue", "search", &format!("{at}/r.json")], 0)[0].take();
        assert!(entry["runs"] == *runs && entry["reason"].as_str().unwrap().contains(reason), "{entry}");
    }
    let offer = sandbox.run(&["new", "hf:ORG/Open", "--preset", "int8"]).stderr;
    assert!(offer.contains("7 public recipes") && offer.contains("catalogue copy 0/r.json"), "{offer}");
}

#[test]
fn the_window_offers_a_models_public_recipes_to_a_new_recipe_and_to_a_search() {
    let sandbox = with_hub();
    let model = json!({ "type": "HfModel", "model_path": "org/open", "task": "text-classification" });
    let data = json!([{ "name": "data", "type": "DummyDataContainer", "user_script": "script.py" }]);
    let passes = json!({ "a": { "type": "OnnxConversion" } });
    sandbox.recipe("repo/open/tuned.json", json!({ "input_model": model, "passes": passes, "data_configs": data }));
    sandbox.write("repo/open/script.py", "import numpy\n");
    sandbox.json(&["catalogue", "update", "--from", "repo"], 0);
    let window = Desktop::open_on_its_first_screen(&sandbox);
    window.click("Recipe");
    window.fill("Model", "org/open\n");
    window.click("Show them");
    window.see("public-offer", "May run here");
    window.click("Close");

    window.click("Optimize");
    window.fill("Model", "hf:org/open");
    window.click("Also try tuned.json");
    window.see("public-consent", "tuned.json runs code");
    window.click("Trust and try it");
    window.until_gone("tuned.json runs code");
    window.see("public-candidate", "Microsoft publishes 1 recipe for this model.");
    window.click("Start");
    window.until_text("optimize open");
    let given = fs::read_to_string(sandbox.home().join("jobs/1/recipes.json")).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&given).unwrap()[0]["name"], "tuned");
    assert_eq!(search(&sandbox, ""), ["open/tuned.json yes"]);
}

#[test]
fn a_public_recipe_is_found_checked_and_opened_in_the_window() {
    let sandbox = Sandbox::new();
    repository(&sandbox);
    sandbox.json(&["catalogue", "update", "--from", "whole.zip"], 0);
    let window = Desktop::open(&sandbox);
    window.resize(1024, 700);
    for button in ["Recipe", "Library", "Public recipes…", "Check tiny/npu.json"] {
        window.click(button);
    }
    window.until_text("npu.json: Only builds here. It targets QNN");
    window.screenshot("catalogue");
    assert_eq!(window.barriers(), [""; 0]);
    window.fill("Search the catalogue", "small int8");
    window.until_text("1 recipe · commit 0123456 · A Licence");
    window.click("Copy and open tiny/listed.json");
    window.until_text("In the library");
    assert_eq!(sandbox.json(&["library", "list"], 0)[0]["name"], "listed");
}
