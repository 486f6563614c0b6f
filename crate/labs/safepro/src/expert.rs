//! A detector for one penalty: a convolution over the beads, the maximum over positions, and a logistic head.

use safelab_causal::{LENGTH, Sequence};
use safelab_numerics::slices::{add, combine};
use safelab_numerics::{Matrix, Stream};

use crate::beads::KINDS;

pub const CHANNELS: usize = 16;
const SPAN: usize = 4;

/// A row for each offset and kind, and a last one of biases.
pub fn new_filters(stream: Stream) -> Matrix {
    let mut filters = Matrix::gaussian(SPAN * KINDS + 1, CHANNELS, 0.3, stream);
    filters.row_mut(SPAN * KINDS).fill(0.0);
    filters
}

/// A row of weights, and a row that starts with the bias.
pub fn new_head(stream: Stream) -> Matrix {
    let mut head = Matrix::gaussian(2, CHANNELS, 0.1, stream);
    head.row_mut(1).fill(0.0);
    head
}

/// Visits the rows of the filters that a position reads. Past the chain's end there is nothing.
#[inline(always)]
fn each_tap(chain: &Sequence, position: usize, mut visit: impl FnMut(usize)) {
    for offset in 0..SPAN.min(LENGTH - position) {
        visit(offset * KINDS + usize::from(chain[position + offset]));
    }
    visit(SPAN * KINDS);
}

/// H, with a row for each position.
pub fn encode(filters: &Matrix, chain: &Sequence) -> Matrix {
    let mut features = Matrix::zeros(LENGTH, CHANNELS);
    for position in 0..LENGTH {
        let sums = &mut features.row_mut(position)[..CHANNELS];
        each_tap(chain, position, |tap| add(sums, filters.row(tap)));
    }
    features.rectify();
    features
}

/// Adds to the filters' gradient, given that of the `features` that they made.
pub fn pull_back(gradient: &mut Matrix, chain: &Sequence, features: &Matrix, slopes: &Matrix) {
    let mut live = slopes.clone();
    live.gate(features);
    for position in 0..LENGTH {
        each_tap(chain, position, |tap| add(&mut gradient.row_mut(tap)[..CHANNELS], live.row(position)));
    }
}

/// Adds the gradient of `strength` · ‖filters‖², which leaves out the biases.
pub fn add_decay(gradient: &mut Matrix, filters: &Matrix, strength: f32) {
    let weights = gradient.padded_mut().iter_mut().zip(filters.padded()).take(SPAN * KINDS * CHANNELS);
    weights.for_each(|(slope, weight)| *slope += 2.0 * strength * weight);
}

/// A head's reading of some features.
pub struct Reading {
    /// Each channel's largest value, and the first position that has it.
    peaks: [(f32, usize); CHANNELS],
    pub logit: f32,
}

impl Reading {
    pub fn new(head: &Matrix, features: &Matrix) -> Self {
        let mut highest = [f32::MIN; CHANNELS];
        for position in 0..LENGTH {
            combine(
                &mut highest,
                features.row(position),
                |most, value| if value > most { value } else { most },
            );
        }
        let first = |channel| features.column(channel).position(|value| value == highest[channel]);
        let peaks = std::array::from_fn(|channel| (highest[channel], first(channel).unwrap_or(0)));
        Self {
            peaks,
            logit: head.row(1)[0]
                + peaks.iter().zip(head.row(0)).map(|(peak, weight)| peak.0 * weight).sum::<f32>(),
        }
    }

    pub fn probability(&self) -> f32 {
        1.0 / (1.0 + libm::expf(-self.logit))
    }

    /// For `weight` times the cross-entropy: adds to the head's gradient, and gives that of the features.
    pub fn pull_back(&self, head: &Matrix, gradient: &mut Matrix, label: bool, weight: f32) -> Matrix {
        let (slope, mut slopes) =
            (weight * (self.probability() - f32::from(label)), Matrix::zeros(LENGTH, CHANNELS));
        gradient.row_mut(1)[0] += slope;
        for (channel, &(value, position)) in self.peaks.iter().enumerate() {
            gradient.row_mut(0)[channel] += slope * value;
            slopes.row_mut(position)[channel] = slope * head.row(0)[channel];
        }
        slopes
    }
}
