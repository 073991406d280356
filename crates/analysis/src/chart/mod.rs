//! Charts as SVG, the same in the window, in a report and in a file.
//!
//! Colours are attributes, so that a file stands alone. Each element also has a class, by which a page can restyle it.

mod axis;
mod canvas;
mod distribution;
mod load;
mod pareto;

pub use distribution::distribution;
pub use load::load;
pub use pareto::{Axes, front, pareto};
