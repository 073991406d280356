//! Reads a retrieval set: queries, passages, and the qrels that say how relevant a passage is to a query.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use press_records::{DataKind, DataSummary, Result};
use serde_json::json;

use crate::{
    Choice, delimited, file,
    rows::{Data, Row, in_file, invalid, suffix, within_limits},
    table::{Record, number, plain},
};

const IDS: [&str; 8] = ["id", "docid", "pid", "qid", "queryid", "corpusid", "passageid", "docno"];
const TEXTS: [&str; 5] = ["text", "contents", "passage", "query", "content"];

pub struct Files {
    queries: PathBuf,
    passages: PathBuf,
    qrels: PathBuf,
}

impl Files {
    /// As TREC, MS MARCO and BEIR name them. Nothing, if there are no qrels.
    pub fn among(files: &[PathBuf]) -> Result<Option<Self>> {
        let named = |names: &[&str]| {
            let has_name = |part: &Path| {
                let name = part.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
                name.split(['.', '-', '_']).any(|word| names.contains(&word))
            };
            let is_in = |file: &&PathBuf| file.parent().and_then(Path::file_name).is_some_and(|it| it == names[0]);
            let by_name = Vec::from_iter(files.iter().filter(|file| has_name(file)));
            if by_name.is_empty() { files.iter().filter(is_in).collect() } else { by_name }
        };
        let one = |names: &[&str]| {
            let found = named(names);
            let is_test = |file: &&&PathBuf| file.file_name().is_some_and(|it| it.to_string_lossy().contains("test"));
            match (found.as_slice(), Vec::from_iter(found.iter().filter(is_test)).as_slice()) {
                ([only], _) | (_, &[only]) => Ok((*only).clone()),
                ([], _) => Err(invalid(format!("it has qrels, and no file named `{}`.", names[0]))
                    .hint("A retrieval set has three files, such as queries.tsv, corpus.tsv and qrels.txt.")),
                _ => Err(invalid(format!("it has {} files of {}.", found.len(), names[0])).hint("Keep one of them.")),
            }
        };
        if named(&["qrels", "qrel"]).is_empty() && [["queries"], ["corpus"]].iter().all(|it| named(it).len() == 1) {
            return Err(invalid(
                "it has queries and a corpus, but no qrels, which say what is relevant to each query.",
            )
            .hint("Add them as qrels.txt. To use the texts of just one of the files, name that file."));
        }
        if named(&["qrels", "qrel"]).is_empty() {
            return Ok(None);
        }
        let (queries, passages) = (one(&["queries", "topics"])?, one(&["corpus", "collection", "passages", "docs"])?);
        Ok(Some(Self { queries, passages, qrels: one(&["qrels", "qrel"])? }))
    }
}

/// A row is a query that has qrels. Its label is their grades by the place of each passage, as JSON.
pub fn read(folder: &Path, files: &Files) -> Result<Data> {
    let (queries, passages) = (texts(&files.queries)?, texts(&files.passages)?);
    let (query_places, passage_places) = (places(&queries, &files.queries)?, places(&passages, &files.passages)?);
    let mut grades: BTreeMap<usize, BTreeMap<usize, i64>> = BTreeMap::new();
    for (index, row) in qrels(&files.qrels)?.iter().enumerate() {
        let fault = |what: String| in_file(invalid(format!("line {} {what}.", row.line)), &files.qrels);
        let (query, passage, grade) = match row.cells.as_slice() {
            [query, passage, grade] | [query, _, passage, grade] => (query, passage, number(grade)),
            _ => (&String::new(), &String::new(), None),
        };
        let Some(grade) = grade.filter(|grade| grade.fract() == 0.0) else {
            if index == 0 {
                continue;
            }
            let hint = "Write a query's id, Q0, a passage's id and a whole number, as in `1 Q0 d7 2`.";
            return Err(fault("is not a judgement of relevance".to_owned()).hint(hint));
        };
        let place = |places: &HashMap<&str, usize>, id: &str, noun: &str| {
            let missing = || fault(format!("names the {noun} `{id}`, which the set does not have"));
            places.get(id).copied().ok_or_else(|| missing().hint("Add it, or remove the line."))
        };
        let of_query = grades.entry(place(&query_places, query, "query")?).or_default();
        of_query.insert(place(&passage_places, passage, "passage")?, grade as i64);
    }
    if !grades.values().flat_map(BTreeMap::values).any(|&grade| grade > 0) {
        return Err(in_file(invalid("it marks no passage as relevant."), &files.qrels));
    }
    let row = |(query, grades): (&usize, &BTreeMap<usize, i64>)| {
        let (line, texts) = (queries[*query].line, vec![queries[*query].cell(1).to_owned()]);
        Row { line, file: None, texts, label: Some(json!(grades).to_string()) }
    };
    let lists_only_relevant = grades.values().flat_map(BTreeMap::values).all(|&grade| grade > 0);
    let summary = DataSummary {
        path: folder.display().to_string(),
        kind: DataKind::Retrieval,
        rows: grades.len() as u32,
        text_columns: Vec::new(),
        label_column: Some("qrels".to_owned()),
        all_pairs: lists_only_relevant.then_some(grades.len() as u64 * passages.len() as u64),
        lacks_answers: false,
    };
    let passages = passages.iter().map(|passage| passage.cell(1).to_owned()).collect();
    Ok(Data { passages, ..Data::new(grades.iter().map(row).collect(), summary) })
}

fn places<'a>(rows: &'a [Record], path: &Path) -> Result<HashMap<&'a str, usize>> {
    let mut places = HashMap::new();
    for (place, row) in rows.iter().enumerate() {
        if places.insert(row.cell(0), place).is_some() {
            return Err(in_file(invalid(format!("line {} repeats the id `{}`.", row.line, row.cell(0))), path));
        }
    }
    Ok(places)
}

/// The text of a file that is neither JSON nor a workbook nor Parquet.
fn plain_text(path: &Path) -> Result<Option<String>> {
    let text = (!file::is_binary_table(path)).then(|| file::text(path)).transpose()?;
    Ok(text.filter(|text| !file::is_json(text, path)))
}

/// As MS MARCO has it: no header, and a quotation mark is part of its text. The field's own readers keep those too.
fn is_unquoted(text: &str) -> bool {
    let is_row =
        |line: &str| line.split_once('\t').is_some_and(|(id, _)| !id.starts_with('"') && !IDS.contains(&&*plain(id)));
    text.lines().all(|line| line.trim().is_empty() || is_row(line))
}

/// Each row is an id and a text. A title goes before its text, as BEIR has it.
fn texts(path: &Path) -> Result<Vec<Record>> {
    let fault = |what: String| in_file(invalid(what).hint("Write an id, a tab and a text on each line."), path);
    let mut rows = match plain_text(path)? {
        Some(text) if is_unquoted(&text) => {
            let row = |(line, text): (usize, &str)| Record { line, cells: text.split('\t').map(Into::into).collect() };
            (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()).map(row).collect()
        }
        Some(text) => delimited::rows(&text, &suffix(path)).map_err(|error| in_file(error, path))?,
        None => {
            let table = file::table(path, &Choice::default())?;
            [Record { line: 0, cells: table.columns }].into_iter().chain(table.rows).collect()
        }
    };
    let column = |names: &[&str]| rows.first()?.cells.iter().position(|cell| names.contains(&plain(cell).as_str()));
    if let (Some(id), Some(text), title) = (column(&IDS), column(&TEXTS), column(&["title"])) {
        rows.remove(0);
        for row in &mut rows {
            let whole = format!("{} {}", title.map_or("", |title| row.cell(title)), row.cell(text));
            row.cells = vec![row.cell(id).to_owned(), whole];
        }
    } else if rows.first().is_none_or(|row| row.line == 0) {
        return Err(fault("it has no columns `id` and `text`.".to_owned()));
    }
    within_limits(rows.len(), 0).map_err(|error| in_file(error, path))?;
    for row in &mut rows {
        if row.cells.len() < 2 {
            return Err(fault(format!("line {} is not an id with a text.", row.line)));
        }
        // A passage may hold tabs of its own.
        row.cells[1] = row.cells[1..].join("\t");
    }
    Ok(rows)
}

fn qrels(path: &Path) -> Result<Vec<Record>> {
    if let Some(text) = plain_text(path)? {
        let cells = |line: &str| {
            let fields = line.split([' ', '\t', ',', ';']).filter(|field| !field.is_empty());
            Vec::from_iter(fields.map(|field| field.trim_matches('"').to_owned()))
        };
        let rows = (1..).zip(text.lines()).map(|(line, text)| Record { line, cells: cells(text) });
        return Ok(rows.filter(|row| !row.cells.is_empty()).collect());
    }
    let table = file::table(path, &Choice::default())?;
    let names: [&[&str]; 3] =
        [&["queryid", "qid"], &["corpusid", "docid", "passageid", "pid"], &["score", "relevance", "rel", "label"]];
    let columns: Option<Vec<usize>> = names.iter().map(|names| table.column(names)).collect();
    let columns =
        columns.ok_or_else(|| in_file(invalid("it has no columns `query-id`, `corpus-id` and `score`."), path))?;
    let row = |row: &Record| Record { line: row.line, cells: columns.iter().map(|&at| row.cell(at).into()).collect() };
    Ok(table.rows.iter().map(row).collect())
}
