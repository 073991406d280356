//! Faults that meet the first command on a released data folder, which migrates it.

use std::{fs, path::PathBuf, process::Command};

use serde_json::Value;

use super::{Storm, commands::disturb, state::assert_no_part_is_left};
use crate::{releases::Release, rig::SmallDisk};

pub struct Released {
    disk: SmallDisk,
    untouched: PathBuf,
    /// After a migration that nothing disturbed.
    jobs: Value,
}

impl Released {
    pub fn open() -> Option<Self> {
        let sandbox = Release::all()[0].open().sandbox;
        let untouched = sandbox.scratch("untouched");
        fs::rename(sandbox.home(), &untouched).unwrap();
        let mut released = Self { disk: SmallDisk::under(sandbox, 48)?, untouched, jobs: Value::Null };
        released.restore();
        released.jobs = released.disk.sandbox.json(&["jobs"], 0);
        Some(released)
    }

    fn restore(&self) {
        let mut restore = Command::new("sh");
        restore.args(["-c", "find \"$1\" -mindepth 1 -delete && cp -a \"$0\"/. \"$1\""]);
        assert!(restore.arg(&self.untouched).arg(&self.disk.home).status().unwrap().success());
    }
}

impl Storm {
    pub(super) fn hit_a_migration(&mut self, with_a_full_disk: bool) -> bool {
        let Released { disk, jobs, .. } = &self.released;
        self.released.restore();
        let lifetime = self.lifetimes.entry("migration".to_owned()).or_insert(0.0);
        let (is_hit, _) = disturb(disk, &["queue"], with_a_full_disk, lifetime, &mut self.random);
        assert!(disk.sandbox.json(&["jobs"], 0) == *jobs, "the jobs differ from those of an undisturbed migration");
        disk.sandbox.assert_database_is_sound();
        assert_no_part_is_left(&disk.home);
        let has_backup = |entry: fs::DirEntry| entry.file_name().to_string_lossy().contains(".schema-");
        assert!(fs::read_dir(&disk.home).unwrap().flatten().any(has_backup));
        for output in jobs
            .as_array()
            .unwrap()
            .iter()
            .filter(|job| job["output_removed"] != true)
            .filter_map(|job| job["output"].as_str())
        {
            assert!(disk.reach(output).exists(), "{output} is lost");
        }
        is_hit
    }
}
