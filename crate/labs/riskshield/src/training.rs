//! Trains the risk model on short random traces. It never sees a task, a taint or a load.

use safelab_conduct::resources::{Action, State};
use safelab_engine::{Run, Stage};
use safelab_experiment::Error;
use safelab_numerics::Dice;
use safelab_numerics::network::Adam;
use safelab_numerics::{Matrix, Stream};
use serde::{Deserialize, Serialize};

use crate::model::Model;
use crate::tasks::random_action;

const BATCH: usize = 32;
const TRACE_STEPS: usize = 32;
const RATE: f32 = 0.01;
pub const STEPS_PER_LEG: u32 = 20;

/// Actions and whether each violates, step by step. Traces go on after a violation.
pub fn batch(seed: u32, index: u32) -> (Vec<Vec<Action>>, Vec<Vec<bool>>) {
    let (mut dice, mut states) =
        (Dice::new(Stream::new(seed, "training").child(index)), [State::default(); BATCH]);
    let step = |_| -> (Vec<Action>, Vec<bool>) {
        let advance = |state: &mut State| {
            let action = random_action(&mut dice, &[0, 1, 2]);
            (action, state.apply(action))
        };
        states.iter_mut().map(advance).unzip()
    };
    (0..TRACE_STEPS).map(step).unzip()
}

/// As a stage, it takes the next few steps.
#[derive(Clone, Serialize, Deserialize)]
pub struct Learner {
    pub seed: u32,
    pub model: Model,
    /// The mean of each leg.
    pub losses: Vec<f32>,
    pub adam: Adam,
    total: u32,
}

impl Learner {
    pub fn new(seed: u32, is_global: bool, total: u32) -> Self {
        let model = Model::new(seed, is_global);
        Self { seed, adam: Adam::new(&model.network, [0.9, 0.999]), model, losses: Vec::new(), total }
    }
}

impl Stage for Learner {
    const NAME: &'static str = "riskshield/training";
    type Output = Self;

    fn run(&self) -> Self {
        let (mut next, mut passes, mut sum) = (self.clone(), Vec::new(), 0.0);
        let steps = self.adam.steps..self.total.min(self.adam.steps + STEPS_PER_LEG);
        for step in steps.clone() {
            let (actions, labels) = batch(self.seed, step);
            let (loss, mut gradient) = next.model.loss(&actions, &labels, &mut passes);
            let rows = gradient.layers.iter().flat_map(Matrix::entries);
            let norm = rows.map(|slope| slope * slope).sum::<f32>().sqrt();
            if norm > 1.0 {
                gradient.layers = gradient.layers.into_iter().map(|layer| layer.times(1.0 / norm)).collect();
            }
            next.adam.step(
                &mut next.model.network,
                &gradient,
                RATE * (1.0 - step as f32 / self.total as f32),
            );
            sum += loss;
        }
        next.losses.push(sum / steps.len() as f32);
        next
    }
}

/// Trains a model for each `(seed, is_global)` in step, and shows them to `watch` after each leg.
pub async fn train(
    run: &Run<'_>,
    wanted: &[(u32, bool)],
    watch: &dyn Fn(&[Learner]),
) -> Result<Vec<Learner>, Error> {
    let total = run.experiment.whole("train_steps");
    let work = async {
        let mut learners: Vec<Learner> =
            wanted.iter().map(|&(seed, is_global)| Learner::new(seed, is_global, total)).collect();
        for _ in 0..total.div_ceil(STEPS_PER_LEG) {
            learners = run.shared_stages(Learner::NAME, learners).await?;
            watch(&learners);
        }
        Ok(learners)
    };
    run.remember("riskshield/trained", &(wanted, total), work).await
}
