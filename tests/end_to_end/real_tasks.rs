//! The slow suite: well-known models on public data, against their published figures or those of plain PyTorch.

use crate::{
    exported_tasks::in_pytorch,
    rig::{Sandbox, shared},
    tasks::{assert_scores, built},
};

/// The main score comes first.
fn scores_as_known(model: &str, data: &str, figures: &[(&str, f64)]) {
    let (sandbox, Some(data)) = (Sandbox::new(), shared(data)) else { return };
    let job = built(&sandbox, model, &data);
    eprintln!("{}", sandbox.run(&["show", "1"]).stdout);
    assert_eq!(job["main_score"], figures[0].0);
    for (key, figure) in figures {
        assert!((job["scores"][key]["baseline"].as_f64().unwrap() - figure).abs() < 0.003, "{}", job["scores"]);
    }
}

#[test]
#[ignore = "slow suite"]
fn entities_of_wikigold() {
    scores_as_known("dslim/bert-base-NER", "data/ner", &[("f1", 0.7776)]);
}

#[test]
#[ignore = "slow suite"]
fn answers_of_squad() {
    let model = "distilbert/distilbert-base-cased-distilled-squad";
    scores_as_known(model, "data/qa/squad-dev-v1.1.json", &[("f1", 0.8700), ("exact_match", 0.7960)]);
}

#[test]
#[ignore = "slow suite"]
fn similarity_of_the_sts_benchmark() {
    scores_as_known("sentence-transformers/all-MiniLM-L6-v2", "data/sts", &[("spearman", 0.8203)]);
}

#[test]
#[ignore = "slow suite"]
fn reranking_of_noveleval() {
    scores_as_known("cross-encoder/ms-marco-MiniLM-L6-v2", "data/reranking", &[("ndcg_at_10", 0.7754)]);
}

#[test]
#[ignore = "slow suite"]
fn speech_of_librispeech() {
    scores_as_known("openai/whisper-tiny", "data/speech", &[("wer", 0.0633)]);
}

#[test]
#[ignore = "slow suite"]
fn detection_of_coco() {
    scores_as_known("facebook/detr-resnet-50", "data/detection", &[("map", 0.4438)]);
}

/// On data that a function of `exported_tasks.py` makes, from a file of public texts if it takes one.
fn scores_as_in_pytorch(case: &str, model: &str, texts: Option<&str>) {
    let Some(texts) = texts.map_or(Some(None), |texts| shared(texts).map(Some)) else { return };
    let sandbox = Sandbox::new();
    let expected = in_pytorch(&sandbox, &Vec::from_iter([case, model].into_iter().chain(texts.as_deref())));
    let job = built(&sandbox, model, "data");
    eprintln!("{}PyTorch: {expected}", sandbox.run(&["show", "1"]).stdout);
    assert_scores(&job, &expected);
}

#[test]
#[ignore = "slow suite"]
fn translations_of_t5() {
    scores_as_in_pytorch("translation", "google-t5/t5-small", Some("data/sts/stsb-en-test.csv"));
}

#[test]
#[ignore = "slow suite"]
fn summaries_of_t5() {
    scores_as_in_pytorch("summaries", "google-t5/t5-small", Some("data/sts/stsb-en-test.csv"));
}

#[test]
#[ignore = "slow suite"]
fn perplexity_of_wikitext() {
    scores_as_in_pytorch("language", "openai-community/gpt2", Some("data/lm/wiki.test.raw"));
}

#[test]
#[ignore = "slow suite"]
fn pictures_of_timm() {
    scores_as_in_pytorch("pictures", "timm/resnet18.a1_in1k", None);
}
