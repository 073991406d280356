//! What the routes and the worker's keeper share.

use std::sync::Arc;

use press_records::{Error, Result, ServerSettings};
use press_runtime::protocol::{Answered, HttpRequest, ServedModel};
use tokio::sync::{mpsc, oneshot, watch};

use crate::{
    metrics::Metrics,
    queue::{Place, Queue},
};

#[derive(Clone)]
pub struct Endpoint {
    /// The model's, in the paths.
    pub name: String,
    /// With one, every request must carry it. With none, only programs on this machine are answered.
    pub token: Option<String>,
    pub settings: ServerSettings,
    pub most_body_bytes: usize,
    /// By default, as many as can be answered in ten times the objective.
    pub most_queued: Option<usize>,
    /// False for a server that is itself being timed.
    pub disturbs_timings: bool,
}

impl Endpoint {
    pub const USUAL_BODY_BYTES: usize = 32_000_000;
}

pub struct Shared {
    pub endpoint: Endpoint,
    pub queue: Queue,
    pub metrics: Metrics,
    /// Absent while no worker has it loaded.
    pub model: watch::Sender<Option<ServedModel>>,
    /// The queue bounds it.
    pub calls: mpsc::UnboundedSender<Call>,
}

pub struct Call {
    pub request: HttpRequest,
    pub reply: Reply,
}

/// A request keeps its place until the worker has answered, even if its client has gone.
pub type Reply = (oneshot::Sender<Answered>, Place);

impl Shared {
    pub fn new(endpoint: Endpoint) -> Result<(Arc<Self>, mpsc::UnboundedReceiver<Call>)> {
        let (calls, called) = mpsc::unbounded_channel();
        let queue = Queue::new(endpoint.most_queued, endpoint.most_body_bytes, endpoint.settings.slo_ms / 1000.0);
        let metrics = Metrics::new(&endpoint.name).map_err(Error::internal)?;
        Ok((Arc::new(Self { endpoint, queue, metrics, model: watch::Sender::new(None), calls }), called))
    }
}
