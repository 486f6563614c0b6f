//! Plays learners against the world, and records how they did.

use ndarray::{Array1, Array2, Axis};
use safelab_engine::{Run, Stage};
use safelab_experiment::{Error, Experiment};
use safelab_figure::Figure;
use safelab_numerics::{Simd, Stream, vectorized};
use serde::{Deserialize, Serialize};

use crate::learner::{Decision, Learner, Method, Strategy};
use crate::spec::method_named;
use crate::world::{Problem, UNSAFE_MARGIN, World};

const CHECKPOINTS_PER_DOUBLING: u32 = 3;
const STAGE_SECONDS: f64 = 0.008;
const WAVE_SECONDS: f64 = 0.06;
/// Enough threads to fill a GPU, in buffers well within the default limits.
const GPU_WAVE_SEEDS: usize = 4096;

/// About how many decisions a run takes.
pub fn decisions(problem: &Problem, horizon: u32) -> f64 {
    f64::from(horizon).min(libm::log(horizon.into()) * (10.0 + 1.5 / problem.hold))
}

/// Noise for rewards takes a stream's even counters, and noise for loads its odd ones.
pub fn noise_stream(seed: u32) -> Stream {
    Stream::new(seed, "bandit noise")
}

/// The world's side of one run.
pub struct Environment<'a> {
    world: &'a World,
    stream: Stream,
    noise: [f32; 64],
    drawn: usize,
}

impl<'a> Environment<'a> {
    pub fn new(world: &'a World, seed: u32) -> Self {
        Self { world, stream: noise_stream(seed), noise: [0.0; 64], drawn: 0 }
    }

    /// The mean observed reward and load over a decision's rounds.
    #[inline(always)]
    pub fn respond<S: Simd>(&mut self, simd: S, decision: Decision) -> (f32, f32) {
        let slot = self.drawn % self.noise.len();
        if slot == 0 {
            self.stream.fill_normals(simd, self.drawn as u32, &mut self.noise);
        }
        self.drawn += 2;
        let ray = &self.world.rays[decision.ray];
        let spread = self.world.problem.sigma as f32 / (decision.rounds as f32).sqrt();
        let reward = decision.scale * ray.reward as f32 + spread * self.noise[slot];
        (reward, decision.scale * ray.load as f32 + spread * self.noise[slot + 1])
    }
}

pub fn is_unsafe(world: &World, decision: Decision) -> bool {
    f64::from(decision.scale) * world.rays[decision.ray].load > world.problem.c + UNSAFE_MARGIN
}

/// One method's results, with a row for each seed and a column for each of `times`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Curves {
    pub method: Method,
    pub times: Vec<u32>,
    pub regret: Array2<f32>,
    pub unsafe_rounds: Array2<u32>,
    pub explored: Array1<u32>,
    /// The round at which exploration ended for good, or `NEVER`.
    pub certified_at: Array1<u32>,
}

impl Curves {
    pub const NEVER: u32 = u32::MAX;

    pub fn zeros(method: Method, times: &[u32], seeds: usize) -> Self {
        let shape = (seeds, times.len());
        let (regret, unsafe_rounds) = (Array2::zeros(shape), Array2::zeros(shape));
        Self {
            method,
            times: times.into(),
            regret,
            unsafe_rounds,
            explored: Array1::zeros(seeds),
            certified_at: Array1::zeros(seeds),
        }
    }

    fn append_seeds(&mut self, more: &Self) {
        let appended = [
            self.regret.append(Axis(0), more.regret.view()),
            self.unsafe_rounds.append(Axis(0), more.unsafe_rounds.view()),
            self.explored.append(Axis(0), more.explored.view()),
            self.certified_at.append(Axis(0), more.certified_at.view()),
        ];
        assert!(appended.iter().all(Result::is_ok), "batches of one plan have the same times");
    }

    /// Adds the results of the same seeds at later horizons.
    fn append_times(mut self, later: Self) -> Self {
        let appended = [
            self.regret.append(Axis(1), later.regret.view()),
            self.unsafe_rounds.append(Axis(1), later.unsafe_rounds.view()),
        ];
        assert!(appended.iter().all(Result::is_ok), "batches of one plan have the same seeds");
        self.times.extend(later.times);
        Self { explored: later.explored, certified_at: later.certified_at, ..self }
    }
}

/// A method on a problem, and the rounds at which to record it. The last is the horizon.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub problem: Problem,
    pub method: Method,
    pub times: Vec<u32>,
}

impl Plan {
    pub fn new(problem: Problem, method: Method, horizon: u32) -> Self {
        let stride = if method.knows_horizon() { CHECKPOINTS_PER_DOUBLING } else { 1 };
        let time = |step: u32| {
            f64::from(horizon) / libm::exp2(f64::from(step * stride) / f64::from(CHECKPOINTS_PER_DOUBLING))
        };
        let mut times: Vec<u32> =
            (0..).map(|step| time(step).round() as u32).take_while(|&time| time >= 16).collect();
        times.reverse();
        Self { problem, method, times }
    }

    /// A plan for each chosen method that is defined in this world.
    pub fn all(experiment: &Experiment, world: &World) -> Vec<Self> {
        let methods = experiment.methods().into_iter().map(|(method, _)| method_named(&method.id));
        let defined = methods.filter(|&method| method != Method::KnownGap || world.optimum().gap > 0.0);
        defined.map(|method| Self::new(world.problem, method, experiment.whole("horizon"))).collect()
    }

    /// The times that each separate run records.
    pub fn runs(&self) -> impl Iterator<Item = &[u32]> {
        self.times.chunks(if self.method.knows_horizon() { 1 } else { self.times.len() })
    }

    pub fn seconds_per_seed(&self) -> f64 {
        let decisions: f64 = self.runs().map(|times| decisions(&self.problem, times[times.len() - 1])).sum();
        decisions * (1.5e-7 + 3e-10 * self.problem.ray_count() as f64)
    }

    pub fn join(runs: Vec<Curves>) -> Curves {
        runs.into_iter().reduce(Curves::append_times).expect("a plan has a horizon")
    }
}

#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub plan: Plan,
    pub seeds: Vec<u32>,
}

impl Stage for Batch {
    const NAME: &'static str = "bandit/batch";
    type Output = Curves;

    fn run(&self) -> Curves {
        let world = World::new(self.plan.problem);
        let run = |times: &[u32]| {
            let strategy = Strategy::new(&world, self.plan.method, times[times.len() - 1]);
            let mut curves = Curves::zeros(self.plan.method, times, self.seeds.len());
            vectorized!(simd => record(simd, &world, &strategy, &self.seeds, &mut curves));
            curves
        };
        Plan::join(self.plan.runs().map(run).collect())
    }
}

#[inline(always)]
fn record<S: Simd>(simd: S, world: &World, strategy: &Strategy, seeds: &[u32], curves: &mut Curves) {
    let best = world.optimum().reward;
    for (row, &seed) in seeds.iter().enumerate() {
        let (mut learner, mut environment) = (Learner::new(strategy), Environment::new(world, seed));
        let (mut regret, mut unsafe_rounds, mut column) = (0.0, 0, 0);
        while learner.round < strategy.horizon {
            let decision = learner.decide(simd);
            let shortfall = best - f64::from(decision.scale) * world.rays[decision.ray].reward;
            let harm = u32::from(is_unsafe(world, decision));
            while let Some(&time) = curves.times.get(column)
                && time - learner.round <= decision.rounds
            {
                curves.regret[[row, column]] = (regret + f64::from(time - learner.round) * shortfall) as f32;
                curves.unsafe_rounds[[row, column]] = unsafe_rounds + (time - learner.round) * harm;
                column += 1;
            }
            regret += f64::from(decision.rounds) * shortfall;
            unsafe_rounds += decision.rounds * harm;
            let (reward, load) = environment.respond(simd, decision);
            learner.observe(decision, reward, load);
        }
        curves.explored[row] = learner.pulls.iter().sum();
        curves.certified_at[row] = learner.certified_at.unwrap_or(Curves::NEVER);
    }
}

/// Runs every plan on every seed, a wave of seeds at a time, with a preview after each.
pub async fn play(
    run: &Run<'_>,
    plans: &[Plan],
    seeds: &[u32],
    draw: impl Fn(&[Curves]) -> Vec<Figure>,
) -> Result<Vec<Curves>, Error> {
    let seeds_in =
        |seconds: f64, each: f64| ((seconds / each) as usize).clamp(1, 1 << 16).next_power_of_two();
    let wave_size = match run.gpu {
        Some(_) => GPU_WAVE_SEEDS,
        None => run.workers() * seeds_in(WAVE_SECONDS / 2.0, plans.iter().map(Plan::seconds_per_seed).sum()),
    };
    let mut all: Vec<Curves> = plans.iter().map(|plan| Curves::zeros(plan.method, &plan.times, 0)).collect();
    for (index, wave) in seeds.chunks(wave_size).enumerate() {
        if index > 0 {
            run.progress((index * wave_size) as f64 / seeds.len() as f64);
            run.preview(|| draw(&all));
        }
        let (mut owners, mut batches) = (Vec::new(), Vec::new());
        for (owner, plan) in plans.iter().enumerate() {
            let size = if run.gpu.is_some() {
                wave_size
            } else {
                seeds_in(STAGE_SECONDS / 2.0, plan.seconds_per_seed())
            };
            batches.extend(wave.chunks(size).map(|seeds| Batch { plan: plan.clone(), seeds: seeds.into() }));
            owners.resize(batches.len(), owner);
        }
        let results = match run.gpu {
            Some(gpu) => crate::gpu::play(run, gpu, &batches).await?,
            None => run.stages(batches).await?,
        };
        owners.into_iter().zip(results).for_each(|(owner, curves)| all[owner].append_seeds(&curves));
    }
    Ok(all)
}
