//! Batches on a real Dask scheduler.

use std::fs;

use serde_json::{Value, json};

use crate::rig::{
    Desktop, Sandbox,
    cluster::{Scheduler, Worker},
    processes::{Process, is_alive, parent_of, signal, until_gone},
    until,
};

const SWEEP: &str = "sweep:\n  inputs: [models/split.onnx]\n  matrix: { configs: [int8, int4] }\n";

pub fn on<'a>(address: &'a str, words: &[&'a str]) -> Vec<&'a str> {
    [&["batch", "--file", "b.yaml", "--runner", "dask", "--address", address], words].concat()
}

pub fn model_of(job: &Value) -> Vec<u8> {
    fs::read(job["output"].as_str().unwrap()).unwrap()
}

fn stage<'a>(job: &'a Value, name: &str) -> &'a Value {
    job["stages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {job}"))
}

#[test]
#[ignore = "slow suite"]
fn two_workers_give_the_local_models_and_a_killed_one_costs_its_job_one_attempt() {
    let (scheduler, mut sandbox) = (Scheduler::start("0"), Sandbox::new());
    let (address, workers) = (&scheduler.address, ["a", "b"].map(|name| Worker::named(name, &scheduler.address)));
    sandbox.set("HF_TOKEN", "hf_ownTOKENofTHEuser");
    let passes =
        json!({ "tidy": { "type": "OnnxPeepholeOptimizer" }, "quantize": { "type": "OnnxDynamicQuantization" } });
    std::os::unix::fs::symlink("held/deep", sandbox.path("link")).unwrap();
    sandbox.write("held/deep/other", "");
    let through_a_link = json!({ "type": "ONNXModel", "model_path": "link/../../tiny.onnx" });
    sandbox.recipe("two.json", json!({ "input_model": through_a_link, "passes": passes }));
    sandbox.recipe_with_script("reads", "open('left.txt')");
    sandbox.write("left.txt", "");
    let more = "again:\n  inputs: [models/split.onnx]\n  configs: [int4]\ntwo:\n  inputs: [two.json, reads.json]\n";
    sandbox.held_batch(&format!("{SWEEP}{more}"));
    sandbox.python(
        "import onnx, os\nos.mkdir('models')\n\
         onnx.save(onnx.load('tiny.onnx'), 'models/split.onnx', save_as_external_data=True, location='weights.bin')",
    );
    sandbox.write("models/unrelated.bin", "not the model's");
    let listed = sandbox.json(&["cluster", "workers", "--address", address], 0);
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["providers"][0]), (2, &json!("cpu")));

    let jobs = sandbox.json(&on(address, &["sweep"]), 0);
    let local = sandbox.json(&["batch", "sweep", "--file", "b.yaml", "--no-measure"], 0);
    let takers = [0, 1].map(|at| sandbox.workers_of(&jobs[at]).concat());
    assert_ne!(takers[0], takers[1]);
    for (job, own) in jobs.as_array().unwrap().iter().zip(local.as_array().unwrap()) {
        assert!(job["id"] != own["id"] && model_of(job) == model_of(own) && job["recipe"] == own["recipe"]);
        assert!(job["output"].as_str().unwrap().starts_with(sandbox.home().to_str().unwrap()));
        assert!(job["metrics"]["speedup"].is_f64() && job["conditions"]["machine"] == listed[0]["machine"]);
        assert_eq!([&stage(job, "send inputs")["cached"], &stage(job, "quantize")["cached"]], [false, false]);
    }
    for worker in &workers {
        let names = Vec::from_iter(Sandbox::files_in(&worker.sandbox.home()).into_keys());
        assert!(
            names.iter().any(|it| it.ends_with("weights.bin")) && !names.iter().any(|it| it.ends_with("unrelated.bin"))
        );
    }
    let table = sandbox.json(&["batches", "1"], 0)["time"]["stages"].to_string();
    assert!(["wait for a worker", "send inputs", "fetch results"].iter().all(|name| table.contains(name)));
    assert_eq!(sandbox.json(&on(address, &["sweep"]), 0)[1]["id"], jobs[1]["id"], "what is done is skipped");
    assert_eq!(sandbox.json(&["compare", "1", "2", "--measure"], 0)["rows"].as_array().unwrap().len(), 3);

    let again = sandbox.json(&on(address, &["again", "--no-measure"]), 0)[0].take();
    assert_eq!(sandbox.workers_of(&again), takers[1..], "it goes where its pass is");
    assert_eq!([&stage(&again, "send inputs")["cached"], &stage(&again, "quantize")["cached"]], [true, true]);
    assert!(model_of(&again) == model_of(&jobs[1]));

    let others = sandbox.json(&on(address, &["two", "--no-measure", "--trust"]), 1);
    assert_eq!([&others[0]["status"], &others[1]["error"]["code"]], ["completed", "not-sent"], "{others}");
    assert!(sandbox.json(&["show", "1", "--samples"], 0)["usage"][0]["memory_bytes"].is_u64());
    let two = others[0]["id"].to_string();
    assert_eq!(sandbox.json(&["explain", &two], 1)["error"]["code"], "on-a-worker");

    assert_eq!(sandbox.json(&on(address, &["held"]), 1)["error"]["code"], "runs-code");
    let held = sandbox.json(&on(address, &["held", "--trust", "--no-measure", "--add"]), 0)[0].take();
    let id = held["id"].as_i64().unwrap();
    sandbox.json(&["queue", "start"], 0);
    assert_eq!(sandbox.until_logged(id, "holding")[4..], ["no", "token"]);
    let first = &workers[usize::from(sandbox.workers_of(&held) == ["b"])];
    let its_own = first.sandbox.launchers();
    assert!(signal("-KILL", &first.process.0.id().to_string()));
    until_gone(&its_own);
    sandbox.release();
    let held = sandbox.json(&["wait", &id.to_string()], 0)[0].take();
    let takers = sandbox.workers_of(&held);
    assert!(held["attempts"] == 2 && takers.len() == 2 && takers[0] != takers[1], "{takers:?}");
    assert_eq!(held["worker"], takers[1]);
    let time = sandbox.json(&["stages", &id.to_string()], 0);
    assert_eq!(time["stages"].as_array().unwrap().iter().filter(|it| it["failed"] == 1).count(), 1, "{time}");
    assert_eq!(sandbox.json(&["jobs", "held"], 0).as_array().unwrap().len(), 1);
    sandbox.assert_database_is_sound();
}

#[test]
#[ignore = "slow suite"]
fn a_cancel_a_limit_a_lost_submitter_and_a_lost_scheduler_each_leave_a_true_state() {
    let (scheduler, mut sandbox) = (Scheduler::start("0"), Sandbox::new());
    let (address, mut worker) = (scheduler.address.clone(), Worker::named("only", &scheduler.address));
    sandbox.set("HF_TOKEN", "hf_ownTOKENofTHEuser");
    sandbox.held_batch("plain:\n  inputs: [good.json]\n");
    sandbox.json(&on(&address, &["held", "plain", "--trust", "--no-measure", "--add", "--send-token"]), 0);
    let holding = |attempt: usize| {
        sandbox.json(&["queue", "start"], 0);
        let held = || sandbox.run(&["logs", "1"]).stdout.matches("holding in process").count();
        until("the attempt is held", || (held() == attempt).then_some(()));
        sandbox.until_logged(1, "holding")
    };
    let ended = |id: &str| {
        let job = sandbox.json(&["wait", id], 1)[0].take();
        json!([job["status"], job["error"]["code"]])
    };
    let retry = |more: &[&str]| sandbox.json(&[&["retry", "1", "--add"], more].concat(), 0);

    let words = holding(1);
    assert_eq!(words[4], "hf_ownTO");
    sandbox.json(&["queue", "halt"], 0);
    sandbox.json(&["cancel", "1"], 0);
    assert_eq!(ended("1"), json!(["cancelled", null]));
    assert!(!is_alive(&words[3]));

    retry(&[]);
    sandbox.json(&["move", "1", "--first"], 0);
    holding(2);
    sandbox.json(&["queue", "halt"], 0);
    sandbox.json(&["limit", "1", "1s"], 0);
    assert_eq!(ended("1"), json!(["failed", "time-limit"]));

    retry(&["--time-limit", "none"]);
    sandbox.json(&["move", "1", "--first"], 0);
    let words = holding(3);
    sandbox.json(&["queue", "halt"], 0);
    assert!(signal("-KILL", &sandbox.runners()[0]));
    until_gone(&words[3..4]);
    assert_eq!(ended("1"), json!(["interrupted", "interrupted"]));

    retry(&[]);
    sandbox.json(&["move", "1", "--first"], 0);
    let words = holding(4);
    assert!(signal("-KILL", &scheduler.process.0.id().to_string()));
    assert_eq!([ended("1"), ended("2")], [(); 2].map(|()| json!(["interrupted", "interrupted"])));
    until_gone(&words[3..4]);

    let _scheduler = Scheduler::start(address.rsplit(':').next().unwrap());
    worker.until_joined(2);
    sandbox.release();
    assert_eq!(sandbox.json(&["retry", "1"], 0)["status"], "completed");
    let stored = [sandbox.home(), worker.sandbox.home()].map(|home| Sandbox::files_in(&home));
    assert!(!stored.iter().flatten().any(|(_, bytes)| String::from_utf8_lossy(bytes).contains("TOKENofTHEuser")));
}

#[test]
#[ignore = "slow suite"]
fn a_job_that_no_worker_can_take_says_why_and_holds_up_no_other() {
    let (scheduler, sandbox) = (Scheduler::start("0"), Sandbox::new());
    let (address, worker) = (&scheduler.address, Worker::named("plain", &scheduler.address));
    let mut older = sandbox.dask("dask");
    older.args([
        "worker",
        address,
        "--name",
        "older",
        "--no-nanny",
        "--resources",
        "olive-press-0.0.1=1 provider-cuda=1 GPU=1",
    ]);
    older.args(["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]);
    let _older = Process(older.stderr(std::process::Stdio::null()).spawn().unwrap());
    until("it has joined", || {
        sandbox.run(&["cluster", "workers", "--address", address]).stdout.contains("Refused").then_some(())
    });

    sandbox.write("b.yaml", "both:\n  inputs: [good.json]\n  matrix: { platform: [cuda, cpu] }\n");
    sandbox.json(&on(address, &["both", "--no-measure", "--add", "--wait", "1h"]), 0);
    sandbox.json(&["queue", "start"], 0);
    assert_eq!(sandbox.json(&["wait", "2"], 0)[0]["verified"], true);
    assert!(
        stage(&sandbox.job(1), "wait for a worker")["activity"].as_str().unwrap().starts_with("No worker can take it")
    );
    sandbox.json(&["cancel", "1"], 0);
    let error = sandbox.json(&on(address, &["both", "--no-measure", "--wait", "1s"]), 1)[0]["error"].take();
    assert_eq!(error["code"], "no-worker");
    for reason in ["plain has no proven cuda provider", "older has Olive Press 0.0.1, and this is "] {
        assert!(error["message"].as_str().unwrap().contains(reason), "{error}");
    }

    let error = sandbox.json(&["retry", "1", "--worker", "nosuch", "--wait", "1s"], 1)["error"].take();
    assert_eq!(error["message"], "No worker can take it: none is named nosuch.");
    let twin = Sandbox::new().json(&["worker", address, "--name", "plain"], 1)["error"].take();
    assert!(twin["message"].as_str().unwrap().contains("name taken"), "{twin}");

    let ours = [&scheduler.process, &worker.process].map(|it| it.0.id().to_string());
    let all = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let sides = all.filter(|id| parent_of(id).is_some_and(|parent| ours.contains(&parent)));
    let hosts = Vec::from_iter(sides.chain(sandbox.processes("")).flat_map(|id| listening_hosts(&id)));
    assert!(hosts.len() >= 2 && hosts.iter().all(|host| host == "0100007F"), "{hosts:?}");
}

#[test]
#[ignore = "slow suite"]
fn a_worker_joins_without_opening_the_users_database() {
    let (scheduler, sandbox) = (Scheduler::start("0"), Sandbox::new());
    let database = sandbox.write(sandbox.home().join("olive-press.db"), "not a database");
    let worker = Worker::join(sandbox, &scheduler.address, &[]);
    assert_eq!(fs::read(&database).unwrap(), b"not a database");
    assert!(!worker.sandbox.home().join("olive-press.db-open").exists());
}

#[test]
fn what_bsub_says_against_a_job_is_quoted() {
    let mut sandbox = Sandbox::new();
    let bsub = sandbox.write("bin/bsub", "#!/bin/sh\necho 'gpu: No such queue.' >&2\nexit 255\n");
    fs::set_permissions(&bsub, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.set("PATH", format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap()));
    sandbox.write("b.yaml", "a: { inputs: [good.json] }");
    let error =
        sandbox.json(&["batch", "a", "--file", "b.yaml", "--runner", "lsf", "--no-measure"], 1)[0]["error"].take();
    assert!(error["message"].as_str().unwrap().ends_with("gpu: No such queue."), "{error}");
}

/// As the kernel writes them.
fn listening_hosts(process: &str) -> Vec<String> {
    let descriptors = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    let sockets =
        Vec::from_iter(descriptors.filter_map(|it| Some(fs::read_link(it.path()).ok()?.display().to_string())));
    let tables =
        ["tcp", "tcp6"].map(|name| fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default()).concat();
    let rows = tables.lines().map(|line| Vec::from_iter(line.split_whitespace()));
    let own = rows.filter(|row| row[3] == "0A" && sockets.contains(&format!("socket:[{}]", row[9])));
    own.map(|row| row[1].split(':').next().unwrap().to_owned()).collect()
}

#[test]
fn settings_merge_into_the_job_script_and_bad_ones_are_refused() {
    let mut sandbox = Sandbox::new();
    sandbox.write("b.yaml", "b:\n  inputs: [good.json]\n  lsf: { queue: gpu, memory: 16GB, timeout: 5m }\n");
    let refusal = |words: &[&str]| sandbox.json(words, 1)["error"]["code"].take();
    assert_eq!(refusal(&["batch", "b", "--file", "b.yaml", "--queue", "gpu"]), "no-cluster");
    assert_eq!(refusal(&["cluster", "workers"]), "no-cluster");
    assert_eq!(refusal(&["cluster", "settings", "--queue", "a\nrm -rf x"]), "invalid-setting");
    sandbox
        .json(&["cluster", "settings", "--manager", "lsf", "--queue", "saved", "--cores", "4", "--account", "ml"], 0);
    let job =
        sandbox.json(&["batch", "b", "--file", "b.yaml", "--runner", "dask", "--memory", "2GB", "--add"], 0)[0].take();
    assert_eq!(
        job["options"]["remote"]["cluster"],
        json!({ "manager": "lsf", "queue": "gpu", "account": "ml", "memory_bytes": 2e9 as u64, "cores": 4, "time_limit_seconds": 300 })
    );

    let to = |address, more: &[&str], status| sandbox.json(&on(address, &[&["b"], more].concat()), status);
    assert_eq!(to("127.0.0.1:1", &["--dry-run", "--gpu", "0"], 1)["error"]["code"], "only-here");
    let said = sandbox.run(&on("127.0.0.1:1", &["b", "--dry-run", "--gpus", "1"])).stderr;
    assert!(said.contains("The cluster for b: address 127.0.0.1:1, ") && said.contains("only where Slurm"), "{said}");
    let queued =
        ["127.0.0.1:1", "127.0.0.1:1", "127.0.0.1:2"].map(|it| to(it, &["--add", "--no-measure"], 0)[0]["id"].take());
    assert_eq!(queued, [2, 2, 3], "a run that waits for another scheduler is not the same run");
    sandbox.json(&["cancel", "2"], 0);
    let moved = sandbox.json(&["retry", "2", "--add", "--address", "127.0.0.1:3"], 0);
    assert_eq!(moved["options"]["remote"]["cluster"]["address"], "127.0.0.1:3");

    let flags = ["--memory", "16GB", "--gpus", "1", "--walltime", "90m", "--program", "/opt/my tools/olive-press"];
    let script = sandbox.run(&[&["cluster", "script"], &flags[..]].concat()).stdout;
    let theirs = "from dask_jobqueue.lsf import LSFJob\nprint(LSFJob('S', 'NAME', cores=4, memory='16GB', queue='saved', \
        project='ml', walltime='01:30', job_name='olive-press', job_extra_directives=['-gpu \"num=1\"'], \
        log_directory='.').job_script())";
    let theirs = String::from_utf8(sandbox.dask("python").args(["-c", theirs]).output().unwrap().stdout).unwrap();
    let ((head, command), (their_head, _)) =
        (script.trim().rsplit_once('\n').unwrap(), theirs.trim().rsplit_once('\n').unwrap());
    assert!(head == their_head && head.contains("#BSUB -q saved\n"), "{script}\n{theirs}");
    assert_eq!(command, "exec '/opt/my tools/olive-press' worker SCHEDULER --name NAME --slots 1 --leave-after 1m");

    sandbox.set("DASK_JOBQUEUE__SLURM__JOB_CPU", 1);
    sandbox.set("DASK_JOBQUEUE__SLURM__JOB_MEM", "4G");
    let script = sandbox.run(&["cluster", "script", "--manager", "slurm", "--cores", "8", "--memory", "32GB"]).stdout;
    assert!(script.contains("--cpus-per-task=8\n") && script.contains("--mem=30G\n"), "{script}");
}

#[test]
#[ignore = "slow suite"]
fn the_window_starts_a_trial_cluster_lists_its_workers_and_sends_it_a_batch() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("b.yaml", "mine:\n  inputs: [good.json]\n");
    let window = Desktop::open(&sandbox);
    window.resize(1024, 700);
    window.click("Machine");
    window.click("Start a trial cluster");
    window.until_text("0 of 1");
    window.screenshot("workers");
    window.click("Cluster settings…");
    window.screenshot("cluster-settings");
    window.click("Cancel");
    window.drop_files(&[file]);
    window.until_text("1 run");
    window.choose("Run on", "Dask");
    window.click("Measure");
    window.screenshot("runner-choice");
    window.click("Run mine");
    window.until_text("1 of 1 completed");
    window.click("Where the time went");
    window.until_text("fetch results");
    window.screenshot("cluster-time");
    assert_eq!(sandbox.workers_of(&sandbox.job(1)).len(), 1);

    window.click("Machine");
    window.click("Stop the trial cluster");
    window.until_text("Start a trial cluster");
    let address = sandbox.job(1)["options"]["remote"]["cluster"]["address"].take();
    sandbox.json(&on(address.as_str().unwrap(), &["mine", "--force", "--no-measure"]), 1);
    sandbox.json(&["rename", "2", "second"], 0);
    window.click("Start a trial cluster");
    window.until_text(&format!("A trial cluster runs at {}", address.as_str().unwrap()));
    window.click("Queue");
    window.act("//*[@role='tree']", "value", &json!({ "text": "\u{e014}" }));
    window.click("second");
    window.screenshot("cluster-failed");
    window.click("Change the cluster…");
    window.screenshot("cluster-retry");
    window.fill("Wait for a worker", "2\n");
    window.until_text("On the worker");
    window.screenshot("cluster-job");
    assert_eq!(sandbox.json(&["wait", "2"], 0)[0]["options"]["remote"]["cluster"]["wait_seconds"], 120);
    window.click("Batches");
    window.click("Batch file");
    window.until_text("Cluster…");

    let workers = sandbox.processes("\0worker\0");
    assert_eq!(workers.len(), 2);
    window.click("Machine");
    window.click("Stop the trial cluster");
    until_gone(&workers);
}

#[test]
#[ignore = "slow suite"]
fn the_window_joins_the_saved_scheduler_and_works_for_another_user_until_it_is_stopped() {
    let (scheduler, lender, user) = (Scheduler::start("0"), Sandbox::new(), Sandbox::new());
    lender.json(&["cluster", "settings", "--address", &scheduler.address], 0);
    let window = Desktop::open(&lender);
    window.click("Machine");
    window.until_text("0 workers at");
    window.click("Join as a worker");
    window.until_text("1 worker at");
    window.screenshot("joined");

    user.write("b.yaml", "mine:\n  inputs: [good.json]\n");
    let jobs = user.json(&on(&scheduler.address, &["mine", "--no-measure"]), 0);
    assert!(!model_of(&jobs[0]).is_empty());
    assert_eq!(lender.json(&["jobs"], 0), json!([]), "the lender's own history stays apart");

    let workers = lender.processes("\0worker\0");
    assert_eq!(workers.len(), 1);
    window.click("Stop working for it");
    until_gone(&workers);
    window.until_text("Join as a worker");
}
