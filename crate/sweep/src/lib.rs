//! An experiment repeated over one or two settings, and the pictures of what changed.

mod figures;
mod grid;

pub use grid::{Cell, Dimension, MOST_CELLS, Sweep};
