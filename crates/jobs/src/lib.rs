//! What the engine and the runner both work out about a job. Queues nothing and runs nothing.

pub mod diagnosis;
pub mod given_recipes;
pub mod integrity;
mod judging;
pub mod model_set;
pub mod planning;
pub mod progress;
pub mod stages;
pub mod tasks;

pub use judging::{OF_COMPONENTS, judge};
