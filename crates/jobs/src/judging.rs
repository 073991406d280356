//! Fills in what the fronts show of a job and no row stores: its verdict, its sentences and what it is offered for.

use press_analysis::{Judgement, search_words};
use press_recipe::exclusion::Quantiser;
use press_records::{Actions, Candidate, Error, Fate, Job, Kind, Quality, Settings, Standing, Status};

use crate::{diagnosis, progress};

/// Ends each message about a result that is no single model.
pub const OF_COMPONENTS: &str = "components, and only the application that they were made for can run them together.";

/// Verdicts are not stored, so that they follow the user's limits.
pub fn judge(mut job: Job, settings: &Settings) -> Job {
    job.remedy = diagnosis::remedy(&job);
    job.fix = diagnosis::fix(&job).map(|fix| fix.label);
    job.progress = progress::of(&job, press_store::now());
    if let Kind::Search { findings: Some(found), .. } | Kind::Repair { findings: Some(found), .. } =
        &mut job.options.kind
    {
        for candidate in &mut found.candidates {
            candidate.account = search_words::account(candidate, !found.is_interim);
            candidate.is_finalist = search_words::is_finalist(candidate);
        }
    }
    if job.status == Status::Completed {
        job.summary = match job.kind() {
            Kind::Build | Kind::Measurement(_) => Some(judge_figures(&mut job, settings)),
            Kind::Search { findings, .. } | Kind::Repair { findings, .. } => {
                findings.as_ref().map(|it| it.sentence.clone())
            }
            Kind::LoadTest { load, capacity, .. } => {
                capacity.as_ref().map(|it| press_analysis::capacity::answer(it, load).sentence)
            }
        };
    }
    Job { can: actions(&job), ..job }
}

fn actions(job: &Job) -> Actions {
    let (is_completed, is_build) = (job.status == Status::Completed, job.kind().is_build());
    let (has_output, runs_here) = (is_completed && job.output.is_some(), is_completed && job.verified);
    let has_lost_quality =
        job.verdict.quality == Quality::Degraded || job.metrics.quality_drop.is_some_and(|drop| drop > 0.0);
    let is_one_graph = job.outputs.iter().filter(|path| path.ends_with(".onnx")).count() <= 1 || !job.trials.is_empty();
    let has_choice = is_completed && job.kind().findings().is_some_and(|it| it.choice.is_some());
    let has_model = has_choice || (has_output && !job.output_removed);
    // Stored notes have earlier wordings of `OF_COMPONENTS`, which all start so.
    let is_whole = !job.notes.iter().any(|it| it.code == "not-measured" && it.message.contains(" components, "));
    let is_in_doubt = |it: &Candidate| it.fate == Fate::Chosen && it.standing != Some(Standing::Met);
    Actions {
        search_on_more_data: has_choice
            && matches!(job.kind(), Kind::Search { findings: Some(found), .. } if found.candidates.iter().any(is_in_doubt)),
        save: has_model,
        try_and_serve: has_model && (has_choice || (runs_here && is_whole)),
        compare: has_output || (is_completed && !is_build),
        explain: has_output,
        repair: runs_here && is_one_graph && has_lost_quality && Quantiser::of(&job.recipe).is_some(),
        load_test: runs_here,
        rerun: is_build && !job.error.as_ref().is_some_and(Error::is_unreadable_job),
        measure_again: runs_here && has_output && job.verdict.quality == Quality::Unknown && !job.reasons.is_empty(),
    }
}

/// Returns the summary.
fn judge_figures(job: &mut Job, settings: &Settings) -> String {
    job.notes.extend(job.conditions.as_ref().and_then(press_analysis::disturbance));
    let judgement = Judgement::of(&job.scores, settings).with_notes(&job.notes);
    (job.verdict, job.reasons) = (press_analysis::verdict(&job.metrics, &judgement), judgement.sentences());
    job.method = job.conditions.as_ref().map(press_analysis::method);
    let figures = press_analysis::sentence(&job.metrics, &job.scores, &judgement, job.conditions.as_ref());
    let state = match (&job.output, job.verified, &job.conditions) {
        _ if !job.kind().is_build() => "Measured together, and ready to compare",
        (None, ..) => "Evaluated, with no model to build",
        (_, false, _) => "Built, not run here",
        (_, true, None) => "Verified, not measured",
        (_, true, Some(_)) => "",
    };
    match (state, figures.as_str()) {
        ("", _) => figures,
        (_, "") => state.to_owned(),
        _ => format!("{state}: {}", figures.replacen("The ", "the ", 1)),
    }
}
