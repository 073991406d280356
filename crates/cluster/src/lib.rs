//! Carries a job to another machine, and its results back. Dask grants the job a slot on a worker and carries the
//! messages, and the worker runs it as an ordinary job in a data folder of its own.

mod connections;
pub mod dask;
mod file_cache;
mod hosting;
mod link;
mod packing;
pub mod protocol;
pub mod results;
mod slot;
pub mod transfer;

pub use connections::{Connections, RemoteJob};
pub use file_cache::{FileCache, below};
pub use hosting::{Host, WorkerQueue};
pub use link::Link;
pub use packing::{PackedJob, pack};
pub use slot::{LOST, Slot};
