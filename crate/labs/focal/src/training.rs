//! Offline training, in rounds. The critics warm up alone, and then every actor joins them.
//!
//! No actor affects the critics or another actor, so one set of critics serves them all.

use std::rc::Rc;

use safelab_control::course::Course;
use safelab_control::{Batch, Transitions};
use safelab_engine::Stage;
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::critics::{Critics, Lesson};
use crate::cvae::{Cvae, LATENTS, Pass};
use crate::dataset::Dataset;
use crate::objective::Objective;

pub const BATCH: usize = 128;
const UPDATES_PER_ROUND: u32 = 100;
/// About how many times the networks are kept for the scrubber, in each of the two phases.
const LOOKS: u32 = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Networks {
    pub critics: Critics,
    /// One for each objective, once the warm-up is over.
    pub actors: Vec<Cvae>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Training {
    pub networks: Networks,
    pub updates: u32,
    /// After each round: the updates so far, and each side's mean loss.
    pub losses: Vec<(u32, [f32; 2])>,
    /// After some rounds: the updates so far, and the networks.
    pub looks: Vec<(u32, Networks)>,
}

/// The warm-up if it has no objectives, and otherwise the phase after it.
#[derive(Clone, Serialize)]
pub struct Phase {
    pub data: Rc<Dataset>,
    pub seed: u32,
    pub lesson: Lesson,
    pub objectives: Vec<Objective>,
    /// The updates done before it, and after it.
    pub span: [u32; 2],
    pub keeps_looks: bool,
    /// The warm-up's result, which the other fields determine.
    #[serde(skip)]
    pub warm: Option<Training>,
}

#[derive(Serialize, Deserialize)]
pub struct Round {
    seed: u32,
    lesson: Lesson,
    objectives: Vec<Objective>,
    networks: Networks,
    /// The number of the first update.
    first: u32,
    /// A batch for each update.
    rows: Transitions,
}

impl Networks {
    fn frozen(&self) -> Self {
        Self { critics: self.critics.frozen(), actors: self.actors.iter().map(Cvae::frozen).collect() }
    }
}

impl Course for Phase {
    type Round = Round;
    type Progress = Training;

    fn begin(&self) -> Training {
        let Transitions { features, actions, .. } = self.data.rows;
        let mut training = self.warm.clone().unwrap_or_else(|| {
            let networks =
                Networks { critics: Critics::new(features, actions, self.seed), actors: Vec::new() };
            Training { networks, ..Training::default() }
        });
        training.networks.actors = vec![Cvae::new(features, actions, self.seed); self.objectives.len()];
        training
    }

    fn next(&self, training: &Training) -> Option<Round> {
        let (first, count) = (training.updates, UPDATES_PER_ROUND.min(self.span[1] - training.updates));
        (count > 0 && !training.networks.critics.have_diverged()).then(|| Round {
            seed: self.seed,
            lesson: self.lesson,
            objectives: self.objectives.clone(),
            networks: training.networks.clone(),
            first,
            rows: self
                .data
                .rows
                .sample(count as usize * BATCH, Stream::new(self.seed, "focal batches").child(first)),
        })
    }

    fn absorb(&self, training: &mut Training, (networks, updates, losses): <Round as Stage>::Output) {
        let [start, end] = self.span;
        let spacing = (end - start).div_ceil(LOOKS).next_multiple_of(UPDATES_PER_ROUND);
        if self.keeps_looks && (updates == end || (updates - start).is_multiple_of(spacing)) {
            training.looks.push((updates, networks.frozen()));
        }
        training.losses.push((updates, losses));
        training.networks = if updates == end && self.warm.is_some() { networks.frozen() } else { networks };
        training.updates = updates;
    }
}

impl Stage for Round {
    const NAME: &'static str = "focal/round";
    /// Also the updates done in all, and each side's mean loss.
    type Output = (Networks, u32, [f32; 2]);

    fn run(&self) -> Self::Output {
        let (Networks { mut critics, mut actors }, mut losses) = (self.networks.clone(), [0.0; 2]);
        let count = self.rows.count() / BATCH;
        for (place, number) in (0..count).zip(self.first..) {
            let batch = self.rows.minibatch(place * BATCH, BATCH);
            let (slow, loss) = critics.learn(&batch, self.lesson);
            losses = [0, 1].map(|side| losses[side] + loss[side] / count as f32);
            if actors.is_empty() {
                continue;
            }
            let judgement = critics.judge_with(&batch.states, slow);
            let noise = Batch::normal(LATENTS, BATCH, Stream::new(self.seed, "focal latents").child(number));
            for (actor, objective) in actors.iter_mut().zip(&self.objectives) {
                let pass = Pass::new(actor, &batch.states, &batch.actions, &noise);
                let gradients =
                    pass.gradients(&objective.terms(&critics, &judgement, &batch.states, &pass.rebuilt));
                actor.step(gradients, self.lesson.rate);
            }
        }
        (Networks { critics, actors }, self.first + count as u32, losses)
    }
}
