//! What the actor-critic labs share: worlds, reachability, transitions, critics and training.

#![allow(clippy::needless_range_loop, reason = "kernels must inline whole, and iterator adaptors may not")]

mod batch;
pub mod contour;
pub mod course;
pub mod critic;
pub mod curves;
pub mod episodes;
pub mod grid;
pub mod map;
pub mod plain;
mod product;
pub mod quadrotor;
pub mod relu;
pub mod survey;
mod transitions;
pub mod world;

pub use batch::Batch;
pub use transitions::{Minibatch, Transition, Transitions};
