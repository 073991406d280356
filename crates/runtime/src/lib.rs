//! Python environments, hardware, the hub, the launcher's protocol and process trees. Knows nothing about the queue.

pub mod dask;
pub mod environment;
pub mod hardware;
pub mod hub;
mod launcher;
pub mod lock;
mod log;
mod process;
pub mod protocol;
mod scope;
mod turn;
pub mod variables;
mod warm;

pub use launcher::{Launcher, Worker};
pub use log::Log;
pub use process::{run_logged, spawn_detached};
pub use scope::Scope;
pub use turn::Turn;
pub use warm::{Preload, Warmth};
