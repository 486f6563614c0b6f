//! A digit reader with no biases, trained on upright digits, whose first layer is then adapted to shifted ones.

use safelab_digits::{CLASSES, Digits, PIXELS};
use safelab_engine::Stage;
use safelab_numerics::network::{Adam, Network};
use safelab_numerics::{Matrix, Stream};
use serde::{Deserialize, Serialize};

use crate::training::DECAYS;

/// For pre-training, adaptation, choosing the rate, and the test.
const PARTS: [usize; 4] = [900, 400, 100, 397];
const BATCH: u32 = 64;
const PRETRAINING_STEPS: u32 = 400;
const PRETRAINING_RATE: f32 = 3e-3;
const SHEAR: f32 = 0.4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Race {
    pub seed: u32,
    /// Whether the pixels are put in a fixed random order, and not sheared.
    pub is_scrambled: bool,
}

fn parts(seed: u32) -> [Digits; 4] {
    safelab_experiment::only_in_full_module();
    Digits::split(PARTS, Stream::new(seed, "sama split"))
}

impl Race {
    /// The shifted digits for adaptation, for choosing the rate, and for the test.
    pub fn digits(self) -> [Digits; 3] {
        let ([_, rest @ ..], order) = (parts(self.seed), Stream::new(self.seed, "sama pixels"));
        rest.map(|part| if self.is_scrambled { part.scrambled(order) } else { part.sheared(SHEAR) })
    }
}

/// Every method and rate on a seed meets the same batches.
pub fn batch(digits: &Digits, seed: u32, step: u32) -> Digits {
    let (stream, count) = (Stream::new(seed, "sama batches").child(step), digits.labels.len() as u32);
    digits.select(&(0..BATCH).map(|row| stream.index(row, count) as usize).collect::<Vec<_>>())
}

/// The inputs, and then each layer's outputs. Layers have a row for each input.
fn forward(reader: &Network, images: &Matrix) -> Vec<Matrix> {
    let mut values = vec![images.clone()];
    for (index, layer) in reader.layers.iter().enumerate() {
        let mut outputs = Matrix::default();
        outputs.set_product(&values[index], layer);
        if index + 1 < reader.layers.len() {
            outputs.rectify();
        }
        values.push(outputs);
    }
    values
}

/// The cross-entropy's gradient for the first `trained` layers.
pub fn gradient(reader: &Network, digits: &Digits, trained: usize) -> Network {
    let mut values = forward(reader, &digits.images);
    let mut signal = values.pop().expect("there is an output");
    for (row, &label) in digits.labels.iter().enumerate() {
        let logits = signal.row_mut(row);
        let most = logits.iter().fold(f32::MIN, |most, &logit| if logit > most { logit } else { most });
        logits.iter_mut().for_each(|logit| *logit = libm::expf(*logit - most));
        let total: f32 = logits.iter().sum();
        logits[usize::from(label)] -= total;
        logits.iter_mut().for_each(|slope| *slope /= total * digits.labels.len() as f32);
    }
    let mut layers = vec![Matrix::default(); trained];
    for (index, inputs) in values.iter().enumerate().rev() {
        if let Some(layer) = layers.get_mut(index) {
            layer.set_product(&inputs.transposed(), &signal);
        }
        if index > 0 {
            let later = std::mem::take(&mut signal);
            signal.set_product(&later, &reader.layers[index].transposed());
            signal
                .padded_mut()
                .iter_mut()
                .zip(inputs.padded())
                .for_each(|(slope, &value)| *slope *= f32::from(value > 0.0));
        }
    }
    Network { layers }
}

/// An output that is not a number reads no digit.
pub fn accuracy(reader: &Network, digits: &Digits) -> f64 {
    let logits = forward(reader, &digits.images).pop().expect("there is an output");
    let is_right = |&(row, &label): &(usize, &u8)| {
        let (logits, label) = (logits.row(row), usize::from(label));
        (0..CLASSES).all(|class| class == label || logits[class] < logits[label])
    };
    digits.labels.iter().enumerate().filter(is_right).count() as f64 / digits.labels.len() as f64
}

/// The reader with ΔW, which has a row for each output, added to its first layer.
pub fn adapted(reader: &Network, update: &Matrix) -> Network {
    let mut adapted = reader.clone();
    adapted.layers[0].add_scaled(1.0, &update.transposed());
    adapted
}

/// The frozen reader of a seed.
#[derive(Serialize, Deserialize)]
pub struct Pretraining(pub u32);

impl Stage for Pretraining {
    const NAME: &'static str = "sama/pretraining";
    type Output = Network;

    fn run(&self) -> Network {
        let (stream, [upright, ..]) = (Stream::new(self.0, "sama reader"), parts(self.0));
        let layer = |(outputs, index)| {
            Matrix::gaussian(PIXELS, outputs, (2.0 / PIXELS as f32).sqrt(), stream.child(index))
        };
        let mut reader =
            Network { layers: [PIXELS, PIXELS, CLASSES].into_iter().zip(0..).map(layer).collect() };
        let mut adam = Adam::new(&reader, DECAYS);
        for step in 0..PRETRAINING_STEPS {
            let gradient = gradient(&reader, &batch(&upright, !self.0, step), reader.layers.len());
            adam.step(&mut reader, &gradient, PRETRAINING_RATE);
        }
        reader
    }
}
