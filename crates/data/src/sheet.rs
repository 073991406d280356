//! Reads the table of a spreadsheet.

use std::{fs::File, path::Path};

use calamine::{Data, Reader, SheetVisible, Sheets};
use press_records::{Context, Error, Result};

use crate::{
    Choice, columns, delimited,
    rows::{LIMIT_MB, invalid, within_limits},
    table::{Record, Table},
};

/// A sheet's XML is many times the size of its text.
const UNPACKED_MB: u128 = 512;

type Cell = ((u32, u32), String);

/// The one visible sheet that holds evaluation data.
pub fn table(path: &Path, choice: &Choice) -> Result<Table> {
    let file = File::open(path).doing("read", path)?;
    let is_large = file.metadata().doing("read", path)?.len() > LIMIT_MB * 1_000_000;
    let unpacked = zip::ZipArchive::new(file).ok().and_then(|archive| archive.decompressed_size());
    if is_large || unpacked > Some(UNPACKED_MB * 1_000_000) {
        let message = format!("it is larger than {LIMIT_MB} MB, or {UNPACKED_MB} MB unpacked, the limits for data.");
        return Err(Error::new("too-large", message).hint("Measure on a sample of it."));
    }
    let mut book = calamine::open_workbook_auto(path).map_err(unreadable)?;
    let visible = book.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let mut tables = Vec::new();
    for name in Vec::from_iter(visible.map(|sheet| sheet.name.clone())) {
        let rows = records(cells(&mut book, &name)?)?;
        tables.extend((!rows.is_empty()).then(|| (name, delimited::headed(rows, choice))));
    }
    let is_data = |table: &Table| table.rows.len() > 1 && columns::choose(table, choice).is_ok();
    if tables.iter().any(|(_, table)| table.as_ref().is_ok_and(is_data)) {
        tables.retain(|(_, table)| table.as_ref().is_ok_and(is_data));
    }
    // A sheet of notes can pass for a column of texts. It has fewer rows than the data, and fewer signs of being data.
    let signs = |table: &Table| {
        let has_labels = columns::choose(table, choice).is_ok_and(|chosen| chosen.label.is_some());
        table.columns.iter().filter(|name| choice.names(name)).count() + usize::from(has_labels)
    };
    let ranks =
        Vec::from_iter(tables.iter().map(|(_, it)| it.as_ref().map_or((0, 0), |it| (signs(it), it.rows.len()))));
    let beaten = |own: &(usize, usize)| ranks.iter().filter(|other| other.0 < own.0 && other.1 < own.1).count();
    if let Some(best) = ranks.iter().position(|own| beaten(own) == ranks.len() - 1) {
        return tables.swap_remove(best).1;
    }
    if tables.len() > 1 {
        let names = Vec::from_iter(tables.iter().map(|(name, _)| format!("`{name}`"))).join(", ");
        return Err(invalid(format!("it is not clear which sheet holds the data: {names}."))
            .hint("Hide the others, or save that one alone."));
    }
    tables.pop().map_or_else(|| Ok(Table::default()), |(_, table)| table)
}

/// Those that hold something. An .xlsx sheet is not read as a grid, which one stray cell could make enormous.
fn cells(book: &mut Sheets<std::io::BufReader<File>>, name: &str) -> Result<Vec<Cell>> {
    let mut cells = Vec::new();
    let mut take = |place: (u32, u32), value: &Data| match value {
        Data::Error(fault) => Err(invalid(format!("row {} of `{name}` holds the error {fault}.", place.0 + 1))),
        Data::Empty => Ok(()),
        value => {
            cells.push((place, value.to_string()));
            Ok(())
        }
    };
    if let Sheets::Xlsx(book) = book {
        // A sheet that is a chart has no cells.
        let Ok(mut reader) = book.worksheet_cells_reader(name) else { return Ok(Vec::new()) };
        while let Some(cell) = reader.next_cell().map_err(unreadable)? {
            take(cell.get_position(), &cell.get_value().clone().into())?;
        }
    } else {
        let range = book.worksheet_range(name).map_err(unreadable)?;
        let (top, left) = range.start().unwrap_or_default();
        range
            .used_cells()
            .try_for_each(|(row, column, value)| take((top + row as u32, left + column as u32), value))?;
    }
    cells.retain(|(_, text)| !text.trim().is_empty());
    Ok(cells)
}

fn records(cells: Vec<Cell>) -> Result<Vec<Record>> {
    let left = cells.iter().map(|((_, column), _)| *column).min().unwrap_or(0);
    let mut rows: Vec<Record> = Vec::new();
    for ((row, column), text) in cells {
        let (line, column) = (row as usize + 1, (column - left) as usize);
        within_limits(rows.len().saturating_sub(1), column + 1)?;
        if rows.last().is_none_or(|last| last.line != line) {
            rows.push(Record { line, cells: Vec::new() });
        }
        if let Some(Record { cells, .. }) = rows.last_mut() {
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text.replace("\r\n", "\n");
        }
    }
    Ok(rows)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    invalid(format!("it is not a readable spreadsheet ({cause}).")).hint("Save it again without a password, or as CSV.")
}
