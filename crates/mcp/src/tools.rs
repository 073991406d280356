//! What every tool shares. Each of the other modules adds the tools of one use.

use press_engine::{Engine, Operation};
use press_records::{Error, Result};
use rmcp::{
    ErrorData, Json, RoleServer,
    handler::server::tool::IntoCallToolResult,
    model::{CallToolResponse, CallToolResult},
    service::RequestContext,
};
use serde_json::json;
use tokio::runtime::Handle;

/// Made anew for each request.
pub struct Tools {
    pub engine: Engine,
    pub context: RequestContext<RoleServer>,
}

/// An error, in the JSON that the command line gives it.
pub struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoCallToolResult for Failure {
    fn into_call_tool_result(self) -> std::result::Result<CallToolResponse, ErrorData> {
        Ok(CallToolResult::structured_error(json!({ "error": self.0 })).into())
    }
}

impl Tools {
    /// On a thread of its own, since the engine reads files and asks the hub. It ends if the request is cancelled.
    pub async fn answer<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&Engine, &Operation<'_>) -> Result<T> + Send + 'static,
    ) -> std::result::Result<Json<T>, Failure> {
        let (engine, request) = (self.engine.clone(), self.context.ct.clone());
        let run = move || {
            let operation = engine.operation(|_, _| {})?;
            let cancel = operation.canceller();
            let watch = tokio::spawn(async move {
                request.cancelled().await;
                cancel();
            });
            let done = Handle::current().block_on(work(&engine, &operation));
            watch.abort();
            done
        };
        Ok(Json(tokio::task::spawn_blocking(run).await.map_err(Error::internal)??))
    }
}
