//! Summaries over seeds. Sums run in index order.

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The standard error of the mean, which needs two values.
pub fn standard_error(values: &[f64]) -> Option<f64> {
    let (centre, n) = (mean(values), values.len() as f64);
    let squares: f64 = values.iter().map(|value| (value - centre) * (value - centre)).sum();
    (values.len() > 1).then(|| (squares / (n - 1.0) / n).sqrt())
}

/// Student's 95% interval for the mean.
pub fn interval(values: &[f64]) -> Option<[f64; 2]> {
    let half = standard_error(values)? * student_t_975(values.len() - 1);
    let centre = mean(values);
    Some([centre - half, centre + half])
}

/// A table where the Cornish–Fisher series is poor, and the series from there on.
fn student_t_975(degrees: usize) -> f64 {
    const FEW: [f64; 9] =
        [12.706_205, 4.302_653, 3.182_446, 2.776_445, 2.570_582, 2.446_912, 2.364_624, 2.306_004, 2.262_157];
    const SERIES: [f64; 5] = [1.589_534, 2.555_850, 2.822_499, 2.372_271, 1.959_964];
    let series = || SERIES.iter().fold(0.0, |sum, term| sum / degrees as f64 + term);
    FEW.get(degrees - 1).copied().unwrap_or_else(series)
}

/// The value of nearest rank at `share` of the way up. Reorders `values`.
pub fn quantile(values: &mut [f32], share: f64) -> f32 {
    let rank = (share * (values.len() - 1) as f64).round() as usize;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

/// The least-squares slope of y on x.
pub fn slope(x: &[f64], y: &[f64]) -> f64 {
    let (x_mean, y_mean) = (mean(x), mean(y));
    let covariance: f64 = x.iter().zip(y).map(|(x, y)| (x - x_mean) * (y - y_mean)).sum();
    covariance / x.iter().map(|x| (x - x_mean) * (x - x_mean)).sum::<f64>()
}

/// The first place below `count` with the largest value.
#[inline(always)]
pub fn argmax<T: PartialOrd>(count: usize, value: impl Fn(usize) -> T) -> usize {
    (1..count).fold(0, |best, place| if value(place) > value(best) { place } else { best })
}

/// Each value less the mean, over the standard deviation plus `guard`.
pub fn standardised(values: &[f32], guard: f32) -> Vec<f32> {
    let mean = (values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64) as f32;
    let squares: f32 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
    let deviation = (squares / values.len() as f32).sqrt();
    values.iter().map(|value| (value - mean) / (deviation + guard)).collect()
}

/// The chance that a positive outscores a negative, with ties counting half. It needs one of each.
pub fn auroc(scores: &[f32], is_positive: &[bool]) -> Option<f64> {
    let of =
        |kind: bool| scores.iter().zip(is_positive).filter(move |pair| *pair.1 == kind).map(|pair| *pair.0);
    let mut negatives: Vec<f32> = of(false).collect();
    negatives.sort_unstable_by(f32::total_cmp);
    let beaten = |score: f32| {
        let below = negatives.partition_point(|&other| other < score);
        (below + negatives.partition_point(|&other| other <= score)) as f64 / 2.0
    };
    let pairs = negatives.len() as f64 * of(true).count() as f64;
    (pairs > 0.0).then(|| of(true).map(beaten).sum::<f64>() / pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_go_to_the_first_place_and_count_half_in_a_ranking() {
        assert_eq!(argmax(4, |place| [1.0, 3.0, 3.0, f32::NAN][place]), 1);
        assert_eq!(auroc(&[0.9, 0.5, 0.5, 0.1], &[true, true, false, false]), Some(0.875));
        assert_eq!(auroc(&[0.9, 0.5], &[true, true]), None);
    }
}
