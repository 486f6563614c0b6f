//! The digits instance: a network trained on upright digits, a broadly trained peer, and a sheared, noisy target set.

use safelab_algebra::{Dense, Eigen};
use safelab_digits::{CLASSES, Digits, PIXELS};
use safelab_engine::Stage;
use safelab_numerics::network::Network;
use safelab_numerics::{Matrix, Stream, gather, product};
use serde::{Deserialize, Serialize};

use crate::model::Model;
use crate::rows::{map_rows, smoothed, unit_rows};

pub const TARGET_IMAGES: usize = 900;
const PEER_SHEARS: [f32; 5] = [-0.4, -0.2, 0.0, 0.2, 0.4];
const COMPONENTS: usize = 24;

#[derive(Clone, Serialize, Deserialize)]
pub struct Pretraining {
    pub seed: u32,
    pub shear: f32,
    pub noise: f32,
    pub shots: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Pretrained {
    /// The target images, and the peer's features of them.
    pub inputs: [Matrix; 2],
    pub models: [Model; 2],
    pub labels: Vec<usize>,
}

fn labels(digits: &Digits) -> Vec<usize> {
    digits.labels.iter().map(|&label| label.into()).collect()
}

fn source_model(source: &Digits, stream: Stream) -> Model {
    let sizes = [PIXELS, 64, 32, CLASSES];
    let layer = |index: usize| {
        let (mut draw, bound) = (0.., 1.0 / (sizes[index] as f32).sqrt());
        let mut uniform = || stream.child(index as u32).uniform(draw.next().unwrap_or(0));
        Matrix::from_fn(sizes[index] + 1, sizes[index + 1], |_, _| bound * (2.0 * uniform() - 1.0))
    };
    let weights = Network { layers: (0..3).map(layer).collect() };
    let mut model = Model::Layers { velocity: weights.zeroed(), weights };
    let wanted = smoothed(&labels(source), CLASSES, 0.1);
    for epoch in 0..30 {
        for batch in stream.child(3 + epoch).shuffled(wanted.rows()).chunks(60) {
            let inputs = gather(&source.images, batch);
            let pass = model.forward(&inputs, &Matrix::default());
            let signal =
                pass.probabilities.plus(-1.0, &gather(&wanted, batch)).times(1.0 / batch.len() as f32);
            model.step(&model.gradient(&inputs, &pass, signal), [0.05; 3]);
        }
    }
    if let Model::Layers { weights, velocity } = &mut model {
        *velocity = weights.zeroed();
    }
    model
}

/// The peer, and its features of the `target` images: principal components, which stand in for broad pre-training.
fn peer_model(examples: &Digits, shots: usize, target: &Matrix) -> (Model, Matrix) {
    let (views, count) = (PEER_SHEARS.map(|shear| examples.sheared(shear).images), examples.labels.len());
    let all =
        Matrix::from_fn(views.len() * count, PIXELS, |row, pixel| views[row / count].row(row % count)[pixel]);
    let means: Vec<f32> =
        (0..PIXELS).map(|pixel| all.column(pixel).sum::<f32>() / all.rows() as f32).collect();
    let centre = |images: Matrix| {
        map_rows(images, |_, row| row.iter_mut().zip(&means).for_each(|(ink, mean)| *ink -= mean))
    };
    let centred = centre(all);
    let scatter = product(&centred.transposed(), &centred);
    let eigen = Eigen::of(&Dense::from_shape_fn((PIXELS, PIXELS), |(a, b)| scatter.row(a)[b].into()));
    let basis =
        Matrix::from_fn(PIXELS, COMPONENTS, |pixel, component| eigen.vectors[[component, pixel]] as f32);
    let features = unit_rows(product(&centred, &basis));
    let class_vectors = Matrix::from_fn(CLASSES, COMPONENTS, |class, component| {
        let shown = (0..count).filter(|&row| usize::from(examples.labels[row]) == class).take(shots);
        let rows = shown.flat_map(|row| (row..features.rows()).step_by(count));
        rows.map(|row| features.row(row)[component]).sum()
    });
    (Model::prompt(unit_rows(class_vectors)), unit_rows(product(&centre(target.clone()), &basis)))
}

impl Stage for Pretraining {
    const NAME: &'static str = "safecut/pretraining";
    type Output = Pretrained;

    fn run(&self) -> Pretrained {
        let stream = |purpose| Stream::new(self.seed, purpose);
        let [source, examples, target] = Digits::split([600, 297, TARGET_IMAGES], stream("safecut split"));
        let target = target.sheared(self.shear).noisy(self.noise, stream("safecut noise"));
        let (peer, features) = peer_model(&examples, self.shots, &target.images);
        let models = [source_model(&source, stream("safecut source")), peer];
        Pretrained { labels: labels(&target), inputs: [target.images, features], models }
    }
}
