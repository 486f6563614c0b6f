//! Runs of learning, as chains of short stages.

use safelab_engine::{Run, Stage};
use safelab_experiment::{Error, Experiment};
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::model::{Model, Prior};
use crate::plant::{INPUTS, Plant, Point, REST, State, point};
use crate::strategy::{Situation, Strategy};

pub const SEED_POINTS: u32 = 20;
const ROUNDS_PER_LEG: usize = 10;
const TEST_POINTS: usize = 300;
const CLOSED_VALVE: usize = 2;

/// One method on one seed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub plant: Plant,
    pub prior: Prior,
    pub strategy: Strategy,
    pub seed: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub state: State,
    pub input: usize,
    pub certified: bool,
}

impl Step {
    pub fn point(&self) -> Point {
        point(self.state, self.input)
    }
}

impl Trial {
    /// On the experiment's first seed.
    pub fn of(experiment: &Experiment, method: &str) -> Self {
        let lengths = ["length_p", "length_q", "length_u"].map(|key| experiment.number(key));
        Self {
            plant: Plant { inertia: experiment.number("inertia") },
            prior: Prior { lengths, noise: experiment.number("noise") },
            strategy: Strategy::of(experiment, method),
            seed: experiment.whole("seed"),
        }
    }

    /// What is known from the seed data and these steps.
    pub fn model(&self, steps: &[Step]) -> Model {
        let (mut model, stream) = (Model::new(self.prior), Stream::new(self.seed, "seed data"));
        let seeds = (0..SEED_POINTS).map(|index| in_box([0.3, 0.05, 1.0], stream.child(index)));
        for (index, z) in seeds.chain(steps.iter().map(Step::point)).enumerate() {
            self.measure(&mut model, z, index);
        }
        model
    }

    fn measure(&self, model: &mut Model, z: Point, index: usize) {
        let draws = Stream::new(self.seed, "label noise").normal_vec(2 * index as u32, 2);
        let noise = |which: usize| self.prior.noise * f64::from(draws[which]);
        model.observe(z, [self.plant.f(z) + noise(0), self.plant.g(z) + noise(1)]);
    }

    /// A violation puts the vessel back at rest.
    pub fn situation(&self, steps: &[Step]) -> Situation {
        let survived = steps.last().filter(|last| self.plant.g(last.point()) >= 0.0);
        let (state, last_input) =
            survived.map_or((REST, CLOSED_VALVE), |last| (self.plant.next(last.point()), last.input));
        let stream = Stream::new(self.seed, "choices").child(steps.len() as u32);
        Situation { state, last_input, rounds: steps.len(), stream }
    }

    /// The root-mean-square error of the model's `f`, on the same future-safe points for every seed.
    fn error(&self, model: &Model) -> f64 {
        let stream = Stream::new(0, "test points");
        let candidates = (0..).map(|index| stream.child(index)).map(|draws| {
            let [p, q, _] = in_box([1.0, 0.25, 0.0], draws);
            point([p, q], draws.index(3, INPUTS as u32) as usize)
        });
        let points: Vec<Point> =
            candidates.filter(|&z| self.plant.is_safe_for(z, 4)).take(TEST_POINTS).collect();
        let means = points.as_chunks().0.iter().flat_map(|batch| model.f_means(batch));
        let misses = means.zip(&points).map(|(mean, &z)| mean - self.plant.f(z));
        (misses.map(|miss| miss * miss).sum::<f64>() / TEST_POINTS as f64).sqrt()
    }
}

fn in_box(half_widths: [f64; 3], draws: Stream) -> Point {
    [0, 1, 2].map(|axis| half_widths[axis] * (2.0 * f64::from(draws.uniform(axis as u32)) - 1.0))
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    pub steps: Vec<Step>,
    /// The round at the end of each leg, and the model's error there.
    pub errors: Vec<(usize, f64)>,
}

impl History {
    pub fn final_error(&self) -> f64 {
        self.errors[self.errors.len() - 1].1
    }
}

/// Continues a run until round `until`. Refitting the model costs less than sending it.
#[derive(Serialize, Deserialize)]
pub struct Leg {
    trial: Trial,
    history: History,
    until: usize,
}

impl Stage for Leg {
    const NAME: &'static str = "fa-sal/leg";
    type Output = History;

    fn run(&self) -> History {
        let (trial, History { mut steps, mut errors }) = (self.trial, self.history.clone());
        let mut model = trial.model(&steps);
        while steps.len() < self.until {
            let now = trial.situation(&steps);
            let (input, certified) = trial.strategy.choose(&model, now);
            trial.measure(&mut model, point(now.state, input), SEED_POINTS as usize + steps.len());
            steps.push(Step { state: now.state, input, certified });
        }
        errors.push((self.until, trial.error(&model)));
        History { steps, errors }
    }
}

/// Advances every trial in step, and shows `watch` the histories after each leg.
pub async fn play(
    run: &Run<'_>,
    trials: &[Trial],
    watch: impl Fn(&[History]),
) -> Result<Vec<History>, Error> {
    let rounds = run.experiment.whole("rounds") as usize;
    let mut histories = vec![History::default(); trials.len()];
    for until in (0..rounds).step_by(ROUNDS_PER_LEG).chain([rounds]) {
        let legs = trials.iter().zip(histories).map(|(&trial, history)| Leg { trial, history, until });
        histories = run.stages(legs).await?;
        watch(&histories);
    }
    Ok(histories)
}

pub async fn play_one(run: &Run<'_>, trial: Trial) -> Result<Vec<Step>, Error> {
    Ok(play(run, &[trial], |_| ()).await?.remove(0).steps)
}
