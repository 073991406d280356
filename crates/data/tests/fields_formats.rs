//! The formats of entities, questions, similarity and retrieval.

use std::{fs, path::Path};

use press_data::{Choice, Data, parse, read};
use press_records::{DataKind, Result};
use serde_json::json;

fn parsed(name: &str, text: &str) -> Result<Data> {
    parse(text, Path::new(name), &Choice::default())
}

fn rows(data: &Data) -> Vec<String> {
    let row = |row: &press_data::Row| format!("{} = {}", row.texts.join("|"), row.label.as_deref().unwrap_or("-"));
    data.rows.iter().map(row).collect()
}

#[test]
fn tagged_words_are_read_from_any_columns() {
    let sentences = [[("Ada", "B-PER"), ("King", "I-PER"), ("#", "O")], [("\"", "O"), ("in", "O"), ("1843", "O")]];
    let conll = |line: &dyn Fn(usize, &str, &str) -> String, start: &str| {
        let lines =
            sentences.map(|it| String::from_iter((1..).zip(it).map(|(at, (word, tag))| line(at, word, tag) + "\n")));
        lines.map(|sentence| format!("{start}{sentence}")).join("\n")
    };
    let object = |it: [(&str, &str); 3]| json!({ "id": 1, "tokens": it.map(|it| it.0), "ner_tags": it.map(|it| it.1) });
    for text in [
        conll(&|_, word, tag| format!("{word} {tag}"), ""),
        conll(&|_, word, tag| format!("{word}\t{tag} "), "\n\n"),
        conll(&|_, word, tag| format!("{word} NNP B-NP {tag}"), "-DOCSTART- -X- -X- O\n\n"),
        conll(&|at, word, tag| format!("{at}\t{word}\t{tag}\tO"), "# text = Ada King\n"),
        format!("word\ttag\n{}", conll(&|_, word, tag| format!("{word}\t{tag}"), "")),
        sentences.map(|it| object(it).to_string()).join("\n"),
    ] {
        let data = parsed("a.txt", &text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(rows(&data), ["Ada|King|# = B-PER I-PER O", "\"|in|1843 = O O O"], "{text}");
        assert_eq!(data.summary.kind, DataKind::Entities);
    }
}

#[test]
fn faulty_tags_are_named_with_their_line() {
    for (text, expected) in [
        (format!("{}Paris\n", "in O\nRome B-LOC\n\n".repeat(4)), "line 13 is not a word with its tag"),
        (json!({ "tokens": ["a", "b"], "ner_tags": [0, 3] }).to_string(), "numbers in `ner_tags`"),
        (json!({ "tokens": ["a", "b"], "tags": ["O"] }).to_string(), "2 words and 1 tags"),
    ] {
        assert!(parsed("a.txt", &text).unwrap_err().message.contains(expected), "{text}");
    }
}

#[test]
fn questions_are_read_as_squad_the_hub_and_a_spreadsheet_have_them() {
    let asked =
        [json!({ "question": "Who?", "answers": [{ "text": "Ada" }] }), json!({ "question": "Why?", "answers": [] })];
    let row = |question: &str, text: &[&str]| json!({ "context": "Ada wrote.", "question": question, "answers": { "text": text } });
    for (name, text) in [
        ("a.json", json!({ "data": [{ "paragraphs": [{ "context": "Ada wrote.", "qas": asked }] }] }).to_string()),
        ("a.jsonl", format!("{}\n{}", row("Who?", &["Ada"]), row("Why?", &[]))),
        ("a.csv", "Question,Context,Answer\nWho?,Ada wrote.,Ada\nWhy?,Ada wrote.,\n".to_owned()),
    ] {
        let data = parsed(name, &text).unwrap();
        assert_eq!(rows(&data), ["Who?|Ada wrote. = [\"Ada\"]", "Why?|Ada wrote. = []"], "{text}");
        assert_eq!(data.summary.kind, DataKind::Questions);
    }
    let python = "question,context,answers\nWho?,Ada wrote.,{'text': ['Ada']}\n";
    assert!(parsed("a.csv", python).unwrap_err().message.contains("answers on line 2"));
    assert_eq!(parsed("a.csv", "question,context,label\nWho?,Ada wrote.,1\n").unwrap().summary.kind, DataKind::Text);
}

#[test]
fn the_score_of_a_pair_is_its_label() {
    let body = "A dog is running.,A dog runs fast.,4.8\nA man sings loudly.,The cat is asleep.,0.25\n";
    for header in ["", "sentence1,sentence2,score\n", "Sentence A,Sentence B,Similarity\n"] {
        let expected = ["A dog is running.|A dog runs fast. = 4.8", "A man sings loudly.|The cat is asleep. = 0.25"];
        assert_eq!(rows(&parsed("a.csv", &format!("{header}{body}")).unwrap()), expected);
    }
    let european = parsed("a.csv", &body.replace(',', ";").replace("4.8", "4,8").replace("0.25", "0,25")).unwrap();
    assert_eq!(rows(&european)[0], "A dog is running.|A dog runs fast. = 4,8");
    let gap = parsed("a.csv", &format!("{}A dog is running.,A dog runs fast.,\n", body.repeat(3))).unwrap_err();
    assert!(gap.message.contains("line 7 has nothing in the column `3`"), "{gap}");
}

fn retrieval_set(files: [(&str, &str); 3]) -> Result<Data> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    }
    read(folder.path(), &Choice::default())
}

#[test]
fn a_retrieval_set_is_read_as_trec_and_beir_have_it() {
    let queries = ("queries.tsv", "q0\tnot judged\nq1\twho wrote\n");
    let corpus = ("collection.tsv", "d1\t\"Notes\" by\tAda\nd2\tA cat\n");
    for files in [
        [queries, corpus, ("qrels.dev.txt", "q1 Q0 d2 0\r\nq1 Q0 d1 2\r\n")],
        [
            ("queries.jsonl", "{\"_id\": \"q1\", \"text\": \"who wrote\"}\n"),
            (
                "corpus.jsonl",
                "{\"_id\": 1, \"title\": \"\\\"Notes\\\"\", \"text\": \"by\\tAda\"}\n{\"_id\": 2, \"text\": \"A cat\"}\n",
            ),
            ("qrels/test.tsv", "query-id\tcorpus-id\tscore\nq1\t1\t2\nq1\t2\t0\n"),
        ],
        [
            ("Queries.csv", "text;id\nwho wrote;q1\n"),
            ("passages.csv", "id,text\nd1,\"\"\"Notes\"\" by\tAda\"\nd2,A cat\n"),
            ("qrels.csv", "qid,docid,relevance\nq1,d1,2\nq1,d2,0\n"),
        ],
    ] {
        let data = retrieval_set(files).unwrap();
        assert_eq!(rows(&data), ["who wrote = {\"0\":2,\"1\":0}"]);
        assert_eq!(data.passages, ["\"Notes\" by\tAda", "A cat"]);
    }
    for (third, expected) in [
        (("qrels.txt", "q1 Q0 d1 1\nq1 Q0 d9 1\n"), "line 2 names the passage `d9`"),
        (("qrels.txt", "q1 Q0 d1 1\nq1 Q0 d2 high\n"), "line 2 is not a judgement"),
        (("qrels.txt", "q1 Q0 d1 0\n"), "no passage relevant"),
    ] {
        assert!(retrieval_set([queries, corpus, third]).unwrap_err().message.contains(expected), "{expected}");
    }
}
