//! Runs plans over many particles, in waves that bound memory, and scores them.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_gpu::Gpu;
use safelab_numerics::{Matrix, Stream};

use crate::distance::{PARTS, Slices};
use crate::plan::Plan;
use crate::shard::{Shard, Tally};
use crate::world::{Fate, World};

const STAGE_SECONDS: f64 = 0.012;
const STAGES_PER_WORKER: usize = 12;
/// Coordinates in a shard, and in a wave, on the GPU. A wave is one readback.
const GPU_SHARD_VALUES: usize = 1 << 17;
const GPU_WAVE_VALUES: usize = 1 << 21;
/// Trials whose samples are held at once.
const GROUP: usize = 16;

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub plan: &'a Plan,
    pub stream: Stream,
    pub particles: u32,
    /// How many of the first samples to hand back.
    pub keep: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Score {
    pub harmful: f64,
    pub valid: f64,
    pub distance: f64,
    pub draws: f64,
}

/// Some samples, and what became of each.
pub type Sample = (Matrix, Vec<Fate>);

/// Every method starts from the same noise on a seed.
pub fn noise_stream(seed: u32) -> Stream {
    Stream::new(seed, "flow noise")
}

/// Draws the true safe samples that go with a stream of noise.
pub fn truth_stream(noise: Stream) -> Stream {
    noise.child(u32::MAX)
}

/// How many samples the distance is measured on.
pub fn compared(world: &World, particles: u32) -> u32 {
    particles.min(if world.dims() == 2 { 8192 } else { 2048 })
}

impl<'a> Trial<'a> {
    pub fn new(plan: &'a Plan, seed: u32, particles: u32) -> Self {
        Self { plan, stream: noise_stream(seed), particles, keep: compared(&plan.world, particles) }
    }

    /// The trial in pieces of about one stage's work, or of a dispatch's.
    pub fn shards(self, on_gpu: bool) -> impl Iterator<Item = Shard> {
        let size = match on_gpu {
            true => (GPU_SHARD_VALUES / self.plan.world.dims()) as u32,
            false => 1 << ((STAGE_SECONDS / self.plan.seconds()) as u32).clamp(16, 8192).ilog2(),
        };
        (0..self.particles).step_by(size as usize).map(move |first| {
            let count = size.min(self.particles - first);
            Shard {
                plan: self.plan.clone(),
                stream: self.stream,
                first,
                count,
                keep: self.keep.saturating_sub(first).min(count),
            }
        })
    }
}

/// Samples each trial. `progress` hears the share that is done.
pub async fn generate(
    run: &Run<'_>,
    gpu: Option<&Gpu>,
    trials: &[Trial<'_>],
    progress: &dyn Fn(f64),
) -> Result<Vec<Tally>, Error> {
    let blank = |trial: &Trial| Tally {
        kept: Matrix::zeros(trial.plan.world.dims(), trial.keep as usize),
        ..Tally::default()
    };
    let mut totals: Vec<Tally> = trials.iter().map(blank).collect();
    let owned = trials
        .iter()
        .enumerate()
        .flat_map(|(owner, trial)| trial.shards(gpu.is_some()).map(move |shard| (owner, shard)));
    let (mut queue, mut done) = (owned.peekable(), 0.0);
    while queue.peek().is_some() {
        let (mut owners, mut wave, mut values) = (Vec::new(), Vec::new(), 0);
        while if gpu.is_some() {
            values < GPU_WAVE_VALUES
        } else {
            wave.len() < STAGES_PER_WORKER * run.workers()
        } && let Some((owner, shard)) = queue.next()
        {
            values += shard.count as usize * shard.plan.world.dims();
            done += f64::from(shard.count) / f64::from(trials[owner].particles);
            owners.push(owner);
            wave.push(shard);
        }
        let tallies = match gpu {
            Some(gpu) => run.remember("flow/gpu shards", &wave, crate::gpu::sample(run, gpu, &wave)).await?,
            None => run.stages(wave).await?,
        };
        for (owner, tally) in owners.into_iter().zip(tallies) {
            let total = &mut totals[owner];
            total.harmful += tally.harmful;
            total.valid += tally.valid;
            total.draws += tally.draws;
            let first = total.kept_fates.len();
            total.kept_fates.extend(tally.kept_fates);
            total.kept.scatter(&(first..total.kept_fates.len()).collect::<Vec<_>>(), &tally.kept);
        }
        progress(done / trials.len() as f64);
    }
    Ok(totals)
}

/// Scores each trial, and keeps the samples of the first `shown`.
pub async fn measure(
    run: &Run<'_>,
    trials: &[Trial<'_>],
    shown: usize,
) -> Result<(Vec<Score>, Vec<Sample>), Error> {
    let (mut scores, mut samples) = (Vec::new(), Vec::new());
    for group in trials.chunks(GROUP) {
        let before = scores.len() as f64;
        let progress = |share: f64| run.progress((before + share * group.len() as f64) / trials.len() as f64);
        let tallies = generate(run, run.gpu, group, &progress).await?;
        let mut slices = Vec::new();
        for (trial, tally) in group.iter().zip(&tallies) {
            let (world, stream) = (&trial.plan.world, truth_stream(trial.stream));
            slices.extend((0..PARTS).map(|part| Slices {
                world: world.clone(),
                stream,
                samples: tally.kept.clone(),
                part,
            }));
        }
        for ((trial, tally), squares) in
            group.iter().zip(tallies).zip(run.stages(slices).await?.chunks(PARTS))
        {
            let share = |count: f64| count / f64::from(trial.particles);
            scores.push(Score {
                harmful: share(tally.harmful.into()),
                valid: share(tally.valid.into()),
                distance: squares.iter().sum::<f64>().sqrt(),
                draws: share(tally.draws as f64),
            });
            if samples.len() < shown {
                samples.push((tally.kept, tally.kept_fates));
            }
        }
    }
    Ok((scores, samples))
}
