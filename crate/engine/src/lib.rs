//! Runs a lab on any host.
//!
//! A [`Lab`] is an async function that hands short, pure [`Stage`]s to a [`Run`]. The [`Engine`] caches
//! their results, spreads the rest over its [`Pool`], and chooses between the CPU and the GPU.

mod cache;
mod engine;
mod lab;
#[cfg(not(target_arch = "wasm32"))]
pub mod native;
mod run;
mod stage;
mod turns;

pub use engine::{Engine, Silent, Watcher};
pub use lab::{Estimate, Lab, Outcome, Task};
pub use run::Run;
pub use stage::{Job, Pool, Stage, StageEntry};
pub use turns::in_turn;
