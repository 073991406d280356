use std::path::Path;

use press_data::{Choice, Data, parse};
use press_records::Result;
use proptest::{prelude::*, test_runner::RngSeed};

const ROWS: [(&str, &str); 3] =
    [("a warm, funny film", "1"), ("it was \"fine\"; I slept", "0"), ("the café scene drags on", "0")];

fn read(name: &str, text: &str) -> Result<Data> {
    parse(text, Path::new(name), &Choice::default())
}

fn pairs(data: &Data) -> Vec<(&str, &str)> {
    data.rows.iter().map(|row| (row.texts[0].as_str(), row.label.as_deref().unwrap_or("-"))).collect()
}

fn quoted(header: &str, separator: &str) -> String {
    let rows = ROWS.map(|(text, label)| format!("\"{}\"{separator}{label}\n", text.replace('"', "\"\"")));
    format!("{header}{}", rows.concat())
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_rows() {
    let bare = |header: &str| format!("{header}{}", ROWS.map(|(text, label)| format!("{text}\t{label}\n")).concat());
    let objects = ROWS.map(|(text, label)| format!("{{\"label\": {label}, \"sentence\": {text:?}}}"));
    let indexed: String = quoted("", ",").lines().enumerate().map(|(at, line)| format!("{at},{line},,\n")).collect();
    for (name, text) in [
        ("a.csv", quoted("sentence,label\n", ",")),
        ("a.CSV", quoted(" Sentence ;LABEL\n", ";")),
        ("a.csv", quoted("sep=;\ntext;label\n", ";")),
        ("a.csv", quoted("Film reviews,\nExported on,Monday\n,\n\ntext,label\n\n", ",") + ",\n\n"),
        ("a.csv", quoted("Kritik|Urteil\n", "|")),
        ("a.csv", quoted("", ",")),
        ("a.csv", format!(",text,label,,\n{indexed}")),
        ("a.tsv", quoted("sentence\tlabel\n", "\t")),
        ("a.tsv", bare("sentence\tlabel\n")),
        ("a.txt", bare("")),
        ("a.jsonl", objects.join("\n\n")),
        ("a.json", format!("[\n{}\n]", objects.join(",\n"))),
    ] {
        assert_eq!(pairs(&read(name, &text).unwrap_or_else(|error| panic!("{text}: {error}"))), ROWS, "{text}");
    }
}

#[test]
fn quotation_marks_in_unquoted_tab_separated_text_stay_text() {
    let data = read("a.tsv", "sentence\tlabel\n\"never again\t0\nso good\t1\nhe said stop\"\t0\n").unwrap();
    assert_eq!(pairs(&data), [("\"never again", "0"), ("so good", "1"), ("he said stop\"", "0")]);
}

#[test]
fn text_alone_has_no_labels() {
    let lines = "well, it was a long film\nsadly, the lead is miscast, too\n";
    for (name, text) in [("a.txt", lines.to_owned()), ("a.csv", format!("sentence\n{lines}"))] {
        let data = read(name, &text).unwrap();
        assert_eq!(pairs(&data), [("well, it was a long film", "-"), ("sadly, the lead is miscast, too", "-")]);
    }
    let withheld = read("a.csv", "text,label\nfine,-1\npoor,-1\n").unwrap();
    assert_eq!((withheld.summary.label_column, &withheld.rows[0].label), (None, &None));
}

#[test]
fn pairs_of_texts_are_found() {
    let data = read("a.csv", "idx,premise,hypothesis,label\n0,a dog runs,it moves,entailment\n").unwrap();
    assert_eq!(data.rows[0].texts, ["a dog runs", "it moves"]);
}

#[test]
fn unclear_columns_are_asked_for_and_then_obeyed() {
    let text = "title,story,stars,lang\nA long way home,They walk a lot,1,en\nOut of the fog,They sail a bit,0,en\n";
    let error = read("a.csv", text).unwrap_err();
    assert_eq!(error.code, "ambiguous-columns");
    assert!(error.message.contains("`title`, `story`"), "{error}");

    // Only a model that turns one text into another is given these. A job refuses them for any other.
    let two = read("a.txt", "title,story\nA long way home,They walk a lot\n").unwrap();
    assert_eq!(two.kind, press_records::DataKind::Parallel);

    let mut choice = Choice { text_columns: vec!["Story".into()], label_column: None };
    assert!(parse(text, Path::new("a.csv"), &choice).unwrap_err().message.contains("`stars`, `lang`"));
    choice.label_column = Some("stars".into());
    assert_eq!(pairs(&parse(text, Path::new("a.csv"), &choice).unwrap())[1], ("They sail a bit", "0"));
    choice.label_column = Some("rating".into());
    assert_eq!(parse(text, Path::new("a.csv"), &choice).unwrap_err().code, "unknown-column");
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (name, text, expected) in [
        ("a.csv", "text,label\nfine,1\n\n\npoor,\n", "line 5 has nothing in the column `label`"),
        ("a.csv", "text,label\nfine,1\ngood,1\nwell, poor,0\n", "line 4 has 3 cells"),
        ("a.csv", "text,label\nfine,1\n\"poor,0\ngood,1\n", "on line 3 does not close"),
        ("a.jsonl", "{\"text\": \"a\"}\n{\"text\": oops}\n", "the row on line 2 is not valid JSON"),
        ("a.json", "{\n  \"data\": [\n    1,\n  ]\n}", "line 4 is not valid JSON: trailing comma"),
        ("a.csv", "text,label\n", "it has no rows"),
        ("a.csv", "", "it has no rows"),
    ] {
        let error = read(name, text).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
}

#[test]
fn too_many_rows_are_refused() {
    assert_eq!(read("a.csv", &format!("text,label\n{}", "a,1\n".repeat(100_001))).unwrap_err().code, "too-large");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_rows_or_an_error_that_names_the_file(
        text in "(text|label|sep=|[a1é,;\t\n\"{}\\[\\]: ]){0,40}",
        name in "a\\.(csv|tsv|txt|jsonl)",
    ) {
        match read(&name, &text) {
            Ok(data) => prop_assert!(!data.rows.is_empty()),
            Err(error) => prop_assert!(error.message.starts_with(&name)),
        }
    }

    #[test]
    fn what_a_spreadsheet_writes_is_read_back(
        texts in prop::collection::vec("[a-z][a-z,;|\" \n]{0,12}[a-z]", 1..8),
        separator in "[,;\t]",
    ) {
        let rows: String = texts.iter().map(|text| format!("\"{}\"{separator}1\n", text.replace('"', "\"\""))).collect();
        let data = read("a.csv", &format!("text{separator}label\n{rows}")).unwrap();
        prop_assert_eq!(data.rows.iter().map(|row| row.texts[0].clone()).collect::<Vec<_>>(), texts);
    }
}
