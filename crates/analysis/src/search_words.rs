//! What a search says of its budget, of each candidate, and of having found nothing.

use press_records::{AgreementKind, Candidate, DropUnit, Fate, Metrics, Scores, Search, SearchGoal, Standing};

use crate::units::{bytes, milliseconds, thousands};

pub(crate) const CLEARLY_OVER: &str = "It clearly misses the quality budget.";
pub(crate) const WOULD_SETTLE: &str = "would settle it.";
/// Past this, "more rows" is no advice.
const MOST_ROWS: f64 = 200_000.0;

/// As in "1 point of accuracy", or with no scores to name, "1 point".
pub fn amount(value: f64, scores: &Scores, with_name: bool) -> String {
    let figure = format!("{value:.2}");
    let figure = figure.trim_end_matches('0').trim_end_matches('.');
    let unit = match scores.drop_unit() {
        DropUnit::Percent => "%",
        DropUnit::Points if figure == "1" => " point",
        DropUnit::Points => " points",
    };
    format!("{figure}{unit}{}", if with_name { format!(" of {}", score_name(scores)) } else { String::new() })
}

fn score_name(scores: &Scores) -> String {
    match scores.main().map(|it| &it.score) {
        Some(score) if score.label == AgreementKind::Cosine.score().label => {
            "cosine similarity with the original".to_owned()
        }
        Some(score) if score.is_agreement => "agreement with the original".to_owned(),
        // F1 and Spearman keep their capitals.
        Some(score) if score.phrase.starts_with(&score.label) => score.label.clone(),
        Some(score) if score.label.chars().skip(1).all(|it| it.is_lowercase() || it == ' ') => {
            score.label.to_lowercase()
        }
        Some(score) => score.label.clone(),
        None => "quality".to_owned(),
    }
}

/// A measured drop of the main score, on so many rows.
pub struct Loss<'a> {
    pub metrics: &'a Metrics,
    pub scores: &'a Scores,
    pub rows: u32,
}

impl Loss<'_> {
    /// A clause that can start a sentence.
    pub fn seen(&self) -> String {
        match self.metrics.quality_drop.unwrap_or(0.0) {
            ..0.005 => format!("No loss of {} was seen", score_name(self.scores)),
            drop => format!("It lost {}", amount(drop, self.scores, true)),
        }
    }

    /// Of a candidate that its quality has kept from being the choice.
    pub fn in_selection(&self, budget: f64) -> String {
        let seen = format!("{} on the {} rows that the choice was made on", self.seen(), thousands(self.rows.into()));
        match self.metrics.quality_drop > Some(budget) {
            true => format!("{seen}, which is over the budget."),
            false => format!("{seen}, but by its other figures it is likely to lose more than the budget."),
        }
    }

    /// `data_rows` are those of the user's data, of which these may be a part. `has_doubts` is of more than this score.
    pub fn against(&self, budget: f64, standing: Standing, has_doubts: bool, data_rows: Option<u32>) -> String {
        let [drop, low, high] =
            [self.metrics.quality_drop, self.metrics.quality_drop_low, self.metrics.quality_drop_high]
                .map(Option::unwrap_or_default);
        let (seen, rows, of) = (self.seen(), thousands(self.rows.into()), |it| amount(it, self.scores, false));
        match standing {
            Standing::Met => format!("{seen}, and {rows} rows show that it is within the budget of {}.", of(budget)),
            Standing::Missed if low > budget => {
                format!("{seen} on {rows} rows, which is over the budget of {}.", of(budget))
            }
            Standing::Missed => {
                format!("{seen} on {rows} rows, but it is damaged in a way that this score does not show.")
            }
            Standing::CannotTell if has_doubts && high <= budget => {
                format!("{seen} on {rows} rows, but there is not enough evidence to call it intact.")
            }
            Standing::CannotTell => {
                // An interval narrows with the root of the rows.
                let more = ((high - drop) / (budget - drop.max(0.0)).abs()).powi(2).max(1.5);
                let needed = more * f64::from(data_rows.unwrap_or(self.rows));
                let step = 10_f64.powf(needed.log10().floor() - 1.0).max(1.0);
                let advice = match (needed < MOST_ROWS, data_rows) {
                    (true, Some(_)) => {
                        format!("Data of about {} rows", thousands(((needed / step).ceil() * step) as u64))
                    }
                    (true, None) => format!("About {} rows", thousands(((needed / step).ceil() * step) as u64)),
                    (false, _) => {
                        format!("The loss that was seen is so near the budget of {} that few data sets", of(budget))
                    }
                };
                let doubt = if drop > budget {
                    let (budget, low, high) = (of(budget), of(low.max(0.0)), of(high));
                    format!(
                        "which is over the budget of {budget}, but on {rows} rows the true loss may be anywhere from {low} to {high}"
                    )
                } else {
                    let rows = if data_rows.is_some() {
                        format!("the {rows} rows that it was checked on")
                    } else {
                        format!("{rows} rows")
                    };
                    format!("but {rows} cannot rule out a loss of {}", of(high))
                };
                format!("{seen}, {doubt}. {advice} {WOULD_SETTLE}")
            }
        }
    }
}

/// As in "at most 1 point of accuracy lost, and a size of at most 100 MB".
pub fn limits(asked: &Search, scores: &Scores) -> String {
    let gain = if asked.goal == SearchGoal::Speed { "faster" } else { "smaller" };
    let mut limits = format!("{gain}, with a loss of at most {}", amount(asked.max_quality_drop, scores, true));
    limits.extend(asked.max_size_bytes.map(|it| format!(", in at most {}", bytes(it))));
    limits.extend(asked.max_latency_ms.map(|it| format!(", at a latency of at most {}", milliseconds(it))));
    limits
}

/// Whether its figures are from the same rows as the choice's, and no others decided its fate.
pub fn is_finalist(candidate: &Candidate) -> bool {
    candidate.fate == Fate::Chosen || (candidate.fate == Fate::Front && candidate.reason.is_empty())
}

/// What became of it, in the one account that every table gives.
pub fn account(candidate @ Candidate { metrics, scores, rows, reason, .. }: &Candidate, has_ended: bool) -> String {
    let loss = Loss { metrics, scores, rows: *rows };
    match (candidate.fate, candidate.standing) {
        (Fate::Front, _) if reason.is_empty() && !has_ended => "Still in the running.".to_owned(),
        (Fate::Chosen, _) => "The choice.".to_owned(),
        (Fate::Front, _) if reason.is_empty() => "A runner-up.".to_owned(),
        (Fate::NotBuilt, _) => format!("It could not be tried. {}", reason.lines().next().unwrap_or_default()),
        (_, Some(Standing::Missed)) if reason == CLEARLY_OVER => {
            format!("{} on {} rows, which is clearly over the budget.", loss.seen(), thousands((*rows).into()))
        }
        _ => reason.clone(),
    }
}
