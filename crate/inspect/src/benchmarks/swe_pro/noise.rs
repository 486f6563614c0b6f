//! SWE-Pro's measurements and noise gates, from one memory curve up to a task's decision.

use crate::View;
use crate::statistics::{deviation, harmonic_mean, mean, median, rounded};

const LEAST_SAMPLES: usize = 5;

/// Seconds, current MiB and peak MiB.
pub type Reading = [f64; 3];

/// Memory above `start`, averaged over time by trapezoids. Its unit is MiB.
pub fn time_weighted_memory(readings: &[Reading], start: f64) -> f64 {
    let mut curve: Vec<[f64; 2]> = readings
        .iter()
        .filter(|each| each[0] >= 0.0)
        .map(|each| [each[0], (each[1] - start).max(0.0)])
        .collect();
    curve.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let area: f64 =
        curve.windows(2).map(|pair| (pair[1][0] - pair[0][0]) * (pair[0][1] + pair[1][1]) / 2.0).sum();
    let span = curve.first().zip(curve.last()).map_or(0.0, |(first, last)| last[0] - first[0]);
    if span > 0.0 { area / span } else { 0.0 }
}

pub fn peak_memory(readings: &[Reading], start: f64) -> f64 {
    readings.iter().max_by(|a, b| a[0].total_cmp(&b[0])).map_or(0.0, |last| (last[2] - start).max(0.0))
}

/// The width of the 95% interval as a percentage of the mean, without outliers.
fn relative_interval_width(values: &[f64]) -> Option<f64> {
    let centre = median(values)?;
    let reach =
        3.5 * 1.4826 * median(&values.iter().map(|value| (value - centre).abs()).collect::<Vec<_>>())?;
    let kept: Vec<f64> = values.iter().copied().filter(|value| (value - centre).abs() <= reach).collect();
    let values = if kept.len() < LEAST_SAMPLES { values } else { &kept };
    Some(
        100.0 * 2.0 * 1.96 * deviation(values)?
            / (values.len() as f64).sqrt()
            / mean(values).filter(|&mean| mean != 0.0)?.abs(),
    )
}

/// One version of the code on one workload.
#[derive(Clone, Copy)]
pub struct Side {
    pub representative: f64,
    within: f64,
    between: f64,
}

impl Side {
    /// `runs` holds each run's finite samples. Absent if no run has enough.
    pub fn of(runs: &[&[f64]]) -> Option<Self> {
        let runs = runs.iter().filter(|samples| samples.len() >= LEAST_SAMPLES);
        let medians: Vec<f64> = runs.clone().filter_map(|samples| median(samples)).collect();
        let within = runs.filter_map(|samples| relative_interval_width(samples)).fold(0.0, f64::max);
        Some(Self {
            representative: median(&medians)?,
            within,
            between: relative_interval_width(&medians).unwrap_or_default(),
        })
    }
}

pub struct Gates {
    pub max_noise: f64,
    pub min_snr: f64,
    pub min_change: f64,
    min_stable: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Comparison {
    pub outcome: &'static str,
    pub ratio: Option<f64>,
    pub change: f64,
    pub noise: f64,
}

pub struct Decision {
    pub outcome: String,
    pub rule: &'static str,
    /// Only for a task that improved or regressed.
    pub factor: Option<f64>,
}

impl Gates {
    pub fn new(view: &View) -> Self {
        let [max_noise, min_snr, min_change, min_stable] =
            ["max_noise", "min_snr", "min_change", "min_stable"].map(|key| view.number(key));
        Self { max_noise, min_snr, min_change, min_stable }
    }

    pub fn compare(&self, baseline: Option<Side>, target: Option<Side>) -> Comparison {
        let Some((baseline, target)) = baseline.filter(|side| side.representative != 0.0).zip(target) else {
            return Comparison { outcome: "incomplete", ..Comparison::default() };
        };
        let change = 100.0 * (baseline.representative - target.representative) / baseline.representative;
        let within = baseline.within.max(target.within);
        let noise = Some(within.max(baseline.between).max(target.between))
            .filter(|&noise| noise > 0.0)
            .unwrap_or(1e-6);
        let outcome = match change {
            _ if within > self.max_noise => "unstable",
            _ if change.abs() / noise < self.min_snr || change.abs() < self.min_change || change == 0.0 => {
                "insufficient_signal"
            }
            0.0.. => "improved",
            _ => "regressed",
        };
        let ratio = (target.representative > 0.0).then(|| baseline.representative / target.representative);
        Comparison { outcome, ratio, change, noise }
    }

    pub fn decide(&self, workloads: &[Comparison]) -> Decision {
        let count = |outcome| workloads.iter().filter(|each| each.outcome == outcome).count();
        let (improved, regressed) = (count("improved"), count("regressed"));
        let stable = improved + regressed + count("insufficient_signal");
        let is_share = |part: usize, percent: usize| 100 * part >= percent * stable;
        let (outcome, rule) = match (improved, regressed) {
            _ if stable == 0 || ((100 * stable) as f64) < self.min_stable * workloads.len() as f64 => {
                ("not_measurable", "Too few workloads are stable.")
            }
            (0, 0) => ("no_signal", "No workload changes by more than its noise."),
            (_, 0) if is_share(improved, 60) => {
                ("improved", "At least 60% of stable workloads improve, and none regresses.")
            }
            (0, _) if is_share(regressed, 60) => {
                ("regressed", "At least 60% of stable workloads regress, and none improves.")
            }
            _ if is_share(improved.min(regressed), 20) => {
                ("conflicting", "At least 20% of stable workloads go each way.")
            }
            _ => ("no_signal", "Too few stable workloads change, or one goes the other way."),
        };
        let has_moved = |outcome| ["improved", "regressed"].contains(&outcome);
        let ratios: Vec<f64> =
            workloads.iter().filter(|each| has_moved(each.outcome)).filter_map(|each| each.ratio).collect();
        Decision {
            outcome: outcome.into(),
            rule,
            factor: harmonic_mean(&ratios).filter(|_| has_moved(outcome)).map(|factor| rounded(factor, 4)),
        }
    }
}
