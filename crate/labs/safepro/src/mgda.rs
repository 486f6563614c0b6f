//! TCS-MGDA: weights for three objectives, from how their gradients conflict on the parameters where they differ most.
//!
//! This is our reconstruction from the paper's abstract. MGDA finds the shortest vector among the weighted means of
//! the unit gradients; stepping along it improves every objective at once, if any step does. Most parameters carry
//! only noise, which pulls the measured cosines towards zero. So the cosines are taken on the parameters of highest
//! *conflict saliency*. The mask sets only the weights: every parameter is still updated.

use safelab_algebra::{Dense, solve};
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

pub const OBJECTIVES: usize = 3;
pub type Weights = [f64; OBJECTIVES];
pub type Cosines = [Weights; OBJECTIVES];
pub type Gradients = [Vec<f32>; OBJECTIVES];

const SALIENCY_MEMORY: f32 = 0.9;
const WEIGHT_MEMORY: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Weighting {
    Fixed(Weights),
    /// `kept` is the share of parameters in the mask, and `floor` the least that a weight tends to.
    Adaptive {
        kept: f64,
        is_random: bool,
        floor: f64,
    },
}

/// On the parameters at `places`. An objective with no gradient has zeros for its row and column.
pub fn cosines(gradients: &Gradients, places: &[usize]) -> Cosines {
    let dot = |a: usize, b: usize| {
        places.iter().map(|&at| f64::from(gradients[a][at]) * f64::from(gradients[b][at])).sum::<f64>()
    };
    let lengths = [0, 1, 2].map(|a| dot(a, a).sqrt());
    [0, 1, 2].map(|a| {
        [0, 1, 2]
            .map(|b| if lengths[a] * lengths[b] > 0.0 { dot(a, b) / (lengths[a] * lengths[b]) } else { 0.0 })
    })
}

/// The w ≥ 0 with Σw = 1 that makes wᵀKw least, by trying every support. Objectives with no gradient are left out.
pub fn shortest_mean(products: &Cosines) -> Weights {
    let on_support = |bits: usize| {
        let support: Vec<usize> = (0..OBJECTIVES).filter(|at| bits >> at & 1 == 1).collect();
        let entry = |(row, column): (usize, usize)| match (support.get(row), support.get(column)) {
            (Some(&a), Some(&b)) => products[a][b],
            (None, None) => 0.0,
            _ => 1.0,
        };
        let size = support.len() + 1;
        let solution = solve(
            &Dense::from_shape_fn((size, size), entry),
            &Dense::from_shape_fn((size, 1), |(row, _)| f64::from(row + 1 == size)),
        );
        let weights: Weights = std::array::from_fn(|at| {
            support.iter().position(|&each| each == at).map_or(0.0, |row| solution[[row, 0]])
        });
        let is_allowed = support.iter().all(|&at| products[at][at] > 0.0)
            && weights.iter().all(|weight| (0.0..=1.0 + 1e-9).contains(weight));
        is_allowed.then_some(weights)
    };
    let length = |w: &Weights| {
        (0..OBJECTIVES)
            .map(|a| (0..OBJECTIVES).map(|b| w[a] * products[a][b] * w[b]).sum::<f64>())
            .sum::<f64>()
    };
    (1..1 << OBJECTIVES)
        .filter_map(on_support)
        .min_by(|a, b| length(a).total_cmp(&length(b)))
        .unwrap_or([1.0 / 3.0; OBJECTIVES])
}

/// The places of the largest `share` of the scores, in order.
pub fn top(scores: &[f32], share: f64) -> Vec<usize> {
    let (mut places, count) =
        (Vec::from_iter(0..scores.len()), ((share * scores.len() as f64) as usize).clamp(1, scores.len()));
    places.select_nth_unstable_by(count - 1, |&a, &b| scores[b].total_cmp(&scores[a]).then(a.cmp(&b)));
    places.truncate(count);
    places.sort_unstable();
    places
}

/// For each parameter, the spread of the unit gradients about their mean.
pub fn saliency(gradients: &Gradients) -> Vec<f32> {
    let scales = gradients
        .each_ref()
        .map(|gradient| 1.0 / gradient.iter().map(|slope| slope * slope).sum::<f32>().sqrt().max(1e-20));
    let spread = |at: usize| {
        let units = [0, 1, 2].map(|objective| scales[objective] * gradients[objective][at]);
        let mean = units.iter().sum::<f32>() / OBJECTIVES as f32;
        units.iter().map(|unit| (unit - mean) * (unit - mean)).sum()
    };
    (0..gradients[0].len()).map(spread).collect()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    pub weights: Weights,
    /// A running mean from earlier batches: choosing the mask on the batch that it measures would invent conflict.
    pub saliency: Vec<f32>,
}

impl Balance {
    pub fn new(weighting: Weighting) -> Self {
        let weights =
            if let Weighting::Fixed(weights) = weighting { weights } else { [1.0 / 3.0; OBJECTIVES] };
        Self { weights, saliency: Vec::new() }
    }

    pub fn mask(&self, count: usize, kept: f64, random: Option<Stream>) -> Vec<usize> {
        match random {
            Some(stream) => top(&(0..count as u32).map(|at| stream.uniform(at)).collect::<Vec<_>>(), kept),
            None if self.saliency.is_empty() => (0..count).collect(),
            None => top(&self.saliency, kept),
        }
    }

    /// Moves the weights, and gives the cosines that moved them.
    pub fn update(
        &mut self,
        gradients: &Gradients,
        kept: f64,
        random: Option<Stream>,
        floor: f64,
    ) -> Cosines {
        let seen = cosines(gradients, &self.mask(gradients[0].len(), kept, random));
        self.saliency.resize(gradients[0].len(), 0.0);
        self.saliency
            .iter_mut()
            .zip(saliency(gradients))
            .for_each(|(mean, new)| *mean = SALIENCY_MEMORY * *mean + (1.0 - SALIENCY_MEMORY) * new);
        for (weight, best) in self.weights.iter_mut().zip(shortest_mean(&seen)) {
            *weight = WEIGHT_MEMORY * *weight
                + (1.0 - WEIGHT_MEMORY) * (floor + (1.0 - OBJECTIVES as f64 * floor) * best);
        }
        seen
    }
}
