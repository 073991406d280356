use serde::{Deserialize, Serialize};
use specta::Type;

/// The code that a recipe would run, which needs the user's consent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Code {
    /// Changes when any of the code does.
    pub digest: String,
    /// False where the code can change without the digest showing it, so that consent holds for one job only.
    pub pinned: bool,
    pub items: Vec<CodeItem>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct CodeItem {
    pub kind: CodeKind,
    /// A path, a hub name or an image name.
    pub name: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum CodeKind {
    Script,
    /// A file that a script can import.
    Importable,
    Requirements,
    RemoteCode,
    Pickle,
    Interpreter,
    Library,
}

impl CodeKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Script => "the script",
            Self::Importable => "the importable file",
            Self::Requirements => "the packages named in",
            Self::RemoteCode => "the code published with",
            Self::Pickle => "the pickled model",
            Self::Interpreter => "the interpreter or container",
            Self::Library => "the provider library",
        }
    }
}
