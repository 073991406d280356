//! For a pull request.

use super::{
    Compared,
    tables::{STATISTICS, Table},
};

pub fn markdown(compared: &Compared) -> String {
    let of = &compared.comparison;
    let list = |lines: Vec<String>| Vec::from_iter(lines.iter().map(|line| format!("- {}", escaped(line)))).join("\n");
    let folded = |title: &str, body: String| {
        if body.is_empty() { body } else { format!("<details><summary>{title}</summary>\n\n{body}\n\n</details>") }
    };
    let parts = [
        format!("**{}**", escaped(of.sentence.trim())),
        table(&of.figures(true), "--:"),
        list(of.caveats()),
        folded("More figures", table(&of.figures(false), "--:")),
        folded("What differs", table(&of.differences_table(), "---")),
        folded("Time by operator", table(&of.operators_table(), "--:")),
        folded("Method", format!("{}\n\n{STATISTICS}", list(compared.method()))),
    ];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n") + "\n"
}

pub(super) fn table(rows: &Table, alignment: &str) -> String {
    if rows.len() < 2 || rows[0].len() < 2 {
        return String::new();
    }
    let mut lines = Vec::from_iter(
        rows.iter().map(|row| format!("| {} |", Vec::from_iter(row.iter().map(|it| escaped(it))).join(" | "))),
    );
    lines.insert(1, format!("| --- |{}", format!(" {alignment} |").repeat(rows[0].len() - 1)));
    lines.join("\n")
}

pub(super) fn escaped(text: &str) -> String {
    let mut written = String::new();
    // At the start of a list's item, `- `, `+ `, `1. ` and `1) ` would start another list.
    let mut is_at_start = true;
    for letter in text.trim().chars() {
        if "\\`*_[]<>|~&#$@".contains(letter) || (is_at_start && "-+.)".contains(letter) && !is_figure(text)) {
            written.push('\\');
        }
        written.push(if letter.is_control() { ' ' } else { letter });
        is_at_start &= letter.is_ascii_digit();
    }
    written
}

fn is_figure(text: &str) -> bool {
    text.split_once('.')
        .is_some_and(|(whole, rest)| whole.parse::<u64>().is_ok() && rest.starts_with(|it: char| it.is_ascii_digit()))
}
