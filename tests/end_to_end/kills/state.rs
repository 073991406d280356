//! What must hold after every fault.

use std::{fs, path::Path};

use serde_json::Value;
use walkdir::WalkDir;

use super::Storm;
use crate::rig::{Sandbox, processes::parent_of, until};

impl Storm {
    pub(super) fn jobs(&self) -> Vec<Value> {
        let mut jobs: Vec<Value> = serde_json::from_value(self.disk.sandbox.json(&["jobs"], 0)).unwrap();
        jobs.sort_by_key(|job| job["id"].as_i64());
        jobs
    }

    /// A pass that was half written or half removed goes with the retry, so it may be there until `is_retried`.
    pub(super) fn assert_sound(&mut self, is_retried: bool) {
        let (jobs, sandbox, home) = (self.jobs(), &self.disk.sandbox, &self.disk.home);
        sandbox.assert_database_is_sound();
        until("only the runner and its warm parents are left", || {
            let (runners, parents) = (sandbox.runners(), sandbox.processes("\0--fork\0"));
            let is_idle = |id: &String| parents.contains(id) && parent_of(id).is_some_and(|it| runners.contains(&it));
            sandbox.processes("").iter().all(|id| runners.contains(id) || is_idle(id)).then_some(())
        });

        assert_no_part_is_left(home);
        let folders = |name: &str| fs::read_dir(home.join(name)).into_iter().flatten().flatten().map(|it| it.path());
        for folder in folders("jobs") {
            let job = jobs.iter().find(|job| folder.ends_with(job["id"].to_string()));
            let has_result = job.is_some_and(|job| job["status"] == "completed" && job["output_removed"] != true);
            for left in
                ["work", "output"].into_iter().filter(|it| *it == "work" || !has_result).map(|it| folder.join(it))
            {
                let files = Sandbox::files_in(&left);
                assert!(files.len() <= 1, "{:?} is left of {job:?}", files.keys());
            }
        }
        for entry in folders("passes").filter(|it| is_retried && it.is_dir() && !it.ends_with("digests")) {
            assert!(entry.join("complete.json").exists(), "{entry:?} is half a pass");
        }

        for job in jobs.iter().filter(|job| job["status"] == "completed" && job["output_removed"] != true) {
            // That of a repair or a search is the model of another job.
            let (id, own) = (job["id"].as_i64().unwrap(), format!("/jobs/{}/", job["id"]));
            if let Some(output) = job["output"].as_str().filter(|output| output.contains(&own)) {
                let model = fs::read(self.disk.reach(output)).unwrap_or_else(|_| panic!("job {id} has lost its model"));
                assert!(*self.models.entry(id).or_insert_with(|| model.clone()) == model, "job {id} has another model");
            }
        }
        let has_kept = |id: &i64| {
            jobs.iter().any(|it| it["id"] == *id && it["status"] == "completed" && it["output_removed"] != true)
        };
        assert!(self.models.keys().all(has_kept), "a completed job is lost");
    }

    /// Keeps job 1, and the latest builds that have a model.
    pub(super) fn delete_all_but(&mut self, count: usize) {
        let kept = Vec::from_iter(self.models.keys().rev().take(count).copied().chain([1]));
        self.models.retain(|id, _| kept.contains(id));
        let others = self.jobs().into_iter().filter_map(|job| job["id"].as_i64()).filter(|id| !kept.contains(id));
        let others = Vec::from_iter(others.map(|id| id.to_string()));
        if !others.is_empty() {
            self.disk.sandbox.json(&Vec::from_iter(["delete"].into_iter().chain(others.iter().map(String::as_str))), 0);
        }
    }
}

pub fn assert_no_part_is_left(home: &Path) {
    let entries = WalkDir::new(home).into_iter().flatten();
    let parts = Vec::from_iter(entries.filter(|it| it.file_name().to_string_lossy().ends_with("part")));
    assert!(parts.is_empty(), "{parts:?}");
}
