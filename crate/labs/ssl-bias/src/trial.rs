//! One training run, and all that is measured along it.

use safelab_algebra::{Eigen, Singular, eigenvalues, narrowed, widened};
use safelab_engine::Stage;
use safelab_experiment::{Error, Experiment};
use safelab_numerics::{Matrix, Stream, product};
use serde::{Deserialize, Serialize};

use crate::barlow::{self, Mode};
use crate::world::{Augmentation, Instance, World, cross_covariance};
use crate::{deep, probe};

const LARGE_START: f32 = 0.1;
const DEEP_PAIRS: usize = 64;
/// Whitening leaves out the directions that are weaker than this share of the strongest.
const WHITENED: f64 = 0.01;
/// An eigenvalue under this share of the largest is rounding.
const ROUNDING: f64 = 1e-6;
/// A run is recorded each time that it has grown longer by this share, or by one step.
const RECORDING_GAP: u32 = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub instance: Instance,
    pub seed: u32,
    pub augmentation: Augmentation,
    /// With none, Γ is exact.
    pub pairs: Option<u32>,
    pub dimensions: u32,
    pub is_aligned: bool,
    pub start: f32,
    pub rate: f32,
    pub steps: u32,
    pub is_whitened: bool,
    pub is_deep: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Moment {
    pub step: u32,
    pub loss: f32,
    /// The eigenvalues of C.
    pub levels: Vec<f32>,
    /// ‖W e‖ for each feature.
    pub alignments: [f32; 2],
    /// On the training digits and on those held out.
    pub probe: Option<[f32; 2]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct History {
    /// They end early if the run diverges.
    pub moments: Vec<Moment>,
    pub has_diverged: bool,
    /// When each eigenvalue of C passed ½.
    pub mode_times: Vec<Option<f64>>,
    /// When each feature's squared alignment did.
    pub feature_times: [Option<f64>; 2],
    /// What the closed form says. The deep encoder has none.
    pub modes: Vec<Mode>,
    /// ‖V_Wᵀ V‖² / d at the end.
    pub subspace: Option<f64>,
}

/// W, or the deep encoder's layers.
pub enum Encoder<'a> {
    Linear(&'a Matrix),
    Deep(&'a [Matrix]),
}

impl Encoder<'_> {
    pub fn embed(&self, images: &Matrix) -> Matrix {
        match self {
            Self::Linear(weights) => product(images, &weights.transposed()),
            Self::Deep(layers) => deep::embed(layers, images),
        }
    }

    /// Half the distance between the embeddings of each feature and of its negative.
    fn alignments(&self, features: &Matrix) -> [f32; 2] {
        let gaps = self.embed(features).plus(-1.0, &self.embed(&features.clone().times(-1.0)));
        [0, 1].map(|feature| 0.5 * gaps.row(feature).iter().map(|gap| gap * gap).sum::<f32>().sqrt())
    }
}

/// Notes when a value first passes ½, between two steps.
#[derive(Clone, Copy, Default)]
struct Crossing {
    last: f64,
    step: Option<f64>,
}

impl Crossing {
    fn see(&mut self, step: u32, value: f64) {
        if self.step.is_none() && value >= 0.5 {
            self.step = Some((f64::from(step) - (value - 0.5) / (value - self.last)).max(0.0));
        }
        self.last = value;
    }
}

impl Trial {
    pub fn of(experiment: &Experiment, method: &str, seed: u32) -> Result<Self, Error> {
        let number = |key| experiment.number(key) as f32;
        Ok(Self {
            instance: Instance::of(experiment)?,
            seed,
            augmentation: Augmentation { noise: number("noise"), redraws: method == "redrawn" },
            pairs: (experiment.text("covariance") == "sampled").then(|| experiment.whole("pairs")),
            dimensions: if method == "narrow" { 1 } else { experiment.whole("dimensions") },
            is_aligned: experiment.text("init") == "aligned",
            start: if method == "large" { LARGE_START } else { number("start") },
            rate: number("rate"),
            steps: experiment.whole("steps"),
            is_whitened: method == "whitened",
            is_deep: method == "deep",
        })
    }

    fn stream(&self, purpose: u32) -> Stream {
        Stream::new(self.seed, "ssl-bias").child(purpose)
    }

    pub fn covariance(&self, world: &World) -> Matrix {
        match self.pairs {
            Some(pairs) => cross_covariance(&world.views(pairs as usize, self.augmentation, self.stream(0))),
            None => world.exact_covariance(self.augmentation),
        }
    }

    /// Trains, and shows `watch` each step with its C, until that says to stop. Gives the closed form's modes and directions.
    pub fn train(
        &self,
        world: &World,
        watch: &mut dyn FnMut(u32, Encoder, &Matrix) -> bool,
    ) -> (Vec<Mode>, Matrix) {
        let (dimensions, pixels) = (self.dimensions as usize, self.instance.pixels());
        if self.is_deep {
            let (views, mut layers) = (
                world.views(DEEP_PAIRS, self.augmentation, self.stream(0)),
                deep::new_layers(pixels, dimensions, self.start, self.stream(1)),
            );
            for step in 0..=self.steps {
                let (correlation, gradient) = deep::correlation_and_gradient(&layers, &views);
                if !watch(step, Encoder::Deep(&layers), &correlation) {
                    break;
                }
                layers
                    .iter_mut()
                    .zip(&gradient)
                    .for_each(|(layer, slopes)| layer.add_scaled(-self.rate, slopes));
            }
            return (Vec::new(), Matrix::default());
        }
        let mut covariance = self.covariance(world);
        let Eigen { mut values, vectors } = Eigen::of(&widened(&covariance));
        let (largest, directions, mut whitening) = (values[0], narrowed(&vectors, dimensions), None);
        if self.is_whitened {
            let kept = narrowed(&vectors, values.iter().filter(|&&value| value > WHITENED * largest).count());
            let shrunk = Matrix::from_fn(kept.rows(), pixels, |row, pixel| {
                kept.row(row)[pixel] / values[row].sqrt() as f32
            });
            (covariance, whitening) =
                (product(&kept.transposed(), &kept), Some(product(&kept.transposed(), &shrunk)));
            values = (0..dimensions).map(|mode| f64::from(mode < kept.rows())).collect();
        }
        let mut weights = match self.is_aligned {
            true => barlow::aligned_start(&directions, self.start, self.stream(1)),
            false => Matrix::gaussian(dimensions, pixels, self.start, self.stream(1)),
        };
        let mode = |(size, &gamma): (f64, &f64)| Mode {
            gamma: if gamma > ROUNDING * values[0] { gamma } else { 0.0 },
            size,
        };
        let modes = barlow::start_sizes(&weights, &directions).into_iter().zip(&values).map(mode).collect();
        for step in 0..=self.steps {
            let [correlation, gradient] = barlow::correlation_and_gradient(&weights, &covariance);
            let on_pixels = whitening.as_ref().map(|whitening| product(&weights, whitening));
            if !watch(step, Encoder::Linear(on_pixels.as_ref().unwrap_or(&weights)), &correlation) {
                break;
            }
            weights.add_scaled(-self.rate, &gradient);
        }
        (modes, directions)
    }
}

impl Stage for Trial {
    const NAME: &'static str = "ssl-bias/trial";
    type Output = History;

    fn run(&self) -> History {
        let world = self.instance.world(self.seed);
        let (mut moments, mut crossings, mut last) =
            (Vec::<Moment>::new(), vec![Crossing::default(); 2 + self.dimensions as usize], None);
        let (modes, directions) = self.train(&world, &mut |step, encoder, correlation| {
            let is_sane = correlation.entries().all(|entry| entry.abs() < 1e6);
            if !is_sane {
                return false;
            }
            let (levels, alignments) =
                (eigenvalues(&widened(correlation)), encoder.alignments(&world.features));
            let values = alignments
                .iter()
                .map(|alignment| f64::from(alignment * alignment))
                .chain(levels.iter().copied());
            crossings.iter_mut().zip(values).for_each(|(crossing, value)| crossing.see(step, value));
            if step == self.steps
                || moments.last().is_none_or(|last| step > last.step + last.step / RECORDING_GAP)
            {
                let probe = world.held_out.as_ref().map(|held_out| {
                    let [training, test] = [&world.training, held_out].map(|set| encoder.embed(&set.images));
                    probe::accuracies([(&training, &world.training.labels), (&test, &held_out.labels)])
                });
                let loss = levels.iter().map(|level| (1.0 - level) * (1.0 - level)).sum::<f64>() as f32;
                moments.push(Moment {
                    step,
                    loss,
                    levels: levels.iter().map(|&level| level as f32).collect(),
                    alignments,
                    probe,
                });
            }
            if let (Encoder::Linear(weights), true) = (encoder, step == self.steps) {
                last = Some(narrowed(
                    &Singular::leading(&widened(weights), weights.rows()).right,
                    weights.rows(),
                ));
            }
            true
        });
        let subspace = last.map(|own| {
            widened(&product(&own, &directions.transposed()))
                .iter()
                .map(|cosine| cosine * cosine)
                .sum::<f64>()
                / f64::from(self.dimensions)
        });
        let times: Vec<Option<f64>> =
            crossings.iter().map(|crossing| Some(crossing.step? * f64::from(self.rate))).collect();
        let has_diverged = moments.last().is_none_or(|last| last.step < self.steps);
        History {
            moments,
            has_diverged,
            mode_times: times[2..].into(),
            feature_times: [times[0], times[1]],
            modes,
            subspace,
        }
    }
}

impl History {
    /// The largest relative gap between a step's time and the closed form's, over the steps that were taken.
    pub fn timing_error(&self) -> Option<f64> {
        let gap = |(time, mode): (&Option<f64>, &Mode)| Some(((*time)? / mode.half_time()? - 1.0).abs());
        self.mode_times.iter().zip(&self.modes).filter_map(gap).reduce(f64::max)
    }
}
