//! Reads sentences whose words have tags: CoNLL columns, or a table with a list of each in every row.

use press_records::Result;
use serde_json::{Value, json};

use crate::{
    Choice,
    columns::Chosen,
    rows::{Row, invalid},
    table::{Record, Table, plain},
};

const WORDS: [&str; 2] = ["tokens", "words"];
const TAGS: [&str; 5] = ["nertags", "tags", "labels", "ner", "label"];
const SAMPLE_LINES: usize = 400;
const EXAMPLE: &str =
    "Write a word and its tag on each line, as in `Paris B-LOC`, and a blank line after each sentence.";

/// Which fields of a line hold what.
struct Layout {
    width: usize,
    word: usize,
    tag: usize,
}

/// A row for each sentence. Nothing, unless the text is in CoNLL columns.
pub fn conll_table(text: &str) -> Option<Result<Table>> {
    let lines = || (1..).zip(text.lines()).filter(|(_, line)| !is_remark(line)).map(|(at, line)| (at, fields(line)));
    let sample = Vec::from_iter(lines().map(|(_, it)| it).skip_while(Vec::is_empty).take(SAMPLE_LINES));
    let Layout { width, word, tag } = layout(&sample)?;
    let read = || {
        let (mut table, mut sentence) = (Table::default(), Vec::new());
        for (line, fields) in lines().chain([(0, Vec::new())]) {
            if fields.len() == width && is_tag(fields[tag]) {
                sentence.push((line, fields[word], fields[tag]));
            } else if !fields.is_empty() && fields != sample[0] {
                // The first line may name the columns.
                return Err(invalid(format!("line {line} is not a word with its tag.")).hint(EXAMPLE));
            } else if let Some(&(start, ..)) = sentence.first() {
                let (words, tags): (Vec<_>, Vec<_>) = sentence.drain(..).map(|(_, word, tag)| (word, tag)).unzip();
                table.add(start, [("words".to_owned(), json!(words)), ("tags".to_owned(), json!(tags))])?;
            }
        }
        Ok(table)
    };
    Some(read())
}

fn fields(line: &str) -> Vec<&str> {
    let separators: &[char] = if line.contains('\t') { &['\t'] } else { &[' '] };
    line.split(separators).map(str::trim_ascii).filter(|field| !field.is_empty()).collect()
}

/// The word `#` has a tag, and so is no comment.
fn is_remark(line: &str) -> bool {
    let is_comment = line.starts_with('#') && (line.contains(" = ") || !fields(line).into_iter().skip(1).any(is_tag));
    is_comment || line.starts_with("-DOCSTART-")
}

fn is_tag(field: &str) -> bool {
    has_prefix(field) || field.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_')
}

fn has_prefix(tag: &str) -> bool {
    matches!(tag.as_bytes(), [b'B' | b'I' | b'E' | b'S' | b'L' | b'U', b'-', _, ..])
}

/// A few faulty lines do not make it another format: they are reported.
fn layout(sample: &[Vec<&str>]) -> Option<Layout> {
    let lines = Vec::from_iter(sample.iter().skip(1).filter(|fields| !fields.is_empty()));
    let most = |holds: &dyn Fn(&[&str]) -> bool| lines.iter().filter(|it| holds(it)).count() * 10 > lines.len() * 8;
    let has_sentences = sample.windows(2).any(|pair| pair[0].is_empty() && !pair[1].is_empty());
    let width = lines.iter().map(|fields| fields.len()).find(|&width| most(&|fields| fields.len() == width))?;
    let tag = (1..width).find(|&at| {
        let values = || lines.iter().filter_map(move |fields| fields.get(at).copied());
        // CoNLL-2003 has the tags of phrases before those of entities.
        let are_entities = values().any(|it| it == "O") && !values().any(|it| ["B-NP", "I-NP"].contains(&it));
        are_entities && most(&|fields| fields.get(at).is_some_and(|it| is_tag(it)))
    })?;
    let word = usize::from(tag > 1 && most(&|fields| fields[0].parse::<u32>().is_ok()));
    (has_sentences && most(&|fields| fields.get(word).is_some_and(|it| !it.contains(' ')))).then_some(Layout {
        width,
        word,
        tag,
    })
}

pub fn columns(table: &Table, choice: &Choice) -> Result<Option<Chosen>> {
    let words = match choice.text_columns.as_slice() {
        [] => table.column(&WORDS),
        [name] => table.column(&[&plain(name)]),
        _ => None,
    };
    let are_words = |&column: &usize| list(&table.rows[0], column).is_some_and(|it| it.iter().all(Value::is_string));
    let Some(words) = words.filter(are_words) else { return Ok(None) };
    let tags = table.column(&TAGS).filter(|&column| list(&table.rows[0], column).is_some());
    // A classifier's data may have a sentence's words beside its text and its one label.
    let is_tagged = tags.is_some() || table.columns.len() == 1 || !choice.text_columns.is_empty();
    let label = choice.label(table)?.unwrap_or(tags);
    Ok(is_tagged.then(|| Chosen { texts: vec![words], label, unused: None }))
}

fn list(row: &Record, column: usize) -> Option<Vec<Value>> {
    serde_json::from_str(row.cell(column)).ok()
}

/// A row's texts are its words, and its label is their tags with spaces between them.
pub fn rows(table: &Table, chosen: &Chosen) -> Result<Vec<Row>> {
    let texts = |row: &Record, column: usize| {
        let (line, name) = (row.line, &table.columns[column]);
        let items = list(row, column).filter(|items| !items.is_empty());
        let items = items.ok_or_else(|| invalid(format!("line {line} has no list in the column `{name}`.")))?;
        let texts: Option<Vec<String>> = items.iter().map(|item| item.as_str().map(str::to_owned)).collect();
        texts.ok_or_else(|| {
            invalid(format!("line {line} has numbers in `{name}`, and a model may number its tags otherwise."))
                .hint("Write the names of the tags, as in [\"B-LOC\", \"O\"].")
        })
    };
    let row = |row: &Record| {
        let (words, tags) = (texts(row, chosen.texts[0])?, chosen.label.map(|it| texts(row, it)).transpose()?);
        if let Some(tags) = tags.as_ref().filter(|tags| tags.len() != words.len()) {
            return Err(invalid(format!("line {} has {} words and {} tags.", row.line, words.len(), tags.len())));
        }
        let label = tags.map(|tags| Vec::from_iter(tags.iter().map(|tag| tag.trim().replace(' ', "_"))).join(" "));
        Ok(Row { line: row.line, file: None, texts: words, label })
    };
    table.rows.iter().map(row).collect()
}
