//! What a task asks of a job before the launcher has seen its model: data that fits, and the libraries that score it.

use std::path::Path;

use press_recipe::onnx_file;
use press_records::{DataKind, DataSummary, Error, Result};
use press_runtime::environment::Needs;

pub const TEXT_GENERATION: &str = "text-generation";
const PARALLEL: &str = "a text and its translation or summary in each row, under a header such as `en,de`";

/// The launcher has the same limit, for a model whose task is not known before it is built.
const MOST_RERANKED_PAIRS: u64 = 100_000;

/// Arrays fit every task, and a task that is not listed takes any data.
const TAKEN: [(&str, &[DataKind], &str); 12] = [
    (
        "text-classification",
        // A model with this head may be a reranker, or judge a question with its context.
        &[DataKind::Text, DataKind::Retrieval, DataKind::Questions],
        "a table with a text and a label in each row, as in `a funny film,positive`",
    ),
    (
        "token-classification",
        &[DataKind::Entities, DataKind::Text],
        "a word and its tag on each line, as in `Paris B-LOC`, with a blank line after each sentence",
    ),
    (
        "question-answering",
        &[DataKind::Questions, DataKind::Text],
        "SQuAD's JSON, or a table with the columns `question`, `context` and `answers`",
    ),
    (
        "feature-extraction",
        &[DataKind::Text, DataKind::Retrieval, DataKind::Images],
        "two texts and their similarity in each row, as in `A dog runs,A dog is running,4.8`, or a retrieval set",
    ),
    (
        "reranking",
        &[DataKind::Retrieval, DataKind::Text],
        "a folder with queries.tsv, corpus.tsv and qrels.txt, or a table with the columns `query`, `passage` and `label`",
    ),
    (TEXT_GENERATION, &[DataKind::Text], "a file of running text"),
    ("text2text-generation", &[DataKind::Parallel, DataKind::Text], PARALLEL),
    ("translation", &[DataKind::Parallel, DataKind::Text], PARALLEL),
    ("summarization", &[DataKind::Parallel, DataKind::Text], "a table with the columns `text` and `summary`"),
    (
        "automatic-speech-recognition",
        &[DataKind::Clips],
        "a folder of WAV, FLAC or MP3 files, with a metadata.csv that has the columns `file_name` and `transcription`",
    ),
    ("object-detection", &[DataKind::Boxes, DataKind::Images], "a folder of pictures with their boxes in COCO's JSON"),
    ("image-classification", &[DataKind::Images], "a folder with a folder of pictures for each class"),
];

/// By the start of a task's name.
const KINDS: [(&str, &str); 12] = [
    ("text-classification", "a text classifier"),
    ("token-classification", "a tagger of words, such as names"),
    ("question-answering", "a model that finds answers in a text"),
    ("feature-extraction", "an embedding model"),
    ("reranking", "a reranker"),
    (TEXT_GENERATION, "a language model"),
    ("text2text-generation", "a model that translates or summarises"),
    ("translation", "a translation model"),
    ("summarization", "a model that summarises"),
    ("automatic-speech-recognition", "a speech recogniser"),
    ("object-detection", "an object detector"),
    ("image-classification", "an image classifier"),
];

/// What kind of model it is, and the data that suits it. With no task, the inputs of its ONNX file tell.
pub fn described(task: Option<&str>, graph: Option<&Path>) -> (&'static str, &'static str) {
    let is_it = |name: &str| task.is_some_and(|it| it.starts_with(name));
    if let Some((kind, taken)) = KINDS.iter().find(|it| is_it(it.0)).zip(TAKEN.iter().find(|it| is_it(it.0))) {
        return (kind.1, taken.2);
    }
    let takes_tokens = graph.is_some_and(|it| onnx_file::read(it).inputs.iter().any(|input| input.name == "input_ids"));
    match readers("", graph) {
        _ if takes_tokens => {
            ("a model that reads text", "a table with a text in each row, and its label if you have one")
        }
        ["pillow"] => {
            ("a model that takes pictures", "a folder of pictures, with a folder for each class if it has any")
        }
        [_, ..] => ("a model that takes sound", "a folder of WAV, FLAC or MP3 files"),
        [] => ("a model whose task is not stated in its files", "an .npz file with an array for each of its inputs"),
    }
}

pub fn require_fitting(task: Option<&str>, graph: Option<&Path>, data: Option<&DataSummary>) -> Result<()> {
    let Some(data) = data else { return Ok(()) };
    task.map_or(Ok(()), |task| require_fitting_data(task, data))?;
    graph.map_or(Ok(()), |graph| require_tokens_for_text(graph, data))
}

pub fn require_fitting_data(task: &str, data: &DataSummary) -> Result<()> {
    let Some((task, kinds, example)) = TAKEN.iter().find(|(name, ..)| task.starts_with(name)) else { return Ok(()) };
    let reranks = ["reranking", "text-classification"].contains(task);
    if let Some(pairs) = data.all_pairs.filter(|&pairs| reranks && pairs > MOST_RERANKED_PAIRS) {
        let message = format!(
            "The qrels of {} name only relevant passages, and ranking all passages for each query makes {pairs} pairs. \
             The limit is {MOST_RERANKED_PAIRS}.",
            data.path
        );
        return Err(
            Error::new("too-large", message).hint("Add each query's other candidates to the qrels, with grade 0.")
        );
    }
    if *task == "question-answering" && data.lacks_answers {
        let message = format!(
            "{} holds pairs of texts, but its labels are not answers: they are not in the second text.",
            data.path
        );
        return Err(Error::new("invalid-data", message).hint(format!("Give it {example}.")));
    }
    let has_wrong_texts = matches!(
        (*task, data.text_columns.len()),
        ("question-answering" | "reranking", 1) | ("token-classification", 2)
    );
    if data.kind == DataKind::Arrays || (kinds.contains(&data.kind) && !has_wrong_texts) {
        return Ok(());
    }
    let message = format!("{} holds {}, which do not fit the task {task}.", data.path, contents(data));
    if data.kind == DataKind::Parallel && kinds.contains(&DataKind::Text) {
        let hint = "Say which column holds the text, or give both for a pair (--text-column).";
        return Err(Error::new("ambiguous-columns", message).hint(hint));
    }
    Err(Error::new("invalid-data", message)
        .hint(format!("Give it {example}. If the model has another task, name it (--task).")))
}

pub fn require_tokens_for_text(graph: &Path, data: &DataSummary) -> Result<()> {
    let found = onnx_file::read(graph);
    if data.kind.stays_in_files() || !found.is_whole || found.inputs.iter().any(|input| input.name == "input_ids") {
        return Ok(());
    }
    let names = Vec::from_iter(found.inputs.iter().take(8).map(|input| input.name.as_str())).join(", ");
    let message =
        format!("{} holds {}, and the model does not take text: its inputs are {names}.", data.path, contents(data));
    Err(Error::new("invalid-data", message)
        .hint("Give it pictures, clips, or an .npz file with an array for each input, whichever it takes."))
}

pub fn add_needs(needs: &mut Needs, task: Option<&str>, data: Option<DataKind>) {
    let writes = task.is_some_and(|it| it.starts_with("text2text") || ["translation", "summarization"].contains(&it));
    if writes || data == Some(DataKind::Parallel) {
        needs.add(&["sacrebleu", "py3langid"], "scoring translations and summaries");
    }
    let Some(data) = data else { return };
    if data == DataKind::Images && task.is_none_or(|it| it == "image-classification") {
        needs.add(&["timm"], "ImageNet's class ids");
    }
    match (data, task) {
        // A model that says nothing of itself may turn out to be a detector.
        (DataKind::Boxes, _) | (DataKind::Images, None | Some("object-detection")) => {
            needs.add(&["pillow"], "your pictures");
            needs.add(&["pycocotools"], "scoring boxes");
        }
        (DataKind::Images, _) => needs.add(&["pillow"], "your pictures"),
        (DataKind::Clips, _) => {
            needs.add(&["soundfile", "soxr"], "your clips");
            needs.add(&["jiwer"], "scoring transcripts");
        }
        (DataKind::Entities, _) | (DataKind::Text, Some("token-classification")) => {
            needs.add(&["seqeval"], "scoring entities");
        }
        (DataKind::Retrieval, _) | (DataKind::Text, Some("reranking")) => {
            needs.add(&["ir-measures"], "scoring rankings")
        }
        _ => {}
    }
}

/// The libraries that read the inputs of a model of this task, or with the inputs of this ONNX file.
pub fn readers(task: &str, graph: Option<&Path>) -> &'static [&'static str] {
    let graph = graph.filter(|it| it.is_file()).map(onnx_file::read);
    let takes = |names: [&str; 2]| graph.iter().flat_map(|it| &it.inputs).any(|input| names.contains(&&*input.name));
    if task.starts_with("automatic-speech") || takes(["input_features", "input_values"]) {
        &["soundfile", "soxr"]
    } else if task.contains("image") || task == "object-detection" || takes(["pixel_values", "images"]) {
        &["pillow"]
    } else {
        &[]
    }
}

fn contents(data: &DataSummary) -> &'static str {
    match data.kind {
        DataKind::Text if data.text_columns.len() > 1 => "pairs of texts",
        DataKind::Text => "single texts",
        DataKind::Images => "pictures",
        DataKind::Arrays => "arrays",
        DataKind::Entities => "tagged words",
        DataKind::Questions => "questions with their contexts",
        DataKind::Retrieval => "queries and passages",
        DataKind::Parallel => "two columns of text",
        DataKind::Clips => "sound clips",
        DataKind::Boxes => "pictures with boxes",
    }
}
