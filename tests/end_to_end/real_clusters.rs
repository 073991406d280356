//! Clusters as teams have them. `scripts/test-cluster` sets up the networks and the Slurm that two of these need.

use std::{
    fs,
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::{
    clusters::{model_of, on},
    rig::{
        Sandbox,
        cluster::{Scheduler, Worker},
        processes::{Process, parent_of, signal},
        statuses, until,
    },
};

const SWEEP: &str = "sweep:\n  inputs: [tiny.onnx]\n  matrix: { configs: [int8, int4] }\n";
const LARGE_MODEL: &str = "import numpy, onnx\nfrom onnx import helper, TensorProto as T\n\
    side, nodes, weights, random = 8192, [], [], numpy.random.default_rng(0)\n\
    with open('large.bin', 'wb') as file:\n    for n in range(8):\n        \
        weights.append(T(name=f'w{n}', data_type=T.FLOAT, dims=[side, side], data_location=T.EXTERNAL))\n        \
        for key, value in dict(location='large.bin', offset=file.tell(), length=4 * side * side).items():\n            \
            weights[-1].external_data.add(key=key, value=str(value))\n        \
        random.random((side, side), numpy.float32).tofile(file)\n        \
        nodes.append(helper.make_node('MatMul', [f'x{n}', f'w{n}'], [f'x{n + 1}']))\n\
    ends = [[helper.make_tensor_value_info(name, T.FLOAT, [1, side])] for name in ('x0', 'x8')]\n\
    graph = helper.make_graph(nodes, 'large', *ends, weights)\n\
    onnx.save(helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid('', 20)]), 'large.onnx')";

fn is_set_up() -> bool {
    let is_set_up = std::env::var_os("SLURM_CONF").is_some() && fs::exists("/run/netns/a").unwrap();
    if !is_set_up {
        eprintln!("SKIPPED: scripts/test-cluster runs this");
    }
    is_set_up
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn assert_local_models(sandbox: &Sandbox, jobs: &Value) {
    let local = sandbox.json(&["batch", "sweep", "--file", "b.yaml", "--no-measure"], 0);
    assert!((0..2).all(|at| jobs[at]["id"] != local[at]["id"] && model_of(&jobs[at]) == model_of(&local[at])));
}

fn peak_megabytes(process: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap() * 1024 / 1_000_000
}

#[test]
#[ignore = "needs network namespaces"]
fn across_networks_a_cut_link_loses_nothing_and_a_large_model_travels_in_flat_memory() {
    if !is_set_up() {
        return;
    }
    let (sandbox, address) = (Sandbox::new(), "tcp://10.99.0.1:8786");
    let mut command = sandbox.dask("dask");
    command.args(["scheduler", "--host", "10.99.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]);
    let scheduler = Process(command.stderr(Stdio::null()).spawn().unwrap());
    let workers = ["a", "b"].map(|name| {
        let mut own = Sandbox::new();
        own.through = ["ip", "netns", "exec", name].map(str::to_owned).to_vec();
        Worker::join(own, address, &["--name", name, "--slots", "1"])
    });
    let link =
        |name: &str, state: &str| succeed(Command::new("ip").args(["link", "set", &format!("to-{name}"), state]));
    let large = "large:\n  inputs: [large.onnx]\n  \
        configs: { passes: { save: { type: OnnxOpVersionConversion, target_opset: 21, save_as_external_data: true } } }\n";
    sandbox.held_batch(&format!("{SWEEP}{large}"));
    assert_local_models(&sandbox, &sandbox.json(&on(address, &["sweep"]), 0));

    let held = sandbox.json(&on(address, &["held", "--trust", "--no-measure", "--add"]), 0)[0].take();
    sandbox.json(&["queue", "start"], 0);
    sandbox.until_logged(5, "holding");
    let cut = sandbox.workers_of(&held).concat();
    link(&cut, "down");
    until("another worker has it", || (sandbox.workers_of(&held).len() == 2).then_some(()));
    link(&cut, "up");
    sandbox.release();
    assert_eq!(sandbox.json(&["wait", "5"], 0)[0]["attempts"], 2);

    sandbox.python(LARGE_MODEL);
    sandbox.json(&on(address, &["large", "--no-measure", "--add", "--worker", &cut, "--wait", "2m"]), 0);
    sandbox.json(&["queue", "start"], 0);
    let progress = |name: &str| {
        let stages = sandbox.job(6)["stages"].take();
        stages.as_array().unwrap().iter().find(|it| it["name"] == name).and_then(|it| it["progress"].as_f64())
    };
    until("it is on its way", || progress("send inputs").filter(|done| *done > 0.2));
    link(&cut, "down");
    // How long it is cut is the stimulus, and no wait for anything.
    std::thread::sleep(std::time::Duration::from_secs(5));
    link(&cut, "up");
    until("it goes on", || progress("send inputs").filter(|done| *done > 0.5));
    assert_eq!(sandbox.job(6)["attempts"], 1);
    link(&cut, "down");
    until("Dask gives the worker up", || (sandbox.job(6)["attempts"] == 2).then_some(()));
    link(&cut, "up");
    let job = sandbox.json(&["wait", "6"], 0)[0].take();
    let worker = workers[usize::from(cut == "b")].process.0.id().to_string();
    let dask = |sandbox: &Sandbox| sandbox.processes("\0--cluster\0").remove(0);
    let carriers = [
        ("runner", sandbox.runners().remove(0)),
        ("Dask client", dask(&sandbox)),
        ("scheduler", scheduler.0.id().to_string()),
        ("Dask worker", dask(&workers[usize::from(cut == "b")].sandbox)),
        ("worker", worker),
    ];
    for (name, peak) in carriers.map(|(name, process)| (name, peak_megabytes(&process))) {
        println!("Peak memory of the {name}: {peak} MB");
        assert!(peak < 200, "a tenth of the model");
    }
    assert!(job["verified"] == true && job["metrics"]["size_bytes"].as_u64() > Some(1 << 31));
    let log = sandbox.run(&["logs", "6"]).stdout;
    log.lines().filter(|line| line.contains("travel") || line.contains("lost")).for_each(|line| println!("{line}"));
    println!("{}", sandbox.run(&["stages", "6"]).stdout);
    let resumed = log.lines().find(|line| line.contains("] Sent ")).unwrap();
    assert!(resumed.contains(" Another 1.") && log.contains("Fetched 2.15 GB"), "{log}");
}

#[test]
#[ignore = "needs Slurm"]
fn slurm_starts_the_workers_of_a_batch_and_is_left_with_no_job() {
    if !is_set_up() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("b.yaml", format!("{SWEEP}  slurm: {{ queue: trial, cores: 1, memory: 1GB, concurrency: 2 }}\n"));
    let batch = |more: &[&str], status| {
        sandbox.json(&[&["batch", "sweep", "--file", "b.yaml", "--runner", "dask"], more].concat(), status)
    };
    let refused = batch(&["--queue", "absent"], 1)[1]["error"].take();
    assert!(
        refused["code"] == "manager-refused" && refused["message"].as_str().unwrap().contains("partition"),
        "{refused}"
    );
    assert_eq!(batch(&["--program", "/absent/olive-press"], 1)[1]["error"]["code"], "no-worker");
    let jobs = batch(&[], 0);
    assert!(jobs[0]["metrics"]["speedup"].is_f64() && sandbox.workers_of(&jobs[0]).len() == 1);
    until("Slurm has no job", || {
        Command::new("squeue").arg("--noheader").output().unwrap().stdout.is_empty().then_some(())
    });
    assert_local_models(&sandbox, &jobs);
}

#[test]
#[ignore = "needs Slurm"]
fn slurms_workers_are_listed_while_they_have_a_job() {
    if !is_set_up() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.held_batch("  slurm: { queue: trial, cores: 1, memory: 1GB, concurrency: 1 }\n");
    sandbox.json(&["batch", "held", "--file", "b.yaml", "--runner", "slurm", "--trust", "--no-measure", "--add"], 0);
    sandbox.json(&["queue", "start"], 0);
    sandbox.until_logged(1, "holding");
    let (listed, taker) = (sandbox.json(&["cluster", "workers"], 0), sandbox.workers_of(&sandbox.job(1)).concat());
    assert_eq!((listed.as_array().unwrap().len(), listed[0]["name"].as_str()), (1, Some(taker.as_str())));
    sandbox.release();
    sandbox.json(&["wait", "1"], 0);
    assert_eq!(sandbox.json(&["cluster", "workers"], 1)["error"]["code"], "no-cluster");
}

#[test]
#[ignore = "installs another Dask"]
fn an_older_scheduler_with_tls_is_matched() {
    let sandbox = Sandbox::new();
    let [python, cert, key] =
        ["older/bin/python", "cert.pem", "key.pem"].map(|it| sandbox.scratch(it).display().to_string());
    succeed(Command::new("uv").args(["venv", "--python", &sandbox.interpreter()]).arg(sandbox.scratch("older")));
    succeed(Command::new("uv").args([
        "pip",
        "install",
        "--python",
        &python,
        "dask==2024.8.0",
        "distributed==2024.8.0",
    ]));
    let request =
        ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-keyout", &key, "-out", &cert];
    succeed(Command::new("openssl").args(request));
    let (tls, file) =
        (["--tls-ca-file", &cert, "--tls-cert", &cert, "--tls-key", &key], sandbox.scratch("scheduler.json"));
    let mut command = Command::new(sandbox.scratch("older/bin/dask"));
    command.args([
        "scheduler",
        "--host",
        "127.0.0.1",
        "--port",
        "0",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]);
    let _scheduler =
        Process(command.args(tls).arg("--scheduler-file").arg(&file).stderr(Stdio::null()).spawn().unwrap());
    let described: Value = until("it listens", || serde_json::from_slice(&fs::read(&file).ok()?).ok());
    let address = described["address"].as_str().unwrap();

    let plain = address.replace("tls://", "tcp://");
    assert_eq!(sandbox.json(&["cluster", "workers", "--address", &plain], 1)["error"]["code"], "scheduler-unreachable");
    let worker = Worker::join(Sandbox::new(), address, &tls);
    let side = worker.sandbox.processes("\0--cluster\0").remove(0);
    let used = fs::read_to_string(format!("/proc/{side}/cmdline")).unwrap();
    let pins = fs::read_to_string(used.split('\0').next().unwrap().replace("bin/python", "requirements.txt")).unwrap();
    assert!(pins.contains("distributed==2024.8.0\n"));
    sandbox.write("b.yaml", SWEEP);
    assert_local_models(&sandbox, &sandbox.json(&on(address, &[&["sweep"], &tls[..]].concat()), 0));
}

#[test]
#[ignore = "starts a worker four times"]
fn a_job_that_keeps_losing_its_worker_is_given_up_and_data_and_sent_files_arrive() {
    let (scheduler, sandbox) = (Scheduler::start("0"), Sandbox::new());
    let mut worker = Worker::named("only", &scheduler.address);
    sandbox.held_batch("reads:\n  inputs: [reads.json]\n  dask: { send: [extra] }\n");
    sandbox.json(&on(&scheduler.address, &["held", "--trust", "--no-measure", "--add"]), 0);
    sandbox.json(&["queue", "start"], 0);
    for attempt in 1..=3 {
        let held = || sandbox.run(&["logs", "1"]).stdout.matches("holding in process").count();
        until("the attempt is held", || (held() == attempt).then_some(()));
        let own = worker.process.0.id().to_string();
        let side =
            worker.sandbox.processes("\0--cluster\0").into_iter().find(|id| parent_of(id).as_ref() == Some(&own));
        assert!(signal("-KILL", &side.unwrap()));
        worker.until_joined(attempt + 1);
    }
    let jobs = sandbox.json(&["wait", "1"], 1);
    assert_eq!(
        (statuses(&jobs), &jobs[0]["error"]["code"], &jobs[0]["attempts"]),
        (vec!["failed"], &json!("worker-lost"), &json!(3))
    );

    sandbox.write("extra/word.txt", "arrived");
    sandbox.recipe_with_script("reads", "print('the word:', open('extra/word.txt').read())\n");
    sandbox.python(
        "import numpy, onnx\ngiven = onnx.load('tiny.onnx').graph.input[0]\n\
         shape = [size.dim_value for size in given.type.tensor_type.shape.dim[1:]]\n\
         numpy.savez('rows.npz', **{given.name: numpy.random.rand(12, *shape).astype('float32')})",
    );
    let job = sandbox.json(&on(&scheduler.address, &["reads", "--trust", "--data", "rows.npz"]), 0)[0].take();
    assert_eq!(sandbox.until_logged(2, "the word:")[2], "arrived");
    assert_eq!(
        [&job["conditions"]["inputs"]["name"], &job["conditions"]["inputs"]["count"]],
        [&json!("rows.npz"), &json!(12)]
    );
}
