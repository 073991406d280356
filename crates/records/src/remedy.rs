use serde::{Deserialize, Serialize};
use specta::Type;

/// The next step after a failure, where Olive Press can take it for the user.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Remedy {
    Retry,
    RetryWithPackage { requirement: String },
    RetryWithoutTimeLimit,
    RepairEnvironment { environment: String },
    AddToken,
    FreeSpace,
    EditRecipe,
}
