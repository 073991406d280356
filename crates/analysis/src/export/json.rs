//! The export that holds every sample, and can be compared again anywhere.

use press_records::{Error, Result, ScoreMethod, ScoreSamples};
use serde::{Deserialize, Serialize};

use super::Compared;
use crate::compare::{Comparison, Session};

/// What tells an export from any other JSON file.
pub const FORMAT: &str = "olive-press-comparison";
/// Rises only when a reader of the old form would misread the new one. Fields may be added.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Document<'a> {
    format: &'static str,
    version: u32,
    made_at: i64,
    #[serde(flatten)]
    comparison: &'a Comparison,
    sessions: &'a [Session],
}

pub fn document(compared: &Compared) -> Document<'_> {
    Document {
        format: FORMAT,
        version: VERSION,
        made_at: compared.made_at,
        comparison: &compared.comparison,
        sessions: &compared.sessions,
    }
}

/// Only the sessions are read. Everything else is worked out from them again.
pub fn read(text: &str, name: &str) -> Result<Vec<Session>> {
    #[derive(Deserialize)]
    struct Head {
        format: Option<String>,
        version: Option<u32>,
    }
    #[derive(Deserialize)]
    struct Body {
        sessions: Vec<Session>,
    }
    let refusal = |reason: String| {
        Error::new("not-a-comparison", format!("{name} is not a whole JSON export of a comparison: {reason}."))
            .hint("Export it again (olive-press compare --format json).")
    };
    let head: Head = serde_json::from_str(text).map_err(|fault| refusal(fault.to_string()))?;
    if head.format.as_deref() != Some(FORMAT) {
        return Err(refusal(format!("its `format` is not {FORMAT}")));
    }
    if head.version > Some(VERSION) {
        return Err(Error::new("export-newer", format!("{name} was written by a newer Olive Press."))
            .hint("Upgrade Olive Press."));
    }
    let Body { mut sessions } = serde_json::from_str(text).map_err(|fault| refusal(fault.to_string()))?;
    for session in &mut sessions {
        session.imported_from = Some(name.to_owned());
        let rounds = session.conditions.as_ref().map_or(0, |conditions| conditions.rounds as usize);
        for model in &mut session.models {
            let own = &mut model.samples;
            session.conditions.iter().for_each(|conditions| own.upgrade(&session.labels, conditions));
            let is_within = |values: &[f64], largest| values.iter().all(|it| it.abs() <= largest);
            let is_possible =
                own.scores.iter().all(is_possible) && is_within(&own.agreement, 1.0) && is_within(&own.losses, 100.0);
            if own.latency_ns.len() != rounds || own.latency_ns.contains(&0) || !is_possible {
                return Err(refusal(format!("the samples of {} have been changed", model.name)));
            }
        }
    }
    Ok(sessions)
}

fn is_possible(samples: &ScoreSamples) -> bool {
    let largest = match samples.method {
        _ if samples.score.is_agreement && samples.score.higher_is_better => 1.0,
        ScoreMethod::Share => 1.0,
        ScoreMethod::GeometricMean => 100.0,
        ScoreMethod::Mean | ScoreMethod::Bootstrap => 1e100,
    };
    let least = if samples.method == ScoreMethod::Share { 0.0 } else { -largest };
    samples.values.iter().all(|value| (least..=largest).contains(value))
}
