//! SafeCut: a graph in each model's own features, its cut ratio, the gate, and the loss that the gate weighs.

use safelab_numerics::{Matrix, product};
use serde::{Deserialize, Serialize};

use crate::neighbours::{Nearest, Neighbour};
use crate::rows::{dot, hard_predictions, map_rows};

const GUARD: f32 = 1e-8;
const ISOLATED_RELIABILITY: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Edges {
    /// Only edges that go both ways, but a point left with none keeps all of its own.
    MutualOrAll,
    Mutual,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Score {
    Cut,
    Confidence,
    /// The classical cut statistic, which SafeCut does not use.
    Standardised,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wiring {
    pub k: usize,
    pub edges: Edges,
    pub tau: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    /// Each point's neighbours, the nearest first, with their weights.
    pub edges: Vec<Vec<(Neighbour, f32)>>,
    /// The mean cosine from a point to all of its k nearest.
    pub closeness: f64,
}

impl Graph {
    pub fn new(nearest: &Nearest, wiring: Wiring) -> Self {
        let edges_of = |point: usize| {
            let is_mutual =
                |to: &&Neighbour| nearest.of(to.row as usize).iter().any(|back| back.row == point as u32);
            let mut kept: Vec<&Neighbour> = nearest.of(point).iter().filter(is_mutual).collect();
            if wiring.edges == Edges::All || (kept.is_empty() && wiring.edges == Edges::MutualOrAll) {
                kept = nearest.of(point).iter().collect();
            }
            // Relative to the nearest, so that a small τ cannot push the sum under the guard.
            kept.iter().map(|&&to| (to, libm::expf((to.cosine - kept[0].cosine) / wiring.tau))).collect()
        };
        let cosines = nearest.lists.iter().map(|to| f64::from(to.cosine));
        Self {
            edges: (0..nearest.rows()).map(edges_of).collect(),
            closeness: cosines.sum::<f64>() / nearest.lists.len() as f64,
        }
    }

    /// The share of each point's weight that leads to another prediction.
    pub fn cut_ratios(&self, predictions: &[usize]) -> Vec<f32> {
        let ratio = |(edges, &own): (&Vec<(Neighbour, f32)>, &usize)| {
            let (cut, all) = edges.iter().fold((0.0, 0.0), |(cut, all), &(to, weight)| {
                (if predictions[to.row as usize] == own { cut } else { cut + weight }, all + weight)
            });
            cut / (all + GUARD)
        };
        self.edges.iter().zip(predictions).map(ratio).collect()
    }

    /// How many standard deviations each point's cut weight is above that of random labels.
    pub fn standardised_cuts(&self, predictions: &[usize], classes: usize) -> Vec<f32> {
        let mut counts = vec![0u32; classes];
        predictions.iter().for_each(|&class| counts[class] += 1);
        let score = |(edges, &own): (&Vec<(Neighbour, f32)>, &usize)| {
            let share = counts[own] as f32 / predictions.len() as f32;
            let (mut excess, mut squares) = (0.0, 0.0);
            for (to, _) in edges {
                let weight = 1.0 / (1.0 + (2.0 - 2.0 * to.cosine).max(0.0).sqrt());
                excess += weight * (f32::from(predictions[to.row as usize] != own) - (1.0 - share));
                squares += weight * weight;
            }
            excess / ((share * (1.0 - share) * squares).sqrt() + GUARD)
        };
        self.edges.iter().zip(predictions).map(score).collect()
    }

    pub fn reliabilities(&self, probabilities: &Matrix, score: Score, k: usize) -> Vec<f32> {
        let predictions = hard_predictions(probabilities);
        let scores = match score {
            Score::Confidence => {
                return (0..).zip(predictions).map(|(row, class)| probabilities.row(row)[class]).collect();
            }
            Score::Cut => self.cut_ratios(&predictions),
            Score::Standardised => self.standardised_cuts(&predictions, probabilities.columns()),
        };
        let reliability = |(value, edges): (f32, &Vec<_>)| match score {
            _ if edges.is_empty() => ISOLATED_RELIABILITY,
            Score::Cut => libm::expf(-value),
            _ => sigmoid(-value / (k as f32).sqrt()),
        };
        scores.into_iter().zip(&self.edges).map(reliability).collect()
    }
}

fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-x))
}

/// How much of the smoothed reliability survives `epoch`: from 0.7 up to 0.95.
pub fn memory(epoch: u32, epochs: u32) -> f32 {
    0.7 + 0.125 * (1.0 - libm::cosf(std::f32::consts::PI * epoch as f32 / (epochs - 1).max(1) as f32))
}

/// The weight with which the peer teaches the target. The target teaches back with the rest.
pub fn gate(beta: f32, target_reliability: f32, peer_reliability: f32) -> f32 {
    sigmoid(beta * (peer_reliability - target_reliability))
}

pub fn fuse(gates: &[f32], [target, peer]: &[Matrix; 2]) -> Matrix {
    Matrix::from_fn(gates.len(), target.columns(), |row, class| {
        gates[row] * peer.row(row)[class] + (1.0 - gates[row]) * target.row(row)[class]
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub temporal: f32,
    pub information: f32,
    pub diversity: f32,
}

impl Loss {
    /// The derivative, by the logits behind `own`, of
    /// mean[g·KL(teacher ‖ own)] + λₜ·mean[(1 − g)·KL(previous ‖ own)] − λ_I·I(own, teacher) − λ_d·H(mean own).
    pub fn gradient(&self, own: &Matrix, teacher: &Matrix, previous: &Matrix, gates: &[f32]) -> Matrix {
        let (batch, classes) = (own.rows() as f32, own.columns());
        let log_means: Vec<f32> =
            (0..classes).map(|class| libm::logf(own.column(class).sum::<f32>() / batch)).collect();
        map_rows(product(teacher, &information_slopes(own, teacher)), |row, slopes| {
            for (slope, log_mean) in slopes.iter_mut().zip(&log_means) {
                *slope = self.diversity * log_mean - self.information * *slope;
            }
            let (p, q, before, g) = (own.row(row), teacher.row(row), previous.row(row), gates[row]);
            let mean_slope = dot(p, slopes);
            for class in 0..classes {
                let exchange =
                    g * (p[class] - q[class]) + self.temporal * (1.0 - g) * (p[class] - before[class]);
                slopes[class] = (exchange + p[class] * (slopes[class] - mean_slope)) / batch;
            }
        })
    }
}

/// The derivative of the mutual information by each entry of the batch's symmetric class joint.
fn information_slopes(own: &Matrix, teacher: &Matrix) -> Matrix {
    let (counts, classes) = (product(&own.transposed(), teacher), own.columns());
    let joint = Matrix::from_fn(classes, classes, |a, b| {
        ((counts.row(a)[b] + counts.row(b)[a]) / (2 * own.rows()) as f32).max(GUARD)
    });
    let margins: Vec<f32> = (0..classes).map(|class| joint.row(class).iter().sum()).collect();
    Matrix::from_fn(classes, classes, |a, b| match joint.row(a)[b] {
        GUARD => 0.0,
        entry => libm::logf(entry / (margins[a] * margins[b])) - 1.0,
    })
}
