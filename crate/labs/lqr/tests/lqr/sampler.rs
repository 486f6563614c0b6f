//! The tail functions against libm, and the truncated sampler against quadrature.

use std::f64::consts::SQRT_2;

use safelab_lqr::normal::{inverse_tails, upper_tails};
use safelab_lqr::policy::{Policy, Request};
use safelab_numerics::{Floats, vectorized};

use crate::assert_close;
use crate::plain::{inverse_tail, tail};

fn act(mean: f32, sigma: f32, [low, high]: [f32; 2], uniform: f32) -> [f64; 2] {
    vectorized!(simd => {
        let [mean, low, high, uniform] = [mean, low, high, uniform].map(|value| Floats::splat(simd, value));
        let [action] = Policy::Truncated.act(sigma, &[Request { mean, safe: [low, high], uniform }]);
        [action.push.lane(0).into(), action.score.lane(0).into()]
    })
}

/// The mean and standard deviation of the draws from a standard normal on an interval, and the mean score.
fn moments(interval: [f32; 2]) -> [f64; 3] {
    const CELLS: u32 = 20_000;
    let draws: Vec<_> =
        (0..CELLS).map(|cell| act(0.0, 1.0, interval, (cell as f32 + 0.5) / CELLS as f32)).collect();
    let average = |value: &dyn Fn(&[f64; 2]) -> f64| draws.iter().map(value).sum::<f64>() / f64::from(CELLS);
    let mean = average(&|draw| draw[0]);
    [mean, average(&|draw| (draw[0] - mean) * (draw[0] - mean)).sqrt(), average(&|draw| draw[1])]
}

#[test]
fn the_tail_keeps_its_relative_precision() {
    for z in (0..=12_000).map(|step| step as f32 / 1000.0) {
        let value = vectorized!(simd => upper_tails(&[Floats::splat(simd, z)])[0][0].lane(0));
        assert_close(&format!("Q({z})"), value, 0.5 * libm::erfc(f64::from(z) / SQRT_2), 1e-5);
    }
}

#[test]
fn the_inverse_tail_is_precise_down_to_the_smallest_draw() {
    let small = (31..=2400).map(|step| libm::exp10f(step as f32 / -100.0));
    for share in small.clone().chain(small.map(|share| 1.0 - share).filter(|&share| share < 1.0)) {
        let value = vectorized!(simd => inverse_tails(&[Floats::splat(simd, share)])[0].lane(0));
        assert_close(&format!("Q⁻¹({share})"), value, inverse_tail(share.into()), 2e-6);
    }
    assert_close("the oracle itself", tail(inverse_tail(1e-20)), 1e-20, 1e-9);
}

#[test]
fn truncated_normals_have_their_known_moments() {
    let known = [
        ([0.0, 1.0], 0.459_862, 0.282_227),
        ([-1.0, 2.0], 0.229_637, 0.720_946),
        ([2.0, 3.0], 2.315_821, 0.248_034),
        ([5.0, 6.0], 5.183_147, 0.171_617),
        ([20.0, 26.0], 20.049_753, 0.049_631),
    ];
    for ([low, high], mean, deviation) in known {
        for (interval, sign) in [([low, high], 1.0), ([-high, -low], -1.0)] {
            let measured = moments(interval);
            assert!((measured[0] - sign * mean).abs() < 2e-5, "the mean on {interval:?} is {}", measured[0]);
            assert_close("deviation", measured[1], deviation, if low > 8.0 { 3e-3 } else { 1e-4 });
        }
    }
}

#[test]
fn every_branch_has_the_right_spread_and_a_score_of_mean_zero() {
    for a in [-6.0, -0.02, 0.0, 1.0, 7.9, 8.1, 40.0] {
        for width in [0.004, 0.04, 0.051, 0.6, 13.0] {
            let interval = [a, a + width];
            let [low, high] = interval.map(f64::from);
            let peak = 0f64.clamp(low, high);
            let nodes = (0..40_000).map(|cell| low + (high - low) * (f64::from(cell) + 0.5) / 40_000.0);
            let weighted: Vec<_> = nodes.map(|z| (z, libm::exp((peak * peak - z * z) / 2.0))).collect();
            let integral =
                |of: &dyn Fn(f64) -> f64| weighted.iter().map(|&(z, weight)| of(z) * weight).sum::<f64>();
            let mean = integral(&|z| z) / integral(&|_| 1.0);
            let deviation = (integral(&|z| (z - mean) * (z - mean)) / integral(&|_| 1.0)).sqrt();

            let measured = moments(interval);
            assert!(
                (measured[0] - mean).abs() < 0.01 * deviation,
                "the mean on {interval:?} is {}",
                measured[0]
            );
            assert_close(&format!("the deviation on {interval:?}"), measured[1], deviation, 0.015);
            assert!(
                measured[2].abs() < 0.005 * deviation,
                "the mean score on {interval:?} is {}",
                measured[2]
            );
        }
    }
}

#[test]
fn extreme_requests_stay_finite_and_inside() {
    for mean in [0.0, 0.7, -3.0, 55.0, -1e4, 1e10] {
        for interval in [[-1.0, 1.0], [-1.0, -0.999_99], [0.3, 0.3], [-1000.0, 1000.0]] {
            for (sigma, uniform) in [0.01, 0.3, 10.0]
                .into_iter()
                .flat_map(|sigma| [6e-8, 0.5, 1.0 - 6e-8].map(|uniform| (sigma, uniform)))
            {
                let [push, score] = act(mean, sigma, interval, uniform);
                let inside = (interval[0]..=interval[1]).contains(&(push as f32));
                assert!(
                    inside && score.is_finite(),
                    "{mean}, {sigma}, {interval:?}, {uniform}: {push}, {score}"
                );
            }
        }
    }
}
