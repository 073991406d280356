//! A job that prints a million lines.

use std::{fs, process::Command};

use crate::{
    rig::{Desktop, Sandbox, until},
    score::{Score, medians, seconds},
};

const LINES: usize = 1_000_000;
const WATCH_FOR_STALLS: &str = "window.stall = 0; let last = performance.now();
    setInterval(() => { const now = performance.now(); stall = Math.max(stall, now - last); last = now }, 10)";

/// Flushed line by line, as Olive's own log is. With `pause`, it waits to be released after a tenth of the lines.
fn flood(pause: bool) -> String {
    format!(
        "import os, time\nstarted = time.perf_counter()\nfor n in range({LINES}):\n    \
             print(f'[INFO] [calibrate.py:412:collect] flood {{n}}: the range of a tensor was updated', flush=True)\n    \
             while n == {} and not os.path.exists('released'):\n        time.sleep(0.05)\n\
         print('printed in', time.perf_counter() - started)\n",
        if pause { LINES / 10 } else { LINES }
    )
}

fn printing_seconds(log: &str) -> f64 {
    let numbers = log.lines().filter_map(|line| line.split_once("flood ")?.1.split_once(':')?.0.parse::<usize>().ok());
    assert!(numbers.eq(0..LINES), "a line was lost");
    log.lines().find_map(|line| line.strip_prefix("printed in ")).unwrap().parse().unwrap()
}

pub fn run(score: &mut Score) {
    let sandbox = Sandbox::new();
    sandbox.recipe_with_script("flood", &flood(false));
    let (python, file) = (sandbox.interpreter(), sandbox.scratch("plain.log"));
    let mut id = 0;
    let [job, plain_job, printing, plain_printing] = medians(5, || {
        let job = seconds(|| sandbox.json(&["run", "flood.json", "--trust", "--no-measure", "--no-cache"], 0));
        id += 1;
        let mut olive = Command::new(&python);
        sandbox.prepare(olive.args(["-B", "-m", "olive", "run", "--config", "flood.json"]).env("CI", "true"));
        let plain_job = seconds(|| olive.stdout(fs::File::create(&file).unwrap()).output().unwrap());
        let logs = [sandbox.run(&["logs", &id.to_string()]).stdout, fs::read_to_string(&file).unwrap()];
        [job, plain_job, printing_seconds(&logs[0]), printing_seconds(&logs[1])]
    });
    score.ratio(1.2, [job, plain_job], "s", "the whole job, to `olive run` into a file");
    score.ratio(1.2, [printing, plain_printing], "s", "the printing alone");
}

pub fn in_the_window(score: &mut Score) {
    let sandbox = Sandbox::new();
    sandbox.recipe_with_script("flood", &flood(true));
    sandbox.json(&["add", "flood.json", "--trust", "--no-measure"], 0);
    let window = Desktop::open(&sandbox);
    window.click("Start");
    window.until_text(&format!("flood {}:", LINES / 10));
    let memory = || ["\0runner\0", "olive-press-desktop", "WebKitWebProcess"].map(|word| own_megabytes(&sandbox, word));
    let before = memory();

    window.script(WATCH_FOR_STALLS);
    sandbox.release();
    until("the job is verified", || (sandbox.job(1)["stages"][2]["status"] == "done").then_some(()));
    let after = memory();
    let mut stall = |what: &str| {
        let longest = window.script("const longest = stall; stall = 0; return longest").as_f64().unwrap();
        score.at_most(100.0, longest, &format!("the page's longest stall in ms, as it {what}"));
    };
    stall("follows");
    window.until_text("Verified, not measured");
    stall("shows the result");
    window.click("Log");
    window.until_text("1,000,0");
    stall("opens the log");
    window.fill("Search the log", "flood 99999");
    window.until_text("11 of 1,000,0");
    stall("searches");
    for (index, name) in ["runner", "window", "page"].iter().enumerate() {
        score.ratio(
            1.5,
            [after[index], before[index]],
            "MB",
            &format!("the {name}'s memory after all lines, to a tenth of them"),
        );
    }
}

/// What is not backed by a file.
fn own_megabytes(sandbox: &Sandbox, word: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", sandbox.processes(word)[0])).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() * 1.024 / 1000.0
}
