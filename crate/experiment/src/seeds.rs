//! Results that come a value to a seed. Methods meet the same seeds, so they are compared within each.

use safelab_figure::Ink;

use crate::{Experiment, MethodSpec, Samples, Seeds};

/// Combines two results seed by seed. It is undefined if either is.
pub fn paired(first: Seeds, second: Seeds, combine: fn(f64, f64) -> f64) -> Seeds {
    Ok(first?.into_iter().zip(second?).map(|(first, second)| combine(first, second)).collect())
}

impl Samples {
    /// Combines two methods' values of a metric, seed by seed.
    pub fn compare(&self, [first, second]: [&str; 2], metric: &str, combine: fn(f64, f64) -> f64) -> Seeds {
        paired(self.get(first, metric), self.get(second, metric), combine)
    }

    /// The first method's metric less the second's.
    pub fn lead(&self, methods: [&str; 2], metric: &str) -> Seeds {
        self.compare(methods, metric, |first, second| first - second)
    }
}

impl Experiment {
    /// Each chosen method with its part of `runs`, which holds each method's seeds in turn.
    pub fn by_method<'a, T>(
        &self,
        runs: &'a [T],
    ) -> impl Iterator<Item = ((&'static MethodSpec, Ink), &'a [T])> + use<'a, T> {
        self.methods().into_iter().zip(runs.chunks(self.whole("seeds") as usize))
    }
}
