//! What a search or a repair has found, as text for people.

use press_engine::units;
use press_records::{Candidate, Findings, Job, Metrics, Repair};

use crate::print::table;

const MOST_NODES: usize = 12;

pub fn findings(found: &Findings, Job { id, can, .. }: &Job) -> String {
    let (finalists, others): (Vec<_>, Vec<_>) = found.candidates.iter().partition(|it| it.is_finalist);
    let listed = |all: &[&Candidate], first: &str, quality: Option<String>| {
        let head = ["Job", first, "Speed-up", "Size"]
            .map(str::to_owned)
            .into_iter()
            .chain(quality)
            .chain([String::new()])
            .collect();
        let has_table = !all.is_empty() && found.candidates.len() > 1;
        has_table.then(|| table(&Vec::from_iter([head].into_iter().chain(all.iter().map(|it| candidate(it))))))
    };
    let lost = finalists.first().map(|it| format!("Lost on {} rows, in {}", it.rows, it.scores.drop_unit().name()));
    let not_tried = (!found.not_tried.is_empty())
        .then(|| format!("Not tried: {}. To try them too, add --all-candidates.", found.not_tried.join("; ")));
    let wider = found.wider_budget.map(|it| {
        format!("The nearest miss would be within a wider budget. To search with that: olive-press rerun {id} --max-quality-drop {it}")
    });
    let more_data =
        can.search_on_more_data.then(|| format!("To search again on more data: olive-press rerun {id} --data FILE"));
    let tables = [listed(&finalists, "Candidate", lost), listed(&others, "Ruled out", None)];
    // A search's repair matters only if it has won.
    let has_won = found.candidates.first().is_none_or(|it| it.name.ends_with(", repaired"));
    let parts =
        tables.into_iter().chain([wider, more_data, not_tried, found.repair.as_ref().filter(|_| has_won).map(repair)]);
    String::from_iter(parts.flatten().map(|part| format!("\n{part}\n")))
}

fn candidate(Candidate { job, name, metrics, account, is_finalist, .. }: &Candidate) -> Vec<String> {
    let size = metrics.size_bytes.map(units::bytes).unwrap_or_default();
    let figures = [job.to_string(), name.clone(), speedup(metrics), size];
    figures.into_iter().chain(is_finalist.then(|| quality_drop(metrics))).chain([account.clone()]).collect()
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
        "The worst {shown} of the {} nodes that `{pass}` changed in job {of}:\n{}\n\nThe trials, in the order in which they were run:\n{}",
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
