//! Code runs only with consent, secrets are never stored, and nothing reports home.

use serde_json::json;

use crate::rig::Sandbox;

#[test]
fn code_runs_only_with_consent_to_that_very_code() {
    let sandbox = Sandbox::new();
    let ran = || sandbox.path("script-ran").exists();
    let refusal = &sandbox.json(&["run", "runs-code.json"], 1)["error"];
    assert_eq!(refusal["code"], "runs-code");
    assert!(refusal["message"].as_str().unwrap().contains("leaves_a_mark.py"));

    sandbox.json(&["add", "runs-code.json", "--trust", "--no-measure"], 0);
    sandbox.write("imported.py", "# added after the consent");
    sandbox.json(&["queue", "start"], 0);
    assert_eq!(sandbox.json(&["wait"], 1)[0]["error"]["code"], "code-changed");
    assert_eq!(sandbox.json(&["retry", "1"], 1)["error"]["code"], "runs-code");
    assert!(!ran());

    let job = sandbox.json(&["retry", "1", "--trust"], 0);
    assert_eq!((&job["status"], &job["attempts"]), (&json!("completed"), &json!(2)));
    assert!(ran() && !sandbox.path("__pycache__").exists());
    // Remembered, so it is not asked for again.
    sandbox.json(&["add", "runs-code.json"], 0);
}

#[test]
fn a_job_gets_its_submitters_variables_and_no_secret_is_stored() {
    let mut sandbox = Sandbox::new();
    let script = "import os\nprint('sees', os.environ['HF_TOKEN'][::-1], os.environ['CUDA_VISIBLE_DEVICES'], \
                  os.environ.get('HF_ENDPOINT'))\nraise ValueError('refused ' + os.environ['HF_TOKEN'])\n";
    sandbox.recipe_with_script("prints", script);
    sandbox.set("HF_TOKEN", "sesame-open");
    sandbox.set("CUDA_VISIBLE_DEVICES", "3");
    sandbox.json(&["add", "prints.json", "--trust"], 0);

    // The runner is started from another shell.
    sandbox.variables.remove("HF_TOKEN");
    sandbox.set("CUDA_VISIBLE_DEVICES", "0");
    sandbox.set("HF_ENDPOINT", "http://127.0.0.1:9");
    sandbox.json(&["queue", "start"], 0);
    let job = &sandbox.json(&["wait"], 1)[0];
    assert_eq!(sandbox.until_logged(1, "sees"), ["sees", "nepo-emases", "3", "None"]);
    assert!(job["error"]["message"].as_str().unwrap().contains("refused [redacted]"), "{}", job["error"]);
    for (path, content) in Sandbox::files_in(&sandbox.home()) {
        assert!(!String::from_utf8_lossy(&content).contains("sesame-open"), "{}", path.display());
    }
}

#[test]
fn a_local_job_opens_no_connection() {
    let mut sandbox = Sandbox::new();
    // Every client here honours a proxy, so a listener that we own sees whatever tries to leave.
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for name in ["HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"] {
        sandbox.set(name, format!("http://{}", proxy.local_addr().unwrap()));
    }
    sandbox.set("CI", "");
    // Olive sends in the background, so the script makes it send whatever it holds.
    sandbox.recipe_with_script("flushes", FLUSH_TELEMETRY);
    sandbox.json(&["run", "flushes.json", "--trust"], 0);
    proxy.set_nonblocking(true).unwrap();
    assert_eq!(proxy.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

const FLUSH_TELEMETRY: &str = "from olive.telemetry.telemetry import Telemetry\n\
                               Telemetry()._logger._logger_provider.force_flush(5000)\n";
