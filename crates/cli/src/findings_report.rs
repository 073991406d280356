//! What a search or a repair has found, as text for people.

use press_engine::units;
use press_records::{Candidate, Fate, Findings, Metrics, Repair, Standing};

use crate::print::table;

const MOST_NODES: usize = 12;

pub fn findings(found: &Findings) -> String {
    let head =
        ["Job", "Candidate", "Speed-up", "Size", "Quality drop", "Rows", "Budget", ""].map(str::to_owned).to_vec();
    let rows = Vec::from_iter([head].into_iter().chain(found.candidates.iter().map(candidate)));
    let not_tried = (!found.not_tried.is_empty())
        .then(|| format!("Not tried: {}. To try them too, add --all-candidates.", found.not_tried.join("; ")));
    let parts = [(found.candidates.len() > 1).then(|| table(&rows)), not_tried, found.repair.as_ref().map(repair)];
    String::from_iter(parts.into_iter().flatten().map(|part| format!("\n{part}\n")))
}

fn candidate(Candidate { job, name, fate, reason, metrics, rows, standing, .. }: &Candidate) -> Vec<String> {
    let standing = standing.map_or("", |it| match it {
        Standing::Met => "met",
        Standing::Missed => "missed",
        Standing::CannotTell => "cannot tell",
    });
    let fate = match fate {
        Fate::Chosen => "The choice.",
        Fate::Front => "On the Pareto front. ",
        _ => "",
    };
    let size = metrics.size_bytes.map(units::bytes).unwrap_or_default();
    let rows = if *rows > 0 { rows.to_string() } else { String::new() };
    let why = format!("{fate}{}", reason.lines().next().unwrap_or_default());
    vec![job.to_string(), name.clone(), speedup(metrics), size, quality_drop(metrics), rows, standing.to_owned(), why]
}

fn repair(Repair { of, pass, nodes, trials, .. }: &Repair) -> String {
    let row = |cells: &[&str]| Vec::from_iter(cells.iter().map(|cell| (*cell).to_owned()));
    let mut ranked = vec![row(&["Error", "Operator", "Node", ""])];
    ranked.extend(nodes.iter().take(MOST_NODES).map(|node| {
        row(&[&error(node.error), &node.operator, &node.name, if node.excluded { "excluded" } else { "" }])
    }));
    let mut tried = vec![row(&["Excluded", "Speed-up", "Quality drop", "Rows", ""])];
    tried.extend(trials.iter().map(|it| {
        let (excluded, rows) = (it.excluded.to_string(), it.rows.to_string());
        row(&[
            &excluded,
            &speedup(&it.metrics),
            &quality_drop(&it.metrics),
            &rows,
            if it.within_budget { "enough" } else { "" },
        ])
    }));
    let shown = nodes.len().min(MOST_NODES);
    format!(
        "The worst {shown} of the {} nodes that `{pass}` changed in job {of}:\n{}\n\n{}",
        nodes.len(),
        table(&ranked),
        table(&tried)
    )
}

/// The launcher cuts errors off at a thousand times the right result.
fn error(share: f64) -> String {
    if share > 9.99 { "over 999%".to_owned() } else { units::percent(share) }
}

fn speedup(of: &Metrics) -> String {
    of.speedup.map(|speedup| format!("{speedup:.2}×")).unwrap_or_default()
}

fn quality_drop(of: &Metrics) -> String {
    let interval = of.quality_drop.zip(of.quality_drop_low.zip(of.quality_drop_high));
    interval.map(|(drop, (low, high))| format!("{drop:.2} ({low:.2} to {high:.2})")).unwrap_or_default()
}
