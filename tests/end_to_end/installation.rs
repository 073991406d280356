//! Upgrades, the choice of the data folder, and what is written where.

use std::{fs, process::Command};

use serde_json::json;

use crate::rig::{Sandbox, program, statuses};

const NEXT_SCHEMA: &str = "import os, sqlite3
database = sqlite3.connect(os.environ['OLIVE_PRESS_HOME'] + '/olive-press.db', timeout=30)
for (table,) in database.execute(\"SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE '%sql%'\").fetchall():
    database.execute(f'ALTER TABLE {table} ADD COLUMN added_later TEXT')";

#[test]
#[ignore = "slow suite"]
fn an_old_runner_ends_its_job_on_a_newer_schema_and_hands_the_rest_to_the_new_program() {
    let sandbox = Sandbox::new();
    let old = sandbox.scratch(&format!("olive-press{}", std::env::consts::EXE_SUFFIX));
    fs::copy(program("olive-press"), &old).unwrap();
    sandbox.held_recipe("held");
    for arguments in [&["add", "held.json", "--trust"][..], &["queue", "start"]] {
        let mut command = Command::new(&old);
        sandbox.prepare(command.args(arguments));
        assert!(command.output().unwrap().status.success());
    }
    let log = sandbox.home().join("jobs/1/log.txt");
    crate::rig::until("it is at work", || fs::read_to_string(&log).ok()?.contains("holding").then_some(()));

    sandbox.python(NEXT_SCHEMA);
    sandbox.json(&["add", "good.json", "--no-measure"], 0);
    sandbox.release();
    // No client is left to start a runner, so the old one must.
    let second = sandbox.home().join("jobs/2/log.txt");
    crate::rig::until("the second job starts", || fs::read_to_string(&second).ok()?.contains("Stage").then_some(()));
    let jobs = sandbox.json(&["wait", "1", "2"], 0);
    assert_eq!((statuses(&jobs), &jobs[0]["attempts"]), (vec!["completed"; 2], &json!(1)));
    assert!(jobs[0]["metrics"]["speedup"].is_f64());
    let ran_by = |id: &str, path: &std::path::Path| {
        let line = sandbox.run(&["logs", id]).stdout.lines().find(|line| line.contains("Run by")).unwrap().to_owned();
        assert!(line.ends_with(path.to_str().unwrap()), "{line}");
    };
    ran_by("1", &old);
    ran_by("2", &program("olive-press"));
}

/// Windows has no variable that moves the usual folder.
#[cfg(target_os = "linux")]
#[test]
fn the_data_folder_is_chosen_and_holds_the_downloads_of_a_user_with_no_caches() {
    let mut sandbox = Sandbox::new();
    assert_eq!(sandbox.json(&["settings", "--data-folder", "x"], 1)["error"]["code"], "data-folder-fixed");
    sandbox.variables.remove("OLIVE_PRESS_HOME");
    let mut bare = vec!["env".to_owned()];
    for name in ["HF_HOME", "UV_CACHE_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
        bare.extend(["-u".to_owned(), name.to_owned()]);
    }
    sandbox.through = bare;
    sandbox.set("HOME", sandbox.scratch("user").display());
    sandbox.json(&["add", "good.json"], 0);

    let own = sandbox.path("olive-press");
    let chosen = sandbox.json(&["settings", "--data-folder", "."], 0);
    assert_eq!(chosen["data_folder"]["path"], json!(own), "the user's own files are kept apart");
    assert_eq!(sandbox.json(&["jobs"], 0), json!([]));
    sandbox
        .recipe_with_script("tells", "import os\nprint('caches', os.environ['HF_HOME'], os.environ['UV_CACHE_DIR'])");
    sandbox.json(&["run", "tells.json", "--trust", "--no-measure"], 0);
    assert!(
        sandbox
            .run(&["logs", "1"])
            .stdout
            .contains(&format!("caches {0}/downloads/hf {0}/downloads/uv", own.display()))
    );
    let written = Sandbox::files_in(&sandbox.scratch("user")).into_keys().filter(|path| path.is_file());
    assert_eq!(
        Vec::from_iter(written.filter(|path| !path.starts_with(sandbox.scratch("user/.local/share/olive-press")))),
        [""; 0].map(std::path::PathBuf::from)
    );

    let model = sandbox.write("olive-press/downloads/hf/hub/models--a--b/blobs/1", "weights");
    let shared = sandbox.write("olive-press/downloads/hf/hub/blobs/ab/abc", "shared weights");
    assert_eq!(sandbox.json(&["clean", "--all", "--only", "downloads"], 0)["bytes"], 21);
    assert!(!model.exists() && !shared.exists());

    crate::rig::until("the runner has left", || {
        (sandbox.run(&["settings", "--data-folder", "default"]).status == 0).then_some(())
    });
    assert_eq!(sandbox.json(&["jobs"], 0)[0]["name"], "good");
}

#[test]
fn about_gives_the_versions_that_a_job_gets_and_completions_know_the_commands() {
    let sandbox = Sandbox::new();
    let (about, environment) = (sandbox.json(&["about"], 0), sandbox.json(&["env", "prepare"], 0));
    assert_eq!(about["olive"], environment["contents"]["packages"]["olive-ai"]);
    assert_eq!(about["onnxruntime"], environment["contents"]["packages"]["onnxruntime"]);
    assert!(sandbox.run(&["completions", "powershell"]).stdout.contains("--no-measure"));
}
