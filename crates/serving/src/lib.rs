//! Puts a model behind an HTTP endpoint. The launcher's worker holds the batcher and the sessions, and reads the tensors.

mod access;
mod metrics;
mod queue;
mod routes;
mod shared;
mod worker;

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use axum::serve::ListenerExt;
pub use metrics::Traffic;
use press_records::{Error, Result};
use press_runtime::{
    MachineLock,
    protocol::{LoadServer, ServedModel},
};
pub use shared::Endpoint;
use shared::Shared;
use tokio::{
    net::{TcpListener, TcpSocket},
    sync::oneshot,
};
pub use worker::Launch;

const TICK: Duration = Duration::from_millis(100);
/// For the last answers to reach their clients.
const LAST_WRITES: Duration = Duration::from_secs(5);
const BACKLOG: u32 = 1024;

/// A server whose model is loaded.
#[derive(Clone)]
pub struct Running {
    pub address: SocketAddr,
    pub model: ServedModel,
    shared: Arc<Shared>,
}

impl Running {
    pub fn traffic(&self) -> Traffic {
        self.shared.metrics.traffic()
    }
}

pub fn listen(address: SocketAddr) -> Result<TcpListener> {
    let bind = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows that would let it take a port which is in use.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    bind().map_err(|cause| match cause.kind() {
        io::ErrorKind::AddrInUse => Error::new("port-in-use", format!("Another program listens on {address}."))
            .hint("Choose another port (--port)."),
        _ => Error::new("invalid-address", format!("This machine cannot listen on {address}: {cause}.")),
    })
}

/// Serves for as long as `work` lasts, which starts once the model is loaded. Then it answers what it has accepted.
pub async fn serve<T>(
    listener: TcpListener,
    endpoint: Endpoint,
    launch: Launch<'_>,
    work: impl AsyncFnOnce(Running) -> Result<T>,
) -> Result<T> {
    let address = listener.local_addr().map_err(Error::internal)?;
    let (shared, mut calls) = Shared::new(endpoint)?;
    let Endpoint { name, settings, most_body_bytes, .. } = &shared.endpoint;
    let load = LoadServer { of: launch.of, name, settings: *settings, most_body_bytes: *most_body_bytes };
    let (stop, stopped) = oneshot::channel::<()>();
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    let http = axum::serve(listener, routes::all(shared.clone())).with_graceful_shutdown(async { _ = stopped.await });
    let http = tokio::spawn(http.into_future());
    let served = async {
        let loaded = shared.model.subscribe().wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
        let model = loaded.ok_or_else(|| Error::internal("the server has no model"))?;
        let result = work(Running { address, model, shared: shared.clone() }).await;
        drop(stop);
        shared.queue.close();
        while shared.queue.len() > 0 {
            tokio::time::sleep(TICK).await;
        }
        let _ = tokio::time::timeout(LAST_WRITES, http).await;
        result
    };
    tokio::select! {
        result = served => result,
        error = worker::keep_one(launch, &load, &shared, &mut calls) => Err(error),
        never = keep_count(&shared) => never,
    }
}

/// Keeps the rate current, and lets any timing on this machine know when there are requests.
async fn keep_count(shared: &Shared) -> ! {
    let mut mark = None;
    loop {
        let is_busy = shared.metrics.tick(shared.queue.len(), shared.queue.limit()) && shared.endpoint.disturbs_timings;
        mark = is_busy.then(|| mark.take().or_else(MachineLock::for_a_busy_server)).flatten();
        tokio::time::sleep(TICK).await;
    }
}
