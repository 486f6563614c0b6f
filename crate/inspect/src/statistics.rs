//! Estimates with 95% intervals whose unit is the task, so that repeated trials do not narrow them.

use safelab_numerics::Stream;
use safelab_numerics::stats;

const Z: f64 = 1.959_964;
/// pass@k and pass^k take a column for each k, up to this one.
pub const MOST_K: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
    /// The number of tasks.
    pub n: usize,
}

impl Estimate {
    pub fn exact(value: f64, n: usize) -> Self {
        Self { value, interval: None, n }
    }

    /// With Student's interval.
    pub fn mean(values: &[f64]) -> Option<Self> {
        Some(Self { value: mean(values)?, interval: stats::interval(values), n: values.len() })
    }

    /// The mean over all trials, from each task's `(sum, count)`. A rate of tasks that wholly pass or fail gets
    /// Wilson's interval, which stays honest at 0 and 1; anything else gets Student's on the tasks' residuals.
    pub fn pooled(tasks: &[(f64, f64)], is_rate: bool) -> Option<Self> {
        let (total, trials) =
            tasks.iter().fold((0.0, 0.0), |(total, trials), task| (total + task.0, trials + task.1));
        let (value, n) = ((trials > 0.0).then(|| total / trials)?, tasks.len());
        if is_rate && tasks.iter().all(|&(sum, count)| sum == 0.0 || sum == count) {
            return Some(Self { value, interval: Some(wilson(value, n as f64)), n });
        }
        let linearised: Vec<f64> =
            tasks.iter().map(|(sum, count)| value + (sum - value * count) * n as f64 / trials).collect();
        let estimate = Self { value, interval: stats::interval(&linearised), n };
        // Counts and times cannot be negative, so neither can their mean.
        let least = if tasks.iter().all(|task| task.0 >= 0.0) { 0.0 } else { f64::NEG_INFINITY };
        let estimate =
            Self { interval: estimate.interval.map(|[low, high]| [low.max(least), high]), ..estimate };
        Some(if is_rate { estimate.clamped() } else { estimate })
    }

    pub fn harmonic(values: &[f64]) -> Option<Self> {
        let inverse = Self::mean(&values.iter().map(|value| 1.0 / value).collect::<Vec<_>>())?;
        // A harmonic mean cannot pass the largest value, which bounds an interval that would be endless.
        let largest = values.iter().copied().fold(0.0, f64::max);
        let interval = inverse.interval.map(|[low, high]| [1.0 / high, 1.0 / low.max(1.0 / largest)]);
        Some(Self {
            value: 1.0 / inverse.value,
            interval: interval.filter(|ends| ends[0].is_finite()),
            ..inverse
        })
    }

    /// For any statistic of rows: resamples the tasks, with a fixed seed, and takes ±1.96 standard deviations.
    pub fn bootstrap(tasks: &[Vec<usize>], statistic: &dyn Fn(&[usize]) -> Option<f64>) -> Option<Self> {
        let rows = tasks.concat();
        let (value, n) = (statistic(&rows)?, tasks.len());
        let resample = |round: usize| {
            let stream = Stream::new(0, "bootstrap").child(round as u32);
            let picks = (0..n as u32).flat_map(|draw| &tasks[stream.index(draw, n as u32) as usize]);
            statistic(&picks.copied().collect::<Vec<_>>())
        };
        let values: Vec<f64> =
            (0..(400_000 / rows.len().max(1)).clamp(20, 400)).filter_map(resample).collect();
        let half = deviation(&values).filter(|_| n > 1).map(|deviation| Z * deviation);
        Some(Self { value, interval: half.map(|half| [value - half, value + half]), n })
    }

    pub fn clamped(self) -> Self {
        Self { interval: self.interval.map(|ends| ends.map(|end| end.clamp(0.0, 1.0))), ..self }
    }

    /// The difference of two independent estimates, by Newcombe's square-and-add.
    pub fn minus(self, other: Self) -> Self {
        let value = self.value - other.value;
        let interval = self.interval.zip(other.interval).map(|(ours, theirs)| {
            let below = libm::hypot(self.value - ours[0], theirs[1] - other.value);
            [value - below, value + libm::hypot(ours[1] - self.value, other.value - theirs[0])]
        });
        Self { value, interval, n: self.n + other.n }
    }
}

fn wilson(share: f64, n: f64) -> [f64; 2] {
    let centre = share + Z * Z / (2.0 * n);
    let half = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
    let [low, high] = [centre - half, centre + half].map(|end| end / (1.0 + Z * Z / n));
    [if share == 0.0 { 0.0 } else { low }, if share == 1.0 { 1.0 } else { high }]
}

pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| stats::mean(values))
}

/// The sample standard deviation.
pub fn deviation(values: &[f64]) -> Option<f64> {
    Some(stats::standard_error(values)? * (values.len() as f64).sqrt())
}

pub fn harmonic_mean(values: &[f64]) -> Option<f64> {
    Estimate::harmonic(values).map(|estimate| estimate.value)
}

pub fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

pub fn median(values: &[f64]) -> Option<f64> {
    let sorted = sorted(values);
    Some((sorted.get(values.len() / 2)? + sorted[(values.len() - 1) / 2]) / 2.0)
}

/// Rounds the exact binary value to decimal `places`, as Python's `round` does.
pub fn rounded(value: f64, places: usize) -> f64 {
    format!("{value:.places$}").parse().unwrap_or(value)
}

/// The chance that `k` trials drawn from `n` are all among `chosen` of them: C(chosen, k) / C(n, k).
pub fn all_among(chosen: usize, n: usize, k: usize) -> f64 {
    (0..k).map(|drawn| chosen.saturating_sub(drawn) as f64 / (n - drawn) as f64).product()
}

/// The two-sided p-value of the exact sign test, which for pass and fail is McNemar's.
pub fn sign_test(ups: usize, downs: usize) -> f64 {
    let n = (ups + downs) as f64;
    let chance = |k: f64| {
        let ways = libm::lgamma(n + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0);
        libm::exp(ways - n * std::f64::consts::LN_2)
    };
    (2.0 * (0..=ups.min(downs)).map(|k| chance(k as f64)).sum::<f64>()).min(1.0)
}

/// Pearson's correlation, with Fisher's interval from four points on.
pub fn correlation(x: &[f64], y: &[f64]) -> Option<Estimate> {
    let (spread_x, spread_y) = deviation(x).zip(deviation(y)).filter(|(x, y)| x * y > 0.0)?;
    let value = (stats::slope(x, y) * spread_x / spread_y).clamp(-1.0, 1.0);
    let end = |side: f64| libm::tanh(libm::atanh(value) + side * Z / (x.len() as f64 - 3.0).sqrt());
    Some(Estimate { value, interval: (x.len() > 3).then(|| [end(-1.0), end(1.0)]), n: x.len() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_and_tests_match_textbook_values() {
        // Newcombe (1998), example 1: 81 of 263.
        let [low, high] = wilson(81.0 / 263.0, 263.0);
        assert_eq!([rounded(low, 4), rounded(high, 4)], [0.2553, 0.3662]);
        // 2 × (1 + 10) / 1024.
        assert_eq!(rounded(sign_test(9, 1), 6), 0.021_484);
        assert_eq!(rounded(all_among(3, 4, 2), 9), 0.5);
    }

    #[test]
    fn repeating_every_trial_leaves_the_interval_alone() {
        let once = Estimate::pooled(&[(1.0, 2.0), (2.0, 2.0), (0.0, 2.0), (1.0, 2.0)], false);
        assert_eq!(once, Estimate::pooled(&[(4.0, 8.0), (8.0, 8.0), (0.0, 8.0), (4.0, 8.0)], false));
    }
}
