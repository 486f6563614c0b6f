//! How much noise hides the conflict between gradients, and how much a mask uncovers.

use safelab_engine::Stage;
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::mgda::{Cosines, Gradients, cosines, top};
use crate::policy::{Learner, Task};

pub const PLANTED_COSINE: f32 = -0.6;
const COORDINATES: usize = 10_000;
const SIGNALS: usize = 100;
const NOISE: f32 = 0.2;
const REFERENCE_CHAINS: usize = 4096;
const BATCHES: u32 = 8;

/// For each share of the coordinates, the cosine of two planted gradients on the largest that many.
pub fn planted(shares: &[f64], stream: Stream) -> Vec<f64> {
    // Two patterns of signs that are exactly orthogonal, so that the planted cosine is exact.
    let (first, second) = (|at: usize| [1.0, -1.0][at % 2], |at: usize| [1.0, -1.0][at / 2 % 2]);
    let gradient = |index: u32, cosine: f32| -> Vec<f32> {
        let signal = |at| {
            if at < SIGNALS { cosine * first(at) + (1.0 - cosine * cosine).sqrt() * second(at) } else { 0.0 }
        };
        stream
            .child(index)
            .normal_vec(0, COORDINATES)
            .iter()
            .enumerate()
            .map(|(at, noise)| signal(at) + NOISE * noise)
            .collect()
    };
    let gradients: Gradients = [gradient(0, 1.0), gradient(1, PLANTED_COSINE), vec![0.0; COORDINATES]];
    let sizes: Vec<f32> = gradients[0].iter().zip(&gradients[1]).map(|(a, b)| a * a + b * b).collect();
    shares.iter().map(|&share| cosines(&gradients, &top(&sizes, share))[0][1]).collect()
}

/// The mean error of a batch's cosines: on every parameter, on this share by saliency, and on as many at random.
#[derive(Serialize, Deserialize)]
pub struct Errors(pub Task, pub Learner, pub f64);

impl Stage for Errors {
    const NAME: &'static str = "safepro/dilution";
    type Output = [f64; 3];

    fn run(&self) -> [f64; 3] {
        let (Self(task, Learner { model, balance, .. }, kept), stream) =
            (self, Stream::new(self.0.seed, "safepro dilution"));
        let reference = task.gradients(model, REFERENCE_CHAINS, stream);
        let (count, mut errors) = (reference[0].len(), [0.0; 3]);
        let truth = cosines(&reference, &Vec::from_iter(0..count));
        let error = |seen: Cosines| {
            [[0, 1], [0, 2], [1, 2]].iter().map(|&[a, b]| (seen[a][b] - truth[a][b]).abs()).sum::<f64>() / 3.0
        };
        for stream in (0..BATCHES).map(|batch| stream.child(batch)) {
            let gradients = task.gradients(model, task.batch as usize, stream);
            for (sum, (kept, random)) in
                errors.iter_mut().zip([(1.0, None), (*kept, None), (*kept, Some(stream.child(0)))])
            {
                *sum += error(cosines(&gradients, &balance.mask(count, kept, random))) / f64::from(BATCHES);
            }
        }
        errors
    }
}
