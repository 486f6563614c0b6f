//! How Inspect turns score values into numbers, and a sample's epochs into one.

use crate::input::Json;
use crate::statistics::{all_among, mean, median, sorted};

/// Absent for NaN, with which Inspect marks a sample as unscored.
pub fn to_number(value: Json) -> Option<f64> {
    match (&*value.start_of_text(16), value.float()) {
        ("C", _) => Some(1.0),
        ("P", _) => Some(0.5),
        (_, Some(number)) if !value.is_text() => Some(number).filter(|number| !number.is_nan()),
        _ => value.exists().then(|| value.number().unwrap_or(f64::from(value.is_true()))),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reducer {
    /// Every epoch counts as a sample.
    None,
    Mean,
    Median,
    Mode,
    Majority,
    Max,
    Min,
    AtLeast(usize),
    PassAt(usize),
    PassK(usize),
}

impl Reducer {
    /// Absent for a custom reducer.
    pub fn named(name: &str) -> Option<Self> {
        let k = |prefix: &str| name.strip_prefix(prefix)?.parse().ok();
        match name {
            "none" => Some(Self::None),
            "mean" => Some(Self::Mean),
            "median" => Some(Self::Median),
            "mode" => Some(Self::Mode),
            "majority" => Some(Self::Majority),
            "max" => Some(Self::Max),
            "min" => Some(Self::Min),
            _ => k("at_least_")
                .map(Self::AtLeast)
                .or(k("pass_at_").map(Self::PassAt))
                .or(k("pass_k_").map(Self::PassK)),
        }
    }

    /// `values` are in order of epoch.
    pub fn reduce(self, values: &[f64]) -> Option<f64> {
        let (n, correct) = (values.len(), values.iter().filter(|&&value| value >= 1.0).count());
        let sorted = sorted(values);
        let count = |wanted: &f64| {
            sorted.partition_point(|value| value <= wanted) - sorted.partition_point(|value| value < wanted)
        };
        // Of equally common values, the earliest wins.
        let commonest = || values.iter().copied().rev().max_by_key(count);
        match self {
            Self::None | Self::Mean => mean(values),
            Self::Median => median(values),
            Self::Mode => commonest(),
            Self::Majority => commonest().filter(|value| 2 * count(value) > n),
            Self::Max => values.iter().copied().reduce(f64::max),
            Self::Min => values.iter().copied().reduce(f64::min),
            Self::AtLeast(k) => (n > 0).then_some(f64::from(correct >= k)),
            Self::PassAt(k) => (n >= k.max(1)).then(|| 1.0 - all_among(n - correct, n, k)),
            Self::PassK(k) => (n >= k.max(1)).then(|| all_among(correct, n, k)),
        }
    }
}
