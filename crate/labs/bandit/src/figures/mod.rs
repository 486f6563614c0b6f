//! The lab's figures.

mod actions;
mod decision;
mod regret;
mod replay;
mod sweep;

pub use actions::actions;
pub use decision::decision;
pub use regret::regret;
pub use replay::Replay;
pub use sweep::sweep;
