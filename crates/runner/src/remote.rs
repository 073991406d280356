//! One attempt at a job that a Dask worker runs: a slot, the inputs, the worker's progress, and the results.

use std::{fs, time::Duration};

use press_cluster::{
    LOST, PackedJob, RemoteJob, Slot, pack,
    protocol::{Progress, Question},
    results, transfer,
};
use press_home::{logs, secrets};
use press_jobs::{
    planning::Work,
    stages::{FETCH, READ, SEND, WAIT},
};
use press_records::{Context, Error, Job, Measurement, Remote, Result, Stage, StageKind, Status, Timestamp, Usage};
use press_runtime::aside;
use press_runtime::protocol::Observer;

use crate::{attempt::Attempt, setting_up::check_code, state::TICK};

/// A job that takes its worker down with it must not take them all.
const MOST_ATTEMPTS: u32 = 3;
const STOPPING: Duration = Duration::from_secs(6);

pub async fn run(attempt: &Attempt<'_>, remote: &Remote) -> Result<Vec<Measurement>> {
    let Attempt { job, scope, tracker, home, runner, folder, .. } = attempt;
    tracker.started(StageKind::Transfer, READ, "");
    let copy = (job.clone(), remote.clone(), (*home).clone());
    let mut packed = scope.unless_cancelled(aside(move || pack(&copy.0, &copy.1, &copy.2))).await?;
    // After the files are hashed, so that no other code than was consented to can arrive.
    check_code(attempt, &Work::of_job(job))?;
    if remote.send_token {
        packed.order.secrets = secrets::for_a_worker(&scope.variables);
    }
    tracker.finished(false, false);

    let mut number = 1;
    loop {
        tracker.started(StageKind::Dispatch, WAIT, "");
        let connection = scope.unless_cancelled(runner.clusters.connect(&sent(attempt), remote)).await?;
        let slot =
            scope.unless_cancelled(Slot::find(&sent(attempt), &connection, remote, &packed.order.passes)).await?;
        let result = scope.unless_cancelled(visit(attempt, &slot, &packed)).await;
        match result {
            Err(error) if error.is_cancelled() => {
                let _ = tokio::time::timeout(STOPPING, slot.ask::<i64>(Question::Stop, &[])).await;
                return Err(error);
            }
            Err(error) if error.code == LOST && number < MOST_ATTEMPTS => {
                scope.log.say(&format!("{error} The job starts again."));
                runner.store.count_attempt(job.id).await?;
                scope.log.say(&logs::start_of_attempt(&Job { attempts: job.attempts + number, ..job.clone() }));
                tracker.start_again(&job.stages);
                press_files::remove(&folder.output())?;
                fs::create_dir_all(folder.output()).doing("create", folder.output())?;
                number += 1;
            }
            Err(error) if error.code == LOST => {
                let message = format!("{error} That is {MOST_ATTEMPTS} workers lost under this job.");
                return Err(Error { message, ..error }.hint("It may need more memory or time than they have."));
            }
            result => return result,
        }
    }
}

async fn visit(attempt: &Attempt<'_>, slot: &Slot<'_>, packed: &PackedJob) -> Result<Vec<Measurement>> {
    let Attempt { job, scope, tracker, runner, .. } = attempt;
    let machine = slot.worker.machine.as_ref().map_or(&slot.worker.name, |it| &it.name);
    scope.log.say(&format!("The worker {} on {machine} has taken it.", slot.worker.name));
    runner.store.note_machine(job.id, machine).await?;
    tracker.set_detail(&slot.worker.name);
    tracker.finished(false, false);

    tracker.started(StageKind::Transfer, SEND, "");
    let moved = transfer::send(&sent(attempt), slot, &packed.contents).await?;
    slot.ask::<i64>(Question::Start(Box::new(packed.order.clone())), &[]).await?;
    tracker.finished(moved == 0, false);
    let ahead = follow(attempt, slot, packed).await?;

    tracker.started(StageKind::Transfer, FETCH, "");
    let (results, _) = slot.ask(Question::Results, &[]).await?;
    let fetched = transfer::fetch(&sent(attempt), slot, &results, &runner.file_cache).await?;
    let (outcome, measurements) = results::adopt(&sent(attempt), packed, results, ahead)?;
    tracker.record(|own| *own = outcome);
    tracker.finished(fetched == 0, false);
    Ok(measurements)
}

/// Until the worker's job has completed. Returns by how much the worker's clock is ahead of ours.
async fn follow(attempt: &Attempt<'_>, slot: &Slot<'_>, packed: &PackedJob) -> Result<Timestamp> {
    let Attempt { job, scope, tracker, runner, .. } = attempt;
    let (mut log_from, mut usage_from, mut seen, mut ahead) = (0, 0, String::new(), Timestamp::MIN);
    let own = tracker.ended_stages();
    loop {
        let time_limit_seconds =
            runner.store.orders(job.id).await.map_or(job.time_limit_seconds, |it| it.time_limit_seconds);
        let (progress, log) =
            slot.ask::<Progress>(Question::Follow { log_from, usage_from, seen, time_limit_seconds }, &[]).await?;
        // Its first line gives the job's number there.
        let skipped = log.iter().position(|byte| *byte == b'\n').filter(|_| log_from == 0).map_or(0, |at| at + 1);
        scope.log.relay(&log[skipped..]);
        // The answer that was quickest on its way says most.
        (log_from, seen, ahead) =
            (log_from + log.len() as u64, progress.digest, ahead.max(progress.now - press_store::now()));
        usage_from += progress.usage.len() as u32;
        for sample in progress.usage {
            runner.store.add_usage(job.id, &Usage { at: sample.at - ahead, ..sample }).await?;
        }
        let theirs =
            progress.stages.into_iter().map(|it| Stage { started_at: it.started_at.map(|at| at - ahead), ..it });
        let stages = own.iter().cloned().chain(theirs).chain([Stage::pending(StageKind::Transfer, FETCH, "")]);
        tracker.mirror(progress.status, stages.collect(), progress.outcome);
        match progress.status {
            _ if progress.log_has_more => {}
            Status::Completed => return Ok(ahead),
            Status::Cancelled | Status::Interrupted => return Err(slot.lost("it stopped the job")),
            Status::Failed => {
                let error = progress.error.ok_or_else(|| Error::internal("a failure has no reason"))?;
                return Err(results::adopt_failure(error, &progress.input_folder, packed, job.working_folder.as_ref()));
            }
            _ => tokio::time::sleep(TICK / 2).await,
        }
    }
}

fn sent<'a>(attempt: &'a Attempt<'_>) -> RemoteJob<'a> {
    RemoteJob { job: &attempt.job, home: attempt.home, scope: &attempt.scope, observer: &attempt.tracker }
}
