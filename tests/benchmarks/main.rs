//! Speed and memory targets, each as a ratio to a baseline from the same run. `scripts/bench` runs them.

#[cfg(target_os = "linux")]
mod adding;
#[cfg(target_os = "linux")]
mod capacity;
#[cfg(target_os = "linux")]
mod checking;
#[cfg(target_os = "linux")]
mod choices;
#[cfg(target_os = "linux")]
mod dispatch;
#[cfg(target_os = "linux")]
mod few_rows;
#[cfg(target_os = "linux")]
mod history;
#[cfg(target_os = "linux")]
mod logs;
#[cfg(target_os = "linux")]
mod optimizing;
#[allow(dead_code, unused_imports, reason = "the tests use the rest of it")]
#[path = "../end_to_end/rig/mod.rs"]
mod rig;
#[cfg(target_os = "linux")]
mod score;
#[cfg(target_os = "linux")]
mod sweeps;
#[cfg(target_os = "linux")]
mod using;
#[cfg(target_os = "linux")]
mod verdicts;

#[cfg(target_os = "linux")]
fn main() -> std::process::ExitCode {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    let all = [
        ("check", checking::run as fn(&mut score::Score)),
        ("add", adding::run),
        ("logs", logs::run),
        ("stalls", logs::in_the_window),
        ("history", history::run),
        ("verdicts", verdicts::run),
        ("sweeps", sweeps::run),
        ("optimize", optimizing::run),
        ("choices", choices::beside_other_tools),
        ("language-model", choices::of_a_language_model),
        ("few-rows", few_rows::run),
        ("capacity", capacity::run),
        ("serve", using::serve),
        ("try", using::try_again),
        ("dispatch", dispatch::run),
    ];
    let mut score = score::Score::default();
    for (name, run) in all {
        // `cargo test` starts this program too, without the flag.
        if asked == ["--bench"] || asked.iter().any(|word| word == name) && asked.contains(&"--bench".to_owned()) {
            println!("\n{name}");
            run(&mut score);
        }
    }
    std::process::ExitCode::from(u8::from(score.missed > 0))
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("SKIPPED: the benchmarks run on Linux");
}
