//! The tasks that a model can be measured as. The launcher's files define them.

use press_records::{Error, Result};
use press_runtime::Launcher;

pub fn tasks() -> Vec<String> {
    Launcher::tasks()
}

/// As people write it, in any case.
pub(crate) fn task_named(name: &str) -> Result<String> {
    let (plain, known) = (name.trim().to_lowercase().replace(['_', ' '], "-"), tasks());
    if known.contains(&plain) {
        return Ok(plain);
    }
    Err(Error::new("unknown-task", format!("There is no task `{name}`."))
        .hint(format!("There are: {}.", known.join(", "))))
}
