//! Reads benchmark files and recomputes their scores. `docs/inspect.md` is the manual.
//!
//! `input` turns files into JSON records, and each of `benchmarks` turns its records into runs: a sheet of
//! instances with scores over it. A [`Session`] holds them, and gives the [`Report`] or a part of the [`screen`].

mod benchmarks;
mod claim;
mod filter;
mod html;
mod input;
mod limits;
mod report;
mod run;
pub mod samples;
mod score;
pub mod screen;
mod session;
mod sheet;
mod statistics;
mod trace;
mod view;

use safelab_experiment::Error;

pub use input::{Input, Source};
pub use report::{Report, RunFacts};
pub use run::tally;
pub use samples::picture;
pub use score::{Check, Measure};
pub use session::Session;
pub use view::{Kind, View};

/// Scores files given by name and content. A name may hold folders, as in `results/task_r0.json`.
pub fn report(files: Vec<(String, Vec<u8>)>) -> Result<Report, Error> {
    let mut session = Session::default();
    session.load(files.into_iter().map(|(path, bytes)| Input::new(&path, bytes)).collect(), &mut |_, _| ());
    session.report(&View::default())
}
