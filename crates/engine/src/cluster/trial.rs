//! A scheduler on loopback, and workers in processes of their own.

use std::cell::Cell;

use futures_util::future::try_join_all;
use press_cluster::dask::scope_for;
use press_home::Program;
use press_records::{Cluster, Result};
use press_runtime::{dask::Line, run_logged};
use serde_json::json;

use super::worker::JOINED;
use crate::{Engine, Operation};

impl Engine {
    /// Until the operation is cancelled. `ready` gets the address when every worker has joined.
    pub async fn trial_cluster(
        &self,
        port: u16,
        workers: u32,
        operation: &Operation<'_>,
        ready: &dyn Fn(&str),
    ) -> Result<()> {
        let cluster = self.settings().await?.cluster;
        // Here, so that there is one progress bar for it.
        self.prepare_provider(&crate::target_named("cpu")?, &[], operation).await?;
        let (order, scope) = (
            json!({ "role": "scheduler", "cluster": cluster, "port": port }),
            scope_for(&self.home, &operation.scope.variables)?,
        );
        let (line, first) =
            operation.scope.unless_cancelled(Line::open(&self.home.environments(), &order, &scope, operation)).await?;
        let address = first["ready"].as_str().unwrap_or_default();
        let given = Cluster { address: Some(address.to_owned()), ..Cluster::default() };
        let ended = self.lend_workers(given, workers, operation, &|| ready(address)).await;
        line.close().await;
        ended
    }

    /// Until the operation is cancelled. Several get one slot each.
    pub async fn lend_workers(
        &self,
        given: Cluster,
        count: u32,
        operation: &Operation<'_>,
        ready: &dyn Fn(),
    ) -> Result<()> {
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
            run_logged(command, &operation.scope, heard).await
        };
        if count == 0 {
            ready();
        }
        let ended = try_join_all((0..count).map(work)).await;
        match ended.and(Ok(())) {
            Ok(()) => operation.scope.unless_cancelled(std::future::pending()).await,
            failed => failed,
        }
        .or_else(|error| if error.is_cancelled() { Ok(()) } else { Err(error) })
    }
}
