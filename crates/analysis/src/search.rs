//! Which candidates of a search go on, and which is chosen. The method is in `docs/reference/optimizing.md`.

use press_records::{Error, Metrics, Quality, Scores, Search, SearchGoal, Settings, Speed, Standing};

use crate::{
    Judgement,
    interval::{Interval, Z},
    quality::ROUNDING,
    scores::main_drop,
    search_words::{CLEARLY_OVER, Loss, WOULD_SETTLE},
    units,
    verdict::speed,
};

pub const OVER_BUDGET: &str = "It lost more than the budget on the rows that the choice was made on.";
/// Screening times a model briefly, so only a lead as large as this counts there.
const CLEARLY_FASTER: f64 = 1.15;
/// Closer than this on the goal, the one that agrees best with the baseline is chosen.
pub const TIE: f64 = 1.03;
/// A repair gives some of the gain back, so it needs this lead over the choice to be worth its time.
const WORTH_REPAIRING: f64 = 1.25;
/// What a language model loses is spread over its layers. Past this many budgets, nearly all would need more bits.
const MOST_BUDGETS: f64 = 5.0;
/// How far an expected drop may be off: as a standard deviation, this share of itself and this many points.
const EXPECTED_WITHIN: (f64, f64) = (0.5, 0.1);
const FEWEST_ANSWERS: f64 = 5.0;
/// A search for the fewest nodes ends when it is within this share of them.
const NEAR_ENOUGH: usize = 8;

pub fn standing(of: &Metrics, budget: f64) -> Option<Standing> {
    Some(match (of.quality_drop_low?, of.quality_drop_high?) {
        (_, high) if high <= budget + ROUNDING => Standing::Met,
        (low, _) if low > budget => Standing::Missed,
        _ => Standing::CannotTell,
    })
}

pub fn within_budget(of: &Metrics, budget: f64) -> bool {
    of.quality_drop.is_some_and(|drop| drop <= budget + ROUNDING)
}

pub fn is_faster(of: &Metrics) -> bool {
    speed(of) == Speed::Faster
}

/// A model against the budget, and before the judge for all that its main score does not show.
pub struct Assessment {
    pub standing: Option<Standing>,
    pub judgement: Judgement,
    /// Its drop is within the budget, and it is not damaged.
    pub passes: bool,
    /// The drop, and what its interval says of the budget.
    pub sentence: String,
    /// The first part of that.
    loss: String,
}

impl Assessment {
    pub fn of(metrics: &Metrics, scores: &Scores, limits: &Settings, budget: f64, rows: u32) -> Self {
        Self::of_part(&Loss { metrics, scores, rows }, limits, budget, None)
    }

    /// `data_rows` are those of the user's data, of which it was measured on a part.
    pub fn of_part(loss: &Loss, limits: &Settings, budget: f64, data_rows: Option<u32>) -> Self {
        let judgement = Judgement::beside_budget(loss.scores, limits, budget);
        let has_doubts = !judgement.reasons.is_empty();
        let standing = standing(loss.metrics, budget).map(|by_drop| match by_drop {
            _ if judgement.quality == Quality::Degraded => Standing::Missed,
            Standing::Met if has_doubts => Standing::CannotTell,
            _ => by_drop,
        });
        let unmeasured = || "Its quality could not be measured".to_owned();
        Self {
            sentence: standing.map_or_else(|| unmeasured() + ".", |it| loss.against(budget, it, has_doubts, data_rows)),
            loss: standing.map_or_else(unmeasured, |_| loss.seen()),
            passes: within_budget(loss.metrics, budget) && judgement.quality != Quality::Degraded,
            standing,
            judgement,
        }
    }

    /// Of figures from the rows that made it the choice, which flatter it.
    #[must_use]
    pub fn unchecked(self) -> Self {
        let loss = &self.loss;
        let sentence =
            format!("{loss}, but no time was left to check that on other rows, so it may be over the budget.");
        Self { standing: Some(Standing::CannotTell), sentence, ..self }
    }

    /// What must be said before it is offered, with what would settle it. It ends in a space, or is empty.
    pub fn warning(&self, subject: &str) -> String {
        let has_advice = |it: &&Error| it.code == "too-few-rows" && self.sentence.ends_with(WOULD_SETTLE);
        let hint = self.judgement.reasons.first().filter(|it| !has_advice(it)).map_or("", |it| it.hint.as_str());
        let warning = self.judgement.with_reason().map(|it| format!("The quality of {subject} is {it}. {hint}"));
        warning.map(|it| format!("{} ", it.trim_end())).unwrap_or_default()
    }
}

/// Its figures as the rules below take them. Where the distance between probabilities lets a drop be expected, that and
/// the measured drop are weighed by their precision, so a few rows do not decide by one or two answers.
pub fn for_choosing(measured: &Metrics, scores: &Scores) -> Metrics {
    let Some((expected, Interval { estimate, low, high })) = expected_drop(scores).zip(main_drop(scores)) else {
        return measured.clone();
    };
    let variances = [expected * EXPECTED_WITHIN.0 + EXPECTED_WITHIN.1, (high - low) / 2.0 / Z].map(|it| it * it);
    let likely = (expected * variances[1] + estimate * variances[0]) / (variances[0] + variances[1]);
    Metrics { quality_drop: Some(likely.clamp(low, high)), agreement: Some(1.0 - expected / 100.0), ..measured.clone() }
}

/// Its drop over the rows of two rounds together, each given with its count of rows, if that is over the budget.
/// Where the budget is only a few answers of a classifier, the count of answers does not decide.
pub fn over_budget_overall(rounds: [(&Metrics, u32); 2], scores: &Scores, budget: f64) -> Option<f64> {
    let rows = f64::from(rounds[0].1 + rounds[1].1);
    let drop = rounds.iter().map(|(it, own)| Some(it.quality_drop? * f64::from(*own) / rows)).sum::<Option<f64>>()?;
    let is_by_chance = expected_drop(scores).is_some()
        && rows * budget / 100.0 < FEWEST_ANSWERS
        && standing(rounds[1].0, budget) != Some(Standing::Missed);
    (drop > budget + ROUNDING && !is_by_chance).then_some(drop)
}

fn expected_drop(scores: &Scores) -> Option<f64> {
    scores.0.iter().find_map(|it| it.score.evidence.expected_drop)
}

/// Why a few rows are enough to drop it, if they are.
pub fn clear_loss(own: &Metrics, all: &[&Metrics], asked: &Search) -> Option<String> {
    if standing(own, asked.max_quality_drop) == Some(Standing::Missed) {
        return Some(CLEARLY_OVER.to_owned());
    }
    let leads = |other: &&&Metrics| {
        within_budget(other, asked.max_quality_drop)
            && other.agreement >= own.agreement
            && other.size_bytes <= own.size_bytes
            && other.speedup_low > own.speedup_high.map(|high| high * CLEARLY_FASTER)
    };
    let is_slow = asked.goal == SearchGoal::Speed && own.speedup_high.is_some_and(|high| high * CLEARLY_FASTER < 1.0);
    too_large(own, asked).or_else(|| is_slow.then(|| "It is clearly slower than the original.".to_owned())).or_else(
        || all.iter().find(leads).map(|_| "Another candidate is clearly faster, and no larger or worse.".to_owned()),
    )
}

/// Why it cannot be the choice, if it cannot.
pub fn obstacle(own: &Metrics, asked: &Search) -> Option<String> {
    let loses = (!within_budget(own, asked.max_quality_drop)).then(|| match own.quality_drop {
        Some(_) => OVER_BUDGET.to_owned(),
        None => "Its quality could not be measured.".to_owned(),
    });
    loses.or_else(|| beside_quality(own, asked))
}

fn beside_quality(own: &Metrics, asked: &Search) -> Option<String> {
    let too_slow = asked.max_latency_ms.filter(|most| own.latency_ms.is_none_or(|latency| latency > *most));
    let no_gain = match asked.goal {
        SearchGoal::Speed => (!is_faster(own)).then_some("It is no faster than the original."),
        SearchGoal::Size => (gain(own, asked) < TIE).then_some("It is no smaller than the original."),
    };
    too_large(own, asked)
        .or_else(|| too_slow.map(|most| format!("It takes more than {}.", units::milliseconds(most))))
        .or_else(|| no_gain.map(str::to_owned))
}

fn too_large(own: &Metrics, asked: &Search) -> Option<String> {
    let most = asked.max_size_bytes.filter(|most| own.size_bytes.is_none_or(|size| size > *most))?;
    Some(format!("It is larger than {}.", units::bytes(most)))
}

fn gain(of: &Metrics, asked: &Search) -> f64 {
    if asked.goal == SearchGoal::Speed { of.speedup } else { of.compression }.unwrap_or(0.0)
}

/// Agreement settles a tie, since it varies far less from one sample of rows to the next than a score against labels does.
pub fn choose(all: &[&Metrics], asked: &Search) -> Option<usize> {
    let eligible = || (0..all.len()).filter(|&at| obstacle(all[at], asked).is_none());
    let best = eligible().map(|at| gain(all[at], asked)).fold(0.0, f64::max);
    let merit = |at: &usize| (all[*at].agreement.unwrap_or(0.0), gain(all[*at], asked));
    let tied = eligible().filter(|&at| gain(all[at], asked) * TIE >= best);
    tied.max_by(|a, b| merit(a).partial_cmp(&merit(b)).unwrap_or(std::cmp::Ordering::Equal))
}

/// Whether no other is at least as good in speed, size and quality, and better in one. A lead in speed or size that
/// is a tie makes up for no loss of quality, and is not worth the time that checking it takes.
pub fn is_on_front(own: &Metrics, all: &[&Metrics]) -> bool {
    let merits = |of: &Metrics| [of.speedup, of.compression, of.quality_drop.map(|drop| -drop)];
    let own = merits(own);
    !all.iter().map(|other| merits(other)).any(|other| {
        let tie = if other[2] > own[2] { TIE } else { 1.0 };
        other != own && other[2] >= own[2] && (0..2).all(|at| other[at].map(|it| it * tie) >= own[at])
    })
}

/// Of those that only their quality keeps out and that would beat the choice by far, the least damaged.
pub fn worth_repairing(all: &[&Metrics], choice: Option<&Metrics>, asked: &Search) -> Option<usize> {
    let to_beat = choice.map_or(1.0, |choice| gain(choice, asked)) * WORTH_REPAIRING;
    let could = |at: &usize| {
        let own = all[*at];
        let is_hopeless =
            own.tokens_per_second.is_some() && own.quality_drop > Some(MOST_BUDGETS * asked.max_quality_drop);
        own.quality_drop > Some(asked.max_quality_drop)
            && !is_hopeless
            && beside_quality(own, asked).is_none()
            && gain(own, asked) > to_beat
    };
    let drop = |at: &usize| all[*at].quality_drop.unwrap_or(0.0);
    (0..all.len()).filter(could).min_by(|a, b| drop(a).total_cmp(&drop(b)))
}

/// Of candidates that cannot be chosen: the least damaged that only its quality keeps out, with a budget that it would
/// be within, or else the one that gains most.
pub fn nearest_miss(all: &[&Metrics], asked: &Search) -> Option<(usize, Option<f64>)> {
    let drop = |at: &usize| all[*at].quality_drop.unwrap_or(f64::INFINITY);
    let measured = || (0..all.len()).filter(|at| drop(at).is_finite());
    let near =
        measured().filter(|at| beside_quality(all[*at], asked).is_none()).min_by(|a, b| drop(a).total_cmp(&drop(b)));
    // With some room, since the next search measures it again.
    let wider = |at| (drop(&at).max(asked.max_quality_drop) * 1.25 * 2.0).floor() / 2.0 + 0.5;
    let best = || measured().max_by(|a, b| gain(all[*a], asked).total_cmp(&gain(all[*b], asked)));
    near.map(|at| (at, Some(wider(at).min(100.0)))).or_else(|| best().map(|at| (at, None)))
}

/// Looks for the fewest of the worst nodes whose exclusion is enough. The steps are in proportion, since a few often are.
#[derive(Debug, Clone, Copy)]
pub struct Fewest {
    /// The least that may be enough, and the least that is known to be, or one more than there are.
    range: (usize, usize),
    count: usize,
}

impl Fewest {
    pub fn among(count: usize, least: usize) -> Self {
        Self { range: (least, count + 1), count }
    }

    pub fn to_try(self) -> Option<usize> {
        let (low, high) = self.range;
        let slack = if self.found().is_some() { high / NEAR_ENOUGH } else { 0 };
        // Where none may be enough, that is likely, and one trial then settles it.
        (low + slack < high).then(|| (low * high).isqrt().clamp(low, high - 1))
    }

    pub fn learn(&mut self, tried: usize, was_enough: bool) {
        self.range = if was_enough { (self.range.0, tried) } else { (tried + 1, self.range.1) };
    }

    pub fn found(self) -> Option<usize> {
        (self.range.1 <= self.count).then_some(self.range.1)
    }
}
