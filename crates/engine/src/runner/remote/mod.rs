//! One attempt at a job that a Dask worker runs: a seat, the inputs, the worker's progress, and the results.

mod clusters;
mod results;
mod seat;
mod transfer;

use std::{fs, time::Duration};

pub use clusters::Clusters;
use press_records::{Context, Error, Job, Measurement, Remote, Result, Stage, StageKind, Status, Timestamp, Usage};
use press_runtime::protocol::Observer;
use seat::Seat;

use super::{TICK, attempt::Attempt, setting_up::check_code};
use crate::{
    cluster::{
        depot::aside,
        parcel::{Parcel, pack},
        protocol::{Progress, Question},
    },
    logs,
    planning::Work,
    secrets,
};

/// A job that takes its worker down with it must not take them all.
const MOST_ATTEMPTS: u32 = 3;
const STOPPING: Duration = Duration::from_secs(6);
const READ: &str = "read inputs";
const WAIT: &str = "wait for a worker";
const SEND: &str = "send inputs";
const FETCH: &str = "fetch results";

/// Around those that the job has on any machine.
pub fn stages_around(own: Vec<Stage>) -> Vec<Stage> {
    let transfer = |name| Stage::pending(StageKind::Transfer, name, "");
    let before = [transfer(READ), Stage::pending(StageKind::Dispatch, WAIT, ""), transfer(SEND)];
    before.into_iter().chain(own).chain([transfer(FETCH)]).collect()
}

pub async fn run(attempt: &Attempt<'_>, remote: &Remote) -> Result<Vec<Measurement>> {
    let Attempt { job, scope, tracker, home, shift, folder, .. } = attempt;
    tracker.started(StageKind::Transfer, READ, "");
    let packed = (job.clone(), remote.clone(), (*home).clone());
    let mut parcel = scope.unless_cancelled(aside(move || pack(&packed.0, &packed.1, &packed.2))).await?;
    // After the files are hashed, so that no other code than was consented to can arrive.
    check_code(attempt, &Work::of_job(job))?;
    if remote.send_token {
        parcel.order.secrets = secrets::for_a_worker(&scope.variables);
    }
    tracker.finished(false, false);

    let mut number = 1;
    loop {
        tracker.started(StageKind::Dispatch, WAIT, "");
        let connection = scope.unless_cancelled(shift.clusters.connect(attempt, remote)).await?;
        let seat = scope.unless_cancelled(Seat::find(attempt, &connection, remote, &parcel.order.passes)).await?;
        let result = scope.unless_cancelled(visit(attempt, &seat, &parcel)).await;
        match result {
            Err(error) if error.is_cancelled() => {
                let _ = tokio::time::timeout(STOPPING, seat.ask::<i64>(Question::Stop, &[])).await;
                return Err(error);
            }
            Err(error) if error.code == seat::LOST && number < MOST_ATTEMPTS => {
                scope.log.say(&format!("{error} The job starts again."));
                shift.store.count_attempt(job.id).await?;
                scope.log.say(&logs::start_of_attempt(&Job { attempts: job.attempts + number, ..job.clone() }));
                tracker.start_again(&job.stages);
                press_files::remove(&folder.output())?;
                fs::create_dir_all(folder.output()).doing("create", folder.output())?;
                number += 1;
            }
            Err(error) if error.code == seat::LOST => {
                let message = format!("{error} That is {MOST_ATTEMPTS} workers lost under this job.");
                return Err(Error { message, ..error }.hint("It may need more memory or time than they have."));
            }
            result => return result,
        }
    }
}

async fn visit(attempt: &Attempt<'_>, seat: &Seat<'_>, parcel: &Parcel) -> Result<Vec<Measurement>> {
    let Attempt { job, scope, tracker, shift, .. } = attempt;
    let machine = seat.worker.machine.as_ref().map_or(&seat.worker.name, |it| &it.name);
    scope.log.say(&format!("The worker {} on {machine} has taken it.", seat.worker.name));
    shift.store.note_machine(job.id, machine).await?;
    tracker.set_detail(&seat.worker.name);
    tracker.finished(false, false);

    tracker.started(StageKind::Transfer, SEND, "");
    let sent = transfer::send(attempt, seat, &parcel.contents).await?;
    seat.ask::<i64>(Question::Start(Box::new(parcel.order.clone())), &[]).await?;
    tracker.finished(sent == 0, false);
    let ahead = follow(attempt, seat, parcel).await?;

    tracker.started(StageKind::Transfer, FETCH, "");
    let (results, _) = seat.ask(Question::Results, &[]).await?;
    let fetched = transfer::fetch(attempt, seat, &results).await?;
    let measurements = results::adopt(attempt, parcel, results, ahead).await?;
    tracker.finished(fetched == 0, false);
    Ok(measurements)
}

/// Until the worker's job has completed. Returns by how much the worker's clock is ahead of ours.
async fn follow(attempt: &Attempt<'_>, seat: &Seat<'_>, parcel: &Parcel) -> Result<Timestamp> {
    let Attempt { job, scope, tracker, shift, .. } = attempt;
    let (mut log_from, mut usage_from, mut seen, mut ahead) = (0, 0, String::new(), Timestamp::MIN);
    let own = tracker.ended_stages();
    loop {
        let time_limit_seconds =
            shift.store.orders(job.id).await.map_or(job.time_limit_seconds, |it| it.time_limit_seconds);
        let (progress, log) =
            seat.ask::<Progress>(Question::Follow { log_from, usage_from, seen, time_limit_seconds }, &[]).await?;
        // Its first line gives the job's number there.
        let skipped = log.iter().position(|byte| *byte == b'\n').filter(|_| log_from == 0).map_or(0, |at| at + 1);
        scope.log.relay(&log[skipped..]);
        // The answer that was quickest on its way says most.
        (log_from, seen, ahead) =
            (log_from + log.len() as u64, progress.digest, ahead.max(progress.now - press_store::now()));
        usage_from += progress.usage.len() as u32;
        for sample in progress.usage {
            shift.store.add_usage(job.id, &Usage { at: sample.at - ahead, ..sample }).await?;
        }
        let theirs =
            progress.stages.into_iter().map(|it| Stage { started_at: it.started_at.map(|at| at - ahead), ..it });
        let stages = own.iter().cloned().chain(theirs).chain([Stage::pending(StageKind::Transfer, FETCH, "")]);
        tracker.mirror(progress.status, stages.collect(), progress.outcome);
        match progress.status {
            _ if progress.log_has_more => {}
            Status::Completed => return Ok(ahead),
            Status::Cancelled | Status::Interrupted => return Err(seat.lost("it stopped the job")),
            Status::Failed => {
                let error = progress.error.ok_or_else(|| Error::internal("a failure has no reason"))?;
                return Err(results::adopt_failure(error, &progress.input_folder, parcel, job.working_folder.as_ref()));
            }
            _ => tokio::time::sleep(TICK / 2).await,
        }
    }
}
