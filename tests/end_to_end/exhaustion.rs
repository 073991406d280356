//! A job that runs out of disk or memory.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::rig::{Sandbox, SmallDisk};

const FILL_THE_DISK: &str = r#"
import contextlib, os
if not os.path.exists("released"):
    with contextlib.suppress(OSError), open(os.environ["OLIVE_PRESS_HOME"] + "/ballast", "ab", 0) as ballast:
        while True:
            ballast.write(bytes(4096))
"#;

#[test]
fn a_full_disk_fails_the_job_by_name_and_damages_nothing() {
    let Some(disk) = SmallDisk::under(Sandbox::new(), 24) else { return };
    let sandbox = &disk.sandbox;
    let earlier = sandbox.json(&["run", "good.json", "--no-measure"], 0)[0].take();
    sandbox.recipe_with_script("fills", FILL_THE_DISK);
    let job = &sandbox.json(&["run", "fills.json", "--trust", "--no-measure"], 1)[0];
    assert_eq!((&job["error"]["code"], &job["remedy"]["action"]), (&json!("disk-full"), &json!("free_space")), "{job}");
    assert_eq!(sandbox.job(1), earlier);

    disk.free();
    sandbox.release();
    assert_eq!(sandbox.json(&["retry", "2"], 0)["metrics"], earlier["metrics"]);
    sandbox.assert_database_is_sound();
}

fn peak_megabytes(sandbox: &Sandbox, cap: &str) -> f64 {
    sandbox.recipe_with_script("greedy", &format!("{cap}\nheld = [b'x' * 50_000_000 for _ in range(40)]\n"));
    let error: &Value = &sandbox.json(&["run", "greedy.json", "--trust"], 1)[0]["error"];
    assert_eq!(error["code"], "out-of-memory", "{error}");
    let (_, peak) = error["message"].as_str().unwrap().split_once("Its peak was ").unwrap();
    peak.split(' ').next().unwrap().parse::<f64>().unwrap() * if peak.contains("GB") { 1000.0 } else { 1.0 }
}

#[test]
fn an_allocation_past_a_limit_is_reported_with_the_peak() {
    let cap = "import resource\nused = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n\
               resource.setrlimit(resource.RLIMIT_AS, (used + 500_000_000, -1))";
    assert!((450.0..2000.0).contains(&peak_megabytes(&Sandbox::new(), cap)));
}

/// A control group below the test's own.
struct Capped(PathBuf);

impl Capped {
    fn new(bytes: u64) -> Option<Self> {
        let own = fs::read_to_string("/proc/self/cgroup").ok()?;
        let versions = [(":memory:", "memory", "memory.limit_in_bytes"), ("0::", "", "memory.max")];
        versions.iter().find_map(|(mark, root, limit)| {
            let (_, path) = own.lines().find_map(|line| line.split_once(mark))?;
            let group = Self(format!("/sys/fs/cgroup/{root}{path}/olive-press-test-{}", std::process::id()).into());
            fs::create_dir(&group.0).ok().filter(|()| group.0.join(limit).exists())?;
            fs::write(group.0.join(limit), bytes.to_string()).ok()?;
            // With swap, a process at its cap would crawl on instead of being killed.
            for name in ["memory.swappiness", "memory.swap.max"] {
                let _ = fs::write(group.0.join(name), "0");
            }
            Some(group)
        })
    }
}

impl Drop for Capped {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

#[test]
fn a_kill_by_the_kernel_at_a_memory_cap_is_reported_with_the_peak() {
    let Some(group) = Capped::new(500_000_000) else {
        return eprintln!("SKIPPED: this user cannot make a control group with a memory cap");
    };
    let join = format!("import os\nopen({}, 'wb', 0).write(b'%d' % os.getpid())", json!(group.0.join("cgroup.procs")));
    assert!((450.0..2000.0).contains(&peak_megabytes(&Sandbox::new(), &join)));
}
