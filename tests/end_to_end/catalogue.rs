//! The catalogue of public recipes, from a small repository of the same form.

use std::{
    fs,
    io::{Read, Write},
    net::TcpListener,
};

use serde_json::{Value, json};

use crate::rig::{Desktop, Sandbox};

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
    for name in ["export", "compress"] {
        let data = json!([{ "name": "data", "user_script": "script.py" }]);
        sandbox.recipe(&format!("repo/two-steps/{name}.json"), json!({ "data_configs": data }));
    }
    sandbox.write("repo/two-steps/info.yml", "recipes:\n  - file: [export.json, compress.json]\n");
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
        "giant/cpu.json no",
        "tiny/broken.json no",
        "tiny/listed.json no",
    ];
    for (from, commit) in [("repo", Value::Null), ("whole.zip", json!(COMMIT)), ("whole.tar.gz", json!(COMMIT))] {
        let source = sandbox.json(&["catalogue", "update", "--from", from], 0);
        assert_eq!((&source["commit"], &source["licence"]), (&commit, &json!("A Licence")), "{from}");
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

    for (words, found) in [("QNN fp16", all[3]), ("text-generation hf:some/giant", all[4]), ("small vitis", all[6])] {
        assert_eq!(search(&sandbox, words), [found]);
    }
    sandbox.set("HF_HUB_OFFLINE", "1");
    let giant = sandbox.json(&["catalogue", "show", "giant/cpu.json"], 0);
    assert!(giant["reason"].as_str().unwrap().contains("an estimated 36000 GB of memory"), "{giant}");

    let steps = sandbox.json(&["catalogue", "copy", "two-steps/compress.json"], 0);
    assert_eq!((&steps[0]["name"], &steps[1]["name"]), (&json!("export"), &json!("compress")));
    sandbox.json(&["catalogue", "update", "--from", "repo"], 0);
    assert_eq!(sandbox.json(&["library", "add", "export"], 1)["error"]["code"], "runs-code");
    sandbox.json(&["library", "add", "export", "--trust"], 0);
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
