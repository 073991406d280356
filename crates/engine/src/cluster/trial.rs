//! A scheduler on loopback, and workers in processes of their own.

use std::cell::Cell;

use futures_util::future::try_join_all;
use press_records::{Cluster, Result};
use press_runtime::{dask::Line, run_logged};
use serde_json::json;

use super::{scope_for, worker::JOINED};
use crate::{Chore, Engine, runner::Program};

impl Engine {
    /// Until the chore is cancelled. `ready` gets the address when every worker has joined.
    pub async fn trial_cluster(&self, port: u16, workers: u32, chore: &Chore<'_>, ready: &dyn Fn(&str)) -> Result<()> {
        let cluster = self.settings().await?.cluster;
        // Here, so that there is one progress bar for it.
        self.prepare_provider(&crate::target_named("cpu")?, chore).await?;
        let (order, scope) = (
            json!({ "role": "scheduler", "cluster": cluster, "port": port }),
            scope_for(&self.home, &chore.scope.variables)?,
        );
        let (line, first) =
            chore.scope.unless_cancelled(Line::open(&self.home.environments(), &order, &scope, chore)).await?;
        let address = first["ready"].as_str().unwrap_or_default();
        let given = Cluster { address: Some(address.to_owned()), ..Cluster::default() };
        let ended = self.lend_workers(given, workers, chore, &|| ready(address)).await;
        line.close().await;
        ended
    }

    /// Until the chore is cancelled. Several get one slot each.
    pub async fn lend_workers(&self, given: Cluster, count: u32, chore: &Chore<'_>, ready: &dyn Fn()) -> Result<()> {
        let (address, words) = (self.with_address(given).await?.address, Program::own()?.words());
        let waiting = Cell::new(count);
        let work = async |_| {
            let mut command = tokio::process::Command::new(&words[0]);
            command.args(&words[1..]).arg("worker").args(&address).envs(self.home.variables());
            command.args(["--slots", "1"].iter().filter(|_| count > 1));
            let heard = |line: &str| {
                if line.starts_with(JOINED) && waiting.replace(waiting.get().saturating_sub(1)) == 1 {
                    ready();
                }
            };
            run_logged(command, &chore.scope, heard).await
        };
        if count == 0 {
            ready();
        }
        let ended = try_join_all((0..count).map(work)).await;
        match ended.and(Ok(())) {
            Ok(()) => chore.scope.unless_cancelled(std::future::pending()).await,
            failed => failed,
        }
        .or_else(|error| if error.is_cancelled() { Ok(()) } else { Err(error) })
    }
}
