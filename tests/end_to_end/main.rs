//! Drives the real programs, with real Olive. `scripts/test` builds them and their shared Python environment first.
//! The ignored tests use real models; `scripts/test --slow` runs them.

#[cfg(target_os = "linux")]
mod agents;
#[cfg(target_os = "linux")]
mod batch_window;
mod batches;
#[cfg(target_os = "linux")]
mod cancelling;
#[cfg(target_os = "linux")]
mod catalogue;
mod causes;
mod cleaning;
#[cfg(target_os = "linux")]
mod clusters;
#[cfg(target_os = "linux")]
mod compare_window;
mod comparing;
mod consent;
#[cfg(target_os = "linux")]
mod crashes;
#[cfg(target_os = "linux")]
mod desktop_manners;
mod diagnosis;
mod environment;
mod evidence;
#[cfg(target_os = "linux")]
mod exhaustion;
mod exported_tasks;
mod exports;
mod gpu;
#[cfg(target_os = "linux")]
mod guides;
#[cfg(target_os = "linux")]
mod hardware;
mod hub;
mod installation;
#[cfg(target_os = "linux")]
mod kills;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(target_os = "linux")]
mod newcomer_window;
#[cfg(target_os = "linux")]
mod optimize_window;
mod optimizing;
#[cfg(target_os = "linux")]
mod proof;
#[cfg(target_os = "linux")]
mod public_recipes;
mod queue;
#[cfg(target_os = "linux")]
mod queue_window;
#[cfg(target_os = "linux")]
mod real_clusters;
mod real_comparisons;
mod real_environments;
mod real_models;
mod real_optimizing;
mod real_tasks;
mod real_verdicts;
#[cfg(target_os = "linux")]
mod real_wheels;
mod recipe_kinds;
#[cfg(target_os = "linux")]
mod recipe_window;
mod recipes;
#[cfg(target_os = "linux")]
mod releases;
mod reuse;
mod rig;
mod running;
mod saving;
mod scores;
#[cfg(target_os = "linux")]
mod serving;
mod tasks;
#[cfg(target_os = "linux")]
mod tour;
#[cfg(target_os = "linux")]
mod use_window;
#[cfg(target_os = "linux")]
mod verdicts;
#[cfg(target_os = "linux")]
mod window;
#[cfg(windows)]
mod windows;
