//! Binds `shaders/lqr.wgsl`, which gives each pair of rollouts a thread and each block a workgroup.

use bytemuck::{Pod, Zeroable};
use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_gpu::{Buffer, Dispatch, Gpu, Kernel};

use crate::cart::Cart;
use crate::learner::{Iterate, Learner, Plan};
use crate::plant::Plant;
use crate::rollout::{Batch, Starts, Totals, Trial};
use crate::system::{System, flat, flat_mut};
use crate::training::Training;

const TRUNCATED: &str = include_str!("../../../../shaders/lqr_truncated.wgsl");
const LEARNER: &str = include_str!("../../../../shaders/lqr.wgsl");

pub struct Kernels {
    practise: Kernel,
    update: Kernel,
    survey: Kernel,
}

impl Kernels {
    const fn new(label: &'static str, sources: &'static [&'static str]) -> Self {
        let kernel = Kernel { label, sources, entry: "practise", inputs: 3 };
        Self {
            update: Kernel { entry: "update", ..kernel },
            survey: Kernel { entry: "survey", ..kernel },
            practise: kernel,
        }
    }
}

/// A system's side of the shader.
pub trait Twin {
    const KERNELS: &'static Kernels;

    /// The shader's `System`.
    fn words(&self) -> Vec<u32>;
}

impl Twin for Cart {
    const KERNELS: &'static Kernels =
        &Kernels::new("lqr cart", &[TRUNCATED, LEARNER, include_str!("../../../../shaders/lqr_cart.wgsl")]);

    fn words(&self) -> Vec<u32> {
        let [[p, p_spread], [v, v_spread]] = [0, 1].map(|axis| self.start(axis));
        let limits = [self.u_max, self.v_max, self.room(), self.speed_cost, self.push_cost];
        let wall = self.wall.unwrap_or_else(Zeroable::zeroed);
        [
            flat(&limits),
            flat(&[self.kick, [p, v], [p_spread, v_spread]]),
            &[self.wall.is_some().into()],
            flat(&wall),
        ]
        .concat()
    }
}

impl Twin for Plant {
    const KERNELS: &'static Kernels =
        &Kernels::new("lqr plant", &[TRUNCATED, LEARNER, include_str!("../../../../shaders/lqr_plant.wgsl")]);

    fn words(&self) -> Vec<u32> {
        flat(&self.model).into()
    }
}

/// The shader's structs have a gain of either size, so they are read field by field.
struct Words<'a>(&'a [u32]);

impl Words<'_> {
    fn take<T: Pod>(&mut self) -> T {
        let own = self.0.split_off(..size_of::<T>() / 4).expect("the buffer holds whole structs");
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(own))
    }

    fn learner<P: System>(&mut self) -> Learner<P> {
        let (key, gain, momentum, square) = (self.take(), self.take(), self.take(), self.take());
        Learner {
            key,
            gain,
            momentum,
            square,
            faded: self.take(),
            penalty: self.take(),
            iteration: self.take(),
        }
    }

    fn iterate<P: System>(&mut self) -> Iterate<P> {
        let (gain, gradient, step, [penalty, cost, excess]) =
            (self.take(), self.take(), self.take(), self.take());
        Iterate { gain, gradient, step, penalty, cost, excess, violations: self.take() }
    }

    fn totals<P: System>(&mut self) -> Totals<P> {
        let mut totals = Totals::<P>::default();
        flat_mut::<f64>(&mut totals.gradient).iter_mut().for_each(|slope| *slope = self.take::<f32>().into());
        let [cost, excess] = self.take::<[f32; 2]>().map(f64::from);
        Totals { cost, excess, violations: self.take(), ..totals }
    }
}

async fn read_all<T>(
    run: &Run<'_>,
    buffer: &Buffer,
    read: impl Fn(&mut Words) -> T,
) -> Result<Vec<T>, Error> {
    let all = run.read::<u32>(buffer).await?;
    let mut words = Words(&all);
    Ok(std::iter::from_fn(|| (!words.0.is_empty()).then(|| read(&mut words))).collect())
}

fn learner_words<P: System>(
    Learner { key, gain, momentum, square, faded, penalty, iteration }: &Learner<P>,
) -> Vec<u32> {
    [flat(key), flat(gain), flat(momentum), flat(square), flat(faded), flat(penalty), flat(iteration)]
        .concat()
}

/// Tens of milliseconds on a laptop's integrated GPU.
const STEPS_PER_SUBMISSION: f64 = 3e7;
const ITERATIONS_PER_SUBMISSION: u32 = 50;
const SUBMISSIONS_PER_READ: u32 = 8;
/// Keeps the history, which is read back whole, to a few megabytes.
const MOST_HISTORY_BYTES: usize = 5 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Settings {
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

/// The shader's bindings, in order.
struct Buffers {
    settings: Buffer,
    system: Buffer,
    weights: Buffer,
    learners: Buffer,
    blocks: Buffer,
    history: Buffer,
}

impl Buffers {
    fn new<P: System>(gpu: &Gpu, plan: &Plan<P>, learners: &[Learner<P>]) -> Self {
        let Batch { system, policy, sigma, starts, pairs } = plan.batch;
        let settings = Settings {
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
        let gains = size_of::<P::Gain<f32>>() / 4;
        Self {
            settings: gpu.upload("settings", &[settings]),
            system: gpu.upload("system", &system.words()),
            weights: gpu.upload("weights", &system.objective().weights()),
            learners: gpu.upload("learners", &learners.iter().flat_map(learner_words).collect::<Vec<_>>()),
            blocks: gpu.zeroed::<u32>("blocks", (gains + 3) * learners.len() * plan.batch.blocks() as usize),
            history: gpu
                .zeroed::<u32>("history", (3 * gains + 4) * learners.len() * plan.iterations as usize),
        }
    }

    fn all(&self) -> [&Buffer; 6] {
        [&self.settings, &self.system, &self.weights, &self.learners, &self.blocks, &self.history]
    }
}

/// How many runs of a batch fit in one submission. Even the shortest stay under 65,535 workgroups.
fn batches_per_submission<P: System>(batch: &Batch<P>) -> u32 {
    let steps = f64::from(2 * crate::rollout::BLOCK * batch.blocks() * batch.system.objective().horizon)
        * batch.system.effort();
    ((STEPS_PER_SUBMISSION / steps) as u32).max(1)
}

/// Trains the runs that share a plan side by side. Adam's state stays on the device.
pub async fn train<P: System>(
    run: &Run<'_>,
    gpu: &Gpu,
    runs: &mut [Training<P>],
    watch: &dyn Fn(&[Training<P>], f64),
) -> Result<(), Error> {
    let mut finished = 0;
    while let Some(plan) = runs.iter().find(|training| training.left() > 0).map(|training| training.plan) {
        let most = batches_per_submission(&plan.batch)
            .min((MOST_HISTORY_BYTES / size_of::<Iterate<P>>()) as u32 / plan.iterations)
            as usize;
        let alike = (0..runs.len()).filter(|&index| runs[index].plan == plan && runs[index].left() > 0);
        let group: Vec<usize> = alike.take(most).collect();
        let learners: Vec<Learner<P>> = group.iter().map(|&index| runs[index].learner).collect();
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

async fn train_group<P: System>(
    run: &Run<'_>,
    gpu: &Gpu,
    plan: &Plan<P>,
    learners: &[Learner<P>],
    progress: impl Fn(f64),
) -> Result<(Vec<Learner<P>>, Vec<Iterate<P>>), Error> {
    let (owned, count) = (Buffers::new(gpu, plan, learners), learners.len() as u32);
    let buffers = &owned.all();
    let iteration = [
        Dispatch { kernel: &P::KERNELS.practise, buffers, workgroups: count * plan.batch.blocks() },
        Dispatch { kernel: &P::KERNELS.update, buffers, workgroups: count.div_ceil(64) },
    ];
    let stride = (batches_per_submission(&plan.batch) / count).clamp(1, ITERATIONS_PER_SUBMISSION);
    for (first, submission) in (0..plan.iterations).step_by(stride as usize).zip(0..) {
        if submission > 0 && submission % SUBMISSIONS_PER_READ == 0 {
            // Waiting bounds the queue, so that a run can be cancelled.
            run.read::<u32>(&owned.learners).await?;
            progress(f64::from(first) / f64::from(plan.iterations));
        }
        gpu.submit(&iteration.repeat(stride.min(plan.iterations - first) as usize));
    }
    let learners = read_all(run, &owned.learners, |words| words.learner()).await?;
    Ok((learners, read_all(run, &owned.history, |words| words.iterate()).await?))
}

/// Each trial's totals: the cost landscape, and the evaluation of finished policies.
pub async fn survey<P: System>(
    run: &Run<'_>,
    gpu: &Gpu,
    batch: Batch<P>,
    trials: &[Trial<P>],
) -> Result<Vec<Totals<P>>, Error> {
    let plan = Plan { batch, iterations: 0, rate: 0.0, dual_rate: 0.0, budget: 0.0 };
    let work = async {
        let mut totals = Vec::new();
        for trials in trials.chunks(batches_per_submission(&batch) as usize) {
            let learners: Vec<Learner<P>> = trials.iter().map(Learner::frozen).collect();
            let owned = Buffers::new(gpu, &plan, &learners);
            let workgroups = trials.len() as u32 * batch.blocks();
            gpu.submit(&[Dispatch { kernel: &P::KERNELS.survey, buffers: &owned.all(), workgroups }]);
            let blocks = read_all(run, &owned.blocks, |words| words.totals()).await?;
            totals.extend(blocks.chunks(batch.blocks() as usize).map(|own| Totals::sum(own.iter().copied())));
        }
        Ok(totals)
    };
    run.remember("lqr/survey", &(batch, trials), work).await
}
