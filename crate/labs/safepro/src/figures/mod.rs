//! The lab's figures.

mod chains;
mod checks;
mod conflict;
mod judges;
mod learning;

pub use chains::chains;
pub use checks::{cliff, dilution};
pub use conflict::{conflict, weights};
pub use judges::{attention, judges};
pub use learning::learning;
use safelab_figure::Axis;

const OBJECTIVES: [&str; 3] = ["fold", "penalty 1", "penalty 2"];

/// An axis with a name at the middle of each unit.
fn named(title: &str, names: impl IntoIterator<Item = impl ToString>) -> Axis {
    let names: Vec<(f32, String)> = names
        .into_iter()
        .zip(0u8..)
        .map(|(name, place)| (f32::from(place) + 0.5, name.to_string()))
        .collect();
    Axis { range: Some([0.0, names.len() as f32]), names, ..Axis::linear(title) }
}
