//! Joins this machine to a cluster, and joins it again whenever the scheduler has been lost.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use press_records::{Cluster, Error, Result, Settings};
use press_runtime::{
    dask::{Line, Message, Sender},
    hardware::usable_gpus,
};
use serde_json::{Value, json};

use super::{GPU, OURS, PROVIDER, hosting::Host, scope_for, version};
use crate::{Chore, Engine, ProviderState, batches::usual_concurrency, runner, target_named};

const PAUSE: Duration = Duration::from_secs(2);
/// What starts the line that says so.
pub(super) const JOINED: &str = "Joined ";

#[derive(Debug, Clone, Default)]
pub struct Joining {
    /// Its address, its TLS files and what to listen on.
    pub cluster: Cluster,
    pub name: Option<String>,
    /// The most jobs at once.
    pub slots: Option<u32>,
    /// To set up and prove, beside the CPU, CUDA where there is a GPU, and any that work already.
    pub providers: Vec<String>,
    /// Otherwise it goes on trying to join a scheduler that it has lost.
    pub leave_after_seconds: Option<u32>,
}

impl Engine {
    /// Until the chore is cancelled. Call it on a thread that lasts as long as the work.
    pub async fn work_for_cluster(&self, asked: Joining, chore: &Chore<'_>, say: &dyn Fn(&str)) -> Result<()> {
        let cluster =
            Cluster { listen: asked.cluster.listen.clone(), ..self.with_address(asked.cluster.clone()).await? };
        let machine = &self.hardware().machine;
        let (home, _held) = self.home.for_worker(&machine.name)?;
        let own = Self::open(home, Arc::new(|_| Ok(()))).await?;
        own.save_settings(&Settings { notify: false, ..Settings::default() }).await?;

        let gpus = usable_gpus(self.hardware(), None, &chore.scope.variables);
        let (providers, slots) = (self.proven(&asked.providers, !gpus.is_empty(), chore, say).await?, asked.slots);
        let slots = slots.or(self.settings().await?.concurrency).unwrap_or_else(usual_concurrency);
        let names = providers.iter().map(|name| format!("{PROVIDER}{name}")).chain([format!("{OURS}{}", version())]);
        let mut resources = BTreeMap::from_iter(names.map(|name| (name, slots)));
        resources.extend((!gpus.is_empty()).then(|| (GPU.to_owned(), gpus.len() as u32)));
        let name = asked.name.clone().unwrap_or_else(|| format!("{}-{}", machine.name, std::process::id()));
        let joined = format!("as {name}, for {slots} at once, with {}.", providers.join(", "));
        let order = json!({
            "role": "worker", "cluster": cluster, "name": name, "slots": slots, "resources": resources,
            "folder": own.home.root(),
            "facts": { "machine": machine, "providers": providers, "gpus": Vec::from_iter(gpus.iter().map(|gpu| &gpu.name)) },
        });

        let (host, scope) = (Host::new(&own, slots, say), scope_for(&self.home, &chore.scope.variables)?);
        let membership = async {
            let (mut lost, environments) = (None::<Instant>, own.home.environments());
            loop {
                host.clear().await?;
                match chore.scope.unless_cancelled(Line::open(&environments, &order, &scope, chore)).await {
                    Ok((mut line, first)) => {
                        say(&format!("{JOINED}{} {joined}", first["ready"].as_str().unwrap_or_default()));
                        let ended = chore.scope.unless_cancelled(attend(&host, &mut line)).await;
                        line.close().await;
                        if ended.is_err_and(|error| error.is_cancelled()) {
                            return host.clear().await;
                        }
                        say("The scheduler was lost. Trying to join it again.");
                        lost = Some(Instant::now());
                    }
                    Err(error) => {
                        let is_over = |since: Instant| {
                            asked.leave_after_seconds.is_some_and(|it| since.elapsed().as_secs() >= it.into())
                        };
                        if error.is_cancelled() || lost.is_none_or(is_over) {
                            return if error.is_cancelled() { Ok(()) } else { Err(error) };
                        }
                        tokio::time::sleep(PAUSE).await;
                    }
                }
            }
        };
        let queue = async {
            loop {
                runner::serve(&own.home).await?;
                // It returns at once while another process has the lock.
                tokio::time::sleep(PAUSE / 20).await;
            }
        };
        tokio::select! {
            ended = membership => ended,
            failed = queue => failed,
        }
    }

    async fn proven(
        &self,
        wanted: &[String],
        has_gpu: bool,
        chore: &Chore<'_>,
        say: &dyn Fn(&str),
    ) -> Result<Vec<&'static str>> {
        let required = || ["cpu"].into_iter().chain(wanted.iter().map(String::as_str));
        for name in required() {
            self.prepare_provider(&target_named(name)?, chore).await?;
        }
        if has_gpu {
            match self.prepare_provider(&target_named("cuda")?, chore).await {
                Err(error) if error.is_cancelled() => return Err(error),
                prepared => prepared.err().into_iter().for_each(|error| say(&format!("CUDA is not offered. {error}"))),
            }
        }
        let reports = self.diagnose(chore).await?.providers;
        for report in reports.iter().filter(|it| it.state == ProviderState::Broken) {
            if required().any(|name| name.eq_ignore_ascii_case(report.name)) {
                return Err(Error::new("provider-broken", &report.detail).hint("`olive-press doctor` names the fix."));
            }
            say(&format!("{} is not offered. {}", report.name, report.detail));
        }
        Ok(reports.iter().filter(|it| it.state == ProviderState::Working).map(|it| it.name).collect())
    }
}

/// Until the line ends.
async fn attend(host: &Host<'_>, line: &mut Line) -> Result<()> {
    let sender = line.sender.clone();
    let mut answering = FuturesUnordered::new();
    loop {
        tokio::select! {
            received = line.receive() => answering.push(reply(host, &sender, received?)),
            Some(()) = answering.next() => {}
        }
    }
}

async fn reply(host: &Host<'_>, sender: &Sender, (mut message, chunk): Message) {
    if let Some(ticket) = message["left"].as_str() {
        // What is left behind goes when the worker next joins.
        let _ = host.leave(ticket).await;
        return;
    }
    let question = serde_json::from_value(message["question"].take());
    let answered = async { host.answer(message["ticket"].as_str().unwrap_or_default(), question?, chunk).await };
    let (answer, body): (Result<Value>, _) =
        answered.await.map_or_else(|error| (Err(error), Vec::new()), |(it, body)| (Ok(it), body));
    sender.send(json!({ "id": message["id"], "answer": answer }), body);
}
