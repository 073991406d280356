//! A repair: finds the nodes that quantisation has damaged, and the fewest of them that must be left in float.

use std::{fs, time::Instant};

use press_analysis::{
    search::{self, Assessment, Fewest},
    units,
};
use press_jobs::model_set::{original_of, result_of};
use press_recipe::{CPU_PROVIDER, candidates::Proposal, exclusion::Quantiser};
use press_records::{
    Candidate, Context, Error, Fate, Findings, Job, JobId, ModelFormat, NodeError, Repair, RepairTrial, Result,
    StageKind, Standing, Subject,
};
use press_runtime::{
    Preload, Worker,
    protocol::{Built, RankNodes},
};
use serde_json::Value;

use crate::{
    child_jobs::{RunAs, completed},
    measuring::Round,
    running::{Reference, RunningJob},
};

/// The state of one repair.
struct ExclusionTrials<'a> {
    running: RunningJob<'a>,
    damaged: &'a Job,
    /// What the exclusions are added to.
    recipe: &'a Value,
    quantiser: &'a Quantiser,
    reference: &'a Reference,
    /// A glance that shows most failures, and then the rows that decide.
    rounds: [Round; 2],
    limits: Limits,
    trials: Vec<RepairTrial>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub budget: f64,
    pub end_by: Option<Instant>,
    /// A repaired model that is this large is of no use.
    pub size_bytes: Option<u64>,
}

/// Nodes whose exclusion meets the budget.
struct Enough {
    nodes: Vec<NodeError>,
    is_faster: bool,
}

pub async fn run(running: RunningJob<'_>, of: JobId, budget: f64) -> Result<()> {
    let (tracker, damaged) = (&running.attempt.tracker, running.attempt.runner.store.job(of).await?);
    let (repair, recipe) =
        find_exclusions(running, &damaged, None, Limits { budget, end_by: None, size_bytes: None }).await?;
    let (excluded, count) = (repair.nodes.iter().filter(|node| node.excluded).count(), repair.nodes.len());
    let also = if repair.made_unsigned { " and has unsigned activations" } else { "" };
    let mut findings = Findings { repair: Some(repair), ..Findings::default() };
    tracker.record(|outcome| outcome.findings = Some(findings.clone()));
    let recipe = recipe.ok_or_else(|| {
        Error::new("beyond-repair", "The model is over the budget unless all of its nodes are left unquantised.")
            .hint("Allow a larger drop, check the calibration data, or let Optimize try other quantisers.")
    })?;
    let building =
        running.build_children(vec![Proposal { name: format!("{}, repaired", damaged.name), recipe }], RunAs::Single);
    let built = tracker.within(StageKind::Pass, "build the repair", building).await?;
    let Job { id, name, metrics, scores, conditions, .. } = completed(built, "The repaired recipe did not run.")?;
    let rows = conditions.map_or(0, |it| it.inputs.count);
    let speed = metrics.speedup.map(|it| format!(", at {}× the original's speed", units::three_figures(it)));
    let assessed = Assessment::of(&metrics, &scores, &running.attempt.runner.store.settings().await?, budget, rows);
    findings.sentence = format!(
        "{}Job {id} leaves {excluded} of {count} quantised nodes in float{also}{}. {}",
        assessed.warning("the repair"),
        speed.unwrap_or_default(),
        assessed.sentence
    );
    let standing = assessed.standing;
    let chosen = Candidate {
        account: String::new(),
        is_finalist: false,
        job: id,
        name,
        fate: Fate::Chosen,
        reason: String::new(),
        metrics,
        scores,
        rows,
        standing,
    };
    tracker
        .record(|outcome| outcome.findings = Some(Findings { choice: Some(id), candidates: vec![chosen], ..findings }));
    Ok(())
}

/// With the recipe that meets the budget, if one does. In a search, which gives its `shared` baseline, it keeps to the
/// selection rows.
pub async fn find_exclusions(
    running: RunningJob<'_>,
    damaged: &Job,
    shared: Option<&Reference>,
    limits: Limits,
) -> Result<(Repair, Option<Value>)> {
    let tracker = &running.attempt.tracker;
    let quantiser = &Quantiser::of(&damaged.recipe).ok_or_else(|| Error::internal("the recipe quantises nothing"))?;
    let parts = if shared.is_some() { [Some("screening"), Some("selection")] } else { [Some("sample"), None] };
    let rounds = parts.map(|part| Round { part, ..Round::SCREENING });
    let ranking = rank(running, damaged, quantiser, rounds[0]);
    let (mut nodes, own) = tracker.within(StageKind::Measurement, "rank nodes", ranking).await?;
    let reference = shared.unwrap_or(&own);
    let is_slow_here = damaged.options.target.provider == CPU_PROVIDER && !search::is_faster(&damaged.metrics);
    let unsigned = quantiser.with_unsigned_activations(&damaged.recipe).filter(|_| is_slow_here);
    let (made_unsigned, recipe) = (unsigned.is_some(), unsigned.as_ref().unwrap_or(&damaged.recipe));
    let mut tried =
        ExclusionTrials { running, damaged, recipe, quantiser, reference, rounds, limits, trials: Vec::new() };
    let mut enough = tracker.within(StageKind::Pass, "try exclusions", tried.fewest(&[], &nodes)).await?;

    // A node with no weights gains nothing from integers, and converting for it costs time.
    let (weighted, idle): (Vec<_>, Vec<_>) = nodes.iter().cloned().partition(|node| node.has_weights);
    if !idle.is_empty() && !weighted.is_empty() && enough.as_ref().is_none_or(|it| !it.is_faster) {
        let other = tracker.within(StageKind::Pass, "try for speed", tried.fewest(&idle, &weighted)).await?;
        enough = if enough.is_none() || other.as_ref().is_some_and(|it| it.is_faster) { other } else { enough };
    }
    let excluded = enough.map(|it| it.nodes);
    for node in &mut nodes {
        node.excluded = excluded.iter().flatten().any(|it| it.name == node.name);
    }
    let recipe = excluded.map(|nodes| quantiser.excluding(recipe, &nodes));
    Ok((Repair { of: damaged.id, pass: quantiser.pass.clone(), made_unsigned, nodes, trials: tried.trials }, recipe))
}

/// Builds it again first, which costs nothing unless a clean-up has taken the models on the way.
async fn rank(
    running: RunningJob<'_>,
    job: &Job,
    quantiser: &Quantiser,
    round: Round,
) -> Result<(Vec<NodeError>, Reference)> {
    let Built { whole, steps, baseline, .. } = build(running, &job.recipe, "damaged").await?;
    let not_onnx =
        || Error::new("not-repairable", "Only one ONNX model that was quantised from another can be repaired.");
    let (result, baseline) = whole.zip(baseline).ok_or_else(not_onnx)?;
    let at = steps.iter().position(|step| step.pass == quantiser.pass).unwrap_or(steps.len());
    let quantised = steps.get(at).map_or(&result, |step| &step.model);
    let original = at.checked_sub(1).map_or(&baseline.model, |before| &steps[before].model);
    if [original, quantised].iter().any(|model| model.format != ModelFormat::Onnx) {
        return Err(not_onnx());
    }
    let file = running.prepare(None, vec![result_of(job, quantised.clone())], round).await?.file;
    let nodes =
        running.ask(&RankNodes { original, quantised, preprocessed: quantiser.preprocesses, file: &file }).await?;
    if nodes.is_empty() {
        return Err(Error::new("not-repairable", format!("The pass `{}` has changed no node that has a name.", quantiser.pass))
                .hint("Nodes are excluded by name. If they have names, another pass does the damage, and explaining the job shows which."));
    }
    Ok((nodes, Reference { named: original_of(job, baseline.model), origin: baseline.origin }))
}

/// Into a folder of this name, which lasts as long as the attempt.
async fn build(running: RunningJob<'_>, recipe: &Value, name: &str) -> Result<Built> {
    let RunningJob { attempt, runtime, .. } = running;
    let folder = attempt.folder.work().join(name);
    let output = folder.join("output");
    press_files::remove(&folder)?;
    fs::create_dir_all(&output).doing("create", &output)?;
    let recipe = Box::pin(running.calibrated(&press_recipe::confine(recipe, &output, &folder.join("cache")))).await?;
    let build = async |worker: &mut Worker<'_>| running.run_passes(worker, &recipe, &output).await;
    // What the passes note is about a model that is thrown away, so it stays in the log alone.
    let notes = attempt.tracker.report().outcome.notes;
    let pool = (&attempt.runner.warm_pool, Preload::Olive);
    let built = runtime.launcher.with_warm_worker(pool, &runtime.scope, build).await;
    attempt.tracker.record(|outcome| outcome.notes = notes);
    built
}

impl ExclusionTrials<'_> {
    /// All of `given`, and the fewest from the head of `ranked`. Excluding every node would be no repair.
    async fn fewest(&mut self, given: &[NodeError], ranked: &[NodeError]) -> Result<Option<Enough>> {
        let (mut fewest, mut best) = (Fewest::among(ranked.len() - 1, usize::from(given.is_empty())), None);
        while let Some(count) = fewest.to_try().filter(|_| self.limits.end_by.is_none_or(|by| Instant::now() < by)) {
            let nodes = [given, &ranked[..count]].concat();
            let trial = self.attempt(&nodes).await?;
            fewest.learn(count, trial.within_budget);
            let is_too_large = self.limits.size_bytes.is_some_and(|most| trial.metrics.size_bytes >= Some(most));
            if trial.within_budget && !is_too_large {
                best = Some(Enough { nodes, is_faster: search::is_faster(&trial.metrics) });
            }
            // Excluding more nodes would only make it larger.
            let is_hopeless = is_too_large && !trial.within_budget;
            self.trials.push(trial);
            if is_hopeless {
                break;
            }
        }
        Ok(best)
    }

    async fn attempt(&self, nodes: &[NodeError]) -> Result<RepairTrial> {
        let Self { running, damaged, limits: Limits { budget, .. }, .. } = *self;
        let name = format!("trial-{}", self.trials.len() + 1);
        let built = build(running, &self.quantiser.excluding(self.recipe, nodes), &name).await?;
        let candidates = Vec::from_iter(built.outputs.into_iter().map(|model| result_of(damaged, model)));
        let limits = running.attempt.runner.store.settings().await?;
        let measure = async |round| {
            let mut found = running.measure(self.reference, candidates.clone(), round).await?;
            let (Subject { metrics, scores, .. }, rows) = (found.candidates.remove(0), found.conditions.inputs.count);
            Ok::<_, Error>((Assessment::of(&metrics, &scores, &limits, budget, rows), metrics, rows))
        };
        let (mut assessed, mut metrics, mut rows) = measure(self.rounds[0]).await?;
        if assessed.standing != Some(Standing::Missed) {
            (assessed, metrics, rows) = measure(self.rounds[1]).await?;
        }
        press_files::remove(&running.attempt.folder.work().join(name))?;
        let said =
            format!("With {} nodes excluded: {}{}", nodes.len(), assessed.warning("the trial"), assessed.sentence);
        running.attempt.scope.log.say(&said);
        Ok(RepairTrial { excluded: nodes.len() as u32, rows, within_budget: assessed.passes, metrics })
    }
}
