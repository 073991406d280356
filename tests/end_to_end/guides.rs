//! Runs the commands of the manual's guides as they are written, with a tiny classifier in place of DistilBERT.

use std::{
    fs,
    net::{TcpListener, TcpStream},
    path::Path,
    process::Command,
};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use serde_json::json;

use crate::{
    rig::{Desktop, Sandbox, processes::Process, program, repository, shared, until},
    tasks::in_pytorch,
};

const MODEL: &str = "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english";

/// The language and the text of each.
fn code_blocks(page: &Path) -> Vec<(String, String)> {
    let text = fs::read_to_string(page).unwrap();
    let events = Vec::from_iter(Parser::new(&text));
    let block = |pair: &[Event]| match pair {
        [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), Event::Text(code)] => {
            Some((language.to_string(), code.to_string()))
        }
        _ => None,
    };
    events.windows(2).filter_map(block).collect()
}

/// `changes` make up for the model being tiny, or for hardware that is absent.
fn follow(guide: &str, changes: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    in_pytorch(&sandbox, "classes");
    fs::copy(sandbox.path("data/test.tsv"), sandbox.path("validation.tsv")).unwrap();
    follow_in(&sandbox, guide, &[&[(MODEL, "model")], changes].concat());
}

/// With DistilBERT and SST-2. It prints what the commands do, for the guide to show.
fn follow_really(guide: &str) -> Option<Sandbox> {
    let (data, sandbox) = (shared("data/sst2/validation.tsv")?, Sandbox::new());
    fs::copy(data, sandbox.path("validation.tsv")).unwrap();
    follow_in(&sandbox, guide, &[]);
    Some(sandbox)
}

fn follow_in(sandbox: &Sandbox, guide: &str, changes: &[(&str, &str)]) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (own_port, python) = (port.to_string(), sandbox.interpreter());
    let usual = [("8000", own_port.as_str()), ("8786", own_port.as_str())];
    let folders = [program("olive-press"), python.into()].map(|it| it.parent().unwrap().display().to_string());
    let shell = |line: &str| {
        let mut command = Command::new("sh");
        sandbox.prepare(command.args(["-c", &format!("exec {line}")]));
        command
            .env("PATH", format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap()))
            .env("NO_PROXY", "127.0.0.1");
        command
    };
    let (mut servers, mut count) = (Vec::new(), 0);
    for (language, code) in code_blocks(&repository().join(format!("docs/guides/{guide}.md"))) {
        let code = usual.iter().chain(changes).fold(code, |code, (from, to)| code.replace(from, to));
        let lines = match (language.as_str(), code.lines().next().and_then(|it| it.strip_prefix("# "))) {
            ("yaml", Some(file)) => {
                sandbox.write(file, &code);
                continue;
            }
            ("python", _) => vec![format!("python '{}'", sandbox.write("use.py", &code).display())],
            _ => code.lines().filter_map(|it| it.strip_prefix("$ ")).map(str::to_owned).collect(),
        };
        // What a saved folder asks pip for is installed and tried in `saving`.
        for line in lines.iter().filter(|it| !it.starts_with("pip ")) {
            count += 1;
            if line.contains(" --port ") {
                servers.push(Process(shell(line).spawn().unwrap()));
                until(&format!("{line} listens"), || TcpStream::connect(("127.0.0.1", port)).ok());
            } else {
                let ran = shell(line).output().unwrap();
                let said = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
                assert!(ran.status.success(), "{line}\n{said}");
                println!("$ {line}\n{said}");
            }
        }
    }
    assert!(count >= 3, "the guide has only {count} commands");
}

#[test]
fn a_model_is_made_faster_and_used() {
    // No variant of so small a model is faster, and each changes many of its random answers.
    let for_size = "optimize model --goal size --max-quality-drop 100 --runtime onnxruntime";
    follow("optimize", &[("optimize model", for_size)]);
}

#[test]
fn recipes_are_run_and_compared() {
    follow("recipes", &[]);
}

#[test]
fn settings_are_swept() {
    follow("sweep", &[("16,32,64,128", "16,32")]);
}

#[test]
fn a_change_is_gated() {
    follow("ci", &[("--max-quality-drop 1", "--max-quality-drop 100 --tolerance 90"), ("speedup 1.2", "speedup 0.1")]);
}

#[test]
#[ignore = "slow suite"]
fn a_model_is_built_for_a_gpu() {
    follow("gpu", &[("--provider cuda", "--provider cpu"), (" --gpu 0", "")]);
}

/// At both sizes that the window is made for, in both themes.
fn picture(window: &Desktop, name: &str, text: &str) {
    for (width, height) in [(1024, 700), (1280, 800)] {
        window.resize(width, height);
        for theme in ["dark", "light"] {
            window.script(&format!("document.documentElement.dataset.theme = '{theme}'"));
            window.see(&format!("guide-{name}-{width}-{theme}"), text);
            let overflow =
                "const it = document.querySelector('.figures'); return it ? it.scrollWidth - it.clientWidth : 0";
            until(&format!("the table of {name} fits {width} pixels"), || (window.script(overflow) == 0).then_some(()));
        }
    }
}

#[test]
#[ignore = "slow suite"]
fn with_the_real_model_the_first_guide_gives_its_output_and_pictures() {
    let Some(sandbox) = follow_really("optimize") else { return };
    let window = Desktop::open_on_its_first_screen(&sandbox);
    window.fill("Model", MODEL);
    window.drop_files(&[sandbox.path("validation.tsv")]);
    window.until_text("872 rows");
    picture(&window, "start", "This is a text classifier.");
    window.show_the_queue();
    window.act("//*[@role='tree']", "value", &json!({ "text": "\u{e014}" }));
    picture(&window, "optimize", "The choice is");
    window.click("Compare");
    picture(&window, "search-compared", "winner");
}

#[test]
#[ignore = "slow suite"]
fn with_the_real_model_recipes_and_a_sweep_give_their_output_and_pictures() {
    let Some(sandbox) = follow_really("recipes") else { return };
    let window = Desktop::open(&sandbox);
    for button in ["Recipe", "Compare", "Choose jobs…", "Tick all 2", "Compare 2 jobs"] {
        window.click(button);
    }
    picture(&window, "recipes", "winner");
    drop(window);
    let Some(sandbox) = follow_really("sweep") else { return };
    picture(&Desktop::open(&sandbox), "sweep", "degraded");
}

#[test]
#[ignore = "slow suite"]
fn with_the_real_model_a_gate_and_a_cluster_give_their_output_and_pictures() {
    let Some(sandbox) = follow_really("ci") else { return };
    if let Some(folder) = std::env::var_os("SCREENSHOTS") {
        fs::copy(sandbox.path("chart.png"), Path::new(&folder).join("guide-ci.png")).unwrap();
    }
    let Some(sandbox) = follow_really("cluster") else { return };
    let window = Desktop::open(&sandbox);
    window.act("//*[@role='tree']", "value", &json!({ "text": "\u{e014}" }));
    picture(&window, "cluster", "degraded");
    window.click("Machine");
    picture(&window, "machine", "CUDA");
}
