//! One page that needs nothing else: no script, no font and no network.

use super::{
    Compared,
    tables::{STATISTICS, Table, date},
};
use crate::{chart, markup::markup};

const STYLE: &str = include_str!("report.css");

/// `columns` are the axes of its Pareto plot.
pub fn html(compared: &Compared, columns: Option<(usize, usize)>) -> String {
    let of = &compared.comparison;
    let class_of = |at: usize| match &of.rows[at] {
        row if of.winners.contains(&row.name) => "winner",
        row if !row.is_running() => "out",
        _ => "",
    };
    let list =
        |lines: Vec<String>| match String::from_iter(lines.iter().map(|line| format!("<li>{}</li>", markup(line)))) {
            items if items.is_empty() => items,
            items => format!("<ul>{items}</ul>"),
        };
    let recipes =
        of.rows.iter().map(|row| (row, &row.entry(&compared.sessions).recipe)).filter(|(_, recipe)| !recipe.is_null());
    let recipes = recipes.map(|(row, recipe)| {
        format!(
            "<details><summary>{}</summary><pre>{}</pre></details>",
            markup(&row.name),
            markup(&format!("{recipe:#}"))
        )
    });
    let sections = [
        ("Trade-off", columns.and_then(|columns| chart::pareto(of, columns)).unwrap_or_default()),
        ("Latency", chart::distribution(of, &compared.sessions).unwrap_or_default()),
        ("More figures", table(&of.figures(false), "figures", class_of)),
        ("Time by operator", table(&of.operators_table(), "figures", |_| "")),
        ("What differs", table(&of.differences_table(), "words", |_| "")),
        ("Method and machine", format!("{}<p>{STATISTICS}</p>", list(compared.method()))),
        ("Recipes", recipes.collect()),
    ];
    let sections =
        sections.iter().filter(|(_, body)| !body.is_empty()).map(|(title, body)| format!("<h2>{title}</h2>\n{body}\n"));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>Model comparison</title>\n<style>\n{STYLE}</style>\n</head>\n\
         <body>\n<main>\n<h1>Model comparison</h1>\n<p class=\"sentence\">{}</p>\n{}\n{}\n{}</main>\n\
         <footer>Olive Press {}, {}</footer>\n</body>\n</html>\n",
        markup(&of.sentence),
        table(&of.figures(true), "figures", class_of),
        list(of.caveats()),
        String::from_iter(sections),
        env!("CARGO_PKG_VERSION"),
        date(compared.made_at),
    )
}

fn table(rows: &Table, class: &str, class_of_row: impl Fn(usize) -> &'static str) -> String {
    let [head, body @ ..] = rows.as_slice() else { return String::new() };
    if body.is_empty() || head.len() < 2 {
        return String::new();
    }
    let cell = |text: &String| match text.split_once(" (").filter(|_| class == "figures") {
        Some((value, detail)) => format!("<td>{} <small>({}</small></td>", markup(value), markup(detail)),
        None => format!("<td>{}</td>", markup(text)),
    };
    let head = String::from_iter(head.iter().map(|text| format!("<th scope=\"col\">{}</th>", markup(text))));
    let body = body.iter().enumerate().map(|(at, row)| {
        let cells = String::from_iter(row[1..].iter().map(cell));
        format!("<tr class=\"{}\"><th scope=\"row\">{}</th>{cells}</tr>\n", class_of_row(at), markup(&row[0]))
    });
    format!(
        "<div class=\"{class}\" tabindex=\"0\"><table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{}</tbody></table></div>",
        String::from_iter(body)
    )
}
