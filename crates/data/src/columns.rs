use std::collections::HashSet;

use press_records::{Error, Result};

use crate::{
    rows::{Row, invalid},
    table::{Record, Table, number, plain},
};

pub const TEXTS: &[&str] = &[
    "text",
    "texts",
    "sentence",
    "sentences",
    "review",
    "reviewtext",
    "content",
    "input",
    "inputs",
    "prompt",
    "comment",
    "message",
    "tweet",
    "document",
    "utterance",
    "phrase",
    "question",
    "query",
];
const PAIRS: &[[&str; 2]] = &[
    ["sentence1", "sentence2"],
    ["text1", "text2"],
    ["texta", "textb"],
    ["text", "textpair"],
    ["sentencea", "sentenceb"],
    ["question1", "question2"],
    ["premise", "hypothesis"],
    ["question", "sentence"],
    ["query", "passage"],
];
pub const LABELS: &[&str] = &["label", "labels", "goldlabel"];
const OTHER_LABELS: &[&str] = &["target", "class", "sentiment", "category", "polarity", "intent", "y"];
const SCORES: &[&str] = &["score", "similarity", "similarityscore", "relatednessscore"];
pub const ROW_NUMBERS: &[&str] = &["", "id", "idx", "index", "row", "no", "unnamed0"];

/// The user's word on which columns to read. What it leaves open is found from the header and the cells.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Choice {
    pub text_columns: Vec<String>,
    /// `none` reads no labels.
    pub label_column: Option<String>,
}

#[derive(Clone)]
pub struct Chosen {
    pub texts: Vec<usize>,
    pub label: Option<usize>,
    /// Where no labels were found or named, a column that may hold them all the same.
    pub unused: Option<usize>,
}

impl Choice {
    /// Nothing, if the user has left it open.
    pub(crate) fn label(&self, table: &Table) -> Result<Option<Option<usize>>> {
        let column = |name: &String| (!name.eq_ignore_ascii_case("none")).then(|| find(table, name)).transpose();
        self.label_column.as_ref().map(column).transpose()
    }

    pub(crate) fn has_no_labels(&self) -> bool {
        self.label_column.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("none"))
    }

    /// Whether a cell is a column name that we know or were given.
    pub(crate) fn names(&self, cell: &str) -> bool {
        let name = plain(cell);
        [TEXTS, PAIRS.as_flattened(), LABELS, OTHER_LABELS].iter().any(|names| names.contains(&name.as_str()))
            || self.text_columns.iter().chain(&self.label_column).any(|given| given.trim() == cell.trim())
    }
}

impl Chosen {
    pub fn rows(&self, table: &Table) -> Result<Vec<Row>> {
        // Data sets mark a split whose labels are withheld with -1 throughout.
        let label = self.label.filter(|&label| table.rows.iter().any(|row| !["", "-1"].contains(&row.cell(label))));
        let required = |row: &Record, column: usize| match row.cell(column) {
            "" => Err(invalid(format!("line {} has nothing in the column `{}`.", row.line, table.columns[column]))
                .hint("Fill it in, or remove the row.")),
            cell => Ok(cell.to_owned()),
        };
        table
            .rows
            .iter()
            .map(|row| {
                Ok(Row {
                    line: row.line,
                    file: None,
                    texts: self.texts.iter().map(|&column| required(row, column)).collect::<Result<_>>()?,
                    label: label.map(|column| required(row, column)).transpose()?,
                })
            })
            .collect()
    }
}

pub fn choose(table: &Table, choice: &Choice) -> Result<Chosen> {
    let given_label = choice.label(table)?;
    let texts = match choice.text_columns.as_slice() {
        [] => guess_texts(table, given_label.flatten())?,
        names @ ([_] | [_, _]) => names.iter().map(|name| find(table, name)).collect::<Result<_>>()?,
        _ => return Err(invalid("a model reads one text or a pair, and more columns were named.")),
    };
    let label = given_label.map_or_else(|| guess_label(table, &texts), Ok)?;
    let row_numbers = table.named(ROW_NUMBERS);
    let mut others = (0..table.columns.len()).filter(|column| !texts.contains(column) && !row_numbers.contains(column));
    let unused = others.find(|&column| label.is_none() && given_label.is_none() && !holds_prose(table, column));
    Ok(Chosen { texts, label, unused })
}

fn find(table: &Table, name: &str) -> Result<usize> {
    let exact = table.columns.iter().position(|column| column == name.trim());
    exact.or_else(|| table.column(&[&plain(name)])).ok_or_else(|| {
        Error::new("unknown-column", format!("it has no column `{name}`."))
            .hint(format!("Its columns are {}.", list(table, 0..table.columns.len())))
    })
}

fn guess_texts(table: &Table, label: Option<usize>) -> Result<Vec<usize>> {
    for [first, second] in PAIRS {
        if let ([first], [second]) = (table.named(&[first]).as_slice(), table.named(&[second]).as_slice()) {
            return Ok(vec![*first, *second]);
        }
    }
    let others = || (0..table.columns.len()).filter(|&column| Some(column) != label);
    let mut found: Vec<usize> = table.named(TEXTS).into_iter().filter(|&column| Some(column) != label).collect();
    if found.is_empty() {
        found = others().filter(|&column| table.columns.len() == 1 || holds_prose(table, column)).collect();
        // The STS benchmark comes without a header.
        if table.columns == ["1", "2", "3"] && found.len() == 2 && score_of_pair(table, &found).is_some() {
            return Ok(found);
        }
    }
    match found.as_slice() {
        [_] => Ok(found),
        [] => Err(ambiguous("text", &list(table, others()), "--text-column")),
        _ => Err(ambiguous("text", &list(table, found.into_iter()), "--text-column")),
    }
}

fn guess_label(table: &Table, texts: &[usize]) -> Result<Option<usize>> {
    if let Some(score) =
        score_of_pair(table, texts).filter(|_| table.named(&[LABELS, OTHER_LABELS].concat()).is_empty())
    {
        return Ok(Some(score));
    }
    let free = |columns: Vec<usize>| columns.into_iter().filter(|column| !texts.contains(column)).collect::<Vec<_>>();
    let row_numbers = table.named(ROW_NUMBERS);
    let unnamed = (0..table.columns.len()).filter(|column| !row_numbers.contains(column));
    let found = [table.named(LABELS), table.named(OTHER_LABELS)].map(free).into_iter().find(|all| !all.is_empty());
    match found.unwrap_or_else(|| free(unnamed.filter(|&column| holds_classes(table, column)).collect())).as_slice() {
        [] => Ok(None),
        // Beside other columns, one with few values and no telling name could as well be a language or a source.
        [only] if is_known_label(table, *only) || table.columns.len() - row_numbers.len() == texts.len() + 1 => {
            Ok(Some(*only))
        }
        [only] => {
            let message =
                format!("the column `{}` may hold the labels, but its name does not say so.", table.columns[*only]);
            Err(Error::new("ambiguous-columns", message)
                .hint("Choose it as the labels, or choose none (--label-column)."))
        }
        several => {
            Err(ambiguous("labels", &list(table, several.iter().copied()), "--label-column, which also takes `none`"))
        }
    }
}

/// The column of numbers that says how alike two texts are.
fn score_of_pair(table: &Table, texts: &[usize]) -> Option<usize> {
    let unnamed = (0..table.columns.len()).find(|column| !texts.contains(column) && table.columns == ["1", "2", "3"]);
    let column = table.column(SCORES).or(unnamed).filter(|_| texts.len() == 2)?;
    // A few cells that are no numbers are reported with their lines when the labels are read.
    let numbers = Vec::from_iter(table.rows.iter().filter_map(|row| number(row.cell(column))));
    let are_row_numbers = numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    (numbers.len() * 5 >= table.rows.len() * 4 && !are_row_numbers).then_some(column)
}

fn is_known_label(table: &Table, column: usize) -> bool {
    [LABELS, OTHER_LABELS].iter().any(|names| table.named(names).contains(&column))
}

pub fn holds_prose(table: &Table, column: usize) -> bool {
    let wordy = table.rows.iter().map(|row| row.cell(column)).filter(|cell| is_prose(cell)).count();
    wordy * 2 >= table.rows.len()
}

/// Several words, or a run of a script that is written without spaces.
pub fn is_prose(cell: &str) -> bool {
    cell.split_whitespace().count() >= 3 || cell.chars().filter(|letter| *letter >= '\u{e00}').count() >= 6
}

fn holds_classes(table: &Table, column: usize) -> bool {
    let values: HashSet<&str> = table.rows.iter().map(|row| row.cell(column)).collect();
    !values.contains("") && values.len() <= (table.rows.len() / 2).max(2) && !holds_prose(table, column)
}

fn list(table: &Table, columns: impl Iterator<Item = usize>) -> String {
    columns.take(12).map(|column| format!("`{}`", table.columns[column])).collect::<Vec<_>>().join(", ")
}

fn ambiguous(what: &str, candidates: &str, flag: &str) -> Error {
    Error::new("ambiguous-columns", format!("it is not clear which column holds the {what}: {candidates}."))
        .hint(format!("Say which ({flag})."))
}
