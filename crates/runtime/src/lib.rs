//! Python environments, hardware, the hub, the launcher's protocol and process trees. Knows nothing about the queue.

pub mod dask;
pub mod environment;
pub mod hardware;
pub mod hub;
mod launcher;
pub mod lock;
mod log;
mod machine_lock;
mod process;
pub mod protocol;
mod scope;
pub mod variables;
mod warm;

pub use launcher::{Launcher, Worker};
pub use log::Log;
pub use machine_lock::MachineLock;
pub use process::{run_logged, spawn_detached};
pub use scope::{Scope, aside};
pub use warm::{Preload, WarmPool};
