//! For spreadsheets and programs: plain numbers, under the names that the JSON has. What was not measured is empty.

use press_records::{Error, Result};
use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};
use serde_json::{Value, json};

use super::{Compared, tables::STATISTICS};

/// Always all of them, in this order, so that a program can rely on its columns. Any other score follows them all.
const FIGURES: [&str; 21] = [
    "speedup",
    "speedup_low",
    "speedup_high",
    "latency_ms",
    "latency_p90_ms",
    "latency_p95_ms",
    "latency_p99_ms",
    "latency_mean_ms",
    "throughput",
    "size_bytes",
    "compression",
    "peak_memory_bytes",
    "peak_vram_bytes",
    "accuracy",
    "perplexity",
    "agreement",
    "quality_drop",
    "quality_drop_low",
    "quality_drop_high",
    "tokens_per_second",
    "time_to_first_token_ms",
];
/// Last, and only where they were measured, so that every other column keeps its place.
const RARE_FIGURES: [&str; 2] = ["times_real_time", "engine_build_seconds"];
const OF_A_SCORE: [&str; 4] = ["value", "drop", "drop_low", "drop_high"];
const CONDITIONS: [(&str, &str); 7] = [
    ("machine", "/machine/name"),
    ("provider", "/provider"),
    ("runtime", "/runtime"),
    ("threads", "/threads"),
    ("batch_size", "/inputs/batch_size"),
    ("inputs", "/inputs/name"),
    ("rounds", "/rounds"),
];
/// Excel's limit for a cell, in UTF-16 units, of which a letter takes up to two.
const LONGEST_CELL: usize = 32_767 / 2;

fn figures(compared: &Compared) -> Vec<Vec<Value>> {
    let of = &compared.comparison;
    let mut keys = Vec::from_iter(of.columns.iter().map(|column| column.key.as_str()));
    keys.retain(|key| !FIGURES.contains(key) && of.rows.iter().any(|row| row.scores.get(key).is_some()));
    let scores = Vec::from_iter(keys.iter().flat_map(|key| OF_A_SCORE.map(|field| (key, field))));
    let names = ["name", "job", "standing"]
        .into_iter()
        .chain(FIGURES)
        .chain(CONDITIONS.map(|(name, _)| name))
        .chain(["remarks"]);
    let of_scores = scores.iter().map(|(key, field)| format!("{key}_{field}").trim_end_matches("_value").to_owned());
    let is_measured = |name: &&str| of.rows.iter().any(|row| json!(row.metrics).get(name).is_some());
    let rare = Vec::from_iter(RARE_FIGURES.into_iter().filter(is_measured));
    let names = names.map(Value::from).chain(of_scores.map(Value::from)).chain(rare.iter().copied().map(Value::from));
    let mut rows = vec![Vec::from_iter(names)];
    for row in &of.rows {
        let (metrics, conditions) = (json!(row.metrics), json!(compared.sessions[row.place.0].conditions));
        let mut cells = vec![json!(row.name), json!(row.job), json!(of.role(row))];
        cells.extend(FIGURES.map(|name| metrics[name].clone()));
        cells.extend(CONDITIONS.map(|(_, pointer)| conditions.pointer(pointer).cloned().unwrap_or_default()));
        cells.push(json!(row.remarks().join(" ")));
        cells.extend(scores.iter().map(|(key, field)| json!(row.scores.get(key))[field].clone()));
        cells.extend(rare.iter().map(|name| metrics[name].clone()));
        rows.push(cells);
    }
    rows
}

pub fn csv(compared: &Compared) -> Result<Vec<u8>> {
    csv_of(&figures(compared))
}

pub(super) fn csv_of(rows: &[Vec<Value>]) -> Result<Vec<u8>> {
    let text = |cell: &Value| match cell {
        Value::Null => String::new(),
        // A spreadsheet would run these as formulas, quoted or not.
        Value::String(text)
            if text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']) =>
        {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        number => number.to_string(),
    };
    // A spreadsheet that splits at semicolons would otherwise find a cell's start inside a name.
    let mut writer = ::csv::WriterBuilder::new().quote_style(::csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.iter().map(text)).map_err(Error::internal)?;
    }
    writer.into_inner().map_err(Error::internal)
}

pub fn xlsx(compared: &Compared) -> Result<Vec<u8>> {
    let of = &compared.comparison;
    let texts = |rows: Vec<Vec<String>>| {
        Vec::from_iter(rows.into_iter().map(|row| Vec::from_iter(row.into_iter().map(Value::from))))
    };
    let summary =
        [of.sentence.clone()].into_iter().chain(of.caveats()).chain(compared.method()).chain([STATISTICS.to_owned()]);
    let names = || of.rows.iter().map(|row| json!(format!("{} (ms)", row.name)));
    let times = Vec::from_iter(of.rows.iter().map(|row| &row.entry(&compared.sessions).samples.latency_ns));
    let rounds = (0..times.iter().map(|own| own.len()).max().unwrap_or(0))
        .map(|round| Vec::from_iter(times.iter().map(|own| json!(own.get(round).map(|&ns| ns as f64 / 1e6)))));
    let operators = of.operators.iter().map(|it| {
        Vec::from_iter([json!(it.operator)].into_iter().chain(it.cells.iter().map(|cell| json!(cell.value))))
    });
    let sheets = [
        ("Comparison", figures(compared)),
        ("Summary", texts(summary.map(|line| vec![line]).collect())),
        ("Differences", texts(of.differences_table())),
        (
            "Operators",
            [Vec::from_iter([json!("operator")].into_iter().chain(names()))].into_iter().chain(operators).collect(),
        ),
        ("Latency samples", [names().collect()].into_iter().chain(rounds).collect()),
    ];
    xlsx_of(&Vec::from_iter(sheets.into_iter().filter(|(_, rows)| rows.len() > 1)))
}

pub(super) fn xlsx_of(sheets: &[(&str, Vec<Vec<Value>>)]) -> Result<Vec<u8>> {
    let mut book = Workbook::new();
    for (name, rows) in sheets {
        book.add_worksheet().set_name(*name).and_then(|sheet| fill(sheet, rows)).map_err(Error::internal)?;
    }
    book.save_to_buffer().map_err(Error::internal)
}

fn fill(sheet: &mut Worksheet, rows: &[Vec<Value>]) -> std::result::Result<(), XlsxError> {
    let (bold, plain) = (Format::new().set_bold(), Format::new());
    for (cells, row) in rows.iter().zip(0..) {
        for (cell, column) in cells.iter().zip(0..) {
            if let Some(number) = cell.as_f64() {
                sheet.write_number(row, column, number)?;
            } else if let Some(text) = cell.as_str() {
                let text = String::from_iter(text.chars().take(LONGEST_CELL));
                sheet.write_string_with_format(row, column, text, if row == 0 { &bold } else { &plain })?;
            }
        }
    }
    sheet.set_freeze_panes(1, 0)?.autofit();
    Ok(())
}
