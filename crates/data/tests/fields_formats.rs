//! The formats that each field keeps its data in.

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
        (("qrels.txt", "q1 Q0 d1 0\n"), "no passage as relevant"),
    ] {
        assert!(retrieval_set([queries, corpus, third]).unwrap_err().message.contains(expected), "{expected}");
    }
}

fn folder_of(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

fn by_file(data: &Data) -> Vec<String> {
    let stem = |row: &press_data::Row| Path::new(row.file.as_ref().unwrap()).file_stem().unwrap().display().to_string();
    assert!(data.rows.iter().all(|row| Path::new(row.file.as_ref().unwrap()).is_file()));
    data.rows.iter().map(|row| format!("{} = {}", stem(row), row.label.as_deref().unwrap_or("-"))).collect()
}

#[test]
fn transcripts_are_found_as_each_corpus_keeps_them() {
    let clips = [("clips/a-1.wav", ""), ("clips/b.2.FLAC", ""), ("README.txt", "a-1 is the first"), ("cover.jpg", "")];
    let nemo = "{\"audio_filepath\": \"/mnt/clips/a-1.wav\", \"duration\": 1, \"text\": \"good day, sir\"}\n\
                {\"audio_filepath\": \"/mnt/clips/b.2.FLAC\", \"duration\": 2, \"text\": \"no\"}";
    for lists in [
        [("clips/7.trans.txt", "a-1 good day, sir\r\nb.2 no\r\n")].as_slice(),
        &[("text", "b.2 no\na-1 good day, sir")],
        &[("metadata.csv", "a-1|Good day, Sr.|good day, sir\nb.2|No|no")],
        &[("metadata.csv", "\u{feff}file_name,transcription\nclips\\a-1.wav,\"good day, sir\"\nclips/b.2.FLAC,no")],
        &[("test.tsv", "client_id\tpath\tsentence\tage\nx\ta-1.wav\tgood day, sir\t\ny\tb.2.FLAC\tno\t30")],
        &[("list.csv", "a-1.wav;good day, sir\nb.2.FLAC;no")],
        &[("manifest.json", nemo)],
        &[("clips/a-1.txt", "good day, sir\n"), ("clips/b.2.lab", "no")],
    ] {
        let folder = folder_of(&[&clips, lists].concat());
        let data = read(folder.path(), &Choice::default()).unwrap();
        assert_eq!(data.kind, DataKind::Clips);
        assert_eq!(by_file(&data), ["a-1 = good day, sir", "b.2 = no"], "{lists:?}");
        let none = Choice { label_column: Some("none".into()), ..Choice::default() };
        assert_eq!(by_file(&read(folder.path(), &none).unwrap()), ["a-1 = -", "b.2 = -"]);
    }
    for (more, said) in [
        ([("clips/a-1.txt", "yes")].as_slice(), "b.2.FLAC has no transcript"),
        (&[("c.m4a", "")], ".m4a file, which is not read"),
        (&[("list.csv", "path,text\ngone.wav,yes")], "line 2 names gone.wav"),
        (&[("dev.tsv", "path\ttext\na-1.wav\tyes"), ("test.tsv", "path\ttext\na-1.wav\tyes")], "`dev.tsv`, `test.tsv`"),
    ] {
        let error = read(folder_of(&[&clips, more].concat()).path(), &Choice::default()).unwrap_err();
        assert!(error.message.contains(said), "{error}");
    }
    let inside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases/clips.parquet");
    assert!(read(&inside, &Choice::default()).unwrap_err().message.contains("clips inside it"));
}

#[test]
fn cocos_boxes_are_read_wherever_their_pictures_lie() {
    let coco = json!({
        "images": [{ "id": "x", "file_name": "a.jpg", "width": 8, "height": 6 }, { "id": 2, "file_name": "old\\b.png" }],
        "annotations": [{ "image_id": "x", "category_id": 7, "bbox": [1, 2, 3.5, 4], "iscrowd": 1 }],
        "categories": [{ "id": 7, "name": "dog" }, { "id": 0, "name": "cat" }],
    })
    .to_string();
    let expected = [r#"a = {"size":[8.0,6.0],"boxes":[[1,1.0,2.0,3.5,4.0,1]]}"#, r#"b = {"size":null,"boxes":[]}"#];
    for (file, place) in
        [("annotations/instances_val.json", "val"), ("_annotations.coco.json", "."), ("result.json", "images")]
    {
        let (a, b) = (format!("{place}/a.jpg"), format!("{place}/b.png"));
        let folder =
            folder_of(&[(file, &coco), (&a, ""), (&b, ""), ("train/a.jpg", ""), ("annotations/notes.json", "{}")]);
        for path in [folder.path().to_owned(), folder.path().join(file)] {
            let data = read(&path, &Choice::default()).unwrap();
            assert_eq!((data.kind, by_file(&data)), (DataKind::Boxes, expected.map(String::from).into()));
            assert!(!data.rows[0].file.as_ref().unwrap().contains("train"));
            assert_eq!(data.classes, [(0, "cat".to_owned()), (7, "dog".to_owned())]);
        }
    }
    for (text, said) in [
        (coco.clone(), "the picture old\\b.png"),
        (coco.replace("\"category_id\":7", "\"category_id\":8"), "category_id 8"),
        (coco.replace("[1,2,3.5,4]", "[1,2]"), "not in COCO's format"),
    ] {
        let folder = folder_of(&[("set/boxes.json", &text), ("set/a.jpg", "")]);
        let error = read(&folder.path().join("set"), &Choice::default()).unwrap_err();
        assert!(error.message.contains(said), "{error}");
    }
}

#[test]
fn a_translation_or_a_summary_is_its_texts_label() {
    let pairs = [
        ("a brown dog runs home", "ein brauner Hund rennt heim"),
        ("two men sit on grass", "zwei Männer sitzen im Gras"),
    ];
    let lines = |line: &dyn Fn(&str, &str) -> String| pairs.map(|(one, other)| line(one, other)).join("\n");
    let table = lines(&|one, other| format!("{one}\t{other}"));
    for (name, text, kind, columns) in [
        ("a.tsv", table.clone(), DataKind::Parallel, ["1", "2"]),
        ("a.csv", format!("en,de\n{}", table.replace('\t', ",")), DataKind::Parallel, ["en", "de"]),
        ("a.csv", format!("# Today\n# Test\nen,de\n{}", table.replace('\t', ",")), DataKind::Parallel, ["en", "de"]),
        ("a.tsv", format!("text\tsummary\n{table}"), DataKind::Text, ["text", "summary"]),
        ("a.tsv", format!("source\ttarget\n{table}"), DataKind::Parallel, ["source", "target"]),
        (
            "a.jsonl",
            lines(&|en, de| json!({ "id": 1, "translation": { "en": en, "de": de } }).to_string()),
            DataKind::Parallel,
            ["en", "de"],
        ),
        (
            "a.jsonl",
            lines(&|one, other| json!({ "highlights": other, "article": one, "url": "x" }).to_string()),
            DataKind::Parallel,
            ["article", "highlights"],
        ),
    ] {
        let data = parsed(name, &text).unwrap();
        assert_eq!((data.kind, &data.columns), (kind, &columns.map(String::from).into()), "{text}");
        assert_eq!(rows(&data), pairs.map(|(one, other)| format!("{one} = {other}")));
        // A rerun names the columns that were found.
        let again =
            Choice { text_columns: data.summary.text_columns.clone(), label_column: data.summary.label_column.clone() };
        assert_eq!(parse(&text, Path::new(name), &again).unwrap(), data);
    }
    let three = lines(&|en, de| json!({ "translation": { "de": de, "en": en, "nl": format!("{de}!") } }).to_string());
    assert!(parsed("a.jsonl", &three).unwrap_err().message.contains("`de`, `en`, `nl`"));
}

#[test]
fn running_text_keeps_its_blank_lines_and_spaces() {
    let text = " \n = A title = \n \n The first line of it , and more . \n";
    assert_eq!(parsed("a.raw", text).unwrap().running_text.as_deref(), Some(text));
    assert_eq!(parsed("a.txt", "the first line\nthe second line\n").unwrap().running_text, None);
}
