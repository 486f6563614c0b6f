//! Images that hold two features, and pairs of views of them.

use safelab_digits::{Digits, PIXELS, SIDE, records};
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Brush, Drawing, Ink, Point};
use safelab_numerics::{Matrix, Stream, product};
use serde::{Deserialize, Serialize};

pub const CANVAS: usize = 10;
const WAVE_PIXELS: usize = 32;
const FRAME: usize = 16;
const MARGIN: usize = (FRAME - SIDE) / 2;
/// Of the 360 zeros and ones. The rest are held out.
const TRAINING_DIGITS: usize = 280;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Instance {
    /// A block and a patch, each as its pixels and its amplitude, and each with a random sign.
    Extent([(Vec<usize>, f32); 2]),
    /// Two waves, each as its frequency and its amplitude.
    Amplitude([[f32; 2]; 2]),
    Digits {
        object: f32,
        border: f32,
        agreement: f32,
        sticker: f32,
        sticker_pixels: u32,
        sticker_share: f32,
    },
}

/// Clean, centred images, and their classes.
pub struct Set {
    pub images: Matrix,
    pub labels: Vec<bool>,
}

pub struct World {
    pub columns: usize,
    pub training: Set,
    pub held_out: Option<Set>,
    /// A row for each feature: how an image changes with it. The first is the one that says little of the class.
    pub features: Matrix,
}

pub fn surface() -> Drawing {
    let brush = |letter, name: &str, ink| Brush { letter, name: name.into(), ink, radius: 0.45 };
    Drawing {
        key: "patch".into(),
        brushes: vec![brush('p', "Paint the patch", Ink::Series(1)), brush('e', "Erase", Ink::Muted)],
        span: [0.0, CANVAS as f32],
    }
}

/// The canvas's pixels from its top left corner, in growing squares.
fn block(extent: usize) -> Vec<usize> {
    let mut pixels = Vec::from_iter(0..CANVAS * CANVAS);
    pixels.sort_unstable_by_key(|&pixel| ((pixel / CANVAS).max(pixel % CANVAS), pixel));
    pixels[..extent].into()
}

/// The patch starts as one pixel. It never covers the block.
fn patch(strokes: &str, block: &[usize]) -> Result<Vec<usize>, Error> {
    let (surface, mut is_painted) = (surface(), [false; CANVAS * CANVAS]);
    is_painted[7 * CANVAS + 7] = true;
    let malformed = |_| Error::value("patch", strokes, "strokes as the page writes them");
    for (brush, path) in surface.read(strokes).map_err(malformed)? {
        let between = |(from, to): (Point, Point)| {
            (0..=32u8).map(move |step| {
                [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * f32::from(step) / 32.0)
            })
        };
        for point in path.iter().take(1).chain(&path).copied().zip(path.iter().copied()).flat_map(between) {
            let [column, row] = point.map(|place| (place as usize).min(CANVAS - 1));
            is_painted[(CANVAS - 1 - row) * CANVAS + column] = brush.letter == 'p';
        }
    }
    Ok((0..is_painted.len()).filter(|pixel| is_painted[*pixel] && !block.contains(pixel)).collect())
}

impl Instance {
    pub fn of(experiment: &Experiment) -> Result<Self, Error> {
        let number = |key| experiment.number(key) as f32;
        Ok(match experiment.text("instance") {
            "extent" => {
                let block = block(experiment.whole("extent") as usize);
                let patch = patch(experiment.text("patch"), &block)?;
                Self::Extent([(block, 1.0), (patch, number("amplitude"))])
            }
            "amplitude" => Self::Amplitude([["k1", "c1"], ["k2", "c2"]].map(|keys| keys.map(number))),
            _ => {
                let [object, border, agreement, sticker, sticker_share] =
                    ["object", "border", "agreement", "sticker", "sticker_share"].map(number);
                Self::Digits {
                    object,
                    border,
                    agreement,
                    sticker,
                    sticker_pixels: experiment.whole("sticker_pixels"),
                    sticker_share,
                }
            }
        })
    }

    pub fn pixels(&self) -> usize {
        match self {
            Self::Extent(_) => CANVAS * CANVAS,
            Self::Amplitude(_) => WAVE_PIXELS,
            Self::Digits { .. } => FRAME * FRAME,
        }
    }

    pub fn feature_names(&self) -> [&'static str; 2] {
        match self {
            Self::Extent(_) => ["block", "patch"],
            Self::Amplitude(_) => ["first wave", "second wave"],
            Self::Digits { sticker, .. } => [if *sticker > 0.0 { "sticker" } else { "border" }, "digit"],
        }
    }

    pub fn world(&self, seed: u32) -> World {
        let signed = |columns, pattern: &dyn Fn(usize, usize) -> f32| {
            let (features, sign) =
                (Matrix::from_fn(2, self.pixels(), pattern), |bit: usize| [-1.0, 1.0][bit % 2]);
            let images = Matrix::from_fn(4, self.pixels(), |row, pixel| {
                sign(row) * features.row(0)[pixel] + sign(row / 2) * features.row(1)[pixel]
            });
            World {
                columns,
                training: Set { images, labels: vec![false, false, true, true] },
                held_out: None,
                features,
            }
        };
        match self {
            Self::Extent(parts) => signed(CANVAS, &|part, pixel| {
                if parts[part].0.contains(&pixel) { parts[part].1 } else { 0.0 }
            }),
            Self::Amplitude(waves) => signed(WAVE_PIXELS, &|wave, pixel| {
                let [frequency, amplitude] = waves[wave].map(f64::from);
                (amplitude * libm::sin(std::f64::consts::TAU * frequency * pixel as f64 / WAVE_PIXELS as f64))
                    as f32
            }),
            Self::Digits { .. } => self.framed_digits(Stream::new(seed, "ssl-bias digits")),
        }
    }

    fn framed_digits(&self, stream: Stream) -> World {
        safelab_experiment::only_in_full_module();
        let &Self::Digits { object, border, agreement, sticker, sticker_pixels, sticker_share } = self else {
            unreachable!("only digits are framed")
        };
        let inside = |pixel: usize| {
            let [row, column] = [pixel / FRAME, pixel % FRAME].map(|place| place.wrapping_sub(MARGIN));
            (row < SIDE && column < SIDE).then(|| row * SIDE + column)
        };
        let is_sticker = |pixel: usize| {
            pixel / FRAME < MARGIN && pixel / FRAME + pixel % FRAME * MARGIN < sticker_pixels as usize
        };
        let all: Vec<usize> = (0..records().len()).filter(|&place| records()[place][PIXELS] < 2).collect();
        let places: Vec<usize> = stream.shuffled(all.len()).into_iter().map(|index| all[index]).collect();
        // The digits are in random order, so the first so many are a random choice of exactly that share.
        let [mut training, mut held_out] =
            [&places[..TRAINING_DIGITS], &places[TRAINING_DIGITS..]].map(|places| {
                let (digits, count, order) =
                    (Digits::at(places), places.len() as f32, stream.child(1).shuffled(places.len()));
                let labels: Vec<bool> = digits.labels.iter().map(|&digit| digit == 1).collect();
                let pixel = |row: usize, pixel| match inside(pixel) {
                    Some(at) => object * digits.images.row(row)[at],
                    None if sticker > 0.0 && is_sticker(pixel) => {
                        sticker * f32::from(order[row] as f32 + 0.5 < sticker_share * count)
                    }
                    None if (row as f32 + 0.5 < agreement * count) == labels[row] => border,
                    None => -border,
                };
                Set { images: Matrix::from_fn(places.len(), FRAME * FRAME, pixel), labels }
            });
        let mean = |pixel: usize, label: Option<bool>| {
            let own = training
                .images
                .column(pixel)
                .zip(&training.labels)
                .filter(|pair| label.is_none_or(|label| label == *pair.1));
            let (sum, count) = own.fold((0.0, 0.0), |(sum, count), pair| (sum + pair.0, count + 1.0));
            sum / count
        };
        let feature = |which, pixel| match (which, inside(pixel)) {
            (1, Some(_)) => 0.5 * (mean(pixel, Some(true)) - mean(pixel, Some(false))),
            (0, None) if sticker > 0.0 => {
                f32::from(is_sticker(pixel)) * sticker * (sticker_share * (1.0 - sticker_share)).sqrt()
            }
            (0, None) => border,
            _ => 0.0,
        };
        let (features, means) = (
            Matrix::from_fn(2, FRAME * FRAME, feature),
            Vec::from_iter((0..FRAME * FRAME).map(|pixel| mean(pixel, None))),
        );
        for Set { images, .. } in [&mut training, &mut held_out] {
            *images = Matrix::from_fn(images.rows(), images.columns(), |row, pixel| {
                images.row(row)[pixel] - means[pixel]
            });
        }
        World { columns: FRAME, training, held_out: Some(held_out), features }
    }
}

/// (1/2n) Σ (x x′ᵀ + x′ xᵀ) over the rows of two views.
pub fn cross_covariance([first, second]: &[Matrix; 2]) -> Matrix {
    let half = product(&first.transposed(), second).times(0.5 / first.rows() as f32);
    half.plus(1.0, &half.transposed())
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Augmentation {
    pub noise: f32,
    /// Whether each view draws the first feature's sign afresh.
    pub redraws: bool,
}

impl World {
    /// The training images without their first feature, if views redraw it: all that two views have in common.
    fn shared(&self, augmentation: Augmentation) -> Matrix {
        let (images, pattern) = (&self.training.images, self.features.row(0));
        let dot =
            |values: &[f32]| values.iter().zip(pattern).map(|(value, entry)| value * entry).sum::<f32>();
        let amounts: Vec<f32> = (0..images.rows())
            .map(|row| f32::from(augmentation.redraws) * dot(images.row(row)) / dot(pattern).max(1e-20))
            .collect();
        Matrix::from_fn(images.rows(), images.columns(), |row, pixel| {
            images.row(row)[pixel] - amounts[row] * pattern[pixel]
        })
    }

    pub fn views(&self, pairs: usize, augmentation: Augmentation, stream: Stream) -> [Matrix; 2] {
        let (shared, pixels) = (self.shared(augmentation), self.features.columns());
        [0, 1].map(|view| {
            let (noise, signs) = (stream.child(view).normal_vec(0, pairs * pixels), stream.child(2 + view));
            Matrix::from_fn(pairs, pixels, |pair, pixel| {
                let redrawn = f32::from(augmentation.redraws)
                    * (signs.uniform(pair as u32) - 0.5).signum()
                    * self.features.row(0)[pixel];
                shared.row(pair % shared.rows())[pixel]
                    + redrawn
                    + augmentation.noise * noise[pair * pixels + pixel]
            })
        })
    }

    /// Γ for endlessly many pairs, in which whatever the views draw apart averages out.
    pub fn exact_covariance(&self, augmentation: Augmentation) -> Matrix {
        cross_covariance(&[0, 1].map(|_| self.shared(augmentation)))
    }
}
