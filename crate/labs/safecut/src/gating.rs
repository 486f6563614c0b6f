//! Who teaches whom: each method's rule, and the reliabilities and gates that it keeps from epoch to epoch.

use safelab_experiment::Experiment;
use safelab_numerics::Matrix;
use serde::{Deserialize, Serialize};

use crate::cut::{Graph, Loss, Score, Wiring, gate, memory};
use crate::measures::share;
use crate::rows::hard_predictions;
use crate::start::{Start, wiring};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Teaching {
    Gated,
    Even,
    Inverted,
    /// The only one that reads the true labels.
    Oracle,
    Alone,
    OneWay,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Recipe {
    pub teaching: Teaching,
    pub loss: Loss,
    pub epochs: u32,
    pub wiring: Wiring,
    score: Score,
    beta: f32,
    smooths: bool,
}

impl Recipe {
    pub fn of(experiment: &Experiment, method: &str) -> Self {
        let number = |key| experiment.number(key) as f32;
        let extra = |key| if method.starts_with("exchange") { 0.0 } else { number(key) };
        Self {
            teaching: match method.trim_start_matches("exchange-") {
                "ungated" => Teaching::Even,
                "inverted" => Teaching::Inverted,
                "oracle" => Teaching::Oracle,
                "self" => Teaching::Alone,
                "one-way" => Teaching::OneWay,
                _ => Teaching::Gated,
            },
            loss: Loss {
                temporal: number("temporal"),
                information: extra("information"),
                diversity: extra("diversity"),
            },
            epochs: if method == "unadapted" { 0 } else { experiment.whole("epochs") },
            wiring: wiring(experiment),
            score: match experiment.text("score") {
                "cut" => Score::Cut,
                "confidence" => Score::Confidence,
                _ => Score::Standardised,
            },
            beta: number("beta"),
            smooths: experiment.text("smoothing") == "on",
        }
    }

    fn gates(&self, state: &State, labels: Option<&[usize]>) -> Vec<f32> {
        let [target, peer] = &state.reliabilities;
        let predictions = state.probabilities.each_ref().map(hard_predictions);
        let is_right = |side: usize, row: usize| {
            f32::from(labels.is_some_and(|labels| labels[row] == predictions[side][row]))
        };
        let weight = |row: usize| match self.teaching {
            Teaching::Gated => gate(self.beta, target[row], peer[row]),
            Teaching::Inverted => gate(self.beta, peer[row], target[row]),
            Teaching::Oracle => 0.5 + 0.5 * (is_right(1, row) - is_right(0, row)),
            Teaching::Even => 0.5,
            Teaching::Alone => 0.0,
            Teaching::OneWay => 1.0,
        };
        (0..target.len()).map(weight).collect()
    }
}

/// What is known of each row, at the start or after some epochs.
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    pub probabilities: [Matrix; 2],
    /// Smoothed over the epochs.
    pub reliabilities: [Vec<f32>; 2],
    pub gates: Vec<f32>,
    /// The target's, where they have moved since the start.
    pub features: Option<Matrix>,
    pub closeness: f64,
    /// The epoch, and the two accuracies. With no labels, how often each still gives its first answer.
    pub curve: Vec<[f32; 3]>,
    pub has_diverged: bool,
}

impl State {
    pub fn first(start: &Start, recipe: &Recipe) -> Self {
        let mut state = Self {
            probabilities: start.probabilities.clone(),
            reliabilities: [0, 1].map(|side| {
                start.graphs[side].reliabilities(&start.probabilities[side], recipe.score, recipe.wiring.k)
            }),
            gates: Vec::new(),
            features: None,
            closeness: start.graphs[0].closeness,
            curve: Vec::new(),
            has_diverged: false,
        };
        state.record(start, recipe, 0.0);
        state
    }

    fn record(&mut self, start: &Start, recipe: &Recipe, epoch: f32) {
        self.gates = recipe.gates(self, start.labels.as_deref());
        let [target, peer] = [0, 1].map(|side| {
            let wanted = start.labels.clone().unwrap_or_else(|| hard_predictions(&start.probabilities[side]));
            share(&hard_predictions(&self.probabilities[side]), &wanted) as f32
        });
        self.curve.push([epoch, target, peer]);
    }

    pub fn end_epoch(&mut self, start: &Start, recipe: &Recipe, epoch: u32, target_graph: &Graph) {
        self.closeness = target_graph.closeness;
        if epoch < recipe.epochs {
            let kept = if recipe.smooths { memory(epoch, recipe.epochs) } else { 0.0 };
            for (side, graph) in [target_graph, &start.graphs[1]].into_iter().enumerate() {
                let fresh = graph.reliabilities(&self.probabilities[side], recipe.score, recipe.wiring.k);
                self.reliabilities[side]
                    .iter_mut()
                    .zip(fresh)
                    .for_each(|(old, new)| *old = kept * *old + (1.0 - kept) * new);
            }
        }
        // Predictions cached during an epoch are, on average, those of its middle.
        self.record(start, recipe, (epoch as f32 + 0.5).min(recipe.epochs as f32));
    }
}
