//! What a comparison rests on, and what can be said of any two of its models.

use std::collections::BTreeMap;

use press_records::{
    Conditions, Evidence, JobId, Metrics, Samples, ScoreMethod, ScoreSamples, Scores, Settings, Timestamp,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use specta::Type;

use crate::{
    Judgement,
    interval::Interval,
    scores::{drop, main_drop, scores},
    speedup::speedup,
};

/// Models that were measured together, or one that was never measured. An export holds these.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub taken_at: Option<Timestamp>,
    pub conditions: Option<Conditions>,
    pub labels: Vec<i64>,
    pub models: Vec<Entry>,
    /// The export that it was read from.
    #[serde(skip)]
    pub imported_from: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    /// The job that built it, on the machine that measured it.
    pub job: Option<JobId>,
    /// The others' agreement was measured against this one.
    pub is_baseline: bool,
    pub digest: Option<String>,
    /// Null, unless a job built it.
    pub recipe: Value,
    /// Those of the environment that built it.
    pub packages: BTreeMap<String, String>,
    pub metrics: Metrics,
    pub samples: Samples,
    /// The data that its job was given, if it was measured on other inputs. Only the first release did that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unused_data: Option<String>,
}

/// How a model was timed against another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Pairing {
    Together,
    /// Each was timed against the same third model.
    Chained,
    Apart,
}

/// One model in its session.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Member<'a> {
    pub session: &'a Session,
    pub entry: &'a Entry,
}

impl PartialEq for Member<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.entry, other.entry)
    }
}

impl Session {
    pub(crate) fn members(&self) -> impl Iterator<Item = Member<'_>> {
        self.models.iter().map(move |entry| Member { session: self, entry })
    }
}

impl<'a> Member<'a> {
    pub fn is_same_model(self, other: Self) -> bool {
        self == other || (self.entry.digest.is_some() && self.entry.digest == other.entry.digest)
    }

    pub fn own_baseline(self) -> Option<Self> {
        self.session.members().find(|member| member.entry.is_baseline && *member != self)
    }

    /// The other model, or a copy of it, as it was measured beside this one.
    fn beside(self, other: Self) -> Option<Self> {
        let others = || self.session.members().filter(|member| *member != self);
        others().find(|member| *member == other).or_else(|| others().find(|member| member.is_same_model(other)))
    }

    fn paired_with(self, other: Self) -> Option<Interval> {
        speedup(&other.entry.samples, &self.entry.samples, self.session.conditions.as_ref()?)
    }

    /// How many times faster it is than the other.
    pub fn speed_over(self, other: Self) -> (Option<Interval>, Pairing) {
        if let Some(beside) = self.beside(other) {
            return (self.paired_with(beside), Pairing::Together);
        }
        if !self.differences(other).is_empty() {
            return (None, Pairing::Apart);
        }
        if let Some(beside) = other.beside(self) {
            return (beside.paired_with(other), Pairing::Together);
        }
        let through = |third: Self| Some(self.paired_with(third)?.over(other.paired_with(other.beside(third)?)?));
        match self.session.members().filter(|member| *member != self).find_map(through) {
            Some(chained) => (Some(chained), Pairing::Chained),
            None => (None, Pairing::Apart),
        }
    }

    /// The scores that need no other model.
    pub fn own_scores(self) -> Vec<ScoreSamples> {
        self.entry.samples.scores.iter().filter(|it| !it.score.is_agreement).cloned().collect()
    }

    /// With its own baseline.
    fn agreements(self) -> impl Iterator<Item = &'a ScoreSamples> {
        self.entry.samples.scores.iter().filter(|it| it.score.is_agreement)
    }

    /// Its scores, with what it has lost against the other where they had the same inputs.
    pub fn scores_against(self, other: Self) -> Scores {
        let mut own = self.own_scores();
        let Some(other) = self.beside(other).or(self.has_same_inputs(other).then_some(other)) else {
            return scores(&own, &[]);
        };
        let is_baseline_of = |one: Self, of: Self| of.own_baseline().is_some_and(|it| it.is_same_model(one));
        if is_baseline_of(other, self) {
            own.extend(self.agreements().cloned());
            return scores(&own, &other.entry.samples.scores);
        }
        let mut evidence = self.evidence();
        if is_baseline_of(self, other) {
            own.extend(other.agreements().cloned());
            evidence.doubts = other.evidence().doubts;
        } else {
            own.extend(self.same_classes(other));
        }
        // What was found in the model holds whatever it is set against, and what was found in another does not.
        for samples in own.iter_mut().rev() {
            samples.score.evidence = std::mem::take(&mut evidence);
        }
        scores(&own, &other.entry.samples.scores)
    }

    fn evidence(self) -> Evidence {
        let mut all = self.entry.samples.scores.iter().map(|it| &it.score.evidence);
        let found = all.find(|it| **it != Evidence::default()).cloned().unwrap_or_default();
        Evidence { worst_part: String::new(), expected_drop: None, ..found }
    }

    /// Against the model that it was made from, whatever it is being compared with.
    pub fn judged(self, limits: &Settings, budget: Option<f64>) -> Judgement {
        let Some(scores) = self.own_baseline().map(|it| self.scores_against(it)) else { return Judgement::default() };
        budget.map_or_else(|| Judgement::of(&scores, limits), |it| Judgement::beside_budget(&scores, limits, it))
    }

    /// The agreement of two classifiers, neither of which was measured against the other.
    fn same_classes(self, other: Self) -> Option<ScoreSamples> {
        let (own, theirs) = (&self.entry.samples.classes, &other.entry.samples.classes);
        let mut measured = self.session.members().chain(other.session.members()).flat_map(Self::agreements);
        let like = measured.find(|it| it.method == ScoreMethod::Share).filter(|_| own.len() == theirs.len())?;
        let values = own.iter().zip(theirs).map(|(own, theirs)| f64::from(own == theirs && *own >= 0)).collect();
        Some(ScoreSamples { score: like.score.clone(), method: like.method, values, floor: None, inputs: None })
    }

    /// The drop of its main score, or else by how much less it agrees with a baseline that the two share.
    pub fn quality_behind(self, other: Self) -> Option<Interval> {
        let is_its_baseline = |model: Self| self.own_baseline().is_some_and(|it| it.is_same_model(model));
        let has_own_scores = self.entry.samples.scores.iter().any(|it| !it.score.is_agreement);
        if !has_own_scores && other.own_baseline().is_some_and(is_its_baseline) {
            return drop(self.agreements().next()?, other.agreements().next()?).filter(|_| self.has_same_inputs(other));
        }
        main_drop(&self.scores_against(other)).filter(|_| has_own_scores || is_its_baseline(other))
    }

    pub fn has_same_inputs(self, other: Self) -> bool {
        let digest = |member: Self| member.session.conditions.as_ref()?.inputs.digest.as_ref();
        std::ptr::eq(self.session, other.session) || (digest(self).is_some() && digest(self) == digest(other))
    }

    /// Each condition under which it was measured and the other was not: a name, its own value and the other's.
    pub fn differences(self, other: Self) -> Vec<(&'static str, String, String)> {
        let (Some(own), Some(theirs)) = (&self.session.conditions, &other.session.conditions) else {
            return Vec::new();
        };
        if std::ptr::eq(self.session, other.session) {
            return Vec::new();
        }
        let mut facts = Vec::from_iter(
            conditions(own).into_iter().zip(conditions(theirs)).map(|((name, own), (_, theirs))| (name, own, theirs)),
        );
        // A file's name may differ where its content does not, and models may shape the same inputs differently.
        let is_same = self.has_same_inputs(other) || own.inputs.digest.is_none() || theirs.inputs.digest.is_none();
        facts.retain(|(name, own, theirs)| if *name == "inputs" { !is_same } else { own != theirs });
        if facts.iter().any(|(name, ..)| ["inputs", "batch size"].contains(name)) {
            facts.retain(|(name, ..)| *name != "shape");
        }
        facts
    }
}

/// What a timing depends on, beside the model.
pub(crate) fn conditions(of: &Conditions) -> Vec<(&'static str, String)> {
    let Conditions { machine, inputs, .. } = of;
    let hardware = [of.gpu.clone(), machine.cpu.clone(), machine.cores.map(|cores| format!("{cores} logical cores"))];
    vec![
        ("machine", machine.name.clone()),
        ("hardware", Vec::from_iter(hardware.into_iter().flatten()).join(", ")),
        ("provider", of.provider.clone()),
        ("runtime", of.runtime.clone()),
        ("threads", of.threads.to_string()),
        (
            "inputs",
            format!("{} [{}]", inputs.name, inputs.digest.as_deref().and_then(|it| it.get(..6)).unwrap_or_default()),
        ),
        ("batch size", inputs.batch_size.to_string()),
        ("shape", inputs.shape.clone()),
    ]
}
