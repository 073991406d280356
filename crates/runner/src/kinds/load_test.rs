//! A load test: finds how many requests a second a job's model can take.

use std::net::Ipv4Addr;

use press_jobs::model_set::result_of;
use press_records::{JobId, Lineage, Load, Result};
use press_runtime::protocol::{DriveEndpoint, FindCapacity, ModelInUse, Observer, Placement};
use press_serving::{Endpoint, Launch, Running};

use crate::{
    measuring::{MEMORY_A_BYTE, Round, afresh},
    running::RunningJob,
};

const NAME: &str = "model";

pub async fn run(running: RunningJob<'_>, of: JobId, load: &Load) -> Result<()> {
    let RunningJob { attempt, runtime, .. } = running;
    let job = attempt.runner.store.job(of).await?;
    let Lineage { result: model, commit, .. } = running.lineage_of(&job)?;
    let named = result_of(&job, model.clone());
    let prepared = running.prepare(None, vec![named.clone()], Round::WHOLE).await?;
    let (model, file, inputs) = (&model, prepared.file.as_path(), &prepared.inputs);
    let on = Placement { spins: false, ..runtime.on };
    let found = if let Some(settings) = load.server {
        let (data, task) = (attempt.folder.data(), attempt.job.options.task.as_deref());
        let data = attempt.job.options.data.as_ref().map(|_| data.as_path());
        let of = ModelInUse { model: &named, on, data, task, commit: commit.as_deref(), runs_here: true };
        let launch = Launch { launcher: &runtime.launcher, scope: &runtime.scope, observer: &attempt.tracker, of };
        let endpoint = Endpoint {
            name: NAME.to_owned(),
            token: None,
            settings,
            most_body_bytes: Endpoint::USUAL_BODY_BYTES,
            most_queued: None,
            disturbs_timings: false,
        };
        let drive = async |Running { address, model: served, .. }| {
            let (port, takes, serving) = (address.port(), served.inputs.as_slice(), served.serving);
            afresh(attempt, runtime, &DriveEndpoint { model, file, inputs, load, port, name: NAME, takes, serving })
                .await
        };
        let listener = press_serving::listen((Ipv4Addr::LOCALHOST, 0).into())?;
        Box::pin(press_serving::serve(listener, endpoint, launch, drive)).await?
    } else {
        let fitting = runtime.room().unwrap_or(u64::MAX) / (MEMORY_A_BYTE * model.size_bytes.unwrap_or(0)).max(1);
        afresh(attempt, runtime, &FindCapacity { model, on: &on, file, inputs, load, fitting }).await?
    };
    if attempt.tracker.was_beside_a_server() {
        attempt.tracker.note(press_analysis::busy_server());
    }
    attempt.tracker.record(|outcome| outcome.capacity = Some(found));
    Ok(())
}
