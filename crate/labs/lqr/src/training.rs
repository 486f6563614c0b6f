//! Spreads training runs over stages, and streams their histories.

use std::ops::Range;

use safelab_engine::{Run, Stage};
use safelab_experiment::Error;
use serde::{Deserialize, Serialize};

use crate::cart::Cart;
use crate::learner::{Iterate, Learner, Plan};
use crate::optimum::PushTable;
use crate::rollout::{Batch, Totals, Trial};
use crate::system::System;

pub const STAGE_SECONDS: f64 = 0.012;
/// A smaller batch gains less from a second worker than its messages cost.
const WORTH_SHARING_SECONDS: f64 = 0.002;
/// Runs advance this many to a worker at a time, so that previews keep coming however many there are.
const RUNS_PER_WORKER: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Training<P: System = Cart> {
    pub plan: Plan<P>,
    pub learner: Learner<P>,
    pub history: Vec<Iterate<P>>,
}

impl<P: System> Training<P> {
    pub fn new(plan: Plan<P>, learner: Learner<P>) -> Self {
        Self { plan, learner, history: Vec::new() }
    }

    pub fn left(&self) -> u32 {
        self.plan.iterations - self.learner.iteration
    }

    /// The gain after this many iterations, or the latest one.
    pub fn gain_after(&self, iterations: u32) -> P::Gain<f32> {
        self.history.get(iterations as usize).map_or(self.learner.gain, |iterate| iterate.gain)
    }

    pub fn path(&self) -> Vec<P::Gain<f32>> {
        self.history.iter().map(|iterate| iterate.gain).chain([self.learner.gain]).collect()
    }

    pub fn violations(&self) -> f64 {
        self.history.iter().map(|iterate| f64::from(iterate.violations)).sum()
    }
}

/// Whole iterations of one run.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Iterations<P: System> {
    plan: Plan<P>,
    learner: Learner<P>,
    count: u32,
}

impl<P: System> Stage for Iterations<P> {
    const NAME: &'static str = P::STAGES[0];
    type Output = (Learner<P>, Vec<Iterate<P>>);

    fn run(&self) -> Self::Output {
        let (batch, mut learner) = (self.plan.batch, self.learner);
        let iterate = |_| {
            let blocks = batch.roll_out(&learner.trial(), None, 0..batch.blocks());
            learner.update(&self.plan, Totals::sum(blocks))
        };
        let history = (0..self.count).map(iterate).collect();
        (learner, history)
    }
}

/// Some blocks of a batch, for each of some trials.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Shard<P: System> {
    batch: Batch<P>,
    trials: Vec<Trial<P>>,
    table: Option<PushTable>,
    blocks: Range<u32>,
}

impl<P: System> Stage for Shard<P> {
    const NAME: &'static str = P::STAGES[1];
    type Output = Vec<Totals<P>>;

    fn run(&self) -> Vec<Totals<P>> {
        let roll_out = |trial| self.batch.roll_out(trial, self.table.as_ref(), self.blocks.clone());
        self.trials.iter().flat_map(roll_out).collect()
    }
}

/// Each trial's totals, on the CPU. Small batches share a stage, and large ones are split.
pub async fn roll_out<P: System>(
    run: &Run<'_>,
    batch: Batch<P>,
    trials: &[Trial<P>],
    table: Option<&PushTable>,
) -> Result<Vec<Totals<P>>, Error> {
    let stages = batch.seconds() / STAGE_SECONDS;
    let parts = if batch.seconds() < WORTH_SHARING_SECONDS {
        1
    } else {
        (stages.ceil() as usize).next_multiple_of(run.workers().div_ceil(trials.len().max(1))) as u32
    };
    let (blocks, together) = (batch.blocks(), if parts == 1 { (1.0 / stages) as usize } else { 1 });
    let (size, mut totals) = (blocks.div_ceil(parts), Vec::new());
    for wave in trials.chunks(together.max(1) * RUNS_PER_WORKER * run.workers()) {
        let shards = wave.chunks(together.max(1)).flat_map(|trials| {
            (0..blocks).step_by(size as usize).map(move |first| Shard {
                batch,
                trials: trials.into(),
                table: table.cloned(),
                blocks: first..blocks.min(first + size),
            })
        });
        let each_block = run.stages(shards).await?.concat();
        totals.extend(each_block.chunks(blocks as usize).map(|blocks| Totals::sum(blocks.iter().copied())));
    }
    Ok(totals)
}

/// Trains every run to its end, and shows `watch` each advance with the share of the work that is done.
pub async fn train<P: System>(
    run: &Run<'_>,
    runs: &mut [Training<P>],
    watch: &dyn Fn(&[Training<P>], f64),
) -> Result<(), Error> {
    if let Some(gpu) = run.gpu {
        return crate::gpu::train(run, gpu, runs, watch).await;
    }
    let work_left = |training: &Training<P>| training.plan.batch.seconds() * f64::from(training.left());
    let (work, mut done) = (runs.iter().map(work_left).sum::<f64>(), 0.0);
    let (mut waiting, mut active) = (0..runs.len(), Vec::new());
    loop {
        active.retain(|&index: &usize| runs[index].left() > 0);
        active.extend(waiting.by_ref().take(RUNS_PER_WORKER * run.workers() - active.len()));
        if active.is_empty() {
            return Ok(());
        }
        let longest = if active.len() < run.workers() { WORTH_SHARING_SECONDS } else { 2.0 * STAGE_SECONDS };
        let (shared, whole): (Vec<usize>, Vec<usize>) =
            active.iter().partition(|&&index| runs[index].plan.batch.seconds() >= longest);
        for index in shared {
            let Training { plan, learner, history } = &mut runs[index];
            let totals = roll_out(run, plan.batch, &[learner.trial()], None).await?;
            history.push(learner.update(plan, totals[0]));
            done += plan.batch.seconds();
        }
        let stages = whole.iter().map(|&index| {
            let Training { plan, learner, .. } = runs[index];
            let count = ((STAGE_SECONDS / plan.batch.seconds()) as u32).clamp(1, runs[index].left());
            Iterations { plan, learner, count }
        });
        for (&index, (learner, history)) in whole.iter().zip(run.stages(stages).await?) {
            done += runs[index].plan.batch.seconds() * history.len() as f64;
            runs[index].learner = learner;
            runs[index].history.extend(history);
        }
        watch(runs, done / work);
    }
}
