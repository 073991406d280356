//! The data folder, which the engine, the runner and the cluster all work in.

mod downloads;
mod layout;
mod location;
pub mod logs;
mod moving;
pub mod passes;
mod program;
mod relocation;
pub mod reserve;
pub mod runner_lock;
pub mod secrets;

pub use layout::{Home, JobFolder};
pub use location::{DataFolder, data_folder};
pub use program::{Program, TO_COMMAND_LINE};
pub use relocation::choose_data_folder;
