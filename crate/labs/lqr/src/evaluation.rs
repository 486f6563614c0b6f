//! The cost of a finished policy, on noise that training never saw.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_numerics::Stream;

use crate::optimum::PushTable;
use crate::rollout::{Batch, Totals, Trial};
use crate::system::System;
use crate::{gpu, training};

/// Positions and velocities. As many random starts would leave about 1% of noise in a cost.
pub const EXAM_GRID: [u32; 2] = [256, 32];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    pub cost: f64,
    /// The share of steps that broke a limit.
    pub bad_steps: f64,
}

/// Every method meets the same kicks on a seed, so that comparisons are paired.
pub fn exam_trial<P: System>(seed: u32, gain: P::Gain<f32>) -> Trial<P> {
    Trial { gain, penalty: 0.0, stream: Stream::new(seed, "lqr evaluation") }
}

pub async fn evaluate<P: System>(
    run: &Run<'_>,
    batch: Batch<P>,
    trials: &[Trial<P>],
    table: Option<&PushTable>,
) -> Result<Vec<Score>, Error> {
    let totals = match (run.gpu, table) {
        (Some(device), None) => gpu::survey(run, device, batch, trials).await?,
        _ => training::roll_out(run, batch, trials, table).await?,
    };
    let score = |totals: &Totals<P>| Score {
        cost: totals.cost / f64::from(batch.pairs),
        bad_steps: f64::from(totals.violations) / batch.steps(),
    };
    Ok(totals.iter().map(score).collect())
}
