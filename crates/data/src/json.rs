//! Reads a table from JSON: an object for each row, the forms that pandas writes, or SQuAD's.

use press_records::Result;
use serde_json::{Map, Value};

use crate::{
    rows::{LIMIT_MB, invalid, too_large, within_limits},
    table::Table,
};

type Fields = Vec<(String, Value)>;

pub fn table(text: &str) -> Result<Table> {
    let mut table = Table::default();
    let start = text.trim_start();
    let is_nested =
        start.starts_with('{') || start.strip_prefix('[').is_some_and(|it| it.trim_start().starts_with('['));
    let Some(rows) = is_nested.then(|| serde_json::from_str(text).ok()).flatten().and_then(|it| rows_of(&it)) else {
        return objects(text);
    };
    for (line, fields) in (1..).zip(rows?) {
        table.add(line, fields)?;
    }
    Ok(table)
}

/// Of one value that holds a whole table. Nothing, if it is a single row.
fn rows_of(whole: &Value) -> Option<Result<Vec<Fields>>> {
    let rows = match (whole, &whole["data"]) {
        (Value::Array(rows), _) => in_order(&Value::Null, rows),
        (_, Value::Array(articles)) if articles.first()?.get("paragraphs").is_some() => return Some(squad(articles)),
        (_, Value::Array(rows)) if whole["columns"].is_array() => in_order(&whole["columns"], rows),
        (_, Value::Array(rows)) if rows.iter().all(Value::is_object) => rows.iter().map(fields).collect(),
        (Value::Object(outer), _) if outer.values().all(Value::is_object) => {
            let is_index = |names: &Map<String, Value>| names.keys().all(|name| name.parse::<i64>().is_ok());
            let inner = outer.values().next()?.as_object()?;
            // With neither side numbered, the rows are the side that has more.
            let by_row = if is_index(outer) == is_index(inner) { outer.len() > inner.len() } else { is_index(outer) };
            let row = |key: &String| outer.iter().map(|(name, column)| (name.clone(), column[key].clone())).collect();
            if let Err(error) = within_limits(outer.len().max(inner.len()), outer.len().min(inner.len())) {
                return Some(Err(error));
            }
            if by_row { outer.values().map(fields).collect() } else { inner.keys().map(row).collect() }
        }
        // A list for each column. One sentence with its tags looks the same.
        (Value::Object(columns), _) if !columns.contains_key("tokens") && !columns.contains_key("words") => {
            let count = columns.values().next()?.as_array()?.len();
            let row = |at: usize| columns.iter().map(|(name, column)| (name.clone(), column[at].clone())).collect();
            let are_even = columns.values().all(|column| column.as_array().is_some_and(|it| it.len() == count));
            are_even.then(|| (0..count).map(row).collect())?
        }
        _ => return None,
    };
    Some(Ok(rows))
}

fn fields(row: &Value) -> Fields {
    row.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Columns that have no names are numbered.
fn in_order(names: &Value, rows: &[Value]) -> Vec<Fields> {
    let name = |at: usize| names[at].as_str().map_or_else(|| (at + 1).to_string(), str::to_owned);
    rows.iter().map(|row| items(row).iter().enumerate().map(|(at, it)| (name(at), it.clone())).collect()).collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn squad(articles: &[Value]) -> Result<Vec<Fields>> {
    let (mut rows, mut bytes) = (Vec::new(), 0);
    for paragraph in articles.iter().flat_map(|article| items(&article["paragraphs"])) {
        for asked in items(&paragraph["qas"]) {
            // Every question gets a copy of its context.
            bytes += paragraph["context"].as_str().map_or(0, str::len) as u64;
            if bytes > 4 * LIMIT_MB * 1_000_000 {
                return Err(too_large());
            }
            let row = [("question", asked), ("context", paragraph), ("answers", asked)];
            rows.push(row.map(|(name, owner)| (name.to_owned(), owner[name].clone())).into());
        }
    }
    Ok(rows)
}

/// One object a line, objects spread over lines, or an array of objects.
fn objects(text: &str) -> Result<Table> {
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
            Some(Ok(Value::Object(fields))) => _ = table.add(line, fields)?,
            Some(Ok(Value::String(text))) => _ = table.add(line, [("text".to_owned(), text.into())])?,
            Some(Ok(_)) => return Err(invalid(format!("line {line} is not a JSON object.")).hint(hint)),
            Some(Err(fault)) => {
                let reason = fault.to_string();
                let reason = reason.split(" at line ").next().unwrap_or_default();
                if fault.line() > 2 {
                    return Err(invalid(format!("line {} is not valid JSON: {reason}.", line + fault.line() - 1)));
                }
                return Err(invalid(format!("the row on line {line} is not valid JSON: {reason}.")).hint(hint));
            }
            None => return Err(invalid("it ends before its closing `]`.").hint("It may have been cut short.")),
        }
        rest = &rest[values.byte_offset()..];
    }
}
