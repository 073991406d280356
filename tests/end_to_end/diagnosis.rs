//! What a failed job tells: its cause, its log and its report.

use serde_json::json;

use crate::rig::Sandbox;

#[test]
fn a_failure_leads_with_its_cause_and_no_secret_is_stored_or_reported() {
    let mut sandbox = Sandbox::new();
    let secrets = [("HF_TOKEN", "hf_notOfTheUsualForm"), ("WORK_API_KEY", "correct-horse")];
    secrets.iter().for_each(|(name, value)| sandbox.set(name, value));
    sandbox.recipe_with_script(
        "old",
        "import os\nos.write(1, b'\\r 1%\\r100%\\n\\x1b[31mred\\x1b[0m \\xff\\n')\nprint(dict(os.environ))\n\
         raise AttributeError('no from_legacy_cache for ' + os.environ['HF_TOKEN'])\n",
    );
    let job = &sandbox.json(&["run", "old.json", "--trust"], 1)[0];
    assert!(
        job["error"]["message"].as_str().unwrap().starts_with("This model's export needs transformers 4."),
        "{job}"
    );
    assert_eq!(job["remedy"], json!({ "action": "retry_with_package", "requirement": "transformers<5" }));

    let logs = |flags: &[&str]| sandbox.run(&[&["logs", "1"], flags].concat()).stdout;
    assert!(logs(&[]).contains("\n100%\nred \u{fffd}\n"));
    assert_eq!(logs(&["--search", "RED \u{fffd}"]), "red \u{fffd}\n");
    assert!(logs(&["--from-error"]).starts_with("Traceback") && !logs(&["--level", "error"]).contains("100%"));
    logs(&["--output", "saved.log"]);
    assert_eq!(std::fs::read_to_string(sandbox.path("saved.log")).unwrap(), logs(&[]));

    let report = sandbox.run(&["report", "1"]).stdout;
    assert!(
        report.contains("[needs-transformers-4]") && report.contains("olive-ai==0.13.0") && !report.contains("données"),
        "{report}"
    );
    for content in Sandbox::files_in(&sandbox.home()).into_values().chain([report.into()]) {
        assert!(!secrets.iter().any(|(_, value)| String::from_utf8_lossy(&content).contains(value)));
    }
    let retried = sandbox.json(&["retry", "1", "--with", "transformers<5", "--add"], 0);
    assert_ne!(retried["options"]["plan"]["environment"], job["options"]["plan"]["environment"]);
}
