//! The two promises to the users of each release in `tests/releases`: their programs keep working, and what they have
//! stored opens whole.

mod fixture;
mod losses;

use std::fs;

use calamine::{Reader, Xlsx};
pub use fixture::Release;
use serde_json::{Value, json};

use crate::rig::{Sandbox, statuses};

#[test]
fn a_released_data_folder_shows_every_field_with_its_released_value() {
    for release in Release::all() {
        let opened = release.open();
        release.assert_nothing_lost(&opened.replay(&release.read("stored.json")));
        opened.sandbox.assert_database_is_sound();
    }
}

#[test]
fn the_jobs_that_a_release_queued_run_and_measure_as_it_did() {
    for release in Release::all() {
        let opened = release.open();
        let (sandbox, built, measured) = (&opened.sandbox, opened.id("queued"), opened.id("queued_measurement"));
        // The release ran the same recipe on the same data, and quantised it with 7 bits, which every processor sums alike.
        let released = sandbox.json(&["show", &opened.id("accuracy")], 0);
        sandbox.json(&["queue", "start"], 0);
        let jobs = sandbox.json(&["wait", &built, &measured], 0);
        assert_eq!(statuses(&jobs), ["completed", "completed"]);
        let quality = |job: &Value| {
            let (own, baseline) = (&job["metrics"], &job["baseline"]);
            json!([own["accuracy"], own["agreement"], baseline["accuracy"], job["conditions"]["inputs"]["count"]])
        };
        let job = sandbox.json(&["show", &built], 0);
        assert_eq!(quality(&job), quality(&released));
        assert!(job["metrics"]["accuracy"].is_f64() && job["metrics"]["speedup"].is_f64(), "{job}");

        let rows = sandbox.json(&["compare", &measured], 0)["rows"].take();
        let again = rows.as_array().unwrap().iter().find(|row| row["job"] == released["id"]).unwrap();
        assert_eq!(
            (rows.as_array().unwrap().len(), &again["metrics"]["accuracy"]),
            (3, &released["metrics"]["accuracy"])
        );
        // An old job and a new one can be set side by side.
        let rows = sandbox.json(&["compare", &opened.id("accuracy"), &built], 0)["rows"].take();
        assert!(rows.as_array().unwrap().iter().all(|row| row["metrics"]["accuracy"].is_f64()), "{rows}");
    }
}

#[test]
fn a_released_comparison_is_exported_again_with_all_that_it_held() {
    for release in Release::all() {
        let opened = release.open();
        let sandbox = &opened.sandbox;
        let export = |source: &str, format: &str| {
            let file = format!("again.{format}");
            sandbox.json(&["compare", source, "--format", format, "--output", &file], 0);
            sandbox.path(file)
        };
        let text = |path| fs::read_to_string(path).unwrap();
        let (measurement, mut lost) = (opened.id("measurement"), Vec::new());
        let mut note = |format: &str, found: Vec<String>| lost.extend(found.iter().map(|it| format!("{format}: {it}")));

        let document = |path| serde_json::from_str::<Value>(&text(path)).unwrap();
        let released = document(sandbox.path("comparison.json"));
        note("json", losses::of_values(&released, &document(export(&measurement, "json"))));
        let today = text(export(&measurement, "csv"));
        note("csv", losses::of_values(&cells(&text(sandbox.path("comparison.csv"))), &cells(&today)));
        note(
            "xlsx",
            losses::of_values(&sheets(&sandbox.path("comparison.xlsx")), &sheets(&export(&measurement, "xlsx"))),
        );
        for (format, file) in [
            ("md", "comparison.md"),
            ("html", "comparison.html"),
            ("pareto-svg", "pareto.svg"),
            ("latency-svg", "latency.svg"),
        ] {
            let (released, today) =
                (fixture::reworded(&wording(&text(sandbox.path(file)))), wording(&text(export(&measurement, format))));
            note(format, losses::of_lines(released.lines(), &today));
        }
        for format in ["pareto-png", "latency-png"] {
            assert!(fs::read(export("comparison.json", format)).unwrap().starts_with(b"\x89PNG"), "{format}");
        }
        release.assert_nothing_lost(&lost);
    }
}

/// By row and column, since programs rely on the order of the columns. New ones may follow them.
fn cells(csv: &str) -> Value {
    let rows = csv::ReaderBuilder::new().has_headers(false).from_reader(csv.as_bytes()).into_records();
    let cell = |text: &str| text.parse::<f64>().map_or_else(|_| json!(text), Value::from);
    let cells = |row: csv::StringRecord| row.iter().enumerate().map(|(at, it)| (at.to_string(), cell(it))).collect();
    Value::Array(rows.map(|row| cells(row.unwrap())).collect())
}

fn sheets(file: &std::path::Path) -> Value {
    let mut book: Xlsx<_> = calamine::open_workbook(file).unwrap();
    let cell = |cell: &calamine::Data| match cell {
        calamine::Data::Float(number) => json!(number),
        other => json!(fixture::reworded(&other.to_string())),
    };
    let cells = |sheet: calamine::Range<_>| -> Value {
        sheet.used_cells().map(|(row, column, it)| (format!("{row}:{column}"), cell(it))).collect()
    };
    book.worksheets().into_iter().map(|(name, sheet)| (name, cells(sheet))).collect()
}

/// What a reader sees of a page or a chart, with a line for each row of a table. The footer dates it.
fn wording(markup: &str) -> String {
    let body = markup.split_once("<body>").map_or(markup, |(_, body)| body).split("<footer>").next().unwrap();
    let body = body.replace("</tr>", "\n").replace("</text>", "\n");
    Vec::from_iter(body.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text))).join(" ")
}

#[test]
fn every_released_json_field_and_exit_status_is_still_given() {
    for release in Release::all() {
        release.assert_nothing_lost(&release.open().replay(&release.read("session.json")));
    }
}

#[test]
fn every_released_command_and_flag_is_still_offered() {
    let sandbox = Sandbox::new();
    for release in Release::all() {
        let mut lost = Vec::new();
        for (command, flags) in release.read("commands.json").as_object().unwrap() {
            let help = sandbox.run(&Vec::from_iter(command.split_whitespace().chain(["--help"])));
            // A command that has gone could be taken for an argument of the one above it.
            if help.status != 0 || !help.stdout.contains(&format!("Usage: olive-press {command}")) {
                lost.push(format!("the command `{command}` has gone"));
                continue;
            }
            let offered = flags_in(&help.stdout);
            let flags = flags.as_array().unwrap().iter().map(|flag| flag.as_str().unwrap().to_owned());
            lost.extend(
                flags.filter(|flag| !offered.contains(flag)).map(|flag| format!("`{command}` has lost {flag}")),
            );
        }
        release.assert_nothing_lost(&lost);
    }
}

/// A flag that takes a value ends in `=`, and is listed again with each of its choices.
fn flags_in(help: &str) -> Vec<String> {
    let mut flags = Vec::new();
    for entry in help.replace("\n      -", "\n  -").split("\n  -").skip(1).map(|entry| format!("-{entry}")) {
        let head = entry.split("  ").next().unwrap().trim();
        let names = head.split([' ', ',']).filter(|word| word.starts_with('-'));
        let names = Vec::from_iter(names.map(|name| format!("{name}{}", if head.contains('<') { "=" } else { "" })));
        let words = Vec::from_iter(entry.split_whitespace()).join(" ");
        let choices = words.split_once("[possible values: ").and_then(|(_, rest)| rest.split(']').next());
        let choices = choices.into_iter().flat_map(|all| all.split(", "));
        flags.extend(choices.map(|choice| format!("{}{choice}", names.last().unwrap())));
        flags.extend(names);
    }
    flags
}
