//! Judges the models of `python/tests/known_damage.py`, and counts the verdicts against their truth.

use std::{
    fmt,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    thread,
};

use press_analysis::Judgement;
use press_records::{Quality, ScoreSamples, Settings};
use serde_json::{Value, from_value};

use super::{Sandbox, repository};

#[derive(Debug, Default)]
pub struct Verdicts {
    pub kept: usize,
    pub degraded: usize,
    pub unknown: usize,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub sound: Verdicts,
    pub ruined: Verdicts,
    /// Each ruined model that was kept, and each sound one that was degraded.
    wrong: Vec<String>,
}

impl Tally {
    pub fn of(first_seed: usize, count: usize) -> Self {
        let (python, half, mut tally) = (&Sandbox::new().interpreter(), count / 2, Self::default());
        let halves = thread::scope(|scope| {
            [first_seed, first_seed + half]
                .map(|first| scope.spawn(move || judge(python, first, half)))
                .map(|it| it.join())
        });
        for (name, is_ruined, judged) in halves.into_iter().flat_map(Result::unwrap) {
            let verdicts = if is_ruined { &mut tally.ruined } else { &mut tally.sound };
            match judged.quality {
                Quality::Kept => verdicts.kept += 1,
                Quality::Degraded => verdicts.degraded += 1,
                Quality::Unknown => verdicts.unknown += 1,
            }
            if judged.quality == if is_ruined { Quality::Kept } else { Quality::Degraded } {
                tally.wrong.push(format!("{name}: {}", judged.with_reason().unwrap_or("kept".to_owned())));
            }
        }
        tally
    }
}

fn judge(python: &str, first: usize, count: usize) -> Vec<(String, bool, Judgement)> {
    let mut command = Command::new(python);
    command
        .arg("-B")
        .arg(repository().join("python/tests/known_damage.py"))
        .args([first, count].map(|it| it.to_string()));
    let mut process = command.env("OPENBLAS_NUM_THREADS", "1").stdout(Stdio::piped()).spawn().unwrap();
    let judged = Vec::from_iter(BufReader::new(process.stdout.take().unwrap()).lines().map(|line| {
        let mut trial: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let [own, baseline] =
            ["scores", "baseline"].map(|key| from_value::<Vec<ScoreSamples>>(trial[key].take()).unwrap());
        let judged = Judgement::of(&press_analysis::scores(&own, &baseline), &Settings::default());
        (format!("seed {}, {}, {}", trial["seed"], trial["kind"], trial["change"]), trial["is_ruined"] == true, judged)
    }));
    assert!(process.wait().unwrap().success() && judged.len() == count);
    judged
}

impl fmt::Display for Tally {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(to, "  Sound: {:?}\n  Ruined: {:?}", self.sound, self.ruined)?;
        self.wrong.iter().take(20).try_for_each(|it| write!(to, "\n  {it}"))
    }
}
