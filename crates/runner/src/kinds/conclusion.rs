//! What is said of a search's choice.

use press_analysis::{Judgement, search::Assessment, search_words, units};
use press_records::{Candidate, Conditions, Error, JobId, Quality, Scores, Search, SearchGoal, Settings};

pub struct Choice<'a> {
    pub candidate: &'a Candidate,
    pub assessment: Assessment,
    /// It runs on OpenVINO, which the user has not asked for.
    pub needs_other_runtime: bool,
    pub for_onnx_runtime: Option<&'a Candidate>,
    pub conditions: Option<&'a Conditions>,
}

impl Choice<'_> {
    pub fn sentence(&self, limits: &Settings) -> String {
        let judged = Judgement::of(&self.candidate.scores, limits);
        // Either it is past the usual limits, or a doubt is told apart, by the budget's own rule.
        let (warning, judged) = match judged.quality {
            Quality::Degraded => (String::new(), judged),
            _ => (self.assessment.warning("the choice"), Judgement::default()),
        };
        let lead = if self.needs_other_runtime { "The choice runs on OpenVINO, and not on ONNX Runtime. " } else { "" };
        let other = self.for_onnx_runtime.filter(|_| self.needs_other_runtime).map(|it| {
            format!(
                " For ONNX Runtime there is job {}, {}: {}.",
                it.job,
                it.name,
                self.gains(it, &Judgement::default())
            )
        });
        let (name, gains, budget) =
            (&self.candidate.name, self.gains(self.candidate, &judged), &self.assessment.sentence);
        format!("{lead}{warning}The choice is {name}: {gains}. {budget}{}", other.unwrap_or_default())
    }

    /// For its own job. `how` goes on from "chose it,".
    pub fn notes(&self, search: JobId, how: &str) -> Vec<Error> {
        let runtime = Error::new("other-runtime", "It runs on OpenVINO, and not on ONNX Runtime.")
            .hint("To keep to ONNX Runtime, search with --runtime onnxruntime.");
        let budget =
            Error::new(Error::QUALITY_BUDGET, format!("Job {search} chose it, {how}. {}", self.assessment.sentence));
        self.needs_other_runtime.then_some(runtime).into_iter().chain([budget]).collect()
    }

    fn gains(&self, own: &Candidate, judged: &Judgement) -> String {
        let sentence = press_analysis::sentence(&own.metrics, &own.scores, judged, self.conditions);
        let (first, rest) = sentence.split_at(sentence.ceil_char_boundary(1));
        first.to_lowercase() + rest
    }
}

/// With the limits that were asked for, and the candidate that came nearest.
pub fn nothing_found(asked: &Search, nearest: Option<&Candidate>) -> String {
    let no_scores = Scores::default();
    let limits = search_words::limits(asked, nearest.map_or(&no_scores, |it| &it.scores));
    let nearest = nearest.map(|it| {
        let gain = match asked.goal {
            SearchGoal::Speed => it.metrics.speedup.map(|times| format!(", at {times:.2}× the original's speed")),
            SearchGoal::Size => it.metrics.size_bytes.map(|size| format!(", at {}", units::bytes(size))),
        };
        format!(" The nearest was {}{}. {}", it.name, gain.unwrap_or_default(), search_words::account(it, true))
    });
    format!("Nothing beat the original within the limits: no candidate was {limits}.{}", nearest.unwrap_or_default())
}
