//! Gradient descent on an adapter's factors, to fit a matrix or to adapt the digit reader.

use safelab_engine::{Run, Stage};
use safelab_experiment::Error;
use safelab_numerics::Matrix;
use safelab_numerics::network::{Adam, Network};
use serde::{Deserialize, Serialize};

use crate::adapter::Adapter;
use crate::optimum::energy;
use crate::race::{self, Race};

pub const DECAYS: [f32; 2] = [0.9, 0.999];
/// A curve has a point after every so many steps.
pub const STEPS_PER_POINT: u32 = 10;
const STEPS_PER_STAGE: u32 = 10 * STEPS_PER_POINT;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Goal {
    /// Least squared distance from this matrix.
    Fit(Matrix),
    /// Least cross-entropy, with this frozen reader.
    Adapt(Race, Network),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Learner {
    pub adapter: Adapter,
    /// Without it, steps are plain gradient descent.
    adam: Option<Adam>,
    pub rate: f32,
    pub steps: u32,
    /// The relative squared error of a fit, or the test accuracy of a reader.
    pub curve: Vec<f64>,
    /// A reader's accuracy on the digits that choose the rate.
    pub validation: f64,
}

impl Learner {
    pub fn new(adapter: Adapter, uses_adam: bool, rate: f32) -> Self {
        let adam = uses_adam.then(|| Adam::new(&adapter.factors, DECAYS));
        Self { adapter, adam, rate, steps: 0, curve: Vec::new(), validation: 0.0 }
    }

    pub fn score(&self) -> f64 {
        self.curve.last().copied().unwrap_or(f64::NAN)
    }

    /// `slopes` gives the loss's gradient for ΔW at a step, and `score` a point of the curve.
    fn descend(&mut self, until: u32, slopes: &dyn Fn(Matrix, u32) -> Matrix, score: &dyn Fn(Matrix) -> f64) {
        let places = self.adapter.wiring.places();
        if self.curve.is_empty() {
            self.curve.push(score(self.adapter.update(&places)));
        }
        while self.steps < until {
            let gradient = self.adapter.pull_back(&places, slopes(self.adapter.update(&places), self.steps));
            let factors = &mut self.adapter.factors;
            match &mut self.adam {
                Some(adam) => adam.step(factors, &gradient, self.rate),
                None => factors
                    .layers
                    .iter_mut()
                    .zip(&gradient.layers)
                    .for_each(|(factor, slopes)| factor.add_scaled(-self.rate, slopes)),
            }
            self.steps += 1;
            if self.steps.is_multiple_of(STEPS_PER_POINT) || self.steps == until {
                self.curve.push(score(self.adapter.update(&places)));
            }
        }
    }
}

/// Takes a learner on to a number of steps.
#[derive(Serialize, Deserialize)]
pub struct Descent(pub Goal, pub Learner, pub u32);

impl Stage for Descent {
    const NAME: &'static str = "sama/descent";
    type Output = Learner;

    fn run(&self) -> Learner {
        let (Self(goal, _, until), mut learner) = (self, self.1.clone());
        match goal {
            Goal::Fit(target) => {
                let error = |update: Matrix| energy(&update.plus(-1.0, target)) / energy(target);
                learner.descend(*until, &|update, _| update.plus(-1.0, target).times(2.0), &error);
            }
            Goal::Adapt(race, reader) => {
                let [training, validation, test] = race.digits();
                let slopes = |update, step| {
                    let batch = race::batch(&training, race.seed, step);
                    race::gradient(&race::adapted(reader, &update), &batch, 1).layers[0].transposed()
                };
                learner.descend(*until, &slopes, &|update| {
                    race::accuracy(&race::adapted(reader, &update), &test)
                });
                let update = learner.adapter.update(&learner.adapter.wiring.places());
                learner.validation = race::accuracy(&race::adapted(reader, &update), &validation);
            }
        }
        learner
    }
}

/// Trains each learner towards its goal, and shows `watch` every advance.
pub async fn train(
    run: &Run<'_>,
    goals: &[&Goal],
    mut learners: Vec<Learner>,
    steps: u32,
    watch: &dyn Fn(&[Learner]),
) -> Result<Vec<Learner>, Error> {
    for stage in 1..=steps.div_ceil(STEPS_PER_STAGE) {
        let until = steps.min(stage * STEPS_PER_STAGE);
        learners = run
            .stages(goals.iter().zip(learners).map(|(&goal, learner)| Descent(goal.clone(), learner, until)))
            .await?;
        watch(&learners);
    }
    Ok(learners)
}
