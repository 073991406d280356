use press_records::Result;

use crate::{
    Choice,
    columns::is_prose,
    rows::{MOST_COLUMNS, MOST_ROWS, invalid, is_clip, within_limits},
    table::{Record, Table, number},
};

const SEPARATORS: [u8; 4] = *b"\t,;|";
/// Rows looked at in order to find the separator and the header.
const SAMPLE_ROWS: usize = 60;
const MOST_TITLES: usize = 5;
/// In one line. It leaves room for a spreadsheet's empty columns, and for the commas of a long text.
const MOST_SEPARATORS: usize = 100 * MOST_COLUMNS;

pub fn table(text: &str, suffix: &str, choice: &Choice) -> Result<Table> {
    if suffix == "csv" || suffix == "tsv" {
        SEPARATORS.iter().try_for_each(|separator| require_narrow(text, *separator, 1))?;
    }
    let separator = separator(text, suffix, choice);
    headed(records(text, separator, MOST_ROWS + SAMPLE_ROWS)?, choice)
}

/// With no search for a header, and of any width.
pub fn rows(text: &str, suffix: &str) -> Result<Vec<Record>> {
    let has_tabs = text.lines().take(SAMPLE_ROWS).any(|line| line.contains('\t')) && suffix != "csv";
    let separator = if has_tabs { Some(b'\t') } else { separator(text, suffix, &Choice::default()) };
    records(text, separator, MOST_ROWS + SAMPLE_ROWS)
}

/// Finds the header among rows that are not blank.
pub fn headed(mut rows: Vec<Record>, choice: &Choice) -> Result<Table> {
    let width = usual_width(&rows);
    let columns = match header(&rows, width, choice) {
        Some(at) => {
            let names = rows.drain(..=at).next_back().map(|row| row.cells).unwrap_or_default();
            // Files that were joined repeat their header.
            rows.retain(|row| row.cells.len() < 2 || row.cells != names);
            names.iter().map(|name| name.trim().to_owned()).collect()
        }
        None => (1..=width).map(|number| number.to_string()).collect::<Vec<_>>(),
    };
    within_limits(rows.len(), columns.len())?;
    if let Some(row) = rows.iter().find(|row| row.cells.len() > columns.len()) {
        let (line, found, expected) = (row.line, row.cells.len(), columns.len());
        return Err(invalid(format!("line {line} has {found} cells, and the table has {expected} columns."))
            .hint("Put quotation marks around text that holds the separator."));
    }
    Ok(Table { columns, rows })
}

/// The one that cuts out a known column name, else the one that cuts the rows most evenly. None: one text a line.
fn separator(text: &str, suffix: &str, choice: &Choice) -> Option<u8> {
    let samples =
        SEPARATORS.map(|separator| (separator, records(text, Some(separator), SAMPLE_ROWS).unwrap_or_default()));
    let named = samples.iter().filter_map(|(separator, rows)| {
        let known = |row: &Record| row.cells.iter().filter(|cell| choice.names(cell)).count();
        let at = rows.iter().position(|row| known(row) > 0 && row.cells.len() > 1)?;
        (rows[at].cells.len() >= usual_width(&rows[at..])).then(|| (known(&rows[at]), *separator))
    });
    if let Some((_, separator)) = named.rev().max_by_key(|(known, _)| *known) {
        return Some(separator);
    }
    let even = samples.iter().filter_map(|(separator, rows)| {
        let width = usual_width(rows);
        // Narrower rows above a header are titles.
        let first = rows.iter().position(|row| row.cells.len() == width).unwrap_or(0);
        let is_header = rows.get(first).is_some_and(|row| !row.cells.iter().any(|cell| is_prose(cell)));
        let has_titles = is_header && suffix != "txt" && first <= MOST_TITLES.min(rows.len() / 2);
        let rows = &rows[if has_titles { first } else { 0 }..];
        let fitting = rows.iter().filter(|row| row.cells.len() == width).count();
        // Commas fall evenly in a few lines of prose too, but then every cell is prose.
        let tabular = *separator == b'\t'
            || (suffix == "csv" && fitting == rows.len())
            || rows.first().is_some_and(|row| row.cells.len() == width && !row.cells.iter().any(|cell| is_prose(cell)))
            || (0..width).any(|column| rows.iter().all(|row| !is_prose(row.cell(column)) || row.cells.len() < width));
        let plain_lines = suffix == "txt" && *separator != b'\t' && fitting < rows.len();
        // Decimal commas cut the rows evenly too.
        let is_european = *separator == b';'
            && (0..width).any(|column| rows.iter().skip(1).all(|row| number(row.cell(column)).is_some()));
        let is_even = width > 1 && fitting * 5 >= rows.len() * 4 && tabular && !plain_lines;
        is_even.then_some(((fitting, is_european), *separator))
    });
    let alone = text.lines().find(|line| !line.trim().is_empty()).is_some_and(|line| choice.names(line));
    even.rev().max_by_key(|(fitting, _)| *fitting).map(|(_, separator)| separator).filter(|_| !alone)
}

/// The rows that are not blank, without their trailing empty cells.
fn records(text: &str, separator: Option<u8>, most: usize) -> Result<Vec<Record>> {
    // A byte that text never holds stands for no separator.
    let separator = separator.unwrap_or(0);
    require_narrow(text, separator, most)?;
    let stray = stray_quote(text, separator);
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        // Tab-separated data sets use no quoting, and have quotation marks as part of their text.
        .quoting(stray.is_none() || !matches!(separator, b'\t' | 0))
        .from_reader(text.as_bytes());
    if let Some(line) = stray.filter(|_| most > SAMPLE_ROWS && !matches!(separator, b'\t' | 0)) {
        return Err(invalid(format!("the quotation mark that opens a cell on line {line} does not close it."))
            .hint("Inside a quoted cell, write a quotation mark twice."));
    }
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|fault| invalid(fault.to_string()))?;
        let mut cells: Vec<String> = record.iter().map(unpad).collect();
        while cells.last().is_some_and(|cell| cell.trim().is_empty()) {
            cells.pop();
        }
        let is_hint = rows.is_empty() && cells.first().is_some_and(|cell| cell.starts_with("sep="));
        if !cells.is_empty() && !is_hint {
            // The reader's position is where the last row ended, before any blank lines.
            let (byte, line) = record.position().map_or((0, 1), |at| (at.byte() as usize, at.line() as usize));
            let blank = text.as_bytes()[byte..].iter().take_while(|&&byte| byte == b'\n').count();
            rows.push(Record { line: line + blank, cells });
        }
        if rows.len() > most {
            break;
        }
    }
    Ok(rows)
}

/// The reader would take memory for every cell of a row before its width is known.
fn require_narrow(text: &str, separator: u8, lines: usize) -> Result<()> {
    let long = text.lines().take(lines).filter(|line| line.len() > MOST_SEPARATORS);
    let widest = long.map(|line| line.matches(char::from(separator)).count()).max();
    within_limits(0, widest.filter(|count| *count > MOST_SEPARATORS).unwrap_or(0))
}

/// After `, ` the reader leaves a quoted cell's marks in place.
fn unpad(cell: &str) -> String {
    let inner = cell.strip_prefix(' ').and_then(|cell| cell.trim().strip_prefix('"')?.strip_suffix('"'));
    inner.map_or_else(|| cell.to_owned(), |inner| inner.replace("\"\"", "\""))
}

/// The line of the first cell that opens with a quotation mark and is not closed as a spreadsheet would close it.
fn stray_quote(text: &str, separator: u8) -> Option<usize> {
    let bytes = text.as_bytes();
    let ends_cell = |at: usize| bytes.get(at).is_none_or(|&byte| byte == separator || byte == b'\n');
    let mut at = 0;
    while at < bytes.len() {
        if bytes[at] == b'"' && (at == 0 || ends_cell(at - 1)) {
            let stray = || Some(text[..at].matches('\n').count() + 1);
            let mut close = at + 1;
            loop {
                match (bytes.get(close), bytes.get(close + 1)) {
                    (None, _) => return stray(),
                    (Some(b'"'), Some(b'"')) => close += 2,
                    (Some(b'"'), _) => break,
                    _ => close += 1,
                }
            }
            let padding = bytes[close + 1..].iter().take_while(|&&byte| byte == b' ').count();
            let inside = &bytes[at..close];
            // Two stray marks on different rows would otherwise swallow the rows between them.
            let spans_rows = matches!(separator, b'\t') && inside.contains(&b'\t') && inside.contains(&b'\n');
            if !ends_cell(close + 1 + padding) || spans_rows {
                return stray();
            }
            at = close;
        }
        at += 1;
    }
    None
}

fn usual_width(rows: &[Record]) -> usize {
    let widths = || rows.iter().take(SAMPLE_ROWS).map(|row| row.cells.len());
    widths().max_by_key(|&width| (widths().filter(|&other| other == width).count(), width)).unwrap_or(1)
}

/// The header's row. Narrower rows above it are titles.
fn header(rows: &[Record], width: usize, choice: &Choice) -> Option<usize> {
    let top = || rows.iter().take(SAMPLE_ROWS).enumerate().filter(|(_, row)| row.cells.len() >= width);
    let known = |row: &Record| row.cells.iter().filter(|cell| choice.names(cell) && number(cell).is_none()).count();
    // A title can be as wide as the table, but then the header names two columns that we know.
    let (first, row) = top().next()?;
    if let Some((at, _)) = top().take(6).find(|(at, row)| known(row) > usize::from(*at != first && width > 1)) {
        return Some(at);
    }
    // With no known name: a header has no number and no prose, and none of its cells comes again below it.
    let repeats = |column: usize| rows[first + 1..].iter().any(|below| below.cell(column) == row.cell(column));
    let is_data =
        |column: usize| number(row.cell(column)).is_some() || is_clip(row.cell(column).as_ref()) || repeats(column);
    let sentence = |cell: &String| cell.split_whitespace().count() > 4;
    (width > 1 && !(0..width).any(is_data) && !row.cells.iter().any(sentence)).then_some(first)
}
