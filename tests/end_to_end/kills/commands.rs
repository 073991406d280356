//! Faults that meet a command as it changes what is stored.

use std::{
    fs,
    process::Stdio,
    thread::sleep,
    time::{Duration, Instant},
};

use fastrand::Rng;
use serde_json::Value;

use super::Storm;
use crate::rig::{SmallDisk, ids};

/// They make a job's files take long enough to copy and to remove for a kill to fall among them.
const MORE_FILES: usize = 200;

impl Storm {
    pub(super) fn hit_a_command(&mut self, with_a_full_disk: bool) {
        let names =
            ["add", "batch", "rename", "save", "save", "clean", "clean", "delete", "delete", "migration", "migration"];
        let name = self.random.choice(names).unwrap();
        while !if name == "migration" {
            self.hit_a_migration(with_a_full_disk)
        } else {
            self.hit(name, with_a_full_disk)
        } {}
        self.count(format!("{} in {name}", if with_a_full_disk { "FullDisk" } else { "ClientKilled" }));
    }

    /// False if the command ended before the kill.
    fn hit(&mut self, name: &str, with_a_full_disk: bool) -> bool {
        let id = if ["add", "batch"].contains(&name) { 1 } else { self.completed_build() };
        let saved = self.disk.sandbox.home().join("saved").display().to_string();
        let number = id.to_string();
        let arguments = match name {
            "add" => vec!["add", "r.json", "--no-measure"],
            "batch" => vec!["batch", "*", "--add"],
            "rename" => vec!["rename", &number, "r"],
            "save" => vec!["compare", &number, "--choose", &number, "--save", &saved],
            "clean" => vec!["clean", "--all", "--only", "outputs,logs,cache"],
            _ => vec!["delete", &number],
        };
        let lifetime = self.lifetimes.entry(name.to_owned()).or_insert(0.0);
        let (is_hit, printed) = disturb(&self.disk, &arguments, with_a_full_disk, lifetime, &mut self.random);

        let jobs = self.jobs();
        let listed = ids(&jobs.clone().into());
        if ["add", "batch"].contains(&name) && printed.is_array() {
            assert!(ids(&printed).iter().all(|id| listed.contains(id)), "a job that was acknowledged is lost");
        }
        let is_saved = self.disk.home.join("saved").exists();
        if name == "clean" {
            self.models.retain(|id, _| jobs.iter().any(|job| job["id"] == *id && job["output_removed"] != true));
        } else if name == "delete" && !listed.contains(&id) {
            self.models.remove(&id);
        }
        let is_done = is_saved || (name == "delete" && !listed.contains(&id));
        self.assert_sound(false);
        if !is_done {
            self.disk.sandbox.json(&arguments, 0);
        }
        match name {
            "save" => {
                let (saved, own) = (self.disk.home.join("saved"), self.disk.home.join(format!("jobs/{id}/output")));
                let model = |folder: &std::path::Path| fs::read(folder.join("model.onnx")).unwrap();
                assert!(model(&saved.join("model")) == model(&own) && saved.join("README.md").exists());
                fs::remove_dir_all(saved).unwrap();
            }
            "clean" => self.models.retain(|id, _| *id == 1),
            "delete" => _ = self.models.remove(&id),
            _ => self.delete_all_but(2),
        }
        if name == "clean" {
            self.assert_sound(true);
        }
        is_hit
    }

    fn completed_build(&mut self) -> i64 {
        if self.models.keys().all(|id| *id == 1) {
            self.disk.sandbox.json(&["run", "r.json", "--no-measure"], 0);
            self.assert_sound(true);
        }
        let id = *self.models.keys().last().unwrap();
        for number in 0..MORE_FILES {
            fs::write(self.disk.home.join(format!("jobs/{id}/output/{number}.txt")), number.to_string()).unwrap();
        }
        id
    }
}

/// Runs a command on a full disk, or kills it. Returns whether the fault met it, and what it printed.
pub fn disturb(
    disk: &SmallDisk,
    arguments: &[&str],
    with_a_full_disk: bool,
    lifetime: &mut f64,
    random: &mut Rng,
) -> (bool, Value) {
    let mut command = disk.sandbox.command("olive-press");
    command.args(arguments).arg("--json").stdout(Stdio::piped()).stderr(Stdio::null());
    if with_a_full_disk {
        disk.fill(random.u64(0..4).pow(3) * 8192);
        let ended = command.output().unwrap();
        disk.free();
        let printed: Value = serde_json::from_slice(&ended.stdout).unwrap();
        assert!(ended.status.success() || printed["error"]["code"] == "disk-full", "{arguments:?}: {printed}");
        return (true, printed);
    }
    let (mut client, began) = (command.spawn().unwrap(), Instant::now());
    if *lifetime > 0.0 {
        // Late moments more often, since a command writes last.
        sleep(Duration::from_secs_f64(*lifetime * random.f64().sqrt()));
        client.kill().unwrap();
    }
    let ended = client.wait_with_output().unwrap();
    let is_hit = ended.status.code().is_none();
    *lifetime = if is_hit { *lifetime * 1.03 } else { began.elapsed().as_secs_f64() };
    (is_hit, serde_json::from_slice(&ended.stdout).unwrap_or_default())
}
