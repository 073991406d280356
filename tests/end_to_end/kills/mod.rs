//! Kills and full disks at seeded random moments, in every kind of job and in the commands that change what is stored.

mod commands;
mod jobs;
mod migration;
mod state;

use std::{collections::BTreeMap, time::Instant};

use fastrand::Rng;
use jobs::{Fault, Kind};
use serde_json::json;

use crate::{
    optimizing::run_a_damaged_job,
    rig::{Sandbox, SmallDisk, until},
};

#[test]
fn a_dozen_kills_at_random_moments_lose_nothing() {
    survive(12, &[Kind::Build, Kind::Batch]);
}

#[test]
#[ignore = "slow suite"]
fn a_hundred_kills_at_random_moments_lose_nothing() {
    let kills = std::env::var("KILLS").map_or(100, |kills| kills.parse().unwrap());
    // A search or a repair takes as long as five of the others.
    let quick = [Kind::Build, Kind::Build, Kind::Batch, Kind::Measurement, Kind::LoadTest];
    survive(kills, &[&quick[..], &quick, &[Kind::Search, Kind::Repair]].concat());
}

struct Storm {
    disk: SmallDisk,
    released: migration::Released,
    random: Rng,
    began: Instant,
    /// The model of each build that has been seen completed.
    models: BTreeMap<i64, Vec<u8>>,
    /// For each command, how many seconds after its start it may still be at work.
    lifetimes: BTreeMap<String, f64>,
    /// How often each fault has met each victim.
    tally: BTreeMap<String, u32>,
}

/// Of every twenty kills, three hit a job and the rest a command, which costs far less. The full disks come on top of them.
fn survive(kills: u32, kinds: &[Kind]) {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let Some((disk, released)) = SmallDisk::under(Sandbox::new(), 64).zip(migration::Released::open()) else { return };
    let sandbox = &disk.sandbox;
    run_a_damaged_job(sandbox);
    sandbox.json(&["pin", "1"], 0);
    let passes = json!({ "opset": { "type": "OnnxOpVersionConversion", "target_opset": 19 }, "int8": { "type": "OnnxDynamicQuantization" } });
    sandbox.recipe("r.json", json!({ "passes": passes }));
    sandbox.write("batches.yaml", "a: { inputs: [r.json] }\nb: { inputs: [r.json] }");

    let (models, lifetimes, tally) = Default::default();
    let mut storm =
        Storm { disk, released, random: Rng::with_seed(seed), began: Instant::now(), models, lifetimes, tally };
    for number in 0..kills {
        let [kind, other_kind] = [(); 2].map(|()| *storm.random.choice(kinds).unwrap());
        match number % 20 {
            0 | 1 => while !storm.hit_a_job(kind, Fault::LauncherKilled) {},
            2 => while !storm.hit_a_job(kind, Fault::RunnerKilled) {},
            _ => storm.hit_a_command(false),
        }
        match number % 20 {
            1 => _ = storm.hit_a_job(other_kind, Fault::FullDisk),
            6 | 11 | 16 => storm.hit_a_command(true),
            _ => {}
        }
    }
    until("no process is left", || storm.disk.sandbox.processes("").is_empty().then_some(()));
    eprintln!("{kills} kills with seed {seed}: {:#?}", storm.tally);
}

impl Storm {
    fn count(&mut self, what: String) {
        eprintln!("{:.1?}: {what}", self.began.elapsed());
        *self.tally.entry(what).or_default() += 1;
    }
}
