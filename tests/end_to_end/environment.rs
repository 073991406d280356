//! Building, repairing and removing environments, and using the user's own.

use std::{fs, path::Path, process::Stdio};

use serde_json::{Value, json};

use crate::rig::{Sandbox, repository, until};

/// Writes a recipe that prints the version of a package which only its requirements file can supply.
fn recipe_with_requirements(sandbox: &Sandbox, needs: &[&str]) {
    let mut wheel = std::process::Command::new("python3");
    wheel.arg(repository().join("tests/end_to_end/rig/make_wheel.py")).arg(sandbox.path("wheels"));
    assert!(wheel.args(["press-sample", "1.5"]).args(needs).status().unwrap().success());
    sandbox.write("requirements.txt", "# ours\r\n./wheels/press-sample/press_sample-1.5-py3-none-any.whl\r\n");
    sandbox.recipe_with_script("sample", "import press_sample\nprint('sample', press_sample.VERSION)\n");
}

fn listed(sandbox: &Sandbox, id: &str) -> Option<Value> {
    sandbox.json(&["env"], 0).as_array().unwrap().iter().find(|it| it["id"] == id).cloned()
}

#[test]
#[ignore = "slow suite"]
fn a_recipes_own_environment_is_built_once_after_consent_survives_a_kill_and_can_be_repaired_and_removed() {
    let mut sandbox = Sandbox::new();
    sandbox.own_environments();
    recipe_with_requirements(&sandbox, &[]);
    let plan = sandbox.json(&["env", "plan", "sample.json"], 0)[0]["plan"].take();
    assert_eq!((&plan["ready"], &plan["locked"]), (&json!(false), &json!(false)));
    let id = plan["environment"].as_str().unwrap();
    for refused in
        [["run", "good.json"].as_slice(), &["env", "prepare", "good.json"], &["env", "plan", "good.json", "--resolve"]]
    {
        assert!(sandbox.json(refused, 1).to_string().contains("requirements.txt"));
    }

    let prepare = || {
        let mut command = sandbox.command("olive-press");
        command
            .args(["env", "prepare", "sample.json", "--trust"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let mut killed = prepare();
    let python = until("it is being built", || listed(&sandbox, id))["python"].as_str().unwrap().to_owned();
    let folder = Path::new(&python).ancestors().nth(2).unwrap();
    until("packages are being installed", || folder.join("lock.txt").exists().then_some(()));
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert_eq!(listed(&sandbox, id).unwrap()["ready"], false);
    assert_eq!(sandbox.doctor()["problems"][0]["repair"], id);

    let mut other = prepare();
    let job = sandbox.json(&["run", "sample.json", "--trust", "--no-measure"], 0)[0].take();
    assert!(other.wait().unwrap().success());
    assert_eq!(sandbox.until_logged(1, "sample"), ["sample", "1.5"]);
    assert_eq!(job["environment"]["packages"]["olive-ai"], "0.13.0");
    let logs =
        sandbox.run(&["logs", "1"]).stdout + &fs::read_to_string(sandbox.home().join("environment.log")).unwrap();
    assert_eq!(logs.matches("Building the Python environment").count(), 2, "the killed build, and one more");
    let compiled = walkdir::WalkDir::new(folder).into_iter().flatten().find(|entry| {
        let name = entry.file_name().to_string_lossy();
        name.starts_with("press_sample.") && name.ends_with(".pyc")
    });

    let module = compiled.unwrap().path().parent().unwrap().with_file_name("press_sample.py");
    fs::write(&module, "cut").unwrap();
    assert!(sandbox.doctor()["problems"][0]["message"].as_str().unwrap().contains("press_sample"));
    assert_eq!(sandbox.json(&["env", "repair", id], 0)["ready"], true);
    assert_eq!(fs::read_to_string(&module).unwrap(), "VERSION = '1.5'\n");

    sandbox.held_recipe("held");
    sandbox.json(&["add", "held.json", "--trust"], 0);
    sandbox.json(&["queue", "start"], 0);
    sandbox.until_logged(2, "holding");
    assert_eq!(sandbox.json(&["env", "remove", id], 1)["error"]["code"], "environment-in-use");
    sandbox.json(&["cancel", "2"], 0);
    assert_eq!(sandbox.json(&["env", "remove", ".."], 1)["error"]["code"], "unknown-environment");
    sandbox.json(&["env", "remove", id], 0);
    assert!(listed(&sandbox, id).is_none() && !folder.exists());
}

#[test]
fn a_conflict_is_explained_by_a_uv_that_installed_itself() {
    let mut sandbox = Sandbox::new();
    recipe_with_requirements(&sandbox, &["olive-ai<0.5"]);
    let path = std::env::var_os("PATH").unwrap();
    let without_uv = std::env::split_paths(&path).filter(|folder| !folder.join("uv").exists());
    sandbox.set("PATH", std::env::join_paths(without_uv).unwrap().to_str().unwrap());

    let error = sandbox.json(&["env", "plan", "good.json", "--resolve", "--trust"], 1)[0]["error"].take();
    let message = error["message"].as_str().unwrap();
    assert!(
        error["code"] == "requirements-conflict" && message.contains("press-sample") && message.contains("olive-ai"),
        "{error}"
    );
    assert_eq!(fs::read_dir(sandbox.home().join("tools")).unwrap().count(), 1);
    assert_eq!(sandbox.json(&["env", "plan", "good.json", "--no-requirements"], 0)[0]["plan"]["ready"], true);
}

#[test]
fn the_users_own_interpreter_is_used_as_it_is() {
    let mut sandbox = Sandbox::new();
    let python = sandbox.interpreter();
    sandbox.bare_python();
    let bare = Sandbox::files_in(&sandbox.path("bare"));
    sandbox.set("OLIVE_PRESS_ENVIRONMENTS", sandbox.scratch("none").display());
    sandbox.write("requirements.txt", "never-installed");

    let job = &sandbox.json(&["run", "good.json", "--python", &python], 0)[0];
    assert!(job["environment"]["id"] == python && job["metrics"]["speedup"].is_f64(), "{job}");
    assert_eq!(sandbox.json(&["run", "good.json", "--python", "bare"], 1)[0]["error"]["code"], "missing-package");
    assert_eq!(sandbox.json(&["run", "good.json", "--python", "nowhere"], 1)["error"]["code"], "missing-file");
    assert_eq!((Sandbox::files_in(&sandbox.path("bare")), sandbox.json(&["env"], 0)), (bare, json!([])));
}
