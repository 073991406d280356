//! The window among other programs: its start, frame, menus and end.

pub mod closing;
pub mod frame;
pub mod installation;
pub mod instance;
pub mod menu;
pub mod start_up;
