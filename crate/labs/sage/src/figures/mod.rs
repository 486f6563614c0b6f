//! The lab's figures.

mod examples;
mod map;
mod scores;

pub use examples::examples;
pub use map::{map, pretraining};
pub use scores::{forms, path};
