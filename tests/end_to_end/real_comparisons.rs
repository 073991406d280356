//! The slow suite: variants of each common kind of model, compared for real.

use serde_json::{Value, json};

use crate::{
    comparing::column,
    rig::{Sandbox, repository},
};

/// Builds a job for each preset, and measures them together.
fn compared(sandbox: &Sandbox, (model, task): (&str, &str), presets: &[&str], more: &[&str], data: &str) -> Value {
    let recipes = Vec::from_iter(presets.iter().map(|preset| format!("{preset}.json")));
    for (preset, recipe) in presets.iter().zip(&recipes) {
        let mut new = vec!["new", model, "--task", task, "--preset", preset, "--output", recipe];
        // Olive would export it at 64×64.
        let shapes = r#"input_model.io_config={"input_names": ["pixel_values"], "input_shapes": [[1, 3, 224, 224]], "output_names": ["logits"]}"#;
        new.extend(task.starts_with("image").then_some(["--set", shapes]).into_iter().flatten());
        assert_eq!(sandbox.run(&new).status, 0);
    }
    let recipes = Vec::from_iter(recipes.iter().map(String::as_str).chain(more.iter().copied()));
    sandbox.json(&[&["run", "--no-measure"], recipes.as_slice()].concat(), 0);
    let ids = Vec::from_iter((1..=recipes.len()).map(|id| id.to_string()));
    let ids = Vec::from_iter(ids.iter().map(String::as_str));
    let found = sandbox.json(&[&["compare", "--data", data], ids.as_slice()].concat(), 0);
    eprintln!("{}", sandbox.run(&["compare", &(ids.len() + 1).to_string()]).stdout);
    if let Some(folder) = std::env::var_os("SCREENSHOTS") {
        std::fs::write(std::path::Path::new(&folder).join(format!("{task}.json")), found.to_string()).unwrap();
    }
    found
}

fn figures(comparison: &Value, name: &str) -> Vec<f64> {
    column(comparison, &format!("/metrics/{name}")).iter().map(|it| it.as_f64().unwrap_or(f64::NAN)).collect()
}

/// Drawn patterns in two classes, unless `PICTURES` names a folder.
pub fn pictures(sandbox: &Sandbox) -> String {
    for (class, number) in ["maze", "jigsaw_puzzle"].iter().flat_map(|class| (1..=8).map(move |number| (class, number)))
    {
        let pixels = (0..300 * 240_usize)
            .flat_map(|at| [1, 2, 3].map(|tone| ((at % 300 / number) ^ (at / 300 / class.len() * tone)) as u8));
        let head =
            [b"BM".as_slice(), &[0; 8], &26_u32.to_le_bytes(), &12_u32.to_le_bytes(), &[44, 1, 240, 0, 1, 0, 24, 0]]
                .concat();
        sandbox.write(format!("pictures/{class}/{number}.bmp"), Vec::from_iter(head.into_iter().chain(pixels)));
    }
    std::env::var("PICTURES").unwrap_or_else(|_| "pictures".to_owned())
}

pub fn sentences() -> String {
    repository().join("examples/distilbert/sentences.tsv").display().to_string()
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow suite"]
fn distilbert_in_fp32_int8_4_bits_and_damaged() {
    use crate::rig::shared;
    let (Some(damaged), Some(data)) =
        (shared("cases/recipes/distilbert-static-int8-damaged.json"), shared("data/sst2/validation.tsv"))
    else {
        return;
    };
    let sandbox = Sandbox::new();
    let model = ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "text-classification");
    let found = compared(&sandbox, model, &["int8", "int4"], &[&damaged], &data);
    let (accuracy, compression) = (figures(&found, "accuracy"), figures(&found, "compression"));
    assert!(accuracy[0] == 794.0 / 872.0 && accuracy[1] > 0.9 && accuracy[2] > 0.9 && accuracy[3] < 0.6);
    assert!(compression[2] > compression[1] && column(&found, "/misses/0")[3] == "its quality is degraded");
    eprintln!("{}", sandbox.run(&["explain", "1", "--data", &sentences(), "--shape", "input_ids=2x64"]).stdout);

    let window = crate::rig::Desktop::open(&sandbox);
    window.click("4 models together");
    window.click("Compare");
    window.fill("Quality drop ≤", "1\n");
    window.until_text("within the budgets");
    window.screenshot("comparison");
}

#[test]
#[ignore = "slow suite"]
fn minilm_by_the_cosine_of_its_embeddings() {
    let found = compared(
        &Sandbox::new(),
        ("sentence-transformers/all-MiniLM-L6-v2", "feature-extraction"),
        &["int8", "int4"],
        &[],
        &sentences(),
    );
    assert_eq!(found["sessions"][0]["conditions"]["agreement_kind"], "cosine");
    assert!(figures(&found, "agreement")[1..].iter().all(|cosine| (0.8..1.0).contains(cosine)));
}

/// No public pictures come with the project, so these are drawn. `PICTURES` names a folder of real ones.
#[test]
#[ignore = "slow suite"]
fn resnet_50_on_a_folder_for_each_class() {
    let sandbox = Sandbox::new();
    let pictures = pictures(&sandbox);
    let found = compared(&sandbox, ("microsoft/resnet-50", "image-classification"), &["int8", "fp16"], &[], &pictures);
    assert_eq!(found["sessions"][0]["conditions"]["inputs"]["shape"], "1×3×224×224");
    assert!(figures(&found, "accuracy").iter().all(|it| it.is_finite()) && figures(&found, "agreement")[2] > 0.9);
}

#[test]
#[ignore = "slow suite"]
fn smollm2_by_its_perplexity_and_its_tokens() {
    let (sandbox, model) = (Sandbox::new(), "HuggingFaceTB/SmolLM2-135M-Instruct");
    let input = json!({ "type": "HfModel", "model_path": model, "task": "text-generation" });
    sandbox.recipe(
        "fp32.json",
        json!({ "input_model": input, "passes": { "build": { "type": "ModelBuilder", "precision": "fp32" } } }),
    );
    let rows = std::fs::read_to_string(sentences()).unwrap();
    sandbox.write(
        "text.txt",
        String::from_iter(rows.lines().skip(1).map(|row| format!("{}\n", row.split('\t').next().unwrap()))),
    );
    let found = compared(&sandbox, (model, "text-generation"), &["llm-int4"], &["fp32.json"], "text.txt");
    // The original runs in PyTorch, so its perplexity is an independent check on that of the FP32 build.
    let (perplexity, agreement) = (figures(&found, "perplexity"), figures(&found, "agreement"));
    assert!((perplexity[2] / perplexity[0] - 1.0).abs() < 0.01 && perplexity[1] > perplexity[0], "{perplexity:?}");
    assert!(agreement[2] > 0.99 && agreement[1] < agreement[2]);
    assert!(
        ["tokens_per_second", "time_to_first_token_ms"]
            .iter()
            .all(|name| figures(&found, name)[1..].iter().all(|it| *it > 0.0))
    );
}
