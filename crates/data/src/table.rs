use press_records::Result;

use crate::{Row, columns::Chosen, invalid};

/// Cells under column names, whatever the file's format.
#[derive(Debug, Default)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Record>,
}

#[derive(Debug, Clone)]
pub struct Record {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Record {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }
}

impl Table {
    pub fn rows_of(&self, chosen: &Chosen) -> Result<Vec<Row>> {
        // Data sets mark a split whose labels are withheld with -1 throughout.
        let label = chosen.label.filter(|&label| self.rows.iter().any(|row| !["", "-1"].contains(&row.cell(label))));
        let required = |row: &Record, column: usize| match row.cell(column) {
            "" => Err(invalid(format!("line {} has nothing in the column `{}`.", row.line, self.columns[column]))
                .hint("Fill it in, or remove the row.")),
            cell => Ok(cell.to_owned()),
        };
        self.rows
            .iter()
            .map(|row| {
                Ok(Row {
                    line: row.line,
                    file: None,
                    texts: chosen.texts.iter().map(|&column| required(row, column)).collect::<Result<_>>()?,
                    label: label.map(|column| required(row, column)).transpose()?,
                })
            })
            .collect()
    }
}
