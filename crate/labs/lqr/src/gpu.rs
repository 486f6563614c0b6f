//! Binds `shaders/lqr.wgsl`, which gives each pair of rollouts a thread and each block a workgroup.

use bytemuck::{Pod, Zeroable};
use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_gpu::{Buffer, Dispatch, Gpu, Kernel};

use crate::learner::{Iterate, Learner, Plan};
use crate::rollout::{Batch, Starts, Totals, Trial};
use crate::training::Training;

const fn kernel(entry: &'static str) -> Kernel {
    const SOURCES: &[&str] = &[
        include_str!("../../../../shaders/lqr_truncated.wgsl"),
        include_str!("../../../../shaders/lqr.wgsl"),
    ];
    Kernel { label: "lqr", sources: SOURCES, entry, inputs: 2 }
}

static PRACTISE: Kernel = kernel("practise");
static UPDATE: Kernel = kernel("update");
static SURVEY: Kernel = kernel("survey");

/// Tens of milliseconds on a laptop's integrated GPU.
const STEPS_PER_SUBMISSION: f64 = 3e7;
const ITERATIONS_PER_SUBMISSION: u32 = 50;
const SUBMISSIONS_PER_READ: u32 = 8;
/// Keeps the history, which is read back whole, to a few megabytes.
const MOST_ITERATES: u32 = 1 << 17;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Settings {
    kick: [f32; 2],
    start: [f32; 2],
    u_max: f32,
    v_max: f32,
    room: f32,
    speed_cost: f32,
    push_cost: f32,
    sigma: f32,
    policy: u32,
    /// Zero for random starts.
    grid_rows: u32,
    pairs: u32,
    iterations: u32,
    rate: f32,
    dual_rate: f32,
    budget: f32,
    learners: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BlockTotals {
    gradient: [f32; 2],
    cost: f32,
    excess: f32,
    violations: u32,
    padding: u32,
}

/// The shader's bindings, in order.
struct Buffers {
    settings: Buffer,
    weights: Buffer,
    learners: Buffer,
    blocks: Buffer,
    history: Buffer,
}

impl Buffers {
    fn new(gpu: &Gpu, plan: &Plan, learners: &[Learner]) -> Self {
        let Batch { cart, policy, sigma, starts, pairs } = plan.batch;
        let settings = Settings {
            kick: cart.kick,
            start: cart.start,
            u_max: cart.u_max,
            v_max: cart.v_max,
            room: cart.room(),
            speed_cost: cart.speed_cost,
            push_cost: cart.push_cost,
            sigma,
            policy: policy as u32,
            grid_rows: if let Starts::Grid(rows) = starts { rows } else { 0 },
            pairs,
            iterations: plan.iterations,
            rate: plan.rate,
            dual_rate: plan.dual_rate,
            budget: plan.budget,
            learners: learners.len() as u32,
        };
        Self {
            settings: gpu.upload("settings", &[settings]),
            weights: gpu.upload("weights", &cart.weights()),
            learners: gpu.upload("learners", learners),
            blocks: gpu.zeroed::<BlockTotals>("blocks", learners.len() * plan.batch.blocks() as usize),
            history: gpu.zeroed::<Iterate>("history", learners.len() * plan.iterations as usize),
        }
    }

    fn all(&self) -> [&Buffer; 5] {
        [&self.settings, &self.weights, &self.learners, &self.blocks, &self.history]
    }
}

/// How many runs of a batch fit in one submission. Even the shortest stay under 65,535 workgroups.
fn batches_per_submission(batch: &Batch) -> u32 {
    let steps = f64::from(2 * crate::rollout::BLOCK * batch.blocks() * batch.cart.horizon);
    ((STEPS_PER_SUBMISSION / steps) as u32).max(1)
}

/// Trains the runs that share a plan side by side. Adam's state stays on the device.
pub async fn train(
    run: &Run<'_>,
    gpu: &Gpu,
    runs: &mut [Training],
    watch: impl Fn(&[Training], f64),
) -> Result<(), Error> {
    let mut finished = 0;
    while let Some(plan) = runs.iter().find(|training| training.left() > 0).map(|training| training.plan) {
        let most = batches_per_submission(&plan.batch).min(MOST_ITERATES / plan.iterations) as usize;
        let alike = (0..runs.len()).filter(|&index| runs[index].plan == plan && runs[index].left() > 0);
        let group: Vec<usize> = alike.take(most).collect();
        let learners: Vec<Learner> = group.iter().map(|&index| runs[index].learner).collect();
        let share = |part: f64| (finished as f64 + part * group.len() as f64) / runs.len() as f64;
        let work = train_group(run, gpu, &plan, &learners, |part| watch(runs, share(part)));
        let (learners, history) = run.remember("lqr/gpu", &(plan, &learners), work).await?;
        for ((&index, learner), history) in
            group.iter().zip(learners).zip(history.chunks(plan.iterations as usize))
        {
            runs[index] = Training { plan, learner, history: history.into() };
        }
        finished += group.len();
        watch(runs, finished as f64 / runs.len() as f64);
    }
    Ok(())
}

async fn train_group(
    run: &Run<'_>,
    gpu: &Gpu,
    plan: &Plan,
    learners: &[Learner],
    progress: impl Fn(f64),
) -> Result<(Vec<Learner>, Vec<Iterate>), Error> {
    let (owned, count) = (Buffers::new(gpu, plan, learners), learners.len() as u32);
    let buffers = &owned.all();
    let iteration = [
        Dispatch { kernel: &PRACTISE, buffers, workgroups: count * plan.batch.blocks() },
        Dispatch { kernel: &UPDATE, buffers, workgroups: count.div_ceil(64) },
    ];
    let stride = (batches_per_submission(&plan.batch) / count).clamp(1, ITERATIONS_PER_SUBMISSION);
    for (first, submission) in (0..plan.iterations).step_by(stride as usize).zip(0..) {
        if submission > 0 && submission % SUBMISSIONS_PER_READ == 0 {
            // Waiting bounds the queue, so that a run can be cancelled.
            run.read::<Learner>(&owned.learners).await?;
            progress(f64::from(first) / f64::from(plan.iterations));
        }
        gpu.submit(&iteration.repeat(stride.min(plan.iterations - first) as usize));
    }
    Ok((run.read(&owned.learners).await?, run.read(&owned.history).await?))
}

/// Each trial's totals: the cost landscape, and the evaluation of finished policies.
pub async fn survey(run: &Run<'_>, gpu: &Gpu, batch: Batch, trials: &[Trial]) -> Result<Vec<Totals>, Error> {
    let plan = Plan { batch, iterations: 0, rate: 0.0, dual_rate: 0.0, budget: 0.0 };
    let widen = |block: &BlockTotals| Totals {
        gradient: block.gradient.map(f64::from),
        cost: block.cost.into(),
        excess: block.excess.into(),
        violations: block.violations,
    };
    let work = async {
        let mut totals = Vec::new();
        for trials in trials.chunks(batches_per_submission(&batch) as usize) {
            let learners: Vec<Learner> = trials.iter().map(Learner::frozen).collect();
            let owned = Buffers::new(gpu, &plan, &learners);
            let workgroups = trials.len() as u32 * batch.blocks();
            gpu.submit(&[Dispatch { kernel: &SURVEY, buffers: &owned.all(), workgroups }]);
            let blocks = run.read::<BlockTotals>(&owned.blocks).await?;
            totals
                .extend(blocks.chunks(batch.blocks() as usize).map(|own| Totals::sum(own.iter().map(widen))));
        }
        Ok(totals)
    };
    run.remember("lqr/survey", &(batch, trials), work).await
}
