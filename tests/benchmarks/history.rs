//! A long history, and an idle window.

use std::{fs, time::Duration};

use crate::{
    rig::{Desktop, Sandbox},
    score::{Score, medians, seconds},
};

const IDLE: Duration = Duration::from_secs(30);
/// Linux counts processor time in hundredths of a second.
const TICKS: f64 = 100.0;

/// One real job, and copies of its rows.
fn with_history(jobs: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.json(&["run", "good.json"], 0);
    sandbox.python(&format!(
        r#"
import os, sqlite3
database = sqlite3.connect(os.environ["OLIVE_PRESS_HOME"] + "/olive-press.db")
def copy(table, where, **changes):
    names = [row[1] for row in database.execute(f"PRAGMA table_info({{table}})") if row[1] != "id"]
    values = ", ".join(str(changes.get(name, name)) for name in names)
    database.execute(f"INSERT INTO {{table}} ({{', '.join(names)}}) SELECT {{values}} FROM {{table}} WHERE {{where}}")
for number in range(2, {jobs} + 1):
    copy("jobs", "id = 1", name=f"'job {{number}}'", finished_at=f"finished_at + {{number}}")
    copy("measurements", "id = 1", job=number)
    copy("subjects", "measurement = 1", measurement=number, job=f"job * {{number}}")
database.commit()
"#
    ));
    sandbox
}

pub fn run(score: &mut Score) {
    let (empty, thousand, ten_thousand) = (Sandbox::new(), with_history(1000), with_history(10_000));
    for command in
        ["jobs --json", "jobs 999", "jobs --degraded", "clean --only outputs --all --dry-run", "show 500", "rename 9 r"]
    {
        let time =
            |sandbox: &Sandbox| seconds(|| assert_eq!(sandbox.run(&Vec::from_iter(command.split(' '))).status, 0));
        // Ten times as long is linear, and the rest allows for noise.
        score.ratio(
            12.0,
            medians(5, || [time(&ten_thousand), time(&thousand)]),
            "s",
            &format!("`{command}` at 10,000 jobs, to 1,000"),
        );
    }

    let (mut full, mut bare) = (Desktop::open(&ten_thousand), Desktop::open(&empty));
    let start_up = |window: &mut Desktop, usable: &str| {
        window.quit();
        seconds(|| {
            window.launch();
            window.show_the_queue();
            window.until_text(usable);
        })
    };
    let times = medians(7, || [start_up(&mut full, "Latency, median"), start_up(&mut bare, "Drop an Olive recipe")]);
    score.ratio(1.5, times, "s", "start-up to a result with 10,000 jobs, to an empty one");

    drop(bare);
    ten_thousand.json(&["run", "good.json", "--no-measure"], 0);
    let mut processes = ["olive-press-desktop", "WebKitWebProcess", "WebKitNetworkProcess"]
        .map(|word| ten_thousand.processes(word))
        .concat();
    // The runner leaves when it has been idle for five seconds, so it is watched over less time than that.
    let runner = share_of_a_core(&ten_thousand.runners(), Duration::from_secs(4));
    processes.retain(|id| crate::rig::processes::is_alive(id));
    let window = share_of_a_core(&processes, IDLE);
    score.at_most(
        1.0,
        100.0 * (runner + window),
        &format!("% of a core when idle: runner {:.2}, window {:.2}", 100.0 * runner, 100.0 * window),
    );
}

fn share_of_a_core(processes: &[String], over: Duration) -> f64 {
    assert!(!processes.is_empty());
    let ticks = |id: &String| {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).unwrap();
        stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2).map(|it| it.parse::<f64>().unwrap()).sum::<f64>()
    };
    let before: f64 = processes.iter().map(ticks).sum();
    std::thread::sleep(over);
    (processes.iter().map(ticks).sum::<f64>() - before) / TICKS / over.as_secs_f64()
}
