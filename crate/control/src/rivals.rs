//! Two methods side by side.

use safelab_experiment::{Samples, Seeds};

/// The first method's metric less the second's, seed by seed.
pub fn lead(samples: &Samples, [first, second]: [&str; 2], metric: &str) -> Seeds {
    Ok(samples
        .get(first, metric)?
        .iter()
        .zip(samples.get(second, metric)?)
        .map(|(first, second)| first - second)
        .collect())
}
