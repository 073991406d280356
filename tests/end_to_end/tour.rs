//! A new user's way through every screen, at 1024×700. `scripts/test-packages` takes it through the installed package too.

use crate::rig::{Desktop, Sandbox, installed, until};

const SPILLS: &str = "return [...document.querySelectorAll('main, main .toolbar, .new-jobs, [role=dialog]')]
    .filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => `too wide: ${part.className}`)";

struct Tour {
    window: Desktop,
    faults: Vec<String>,
}

impl Tour {
    fn see(&mut self, name: &str, text: &str) {
        self.window.until_text(text);
        for theme in ["light", "dark"] {
            self.window.script(&format!("document.documentElement.dataset.theme = '{theme}'"));
            self.window.screenshot(&format!("tour-{name}-{theme}"));
            let spills: Vec<String> = serde_json::from_value(self.window.script(SPILLS)).unwrap();
            let found = self.window.barriers().into_iter().chain(spills);
            self.faults.extend(found.map(|fault| format!("{name}, {theme}: {fault}")));
        }
    }

    fn click(&mut self, label: &str, name: &str, text: &str) {
        self.window.click(label);
        self.see(name, text);
    }

    fn press(&mut self, keys: &str, name: &str, text: &str) {
        self.window.press(keys);
        self.see(name, text);
    }

    fn leave_sheet(&self) {
        self.window.press("Escape");
        until("it has closed", || {
            self.window.script("return !document.querySelector('.overlay')").as_bool()?.then_some(())
        });
    }
}

#[test]
fn a_new_user_runs_an_example_and_every_screen_is_accessible_in_both_themes() {
    let sandbox = Sandbox::new();
    let mut tour = Tour { window: Desktop::open_on_its_first_screen(&sandbox), faults: Vec::new() };
    tour.window.resize(1024, 700);
    tour.window.script("document.body.append(Object.assign(document.createElement('button'), { id: 'nameless' }))");
    assert!(tour.window.barriers().iter().any(|found| found.contains("nameless")), "axe finds a fault that is there");
    tour.window.script("nameless.remove()");

    tour.see("start", if installed().is_some() { "The first job downloads" } else { "Make a model faster" });
    tour.press("ctrl+k", "palette", "Find a command");
    tour.leave_sheet();
    tour.press("ctrl+1", "welcome", "Drop an Olive recipe");
    tour.press("ctrl+2", "recipe-empty", "Library");
    tour.press("ctrl+3", "batches-empty", "batch");
    tour.press("ctrl+4", "compare-empty", "Choose jobs");
    tour.window.press("ctrl+1");
    tour.window.click("Run: A tiny network to INT8");
    if installed().is_some() {
        tour.see("first-download", "It needs a new Python environment");
        tour.window.click("Queue");
    }
    tour.see("running", "1 running");
    assert!(sandbox.json(&["wait", "1"], 0)[0]["metrics"]["speedup"].is_f64());
    tour.see("result", "Latency, median");
    tour.click("Log", "log", "Stage: memory");
    tour.click("Time", "time", "The bottleneck is");
    tour.click("Resources", "resources", "Memory");

    tour.window.click("More actions");
    tour.click("Edit and rerun", "recipe", "No problems");
    tour.click("Add a pass…", "passes", "AddOliveMetadata");
    tour.leave_sheet();
    tour.window.click("Sweep…");
    tour.window.choose("Parameter to vary", "quantize: per_channel");
    tour.see("sweep", "Make the batch");
    tour.click("Make the batch", "batches", "2 runs");

    tour.window.press("ctrl+4");
    tour.click("Choose jobs…", "compare-jobs", "tiny-int8");
    tour.window.click("Tick all 1");
    tour.click("Compare 1 job", "compare", "2 models");
    tour.click("Measure together…", "measure", "Batch size");
    tour.leave_sheet();

    tour.press("ctrl+5", "machine", "Clean up…");
    tour.click("Clean up…", "clean", "Environments");
    tour.leave_sheet();
    tour.press("ctrl+comma", "settings", "Data folder");
    tour.leave_sheet();
    tour.press("F1", "shortcuts", "Ctrl+Shift+O");
    tour.leave_sheet();
    tour.window.press("alt+h");
    tour.press("a", "about", "ONNX Runtime");
    assert!(tour.faults.is_empty(), "{}", tour.faults.join("\n"));
}
