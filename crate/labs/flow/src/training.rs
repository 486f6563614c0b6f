//! Trains the learned backbone as a chain of stages, which can be watched and cancelled.

use safelab_engine::{Run, Stage, Task, in_turn};
use safelab_experiment::{Error, Experiment};
use serde::{Deserialize, Serialize};

use crate::meanflow::{BATCH, Head, Model, Recipe, Student};
use crate::plan::Plan;
use crate::world::World;

const STEPS_PER_STAGE: u32 = 50;
/// A watcher sees every stage up to here, where the network changes fastest, and then one in this many steps.
const STEPS_PER_LOOK: u32 = 200;
/// The reported loss is the mean over this many last batches.
const FINAL_BATCHES: usize = 100;

/// All that training depends on. It holds nothing of the edit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Course {
    pub world: World,
    pub recipe: Recipe,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Trained {
    pub model: Model,
    /// One for each step so far.
    pub losses: Vec<f32>,
}

/// Sees the network as it improves.
pub type Watch<'a> = &'a dyn Fn(Trained) -> Task<'a, ()>;

#[derive(Serialize, Deserialize)]
pub struct Lesson {
    course: Course,
    student: Student,
}

impl Stage for Lesson {
    const NAME: &'static str = "flow/lesson";
    type Output = (Student, Vec<f32>);

    fn run(&self) -> Self::Output {
        let (Course { world, recipe }, mut student) = (&self.course, self.student.clone());
        let count = STEPS_PER_STAGE.min(recipe.steps - student.adam.steps);
        let losses = recipe.teach(&world.mixture(), &mut student, count);
        (student, losses)
    }
}

impl Trained {
    pub fn final_loss(&self) -> f64 {
        let last = &self.losses[self.losses.len().saturating_sub(FINAL_BATCHES)..];
        last.iter().map(|&loss| f64::from(loss)).sum::<f64>() / last.len() as f64
    }
}

impl Course {
    /// `None` unless the backbone is learned here. Without a prompt the labels play no part,
    /// so painting them does not retrain. One network, from the first seed, serves every seed.
    pub fn of(experiment: &Experiment, plan: &Plan) -> Option<Self> {
        (experiment.text("backbone") == "learned" && plan.model().is_none()).then(|| {
            let (world, prompts) = match plan.prompt {
                Some(_) => (plan.world.clone(), vec![0.0, 0.5, 0.8]),
                None => (plan.world.unlabelled(), vec![0.0]),
            };
            let (steps, seed) = (experiment.whole("train_steps"), experiment.whole("seed"));
            Self {
                world,
                recipe: Recipe { prompts, head: Head::Velocity, width: 64, peak_rate: 6e-3, steps, seed },
            }
        })
    }

    /// In a browser.
    pub fn seconds(&self) -> f64 {
        let centres = self.world.counts().iter().sum::<usize>() as f64;
        f64::from(self.recipe.steps) * BATCH as f64 * (5e-6 + 1.3e-9 * centres)
    }

    pub async fn train(&self, run: &Run<'_>, watch: Watch<'_>) -> Result<Trained, Error> {
        match run.gpu {
            Some(gpu) => {
                in_turn(self, run.remember("flow/training", self, crate::gpu::train(run, gpu, self, watch)))
                    .await
            }
            None => run.remember("flow/training", self, self.on_cpu(run, watch)).await,
        }
    }

    async fn on_cpu(&self, run: &Run<'_>, watch: Watch<'_>) -> Result<Trained, Error> {
        let (mut student, mut losses) = (self.recipe.student(self.world.dims()), Vec::new());
        while student.adam.steps < self.recipe.steps {
            let lesson = in_turn(self, run.stage(Lesson { course: self.clone(), student })).await?;
            student = lesson.0;
            losses.extend(lesson.1);
            let done = student.adam.steps;
            run.progress(f64::from(done) / f64::from(self.recipe.steps));
            if done < STEPS_PER_LOOK || done.is_multiple_of(STEPS_PER_LOOK) {
                watch(Trained { model: student.model.clone(), losses: losses.clone() }).await?;
            }
        }
        Ok(Trained { model: student.model, losses })
    }
}
