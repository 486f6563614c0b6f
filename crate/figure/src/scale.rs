//! The map between one axis's data and its pixels.

use crate::Axis;
use crate::number::tick;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    log: bool,
    /// The ends of the axis, after taking logarithms.
    domain: [f64; 2],
    pub pixels: [f32; 2],
}

impl Scale {
    /// Covers the axis's range, or else `values` with `margin` of their spread to spare.
    pub(crate) fn fit(axis: &Axis, values: impl Iterator<Item = f32>, margin: f64) -> Self {
        let mut scale = Self { log: axis.log, domain: [0.0, 1.0], pixels: [0.0, 1.0] };
        let (ends, margin) = match axis.range {
            Some(range) => (range.map(|end| scale.warp(end)), 0.0),
            None => {
                let shown = values.map(|value| scale.warp(value)).filter(|value| value.is_finite());
                let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
                (shown.fold([f64::INFINITY, f64::NEG_INFINITY], widen), margin)
            }
        };
        if ends.iter().all(|end| end.is_finite()) {
            let [low, high] = ends;
            let spare = margin * (high - low);
            scale.domain = if low == high { [low - 0.05, high + 1.0] } else { [low - spare, high + spare] };
        }
        scale
    }

    fn warp(&self, value: f32) -> f64 {
        if self.log { libm::log10(value.into()) } else { value.into() }
    }

    /// Not finite for a value that the axis cannot show.
    pub fn pixel(&self, value: f32) -> f32 {
        let share = (self.warp(value) - self.domain[0]) / (self.domain[1] - self.domain[0]);
        self.pixels[0] + share as f32 * (self.pixels[1] - self.pixels[0])
    }

    /// The value at a pixel, kept on the axis.
    pub fn value(&self, pixel: f32) -> f32 {
        let share = ((pixel - self.pixels[0]) / (self.pixels[1] - self.pixels[0])).clamp(0.0, 1.0);
        let warped = self.domain[0] + f64::from(share) * (self.domain[1] - self.domain[0]);
        (if self.log { libm::exp10(warped) } else { warped }) as f32
    }

    /// At most about `count` round values, with their labels.
    pub(crate) fn ticks(&self, count: f32) -> Vec<(f32, String)> {
        let [low, high] = [self.domain[0].min(self.domain[1]), self.domain[0].max(self.domain[1])];
        let count = f64::from(count.max(2.0));
        if !self.log {
            return round_ticks(low, high, count);
        }
        if high - low < 0.7 {
            return round_ticks(libm::exp10(low), libm::exp10(high), count - 1.0);
        }
        let stride = ((high - low) / count).ceil() as i32;
        let multiples: &[f64] = if high - low < 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        (low.floor() as i32..=high.floor() as i32)
            .filter(|decade| decade % stride == 0)
            .flat_map(|decade| multiples.iter().map(move |multiple| multiple * libm::exp10(decade.into())))
            .filter(|&value| (low - 1e-6..=high + 1e-6).contains(&libm::log10(value)))
            .map(|value| (value as f32, tick(value, value)))
            .collect()
    }
}

fn round_ticks(low: f64, high: f64, count: f64) -> Vec<(f32, String)> {
    let least = (high - low) / count;
    let decade = libm::exp10(libm::log10(least).floor());
    let step =
        decade * [1.0, 2.0, 5.0].into_iter().find(|multiple| multiple * decade >= least).unwrap_or(10.0);
    ((low / step - 1e-6).ceil() as i64..=(high / step + 1e-6).floor() as i64)
        .map(|index| index as f64 * step)
        .map(|value| (value as f32, tick(value, step)))
        .collect()
}
