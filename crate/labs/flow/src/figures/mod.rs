//! The lab's figures.

mod digits;
mod fields;
mod filter;
mod flow;
mod marks;
mod results;
mod sweeps;
mod trace;

pub use digits::digits;
pub use fields::fields;
pub use filter::filter;
pub use flow::flow;
pub use marks::scores;
pub use results::{methods, training};
pub use sweeps::{by_steps, by_strength};
pub use trace::{Field, Trace};
