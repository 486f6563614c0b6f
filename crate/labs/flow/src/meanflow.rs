//! Teaches a network the average velocity u(x, r, t), by the MeanFlow identity of Geng et al. (2025):
//! u = v − (t − r)·du/dt. Twin: `shaders/flow_training.wgsl`.
//!
//! The network's inputs are x, t, the span t − r, and the prompt. Here v is the mixture's closed form.

use safelab_numerics::network::{Adam, Network, Tape};
use safelab_numerics::{Matrix, Stream};
use serde::{Deserialize, Serialize};

use crate::mixture::{Mixture, noise};

pub const BATCH: usize = 256;
/// A batch is two halves, which can be worked on side by side and are always added in the same order.
const HALF: usize = BATCH / 2;
/// The last quarter of each half has r = t, where the identity needs no derivative.
const WITH_SPAN: usize = HALF * 3 / 4;
pub const DECAYS: [f32; 2] = [0.9, 0.99];
/// Rounds off the tip of the loss √(|error|² + this).
const SMOOTHING: f32 = 0.01;

/// What the network's outputs stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Head {
    Velocity,
    /// The clean point x − t·u. In many dimensions, a narrow network could not carry the noise that u contains.
    CleanPoint,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub network: Network,
    pub head: Head,
}

impl Model {
    pub fn average_velocity(&self, x: &Matrix, t: f32, span: f32, prompt: f32) -> Matrix {
        let outputs = self.network.apply(inputs(x, |_| [t, span, prompt])).transposed();
        match self.head {
            Head::Velocity => outputs,
            Head::CleanPoint => x.plus(-1.0, &outputs).times(1.0 / t),
        }
    }
}

/// A row for each point: its coordinates, and then three more values.
fn inputs(points: &Matrix, more: impl Fn(usize) -> [f32; 3]) -> Matrix {
    let dims = points.rows();
    let mut rows = Matrix::zeros(points.columns(), dims + 3);
    for index in 0..points.columns() {
        let (coordinates, rest) = rows.row_mut(index).split_at_mut(dims);
        coordinates.iter_mut().zip(points.column(index)).for_each(|(slot, value)| *slot = value);
        rest.copy_from_slice(&more(index));
    }
    rows
}

/// How to train, apart from the data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// Each example has one of these prompts.
    pub prompts: Vec<f32>,
    pub head: Head,
    /// The width of the three hidden layers.
    pub width: usize,
    pub peak_rate: f32,
    pub steps: u32,
    pub seed: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Student {
    pub model: Model,
    pub adam: Adam,
}

#[derive(Default)]
struct Workspace {
    tape: Tape,
    gradient: Network,
}

impl Recipe {
    pub fn student(&self, dims: usize) -> Student {
        let sizes = [dims + 3, self.width, self.width, self.width, dims];
        let network = Network::new(&sizes, Stream::new(self.seed, "flow weights"));
        Student { adam: Adam::new(&network, DECAYS), model: Model { network, head: self.head } }
    }

    pub fn examples(&self) -> Stream {
        Stream::new(self.seed, "flow examples")
    }

    /// The learning rate after `done` steps.
    pub fn rate(&self, done: u32) -> f32 {
        self.peak_rate * (1.0 - done as f32 / self.steps as f32)
    }

    /// Takes `count` more steps, and gives the loss of each.
    pub fn teach(&self, mixture: &Mixture, student: &mut Student, count: u32) -> Vec<f32> {
        let (mut first, mut second) = (Workspace::default(), Workspace::default());
        let step = |_| {
            let (done, network) = (student.adam.steps, &student.model.network);
            let half = |half, space: &mut Workspace| {
                self.gradient(mixture, network, self.examples().child(2 * done + half), space)
            };
            let losses = both(|| half(0, &mut first), || half(1, &mut second));
            first.gradient.add(&second.gradient);
            student.adam.step(&mut student.model.network, &first.gradient, self.rate(done));
            (losses.0 + losses.1) / BATCH as f32
        };
        (0..count).map(step).collect()
    }

    /// Leaves half a batch's gradient in the workspace, and gives its total loss.
    fn gradient(&self, mixture: &Mixture, network: &Network, stream: Stream, space: &mut Workspace) -> f32 {
        let dims = mixture.dims();
        let draws = |field: usize| (0..HALF).map(move |index| stream.uniform((field * HALF + index) as u32));
        let choices: Vec<usize> = draws(0).map(|u| (u * self.prompts.len() as f32) as usize).collect();
        let times: Vec<f32> = draws(1).map(|u| (1.1 * u).min(1.0)).collect();
        let mut spans: Vec<f32> = draws(2).zip(&times).map(|(u, t)| t * (1.2 * u).min(1.0)).collect();
        spans[WITH_SPAN..].fill(0.0);

        let mut x = noise(stream.child(u32::MAX), dims, 0, HALF);
        for (index, picks) in draws(3).zip(draws(4)).enumerate() {
            let (t, centre) = (times[index], mixture.pick(self.prompts[choices[index]], picks.into()));
            let deviation = mixture.variance(t).sqrt();
            for (axis, mean) in centre.iter().enumerate() {
                let value = &mut x.row_mut(axis)[index];
                *value = (1.0 - t) * mean + deviation * *value;
            }
        }
        let priors: Vec<f32> = self.prompts.iter().map(|&prompt| mixture.prior(prompt)).collect();
        let v =
            mixture.velocities(&x, &times, &choices.iter().map(|&choice| priors[choice]).collect::<Vec<_>>());

        let Workspace { tape, gradient } = space;
        network.forward(inputs(&x, |index| [times[index], spans[index], self.prompts[choices[index]]]), tape);
        let mut direction = inputs(&v, |_| [1.0, 1.0, 0.0]);
        direction.reshape(WITH_SPAN, dims + 3);
        network.push_tangent(&direction, tape);

        let (mut errors, mut loss) = (Matrix::zeros(HALF, dims), 0.0);
        for index in 0..HALF {
            let (t, span, error) = (times[index], spans[index], errors.row_mut(index));
            for (axis, (error, &output)) in error.iter_mut().zip(tape.outputs().row(index)).enumerate() {
                let change = if index < WITH_SPAN { tape.tangent().row(index)[axis] } else { 0.0 };
                let (x, v) = (x.row(axis)[index], v.row(axis)[index]);
                let target = match self.head {
                    Head::Velocity => v - span * change,
                    // The same identity, with u = (x − output) / t put in.
                    Head::CleanPoint => x - t * v + span * (v - change - (x - output) / t),
                };
                *error = output - target;
            }
            let size = (error.iter().map(|part| part * part).sum::<f32>() + SMOOTHING).sqrt();
            error.iter_mut().for_each(|part| *part /= size * BATCH as f32);
            loss += size;
        }
        network.backward(&errors, tape, gradient);
        loss
    }
}

#[cfg(not(target_arch = "wasm32"))]
use rayon::join as both;

/// A message between web workers costs more than half a batch does.
#[cfg(target_arch = "wasm32")]
fn both(first: impl FnOnce() -> f32, second: impl FnOnce() -> f32) -> (f32, f32) {
    (first(), second())
}
