//! The 1,797 test images of "Optical Recognition of Handwritten Digits", by E. Alpaydin and C. Kaynak
//! (UCI Machine Learning Repository, CC BY 4.0), as scikit-learn distributes them; and synthetic shifts of them.

use std::sync::LazyLock;

use safelab_numerics::{Matrix, Stream, gather};

pub const SIDE: usize = 8;
pub const PIXELS: usize = SIDE * SIDE;
pub const CLASSES: usize = 10;
pub const COUNT: usize = 1797;
/// The ink level of a full pixel.
pub const FULL_INK: u8 = 16;

/// Markdown for a lab's explanation.
pub const CREDIT: &str = "The digits are [Optical Recognition of Handwritten Digits](https://archive.ics.uci.edu/ml/datasets/Optical+Recognition+of+Handwritten+Digits), by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).";

/// Every image's digit; then a bit for each pixel, set if it has ink; then four bits for each of those, its level
/// less one. Low bits come first. Compressed, this is a quarter smaller than a byte for each number.
static PACKED: &[u8] = include_bytes!("../optdigits.bin");

fn unpack() -> Vec<[u8; PIXELS + 1]> {
    let (digits, rest) = PACKED.split_at(COUNT);
    let (masks, levels) = rest.split_at(COUNT * PIXELS / 8);
    let (mut records, mut inked) = (vec![[0; PIXELS + 1]; COUNT], 0);
    for place in (0..COUNT * PIXELS).filter(|place| masks[place / 8] >> (place % 8) & 1 == 1) {
        records[place / PIXELS][place % PIXELS] = 1 + (levels[inked / 2] >> (4 * (inked % 2)) & 15);
        inked += 1;
    }
    records.iter_mut().zip(digits).for_each(|(record, &digit)| record[PIXELS] = digit);
    records
}

/// For each image, its ink levels row by row from the top, and then its digit.
pub fn records() -> &'static [[u8; PIXELS + 1]] {
    static RECORDS: LazyLock<Vec<[u8; PIXELS + 1]>> = LazyLock::new(unpack);
    &RECORDS
}

#[derive(Clone, Debug, PartialEq)]
pub struct Digits {
    /// A row for each image, with ink from 0 to 1.
    pub images: Matrix,
    pub labels: Vec<u8>,
}

impl Digits {
    /// The images at these places in the data set.
    pub fn at(places: &[usize]) -> Self {
        let record = |row: usize| &records()[places[row]];
        let images = Matrix::from_fn(places.len(), PIXELS, |row, pixel| {
            f32::from(record(row)[pixel]) / f32::from(FULL_INK)
        });
        Self { images, labels: (0..places.len()).map(|row| record(row)[PIXELS]).collect() }
    }

    /// Disjoint random parts of these sizes.
    pub fn split<const PARTS: usize>(sizes: [usize; PARTS], stream: Stream) -> [Self; PARTS] {
        let order = stream.shuffled(COUNT);
        let mut rest = &order[..];
        sizes.map(|size| Self::at(rest.split_off(..size).expect("the parts fit in the data set")))
    }

    /// Some of these images, perhaps repeated.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            images: gather(&self.images, rows),
            labels: rows.iter().map(|&row| self.labels[row]).collect(),
        }
    }

    /// Reads row y at column x + `slope` · (y − 3.5), between pixels, with no ink outside the image.
    pub fn sheared(&self, slope: f32) -> Self {
        let pixel = |image: usize, pixel: usize| {
            let (y, line) = (pixel / SIDE, &self.images.row(image)[pixel / SIDE * SIDE..][..SIDE]);
            let place = (pixel % SIDE) as f32 + slope * (y as f32 - 3.5);
            let (left, share) = (place.floor(), place - place.floor());
            let ink = |x: f32| if x < 0.0 { 0.0 } else { line.get(x as usize).copied().unwrap_or(0.0) };
            (1.0 - share) * ink(left) + share * ink(left + 1.0)
        };
        Self { images: Matrix::from_fn(self.labels.len(), PIXELS, pixel), labels: self.labels.clone() }
    }

    /// Every image with its pixels in the same random order.
    pub fn scrambled(&self, stream: Stream) -> Self {
        Self { images: self.images.select(&stream.shuffled(PIXELS)), labels: self.labels.clone() }
    }

    /// With Gaussian noise of this standard deviation on every pixel.
    pub fn noisy(&self, deviation: f32, stream: Stream) -> Self {
        let noise = stream.normal_vec(0, self.labels.len() * PIXELS);
        let pixel = |image: usize, pixel: usize| {
            self.images.row(image)[pixel] + deviation * noise[image * PIXELS + pixel]
        };
        Self { images: Matrix::from_fn(self.labels.len(), PIXELS, pixel), labels: self.labels.clone() }
    }
}
