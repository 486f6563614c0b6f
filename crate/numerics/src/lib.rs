//! Arithmetic that gives the same bits on every platform and at every vector width.
//!
//! Kernels are written once over [`Floats`], and [`vectorized!`] runs them on the widest vectors
//! that the machine has. Scalar transcendental functions come from the `libm` crate, never from `std`.

mod dice;
mod lanes;
mod matrix;
pub mod network;
pub mod packed;
mod random;
mod rectifier;
mod rows;
pub mod slices;
pub mod special;
pub mod stats;

pub use dice::Dice;
pub use fearless_simd::Simd;
#[doc(hidden)]
pub use fearless_simd::{Level, dispatch};
pub use lanes::{Bits, Floats, MAX_WIDTH, Mask};
pub use matrix::{Matrix, product};
pub use random::Stream;
pub use rows::gather;
