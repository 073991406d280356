//! The Open Inference Protocol over HTTP, and our own two routes.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    body::{Body, BodyDataStream},
    extract::{Path, Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use futures_util::StreamExt;
use press_runtime::protocol::{Answered, HttpRequest, Route};
use serde_json::json;
use tokio::{sync::oneshot, time::timeout};

use crate::{
    access,
    queue::Place,
    shared::{Call, Shared},
};

const HEADER_LENGTH: &str = "inference-header-content-length";
const VERSION: &str = "1";
/// For a body to arrive.
const PATIENCE: Duration = Duration::from_secs(30);

type Server = State<Arc<Shared>>;

struct Refusal(StatusCode, String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let retry = (self.0 == StatusCode::SERVICE_UNAVAILABLE).then_some([(header::RETRY_AFTER, "1")]);
        (self.0, retry, Json(json!({ "error": self.1 }))).into_response()
    }
}

pub fn all(shared: Arc<Shared>) -> Router {
    let about =
        json!({ "name": "olive-press", "version": env!("CARGO_PKG_VERSION"), "extensions": ["binary_tensor_data"] });
    let mut of_model = Router::new();
    for model in ["/v2/models/{name}", "/v2/models/{name}/versions/{version}"] {
        of_model = of_model
            .route(model, get(metadata))
            .route(&format!("{model}/ready"), get(ready))
            .route(&format!("{model}/infer"), post(|server, request| infer(server, Route::Infer, request)));
    }
    let unknown =
        async || Refusal(StatusCode::NOT_FOUND, "There is no such route. The model's are under /v2/models.".into());
    of_model
        .route_layer(from_fn_with_state(shared.clone(), require_the_model))
        .route("/v2", get(Json(about)))
        .route("/v2/health/live", get(Json(json!({ "live": true }))))
        .route("/v2/health/ready", get(ready))
        .route("/predict", post(|server, request| infer(server, Route::Predict, request)))
        .route("/metrics", get(metrics))
        .fallback(unknown)
        .layer(from_fn_with_state(shared.clone(), require_access))
        .with_state(shared)
}

async fn require_access(State(server): Server, request: Request, next: Next) -> Response {
    let Some((status, reason)) = access::refusal(request.headers(), server.endpoint.token.as_deref()) else {
        return next.run(request).await;
    };
    discard(request.into_body().into_data_stream());
    Refusal(status, reason.to_owned()).into_response()
}

async fn require_the_model(
    State(server): Server,
    Path(path): Path<HashMap<String, String>>,
    request: Request,
    next: Next,
) -> Response {
    let name = &server.endpoint.name;
    if path.get("name") == Some(name) && path.get("version").is_none_or(|it| it == VERSION) {
        return next.run(request).await;
    }
    discard(request.into_body().into_data_stream());
    Refusal(StatusCode::NOT_FOUND, format!("This server has only the model `{name}`, in version {VERSION}."))
        .into_response()
}

/// The protocol says no with a status of 400.
async fn ready(State(server): Server) -> Response {
    let is_ready = server.model.borrow().is_some();
    let status = if is_ready { StatusCode::OK } else { StatusCode::BAD_REQUEST };
    (status, Json(json!({ "name": server.endpoint.name, "ready": is_ready }))).into_response()
}

async fn metadata(State(server): Server) -> Result<Response, Refusal> {
    let model = server.model.borrow().clone().ok_or_else(|| unavailable("The model is being loaded."))?;
    let (name, platform) = (&server.endpoint.name, model.platform);
    let own = json!({ "name": name, "versions": [VERSION], "platform": platform, "inputs": model.inputs, "outputs": model.outputs });
    Ok(Json(own).into_response())
}

async fn metrics(State(server): Server) -> Result<Response, Refusal> {
    let text = server.metrics.text().map_err(|cause| Refusal(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()))?;
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response())
}

async fn infer(State(server): Server, route: Route, request: Request) -> Response {
    let (began, (head, body)) = (Instant::now(), request.into_parts());
    let response = match through_the_worker(&server, route, &head.headers, body).await {
        Ok(answered) => {
            if answered.status == 200 {
                server.metrics.observe(&answered, began.elapsed());
            }
            response_of(answered).into_response()
        }
        Err(refusal) => refusal.into_response(),
    };
    server.metrics.count(if matches!(route, Route::Infer) { "infer" } else { "predict" }, response.status().as_u16());
    response
}

async fn through_the_worker(
    server: &Shared,
    route: Route,
    headers: &HeaderMap,
    body: Body,
) -> Result<Answered, Refusal> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let mut pieces = body.into_data_stream();
    let stated = text("content-length").and_then(|it| it.parse().ok()).unwrap_or(0);
    let read = timeout(PATIENCE, accept(server, stated, &mut pieces)).await;
    let read = read.unwrap_or_else(|_| Err(Refusal(StatusCode::REQUEST_TIMEOUT, "The body did not arrive.".into())));
    let (body, place) = read.inspect_err(|_| discard(pieces))?;
    let not_a_length = |_| Refusal(StatusCode::BAD_REQUEST, format!("The header {HEADER_LENGTH} is not a number."));
    let kind = text("content-type").unwrap_or_default();
    let request = HttpRequest {
        id: NEXT.fetch_add(1, Ordering::Relaxed),
        route,
        header_length: text(HEADER_LENGTH).map(str::parse).transpose().map_err(not_a_length)?.filter(|it| *it > 0),
        // That is the type which curl gives any body.
        is_json: kind.contains("json") || (kind.contains("x-www-form") && body.starts_with(b"{")),
        is_compressed: text("content-encoding").is_some_and(|it| it != "identity"),
        body: STANDARD.encode(body),
    };
    let (reply, answered) = oneshot::channel();
    let _ = server.calls.send(Call { request, reply: (reply, place) });
    answered.await.map_err(|_| unavailable("The model's process ended before it answered, and is being replaced."))
}

async fn accept(server: &Shared, stated: usize, pieces: &mut BodyDataStream) -> Result<(Vec<u8>, Place), Refusal> {
    let most = server.endpoint.most_body_bytes;
    let too_large =
        || Refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("The body is larger than {most} bytes, the limit."));
    let full = || unavailable("The queue is full.");
    if stated > most {
        return Err(too_large());
    }
    let (mut body, mut place) = (Vec::new(), server.queue.enter().ok_or_else(full)?);
    while let Some(piece) = pieces.next().await {
        let piece = piece
            .map_err(|cause| Refusal(StatusCode::BAD_REQUEST, format!("The body arrived incomplete: {cause}.")))?;
        if body.len() + piece.len() > most {
            return Err(too_large());
        }
        place.hold(piece.len()).then(|| body.extend_from_slice(&piece)).ok_or_else(full)?;
    }
    Ok((body, place))
}

/// A client that is still sending would otherwise see its connection break, and not the answer.
fn discard(pieces: BodyDataStream) {
    tokio::spawn(timeout(PATIENCE, pieces.all(async |piece| piece.is_ok())));
}

fn response_of(answered: Answered) -> impl IntoResponse {
    let Answered { status, body, header_length, queue_seconds, inference_seconds, batch_size, .. } = answered;
    let kind = if header_length.is_some() { "application/octet-stream" } else { "application/json" };
    let timing = format!("queue;dur={:.3}, inference;dur={:.3}", queue_seconds * 1000.0, inference_seconds * 1000.0);
    (
        StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
        [("content-type", kind.to_owned()), ("server-timing", timing), ("batch-size", batch_size.to_string())],
        header_length.map(|length| [(HEADER_LENGTH, length.to_string())]),
        STANDARD.decode(body).unwrap_or_default(),
    )
}

fn unavailable(reason: &str) -> Refusal {
    Refusal(StatusCode::SERVICE_UNAVAILABLE, reason.to_owned())
}
