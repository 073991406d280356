//! Puts a finished model to use: saves it, tries it and serves it. None of that is a job in the queue.

mod launching;
mod private;
mod saving;
mod serving;
mod trying;

pub use serving::{ServeRequest, Server, ServerState};
pub use trying::{Pair, export_disagreements};
