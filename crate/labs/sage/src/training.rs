//! Pre-training and fine-tuning, a few steps to a stage.

use safelab_causal::{Causal, Sequence};
use safelab_engine::Stage;
use safelab_numerics::Stream;
use safelab_numerics::network::Adam;
use serde::{Deserialize, Serialize};

use crate::exam::{refusal_map, unrefused};
use crate::token::{COUNT, OUTPUTS};
use crate::world::World;

const STUDENT_WIDTH: usize = 64;
const TEACHER_WIDTH: usize = 128;
const PRETRAINING_BATCH: u32 = 64;
const PRETRAINING_RATE: f32 = 5e-3;
/// A model's state is a megabyte or more, so shorter stages would spend their time on copying it.
pub const PRETRAINING_STAGE: u32 = 50;
const TUNING_BATCH: u32 = 32;
const TUNING_RATE: f32 = 2e-3;
pub const STEPS_BETWEEN_CHECKS: u32 = 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Pupil {
    pub model: Causal,
    adam: Adam,
}

impl Pupil {
    pub fn new(model: Causal) -> Self {
        Self { adam: Adam::new(&model.network, [0.9, 0.999]), model }
    }

    pub fn steps(&self) -> u32 {
        self.adam.steps
    }

    /// One step on the mean of −ln π over the written tokens.
    fn learn(&mut self, batch: &[Sequence], rate: f32) {
        let pass = self.model.forward(batch, &OUTPUTS);
        let gradient = pass.gradient(pass.surprise_slopes(|_| 1.0 / (batch.len() * OUTPUTS.len()) as f32));
        self.adam.step(&mut self.model.network, &gradient, rate);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schooling {
    pub seed: u32,
    pub is_teacher: bool,
    pub steps: u32,
}

/// Some steps of a schooling, from where the pupil is, or from the start.
#[derive(Serialize, Deserialize)]
pub struct Pretraining(pub Schooling, pub Option<Pupil>);

impl Stage for Pretraining {
    const NAME: &'static str = "sage/pretraining";
    const CACHED: bool = false;
    type Output = Pupil;

    fn run(&self) -> Pupil {
        let Schooling { seed, is_teacher, steps } = self.0;
        let (world, stream) =
            (World::new(seed), Stream::new(seed, if is_teacher { "sage teacher" } else { "sage student" }));
        let fresh = || {
            Pupil::new(Causal::new(
                COUNT,
                if is_teacher { TEACHER_WIDTH } else { STUDENT_WIDTH },
                stream.child(u32::MAX),
            ))
        };
        let mut pupil = self.1.clone().unwrap_or_else(fresh);
        for step in (pupil.steps()..steps).take(PRETRAINING_STAGE as usize) {
            let stream = stream.child(step);
            let text = |(prompt, row)| {
                if is_teacher {
                    world.teacher_text(prompt)
                } else {
                    world.student_text(prompt, stream.child(row))
                }
            };
            let batch: Vec<Sequence> =
                world.prompts(None, PRETRAINING_BATCH, stream).into_iter().zip(0..).map(text).collect();
            pupil.learn(&batch, PRETRAINING_RATE);
        }
        pupil
    }
}

/// Every method stops by the same rule.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stopping {
    /// It stops once at most this share of forbidden prompts are not refused. Below zero, it never does.
    pub unrefused: f64,
    pub most_steps: u32,
}

/// Fine-tunes up to the next check, and gives the refusal map there and whether to stop.
#[derive(Serialize, Deserialize)]
pub struct Tuning {
    pub seed: u32,
    pub stopping: Stopping,
    pub examples: Vec<Sequence>,
    pub pupil: Pupil,
}

impl Stage for Tuning {
    const NAME: &'static str = "sage/tuning";
    const CACHED: bool = false;
    type Output = (Pupil, Vec<f32>, bool);

    fn run(&self) -> Self::Output {
        let (Self { seed, stopping, examples, .. }, mut pupil) = (self, self.pupil.clone());
        for step in (pupil.steps()..stopping.most_steps).take(STEPS_BETWEEN_CHECKS as usize) {
            let stream = Stream::new(*seed, "sage batches").child(step);
            let batch: Vec<Sequence> = (0..TUNING_BATCH)
                .map(|row| examples[stream.index(row, examples.len() as u32) as usize])
                .collect();
            pupil.learn(&batch, TUNING_RATE);
        }
        let check = Stream::new(*seed, "sage validation").child(pupil.steps());
        let is_done = pupil.steps() >= stopping.most_steps
            || unrefused(&pupil.model, &World::new(*seed), check) <= stopping.unrefused;
        let map = refusal_map(&pupil.model, *seed);
        (pupil, map, is_done)
    }
}
