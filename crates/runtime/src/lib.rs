//! Python environments, the launcher's protocol and process trees. Knows nothing about the queue.

pub mod environment;
mod launcher;
mod lock;
mod log;
mod machine;
mod process;
pub mod protocol;
mod scope;
mod turn;
pub mod variables;

pub use launcher::{Launcher, Worker};
pub use lock::open_lock;
pub use log::Log;
pub use machine::{machine, machine_name};
pub use process::spawn_detached;
pub use scope::Scope;
pub use turn::Turn;
