//! What the server counts, for Prometheus and for the window.

use std::{
    collections::VecDeque,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use press_runtime::protocol::Answered;
use prometheus::{
    Gauge, Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, Opts, Registry, Result, TextEncoder,
    core::Collector, exponential_buckets,
};

const RATE_OVER: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy)]
pub struct Traffic {
    pub requests_per_second: f64,
    pub answered: u64,
    /// For any reason, be it the request's fault or a full queue.
    pub refused: u64,
    pub queued: u64,
}

pub struct Metrics {
    registry: Registry,
    requests: IntCounterVec,
    request_seconds: Histogram,
    queue_seconds: Histogram,
    inference_seconds: Histogram,
    batch_size: Histogram,
    rate: Gauge,
    queue_length: IntGauge,
    queue_limit: IntGauge,
    pub restarts: IntCounter,
    refused: IntCounter,
    /// How many had been answered, at each of the latest ticks.
    counts: Mutex<VecDeque<(Instant, u64)>>,
}

fn registered<T: Collector + Clone + 'static>(registry: &Registry, metric: Result<T>) -> Result<T> {
    metric.and_then(|metric| registry.register(Box::new(metric.clone())).map(|()| metric))
}

impl Metrics {
    pub fn new(model: &str) -> Result<Self> {
        let labels = [("model".to_owned(), model.to_owned())].into();
        let all = Registry::new_custom(Some("olive_press".to_owned()), Some(labels))?;
        let histogram = |name, help, first, count| {
            let options = HistogramOpts::new(name, help).buckets(exponential_buckets(first, 2.0, count)?);
            registered(&all, Histogram::with_opts(options))
        };
        let seconds = |name, help| histogram(name, help, 0.000_25, 18);
        let requests = Opts::new("requests_total", "Requests for inference, by their route and their HTTP status.");
        Ok(Self {
            requests: registered(&all, IntCounterVec::new(requests, &["route", "status"]))?,
            request_seconds: seconds("request_seconds", "The latency of the requests that were answered.")?,
            queue_seconds: seconds("queue_seconds", "How long they waited for a session.")?,
            inference_seconds: seconds("inference_seconds", "How long the model took for their batch.")?,
            batch_size: histogram("batch_size", "For each request, how many shared its batch.", 1.0, 11)?,
            rate: registered(&all, Gauge::new("requests_per_second", "Answers over the last three seconds."))?,
            queue_length: registered(&all, IntGauge::new("queue_length", "Requests that are not yet answered."))?,
            queue_limit: registered(&all, IntGauge::new("queue_limit", "The length at which requests are refused."))?,
            restarts: registered(&all, IntCounter::new("worker_restarts_total", "Workers that died."))?,
            refused: registered(&all, IntCounter::new("refused_total", "Requests that got an error."))?,
            counts: Mutex::default(),
            registry: all,
        })
    }

    pub fn count(&self, route: &str, status: u16) {
        self.requests.with_label_values(&[route, &status.to_string()]).inc();
        self.refused.inc_by(u64::from(status != 200));
    }

    pub fn observe(&self, answered: &Answered, latency: Duration) {
        self.request_seconds.observe(latency.as_secs_f64());
        self.queue_seconds.observe(answered.queue_seconds);
        self.inference_seconds.observe(answered.inference_seconds);
        self.batch_size.observe(answered.batch_size.into());
    }

    /// Whether it has had work since the last tick.
    pub fn tick(&self, queued: usize, limit: usize) -> bool {
        let (now, count) = (Instant::now(), self.request_seconds.get_sample_count());
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        let has_answered = counts.back().is_some_and(|last| last.1 < count);
        counts.retain(|(at, _)| now - *at <= RATE_OVER);
        self.rate.set(counts.front().map_or(0.0, |(at, then)| (count - then) as f64 / (now - *at).as_secs_f64()));
        counts.push_back((now, count));
        self.queue_length.set(queued as i64);
        self.queue_limit.set(limit as i64);
        has_answered || queued > 0
    }

    pub fn traffic(&self) -> Traffic {
        Traffic {
            requests_per_second: self.rate.get(),
            answered: self.request_seconds.get_sample_count(),
            refused: self.refused.get(),
            queued: self.queue_length.get() as u64,
        }
    }

    pub fn text(&self) -> Result<String> {
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}
