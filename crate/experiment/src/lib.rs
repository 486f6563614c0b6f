//! What a lab declares, the links that name an experiment, and the reports that come back.

mod claim;
mod error;
mod experiment;
mod export;
mod link;
mod module;
pub mod protocol;
mod replay;
mod report;
mod saved;
mod seeds;
mod setting;
mod spec;

pub use claim::{BoardEntry, ClaimResult, ClaimSpec, Evidence, Threshold, Verdict};
pub use error::Error;
pub use experiment::{Backend, DataFile, Experiment, MAX_DATA_BYTES};
pub use link::{FORMAT, MAX_LINK_BYTES, without_seal};
pub use module::only_in_full_module;
pub use replay::{Likeness, Record, Replay};
pub use report::{Metric, Processor, Report, Samples, Seeds};
pub use saved::Saved;
pub use seeds::paired;
pub use setting::{Kind, Range, SettingSpec};
pub use spec::{Better, Catalogue, FigureSpec, LabSpec, MethodSpec, MetricSpec, Paper, Preset, Timing};
