//! What only Windows does in its own way.

use std::process::Command;

use serde_json::json;

use crate::rig::{Sandbox, until};

/// Logs its own id and a grandchild's, and holds its job.
const TREE: &str = r#"
import os, subprocess, sys, time
code = "import subprocess as s, sys; p = s.Popen([sys.executable, '-c', 'import time; time.sleep(900)'], creationflags=s.DETACHED_PROCESS); print(p.pid, flush=True); p.wait()"
child = subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)
print("holding", os.getpid(), child.pid, child.stdout.readline().strip())
time.sleep(900)
"#;

/// Of those that are alive, each as its id, its parent's and its name.
const PROCESSES: &str = r#"
import ctypes
from ctypes import wintypes as w
class Entry(ctypes.Structure):
    _fields_ = [("size", w.DWORD), ("a", w.DWORD), ("id", w.DWORD), ("b", ctypes.c_size_t), ("c", w.DWORD * 2), ("parent", w.DWORD), ("d", w.DWORD * 2), ("name", w.WCHAR * 260)]
kernel, entry = ctypes.windll.kernel32, Entry(ctypes.sizeof(Entry))
snapshot = w.HANDLE(kernel.CreateToolhelp32Snapshot(2, 0))
more = kernel.Process32FirstW(snapshot, ctypes.byref(entry))
while more:
    print(entry.id, entry.parent, entry.name)
    more = kernel.Process32NextW(snapshot, ctypes.byref(entry))
"#;

fn processes(sandbox: &Sandbox) -> Vec<Vec<String>> {
    sandbox.python(PROCESSES).lines().map(|line| line.splitn(3, ' ').map(str::to_owned).collect()).collect()
}

fn alive(sandbox: &Sandbox, ids: &[String]) -> usize {
    processes(sandbox).iter().filter(|it| ids.contains(&it[0]) && it[2].starts_with("python")).count()
}

#[test]
fn a_cancel_and_the_death_of_the_runner_each_end_a_whole_tree() {
    let sandbox = Sandbox::new();
    sandbox.recipe_with_script("tree", TREE);
    sandbox.json(&["add", "tree.json", "tree.json", "--trust"], 0);
    sandbox.json(&["queue", "start"], 0);
    let tree = &sandbox.until_logged(1, "holding")[1..];
    assert_eq!(alive(&sandbox, tree), 3);
    assert_eq!(sandbox.json(&["cancel", "1"], 0)["status"], "cancelled");
    until("the cancelled tree has gone", || (alive(&sandbox, tree) == 0).then_some(()));

    let tree = &sandbox.until_logged(2, "holding")[1..];
    let all = processes(&sandbox);
    let find = |id: &String| all.iter().find(|it| it[0] == *id);
    let mut ancestors = std::iter::successors(find(&tree[0]), |it| find(&it[1]));
    let runner = &ancestors.find(|it| it[2] == "olive-press.exe").unwrap()[0];
    assert!(Command::new("taskkill").args(["/f", "/pid", runner]).output().unwrap().status.success());
    until("the orphaned tree has gone", || (alive(&sandbox, tree) == 0).then_some(()));
    assert_eq!(sandbox.job(2)["status"], "interrupted");
}

#[test]
fn python_runs_in_utf8_and_the_launcher_puts_gpu_libraries_on_both_search_paths() {
    let mut sandbox = Sandbox::new();
    sandbox.recipe_with_script("says", "import locale\nprint('in', locale.getpreferredencoding().lower(), '模型 ✓')");
    sandbox.json(&["run", "says.json", "--trust", "--no-measure"], 0);
    assert!(sandbox.run(&["logs", "1"]).stdout.contains("in utf-8 模型 ✓"));

    // Any real DLL will do for cuDNN's: the question is whether the loader finds it.
    sandbox.set("CUDNN_PATH", sandbox.path("cudnn").display());
    sandbox.set("OLIVE_PRESS_PROVIDER", "CUDAExecutionProvider");
    let launcher = std::fs::read_dir(sandbox.home().join("launcher")).unwrap().next().unwrap().unwrap().path();
    let found = sandbox.python(&format!(
        "import ctypes, os, shutil, sys\nsys.path.insert(0, {})\nfrom press_launcher.environment import gpu_libraries as it\n\
         os.makedirs('cudnn/bin')\nshutil.copy(sys.base_prefix + '/python3.dll', 'cudnn/bin/cudnn64_9.dll')\n\
         before = it._loads('cudnn64_9.dll')\nit.put_on_path()\nit.load_torch_first()\n\
         shutil.copy('cudnn/bin/cudnn64_9.dll', 'cudnn/bin/cudnn_ops64_9.dll')\n\
         print(before, it._loads('cudnn64_9.dll'), bool(ctypes.CDLL('cudnn_ops64_9.dll')), 'torch' in sys.modules)",
        json!(launcher)
    ));
    assert_eq!(found.trim(), "False True True True");
}
