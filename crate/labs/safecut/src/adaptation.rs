//! Adaptation as a chain of stages, with all the methods of a seed in step.

use safelab_engine::{Run, Stage};
use safelab_experiment::Error;
use safelab_numerics::{Matrix, Stream, gather};
use serde::{Deserialize, Serialize};

use crate::cut::{Graph, Loss, Wiring};
use crate::gating::{Recipe, State, Teaching};
use crate::model::Model;
use crate::neighbours::Nearest;
use crate::rows::unit_rows;
use crate::start::Start;

const BATCH: usize = 100;
const ROWS_PER_STAGE: usize = 10 * BATCH;

#[derive(Serialize, Deserialize)]
struct Batch {
    inputs: [Matrix; 2],
    given: [Matrix; 2],
    previous: [Matrix; 2],
    gates: Vec<f32>,
    /// The share of all training that came before. With none, the models only predict.
    progress: Option<f32>,
}

#[derive(Serialize, Deserialize)]
pub struct Steps {
    models: [Model; 2],
    teaching: Teaching,
    loss: Loss,
    batches: Vec<Batch>,
}

impl Stage for Steps {
    const NAME: &'static str = "safecut/steps";
    const CACHED: bool = false;
    /// The models; and for each batch, their probabilities and the target's own features.
    type Output = ([Model; 2], Vec<([Matrix; 2], Option<Matrix>)>);

    fn run(&self) -> Self::Output {
        let (mut models, mut outputs) = (self.models.clone(), Vec::new());
        let learners = if matches!(self.teaching, Teaching::Alone | Teaching::OneWay) { 1 } else { 2 };
        for batch in &self.batches {
            let passes = [0, 1].map(|side| models[side].forward(&batch.inputs[side], &batch.given[side]));
            if let Some(progress) = batch.progress {
                let rate = 0.01 * libm::powf(1.0 + 10.0 * progress, -0.75);
                let gates = [batch.gates.clone(), batch.gates.iter().map(|gate| 1.0 - gate).collect()];
                for (side, model) in models[..learners].iter_mut().enumerate() {
                    let teacher =
                        &passes[if self.teaching == Teaching::Alone { side } else { 1 - side }].probabilities;
                    let signal = self.loss.gradient(
                        &passes[side].probabilities,
                        teacher,
                        &batch.previous[side],
                        &gates[side],
                    );
                    model.step(
                        &model.gradient(&batch.inputs[side], &passes[side], signal),
                        [rate, rate, 0.1 * rate],
                    );
                }
            }
            let [mut target, peer] = passes;
            outputs.push(([target.probabilities, peer.probabilities], target.hidden.pop().map(unit_rows)));
        }
        (models, outputs)
    }
}

/// The graph of features that have moved.
#[derive(Serialize, Deserialize)]
pub struct Survey(pub Matrix, pub Wiring);

impl Stage for Survey {
    const NAME: &'static str = "safecut/survey";
    const CACHED: bool = false;
    type Output = Graph;

    fn run(&self) -> Graph {
        Graph::new(&Nearest::among(&self.0, self.1.k), self.1)
    }
}

struct Trial<'a> {
    start: &'a Start,
    recipe: Recipe,
    models: [Model; 2],
    state: &'a mut State,
}

impl Trial<'_> {
    /// `done` rows of this epoch came before `rows`.
    fn steps(&self, epoch: u32, done: usize, rows: &[usize]) -> Steps {
        let (start, epochs) = (self.start, self.recipe.epochs);
        let batch = |(index, rows): (usize, &[usize])| Batch {
            inputs: start.inputs.each_ref().map(|inputs| gather(inputs, rows)),
            given: start
                .probabilities
                .each_ref()
                .map(|given| gather(given, if start.has_images() { &[] } else { rows })),
            previous: self.state.probabilities.each_ref().map(|previous| gather(previous, rows)),
            gates: rows.iter().map(|&row| self.state.gates[row]).collect(),
            progress: (epoch < epochs).then(|| {
                (epoch as f32 + (done + index * BATCH) as f32 / start.rows() as f32) / epochs as f32
            }),
        };
        let batches = rows.chunks(BATCH).enumerate().map(batch).collect();
        Steps { models: self.models.clone(), teaching: self.recipe.teaching, loss: self.recipe.loss, batches }
    }

    fn absorb(&mut self, rows: &[usize], (models, outputs): <Steps as Stage>::Output) {
        self.models = models;
        let mut parts =
            outputs.iter().flat_map(|(probabilities, features)| probabilities.iter().chain(features));
        self.state.has_diverged = parts.any(|part| part.padded().iter().any(|value| !value.is_finite()));
        for (rows, (probabilities, features)) in
            rows.chunks(BATCH).zip(&outputs).filter(|_| !self.state.has_diverged)
        {
            let scatter = |all: &mut Matrix, part: &Matrix| {
                rows.iter()
                    .enumerate()
                    .for_each(|(from, &to)| all.row_mut(to).copy_from_slice(part.row(from)));
            };
            self.state.probabilities.iter_mut().zip(probabilities).for_each(|(all, part)| scatter(all, part));
            if let Some(part) = features {
                scatter(self.state.features.get_or_insert_with(|| (*self.start.features[0]).clone()), part);
            }
        }
    }
}

/// The last state under each recipe. `watch` hears the share that is done, and the states so far.
pub async fn adapt(
    run: &Run<'_>,
    start: &Start,
    recipes: &[Recipe],
    seed: u32,
    watch: &dyn Fn(f64, &[State]),
) -> Result<Vec<State>, Error> {
    let (mut states, mut pending) = (Vec::new(), Vec::new());
    let key = |recipe: &Recipe| (&start.origin, *recipe, seed);
    for recipe in recipes {
        let known: Option<State> = run.recall("safecut/adapted", &key(recipe))?;
        pending.push((known.is_none() && recipe.epochs > 0).then(|| start.models.clone()));
        states.push(known.unwrap_or_else(|| State::first(start, recipe)));
    }
    let epochs = recipes.iter().map(|recipe| recipe.epochs).max().unwrap_or(0);
    // One more pass, which only predicts, gives the final answers.
    for epoch in (0..=epochs).filter(|_| epochs > 0) {
        let mut trials: Vec<Trial> = (states.iter_mut().zip(recipes).zip(&pending))
            .filter_map(|((state, &recipe), models)| {
                Some(Trial { start, recipe, models: models.clone()?, state })
            })
            .collect();
        let order = Stream::new(seed, "safecut batches").child(epoch).shuffled(start.rows());
        for (index, rows) in order.chunks(ROWS_PER_STAGE).enumerate() {
            let mut live: Vec<&mut Trial> =
                trials.iter_mut().filter(|trial| !trial.state.has_diverged).collect();
            let outputs =
                run.stages(live.iter().map(|trial| trial.steps(epoch, index * ROWS_PER_STAGE, rows))).await?;
            live.iter_mut().zip(outputs).for_each(|(trial, output)| trial.absorb(rows, output));
        }
        let surveys = trials
            .iter()
            .filter_map(|trial| Some(Survey(trial.state.features.clone()?, trial.recipe.wiring)));
        let mut graphs = run.stages(surveys).await?.into_iter();
        for (trial, models) in trials.into_iter().zip(pending.iter_mut().flatten()) {
            let moved = trial.state.features.as_ref().and_then(|_| graphs.next());
            if !trial.state.has_diverged {
                trial.state.end_epoch(
                    start,
                    &trial.recipe,
                    epoch,
                    moved.as_ref().unwrap_or(&start.graphs[0]),
                );
            }
            *models = trial.models;
        }
        watch(f64::from(epoch + 1) / f64::from(epochs + 1), &states);
    }
    for ((state, recipe), _) in
        states.iter().zip(recipes).zip(&pending).filter(|(_, models)| models.is_some())
    {
        run.remember("safecut/adapted", &key(recipe), async { Ok(state.clone()) }).await?;
    }
    Ok(states)
}
