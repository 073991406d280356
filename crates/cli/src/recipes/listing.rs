//! Reports, passes, presets and the library, as text.

use console::measure_text_width;
use press_engine::recipes::{
    Catalogue, Finding, Kind, LibraryEntry, Preset, Report,
    catalogue::{Parameter, PassKind},
};

use crate::print::counted;

/// Of a longer line, such as a minified file's, no excerpt is shown.
const WIDEST_EXCERPT: usize = 160;

pub fn reports(reports: &[Report], text_of: impl Fn(&Report) -> String) -> String {
    let mut lines = Vec::new();
    for report in reports.iter().filter(|report| !report.problems.is_empty()) {
        let text = text_of(report);
        let source: Vec<&str> = text.lines().collect();
        for problem in &report.problems {
            lines.push(format!("{}:{}:{}: {}", report.path, problem.line, problem.column, remark(problem)));
            lines.extend(source.get(problem.line - 1).and_then(|line| excerpt(line, problem)));
            lines.extend((!problem.hint.is_empty()).then(|| format!("  hint: {}", problem.hint)));
            lines.push(String::new());
        }
    }
    let problems = || reports.iter().flat_map(|report| &report.problems);
    let errors = problems().filter(|problem| problem.is_error()).count();
    let of_kind = |kind| reports.iter().filter(|report| report.kind == kind).count();
    let kinds = [
        (Kind::Recipe, "recipe"),
        (Kind::Evaluation, "evaluation"),
        (Kind::Batch, "batch file"),
        (Kind::Other, "other file"),
    ];
    let checked: Vec<String> =
        kinds.iter().filter(|it| of_kind(it.0) > 0).map(|it| counted(of_kind(it.0), it.1)).collect();
    lines.push(match problems().count() {
        _ if reports.is_empty() => "No recipes were found.".to_owned(),
        0 => format!("{}: no problems.", checked.join(", ")),
        all => format!("{}: {}, {}.", checked.join(", "), counted(errors, "error"), counted(all - errors, "warning")),
    });
    lines.join("\n")
}

pub fn remark(problem: &Finding) -> String {
    format!("{} [{}]: {}", if problem.is_error() { "error" } else { "warning" }, problem.code, problem.message)
}

fn excerpt(line: &str, problem: &Finding) -> Option<String> {
    let is_of_the_file = problem.pointer.0.is_empty() && (problem.line, problem.column) == (1, 1);
    if line.len() > WIDEST_EXCERPT || is_of_the_file || line.contains("hf_") {
        return None;
    }
    let line = line.replace('\t', " ");
    let width = |column: usize| measure_text_width(&line.chars().take(column - 1).collect::<String>());
    let start = width(problem.column);
    let end = if problem.end_line == problem.line { width(problem.end_column) } else { start };
    Some(format!("  | {line}\n  | {}{}", " ".repeat(start), "^".repeat(end.saturating_sub(start).max(1))))
}

pub fn passes(catalogue: &Catalogue) -> String {
    let row = |pass: &PassKind| [pass.name.clone(), formats(pass)];
    table(catalogue.passes.iter().map(row).collect())
}

fn formats(pass: &PassKind) -> String {
    format!(
        "{} → {}{}",
        pass.takes.join(", "),
        pass.gives.join(", "),
        if pass.needs_gpu { "; needs a GPU" } else { "" }
    )
}

pub fn pass(pass: &PassKind) -> String {
    let describe = |parameter: &Parameter| {
        let default = match &parameter.default {
            _ if parameter.required => "; required".to_owned(),
            default if default.is_null() => String::new(),
            default => format!("; {default} by default"),
        };
        format!("\n{}: {}{default}\n  {}\n", parameter.name, parameter.describe(), parameter.help)
    };
    format!(
        "{} ({})\n{}\n{}",
        pass.name,
        formats(pass),
        pass.help,
        pass.parameters.iter().map(describe).collect::<String>()
    )
}

pub fn presets(presets: &[Preset]) -> String {
    table(presets.iter().map(|preset| [preset.name, preset.title, preset.description].map(str::to_owned)).collect())
}

pub fn entries(entries: &[LibraryEntry]) -> String {
    if entries.is_empty() {
        return "No recipes. `olive-press library import` keeps some.".to_owned();
    }
    let row = |entry: &LibraryEntry| {
        let provider = entry.provider.trim_end_matches("ExecutionProvider").to_owned();
        [entry.id.to_string(), entry.name.clone(), provider, entry.model.clone(), entry.passes.join(", ")]
    };
    let heading = ["ID", "NAME", "TARGET", "MODEL", "PASSES"].map(str::to_owned);
    table([heading].into_iter().chain(entries.iter().map(row)).collect())
}

fn table<const N: usize>(rows: Vec<[String; N]>) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0));
    let pad = |(cell, width): (&String, usize)| format!("{cell}{}", " ".repeat(width + 2 - measure_text_width(cell)));
    rows.iter().map(|row| format!("{}\n", row.iter().zip(widths).map(pad).collect::<String>().trim_end())).collect()
}
