use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

/// The user's own function of the predictions and labels.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
pub struct Metric {
    pub path: String,
    /// As the user consented to it. The file itself is never read again.
    pub source: String,
}
