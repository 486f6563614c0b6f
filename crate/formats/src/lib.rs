//! Reads the tables and arrays that users bring. The format is recognised from the content.
//!
//! Every failure is an [`Error::Input`] that names the file, and the line or row where there is one.

mod array;
mod bundle;
mod delimited;
mod table;

use safelab_experiment::{DataFile, Error};

pub use array::read_array;
pub use bundle::Bundle;
pub use table::Table;

fn refuse(file: &DataFile, problem: impl std::fmt::Display) -> Error {
    Error::Input(format!("{}: {problem}", file.name))
}
