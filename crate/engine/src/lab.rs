//! The contract between a lab and everything else.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use futures::future::LocalBoxFuture;
use safelab_experiment::{DataFile, Error, Evidence, Experiment, LabSpec, Samples};
use safelab_figure::Figure;

use crate::{Run, StageEntry};

pub type Task<'a, T> = LocalBoxFuture<'a, Result<T, Error>>;

pub struct Lab {
    pub spec: LazyLock<LabSpec>,
    /// Every kind of stage that `run` and `scene` use.
    pub stages: &'static [StageEntry],
    /// Refuses settings that are each allowed but do not fit together, and prices the rest. It must be quick.
    pub check: fn(&Experiment, &[DataFile]) -> Result<Estimate, Error>,
    /// Computes the metrics, the evidence for claims, and the figures declared as `Timing::Report`.
    pub run: for<'a> fn(&'a Run<'a>) -> Task<'a, Outcome>,
    /// Computes one of the other figures, as the experiment's view keys ask.
    pub scene: for<'a> fn(&'a Run<'a>, &'a str) -> Task<'a, Figure>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// On one core of a laptop, in a browser.
    pub seconds: f64,
    pub bytes: f64,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub samples: Samples,
    /// By claim id.
    pub evidence: BTreeMap<&'static str, Evidence>,
    pub figures: Vec<Figure>,
}
