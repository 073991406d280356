//! The slow suite: well-known models on public data, against their published figures or those of plain PyTorch.

use crate::{
    rig::{Sandbox, shared},
    tasks::built,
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
