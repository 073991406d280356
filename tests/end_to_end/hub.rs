//! What the hub says of a model before its job is queued, and where the user's token is kept.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

use serde_json::json;

use crate::rig::{Sandbox, repository};

const TOKEN: &str = "hf_theRightOne";

/// A hub on loopback with one gated model, which only `TOKEN` may read, and an open model and data set.
pub fn with_hub() -> Sandbox {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::new();
    sandbox.set("HF_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()));
    sandbox.set("HF_HOME", sandbox.scratch("hf").display());
    sandbox.set("HF_TOKEN", "");
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let request: String =
                BufReader::new(&client).lines().map_while(|line| line.ok().filter(|it| !it.is_empty())).collect();
            let answer = match (request.contains("/org/gated/"), request.contains(TOKEN)) {
                (true, true) => "200 OK",
                (true, false) => "401 Unauthorized\r\nX-Error-Code: GatedRepo",
                (false, _) if request.contains("/org/open/") => "200 OK\r\nContent-Length: 1000",
                (false, _) => "401 Unauthorized\r\nX-Error-Code: RepoNotFound",
            };
            let _ = write!(client, "HTTP/1.1 {answer}\r\nConnection: close\r\n\r\n");
        }
    });
    for name in ["gated", "mispelt"] {
        let model = json!({ "type": "HfModel", "model_path": format!("org/{name}") });
        sandbox.recipe(
            &format!("{name}.json"),
            json!({ "input_model": model, "passes": { "c": { "type": "OnnxConversion" } } }),
        );
    }
    sandbox
}

#[test]
fn a_gated_or_misspelt_model_is_refused_before_it_is_queued_and_the_users_login_is_used() {
    let sandbox = with_hub();
    assert_eq!(sandbox.json(&["add", "mispelt.json"], 1)["error"]["code"], "model-not-found");
    assert_eq!(sandbox.json(&["add", "gated.json"], 1)["error"]["code"], "model-gated");
    std::fs::create_dir(sandbox.scratch("hf")).unwrap();
    std::fs::write(sandbox.scratch("hf/token"), format!("{TOKEN}\n")).unwrap();
    assert_eq!(sandbox.json(&["token"], 0)["source"], "login");
    assert_eq!(sandbox.json(&["add", "gated.json"], 0)[0]["stages"][1]["name"], "download");

    // The hub's client renews an expired login, so the hub's word on the old token does not count.
    std::fs::write(sandbox.scratch("hf/token"), "hf_old").unwrap();
    for (expires_at, status) in [(u32::MAX, 1), (1, 0)] {
        let stored = format!("[browser]\nhf_token = hf_old\nrefresh_token = r\nexpires_at = {expires_at}\n");
        std::fs::write(sandbox.scratch("hf/stored_tokens"), stored).unwrap();
        sandbox.json(&["add", "gated.json"], status);
    }
}

#[test]
fn a_model_of_the_hub_has_the_same_task_in_a_batch_as_in_a_new_recipe() {
    let sandbox = with_hub();
    let cached = sandbox.scratch("hf/hub/models--org--tagger");
    std::fs::create_dir_all(cached.join("snapshots/main")).unwrap();
    let config = json!({ "architectures": ["BertForTokenClassification"] });
    std::fs::write(cached.join("snapshots/main/config.json"), config.to_string()).unwrap();
    sandbox.write("batches.yaml", "taggers: { inputs: ['hf:org/tagger'], configs: [int8] }");
    let (run, new) = (
        sandbox.json(&["batch", "taggers", "--dry-run"], 0),
        sandbox.json(&["new", "org/tagger", "--preset", "int8"], 0),
    );
    assert_eq!(run[0]["recipe"]["input_model"]["task"], "token-classification");
    assert_eq!(run[0]["recipe"]["passes"], new["passes"]);
}

#[test]
fn a_data_set_is_taken_by_its_name_subset_split_and_column() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::new();
    sandbox.set("HF_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()));
    let shard = std::fs::read(repository().join("tests/cases/reviews.parquet")).unwrap();
    std::thread::spawn(move || {
        let splits = json!({ "test": ["http://elsewhere.invalid/0", "http://elsewhere.invalid/1"], "train": [] });
        let listing = json!({ "films": splits, "books": {} }).to_string();
        for mut client in listener.incoming().flatten() {
            let request: String =
                BufReader::new(&client).lines().map_while(|line| line.ok().filter(|it| !it.is_empty())).collect();
            let (status, body) =
                match request.split(' ').nth(1).and_then(|it| it.strip_prefix("/api/datasets/org/reviews/parquet")) {
                    Some("") => ("200 OK", listing.as_bytes()),
                    Some("/films/test/0.parquet" | "/films/test/1.parquet") => ("200 OK", shard.as_slice()),
                    _ => ("401 Unauthorized", [].as_slice()),
                };
            let _ =
                write!(client, "HTTP/1.1 {status}\r\nConnection: close\r\n\r\n").and_then(|()| client.write_all(body));
        }
    });
    let add = |data: &str, status| {
        sandbox.json(&["add", "good.json", "--no-measure", "--data", data, "--label-column", "none"], status)
    };
    let data = add("hf:org/reviews/films:test", 0)[0]["options"]["data"].take();
    let one = add(repository().join("tests/cases/reviews.parquet").to_str().unwrap(), 0)[0]["options"]["data"]["rows"]
        .as_u64()
        .unwrap();
    assert_eq!(
        [&data["path"], &data["rows"], &data["label_column"]],
        [&json!("hf:org/reviews/films:test"), &json!(2 * one), &json!(null)]
    );
    for (given, said) in [
        ("hf:org/reviews", "books, films"),
        ("hf:org/reviews/films:dev", "test, train"),
        ("hf:org/other", "no data set"),
        ("hf:../x", "not the name"),
    ] {
        let error = add(given, 1)["error"].take();
        assert!(error["message"].as_str().unwrap().contains(said), "{error}");
    }

    #[cfg(target_os = "linux")]
    {
        let window = crate::rig::Desktop::open(&sandbox);
        window.click("Evaluation data");
        window.click("A data set on Hugging Face…");
        window.fill("Data set", "org/reviews/films");
        window.fill("Split", "test");
        window.screenshot("hub-data");
        window.click("Use it");
        window.until_text(&format!("{} rows", 2 * one));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_token_lives_in_the_system_keyring_and_nowhere_in_the_data_folder() {
    let sandbox = with_hub();
    // A session bus and a keyring of the test's own, which end with the script.
    let script = "set -e
        printf secret | gnome-keyring-daemon --unlock --components=secrets >/dev/null
        echo \"$1\" | \"$0\" token set
        \"$0\" add gated.json >/dev/null
        \"$0\" cancel 1
        \"$0\" token forget
        \"$0\" add gated.json 2>&1 || true";
    let mut session = std::process::Command::new("dbus-run-session");
    sandbox.prepare(session.args(["--", "bash", "-c", script]).arg(crate::rig::program("olive-press")).arg(TOKEN));
    for name in ["HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"] {
        session.env(name, sandbox.scratch(""));
    }
    let ended = session.output().expect("run scripts/test");
    let said = String::from_utf8_lossy(&ended.stdout);
    assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
    assert!(said.starts_with("The token in the system keyring is used.") && said.contains("is gated"), "{said}");
    for (path, content) in Sandbox::files_in(&sandbox.home()) {
        assert!(!String::from_utf8_lossy(&content).contains(TOKEN), "{}", path.display());
    }
}
