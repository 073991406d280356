use press_records::Result;
use serde_json::Value;

use crate::{
    rows::{invalid, within_limits},
    table::{Record, Table},
};

/// One object a line, objects spread over lines, or an array of objects.
pub fn table(text: &str) -> Result<Table> {
    let mut table = Table::default();
    let mut rest = text.trim_start();
    let in_array = rest.starts_with('[');
    rest = if in_array { &rest[1..] } else { rest };
    let (mut line, mut counted) = (1, 0);
    loop {
        // Files that were joined carry a byte-order mark at each seam.
        rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || matches!(letter, ',' | '\u{feff}'));
        let offset = text.len() - rest.len();
        line += text[counted..offset].matches('\n').count();
        counted = offset;
        if rest.trim_end() == if in_array { "]" } else { "" } {
            return Ok(table);
        }
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let hint = "Write one object a line, such as {\"text\": \"…\", \"label\": 1}.";
        match values.next() {
            Some(Ok(Value::Object(fields))) => add(&mut table, line, fields)?,
            Some(Ok(Value::String(text))) => add(&mut table, line, [("text".to_owned(), text.into())])?,
            Some(Ok(_)) => return Err(invalid(format!("line {line} is not a JSON object.")).hint(hint)),
            Some(Err(fault)) => {
                let reason = fault.to_string();
                let reason = reason.split(" at line ").next().unwrap_or_default();
                return Err(invalid(format!("the row on line {line} is not valid JSON: {reason}.")).hint(hint));
            }
            None => return Err(invalid("it ends before its closing `]`.").hint("It may have been cut short.")),
        }
        rest = &rest[values.byte_offset()..];
    }
}

fn add(table: &mut Table, line: usize, fields: impl IntoIterator<Item = (String, Value)>) -> Result<()> {
    let mut cells = Vec::new();
    for (name, value) in fields {
        let column = table.columns.iter().position(|known| *known == name).unwrap_or(table.columns.len());
        if column == table.columns.len() {
            table.columns.push(name);
        }
        within_limits(table.rows.len() + 1, table.columns.len())?;
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = match value {
            Value::String(text) => text,
            Value::Null => String::new(),
            other => other.to_string(),
        };
    }
    table.rows.push(Record { line, cells });
    Ok(())
}
