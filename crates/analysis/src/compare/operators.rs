//! The time of each operator type in each model, and the nodes that fell back to the CPU.

use std::collections::BTreeSet;

use serde::Serialize;
use specta::Type;

use super::{Cell, Row, evidence::Member};
use crate::units::milliseconds;

const CPU: &str = "CPUExecutionProvider";

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct OperatorRow {
    pub operator: String,
    /// For each model: milliseconds in one call, with the number of nodes as the detail.
    pub cells: Vec<Cell>,
}

/// Nodes of one type that ran on the CPU, though another provider was asked for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
pub struct Fallback {
    pub model: String,
    pub operator: String,
    pub nodes: Vec<String>,
}

/// The one that takes longest in any model comes first.
pub fn by_type(members: &[Member]) -> Vec<OperatorRow> {
    let types: BTreeSet<&String> =
        members.iter().flat_map(|member| &member.entry.samples.operators).map(|it| &it.operator).collect();
    let cell = |member: &Member, operator: &String| {
        let own = member.entry.samples.operators.iter().filter(|it| it.operator == *operator);
        match own.fold((0, 0.0), |(nodes, ms), it| (nodes + it.nodes.len(), ms + it.call_ns as f64 / 1e6)) {
            (0, _) => Cell { text: "–".to_owned(), ..Cell::default() },
            (nodes, ms) => {
                let detail = format!("{nodes} {}", if nodes == 1 { "node" } else { "nodes" });
                Cell { value: Some(ms), interval: None, text: milliseconds(ms), detail }
            }
        }
    };
    let row = |operator: &String| OperatorRow {
        operator: operator.clone(),
        cells: members.iter().map(|member| cell(member, operator)).collect(),
    };
    let mut rows = Vec::from_iter(types.into_iter().map(row));
    let longest = |row: &OperatorRow| row.cells.iter().filter_map(|cell| cell.value).fold(0.0, f64::max);
    rows.sort_by(|a, b| longest(b).total_cmp(&longest(a)));
    rows
}

pub fn fallbacks(members: &[Member], rows: &[Row]) -> Vec<Fallback> {
    let elsewhere = members
        .iter()
        .zip(rows)
        .filter(|(member, _)| member.session.conditions.as_ref().is_some_and(|it| it.provider != CPU));
    let of_model = elsewhere.flat_map(|(member, row)| {
        let on_cpu = member.entry.samples.operators.iter().filter(|it| it.provider == CPU);
        on_cpu.map(|it| Fallback { model: row.name.clone(), operator: it.operator.clone(), nodes: it.nodes.clone() })
    });
    of_model.collect()
}

impl std::fmt::Display for Fallback {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const MOST_NAMED: usize = 5;
        let more = if self.nodes.len() > MOST_NAMED { ", …" } else { "" };
        let named = self.nodes[..self.nodes.len().min(MOST_NAMED)].join(", ");
        write!(
            out,
            "In {}, {} of the {} nodes fell back to the CPU: {named}{more}",
            self.model,
            self.nodes.len(),
            self.operator
        )
    }
}
