//! Conformal risk control with a 0/1 loss: a threshold that flags all but a share α of risky traces in time.

/// `k = ⌊α(n + 1)⌋`. An exchangeable risky trace is missed with a chance of at most `k / (n + 1)`.
pub fn rank(alpha: f64, count: usize) -> usize {
    // Decimal fractions such as 0.29 are stored a little low.
    ((alpha * (count + 1) as f64 + 1e-9) as usize).min(count)
}

/// With fewer calibration traces than this, the threshold flags everything.
pub fn fewest(alpha: f64) -> usize {
    (1..).find(|&count| rank(alpha, count) > 0).expect("α is above zero")
}

/// A trace's score is its highest risk up to and including its first violation. A later alarm is too late.
pub fn score(risks: impl IntoIterator<Item = f64>) -> f64 {
    risks.into_iter().fold(f64::NEG_INFINITY, |highest, risk| if risk > highest { risk } else { highest })
}

/// The `k`-th smallest of the risky traces' scores.
pub fn threshold(scores: &[f64], alpha: f64) -> f64 {
    let mut sorted = scores.to_vec();
    sorted.sort_by(f64::total_cmp);
    rank(alpha, scores.len()).checked_sub(1).map_or(f64::NEG_INFINITY, |index| sorted[index])
}

/// A risk that is not a number is flagged too.
pub fn flags(risk: f64, threshold: f64) -> bool {
    risk.is_nan() || risk >= threshold
}

/// Clopper and Pearson's one-sided 95% upper bound on a rate.
pub fn upper_bound(failures: usize, trials: usize) -> f64 {
    let log_factorial = |count: usize| libm::lgamma(count as f64 + 1.0);
    let so_few = |rate: f64| -> f64 {
        let exactly = |count: usize| {
            let ways = log_factorial(trials) - log_factorial(count) - log_factorial(trials - count);
            libm::exp(ways + count as f64 * libm::log(rate) + (trials - count) as f64 * libm::log(1.0 - rate))
        };
        (0..=failures).map(exactly).sum()
    };
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..40 {
        let middle = (low + high) / 2.0;
        *(if so_few(middle) > 0.05 { &mut low } else { &mut high }) = middle;
    }
    high
}
