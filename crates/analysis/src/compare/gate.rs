//! Whether models have really become worse than they were in an earlier export.

use press_records::{Error, Quality, Result, Settings};
use serde::Serialize;

use super::{Session, evidence::Member};
use crate::{disturbance, units::bytes};

/// A certain loss of quality that is smaller than this, in its unit, is no regression.
const LEAST_QUALITY_DROP: f64 = 0.1;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Gate {
    /// How many models were found in both.
    pub matched: usize,
    pub regressions: Vec<String>,
    /// What could not be set against the earlier export, and why.
    pub unchecked: Vec<String>,
    /// The models whose quality the earlier export has measured, and which cannot be held to that now.
    pub unproven: Vec<String>,
}

/// Models are matched by name, or as they are if each side has only one. `tolerance` is in percent.
pub fn regressions(now: &[Session], earlier: &[Session], tolerance: f64, limits: &Settings) -> Result<Gate> {
    if !(0.0..=1000.0).contains(&tolerance) {
        return Err(Error::new(
            "invalid-budget",
            format!("A tolerance must be from 0 to 1000 percent, not {tolerance}."),
        ));
    }
    let (now, mut earlier, mut gate) = (candidates(now), candidates(earlier), Gate::default());
    let is_single = now.len() == 1 && earlier.len() == 1;
    for member in now {
        match earlier.iter().position(|was| is_single || was.entry.name == member.entry.name) {
            Some(at) => gate.check(member, earlier.remove(at), 1.0 + tolerance / 100.0, limits),
            None => gate.unchecked.push(format!("{} is not in the earlier export.", member.entry.name)),
        }
    }
    if gate.matched == 0 {
        return Err(Error::new("nothing-to-compare", "No model has the name of one in the earlier export.")
            .hint("Give the jobs the same names (--name), or rename them."));
    }
    gate.unchecked.extend(earlier.iter().map(|was| format!("{} is only in the earlier export.", was.entry.name)));
    Ok(gate)
}

fn candidates(sessions: &[Session]) -> Vec<Member<'_>> {
    sessions
        .iter()
        .flat_map(Session::members)
        .filter(|member| !member.entry.is_baseline || member.entry.job.is_some())
        .collect()
}

impl Gate {
    pub fn passes(&self) -> bool {
        self.regressions.is_empty() && self.unproven.is_empty()
    }

    fn check(&mut self, now: Member, was: Member, allowed: f64, limits: &Settings) {
        let name = &now.entry.name;
        self.matched += 1;
        if let (Some(size), Some(before)) = (now.entry.metrics.size_bytes, was.entry.metrics.size_bytes)
            && size as f64 > before as f64 * allowed
        {
            self.regressions.push(format!("{name} has grown from {} to {}.", bytes(before), bytes(size)));
        }

        // Times drift from day to day, so each is taken as a ratio to its own baseline. The hardware must be the same,
        // but a CI machine has a new name each time, and a new runtime is a change that the gate is there to judge.
        let others = now.differences(was).into_iter().map(|(name, ..)| name);
        let others = Vec::from_iter(others.filter(|name| !["machine", "runtime"].contains(name)));
        let speedup = |member: Member| member.speed_over(member.own_baseline()?).0;
        match speedup(now).zip(speedup(was)) {
            _ if now.entry.is_baseline => {}
            _ if !others.is_empty() => self
                .unchecked
                .push(format!("The speed of {name}: it was measured with other {} than before.", others.join(", "))),
            None => {
                self.unchecked.push(format!("The speed of {name}: it was not timed against a baseline both times."))
            }
            Some((own, before)) if own.over(before).high < 1.0 / allowed => {
                let is_disturbed = |it: Member| it.session.conditions.as_ref().and_then(disturbance).is_some();
                let cause = match (is_disturbed(was), is_disturbed(now)) {
                    (true, _) => {
                        " The earlier timing was on a busy machine, which may be the cause. Export one from a quiet machine."
                    }
                    (_, true) => " The machine was busy, which may be the cause. Measure again on a quiet machine.",
                    _ => "",
                };
                self.regressions.push(format!(
                    "The speed-up of {name} has fallen from {:.2}× to {:.2}×.{cause}",
                    before.estimate, own.estimate
                ));
            }
            Some(_) => {}
        }

        let (judged, before) = (now.judged(limits, None), was.judged(limits, None).quality);
        let finding = judged.finding().map(|it| format!(": {it}")).unwrap_or_default();
        let behind = now.quality_behind(was).filter(|_| now.entry.unused_data.is_none());
        if behind.is_none() && !now.entry.is_baseline && !was.entry.samples.scores.is_empty() {
            self.unproven.push(name.clone());
        }
        match behind {
            _ if judged.quality == Quality::Degraded && before != Quality::Degraded => {
                self.regressions.push(format!("The quality of {name} is now degraded{finding}."));
            }
            _ if judged.quality == Quality::Unknown && before == Quality::Kept && !finding.is_empty() => {
                self.regressions.push(format!("The quality of {name} is now unknown{finding}."));
            }
            Some(lost) if lost.low > 0.0 && lost.estimate > LEAST_QUALITY_DROP => {
                self.regressions.push(format!(
                    "The quality of {name} has dropped by {:.2} ({:.2} to {:.2}).",
                    lost.estimate, lost.low, lost.high
                ));
            }
            None if !now.entry.is_baseline => {
                self.unchecked
                    .push(format!("The quality of {name}: that needs the same inputs as before, and either labels or the same baseline."));
            }
            _ if judged.quality == Quality::Unknown && !finding.is_empty() => {
                self.unchecked.push(format!("The quality of {name}{finding}."));
            }
            _ => {}
        }
    }
}
