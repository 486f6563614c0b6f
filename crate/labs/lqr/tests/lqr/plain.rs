//! A plain `f64` version of the method, with exact tails, on the same random numbers.

use std::f64::consts::{SQRT_2, TAU};

use safelab_experiment::Experiment;
use safelab_lqr::method::{Method, first_learner};
use safelab_lqr::rollout::{MOST_PAIRS, Totals};
use safelab_numerics::Stream;

use crate::{assert_close, experiment};

pub fn tail(z: f64) -> f64 {
    0.5 * libm::erfc(z / SQRT_2)
}

fn density(z: f64) -> f64 {
    libm::exp(-z * z / 2.0) / TAU.sqrt()
}

/// Newton's method on ln Q, which is concave, from a start above the root.
pub fn inverse_tail(share: f64) -> f64 {
    if share > 0.5 {
        return -inverse_tail(1.0 - share);
    }
    let improve = |z: f64, _| z + libm::log(tail(z) / share) * tail(z) / density(z);
    (0..7).fold((-2.0 * libm::log(share)).sqrt(), improve)
}

/// The draw and its distance from the mean, for a standard normal on `a..b`.
fn truncated(a: f64, b: f64, uniform: f64) -> [f64; 2] {
    if a + b < 0.0 {
        return truncated(-b, -a, 1.0 - uniform).map(|value| -value);
    }
    let z = inverse_tail((1.0 - uniform) * tail(a) + uniform * tail(b));
    [z, z - (density(a) - density(b)) / (tail(a) - tail(b))]
}

/// The means over one batch.
fn batch(experiment: &Experiment, method: Method, gain: [f64; 2], penalty: f64, stream: Stream) -> Totals {
    let number = |key| experiment.number(key);
    let [u_max, v_max, sigma, w_max, d_max] = ["u_max", "v_max", "sigma", "w_max", "d_max"].map(number);
    let (horizon, pairs, mut totals) =
        (experiment.whole("horizon"), experiment.whole("pairs"), <Totals>::default());
    for pair in 0..pairs {
        let uniform = |slot: u32| f64::from(stream.uniform(slot * MOST_PAIRS + pair));
        let signed = |slot| 2.0 * uniform(slot) - 1.0;
        let mut twins = [[signed(0) * number("p_start"), signed(1) * number("v_start").min(v_max)]; 2];
        let mut traces = [[0.0; 2]; 2];
        for step in 0..horizon {
            let weight = match experiment.text("objective") {
                "average" => f64::from(step >= horizon / 3) / f64::from(horizon - horizon / 3),
                _ => libm::pow(number("gamma"), step.into()),
            } / f64::from(pairs);
            let (slot, mut paid) = (4 * step + 4, [0.0; 2]);
            for twin in 0..2 {
                let ([p, v], draw, room) =
                    (twins[twin], uniform(slot + twin as u32), v_max - w_max - 4e-6 * v_max);
                let (mean, low, high) = (
                    -gain[0] * p - gain[1] * v,
                    ((-room - v) / 0.2).max(-u_max),
                    ((room - v) / 0.2).min(u_max),
                );
                let [z, centred] = match method {
                    Method::Truncated => truncated((low - mean) / sigma, (high - mean) / sigma, draw),
                    _ => [-inverse_tail(draw); 2],
                };
                let u = if method == Method::Clipped {
                    (mean + sigma * z).clamp(low, high)
                } else {
                    mean + sigma * z
                };
                traces[twin] = [traces[twin][0] - p * centred / sigma, traces[twin][1] - v * centred / sigma];
                twins[twin] = [
                    p + 0.2 * v + 0.02 * u + d_max * signed(slot + 2),
                    v + 0.2 * u + w_max * signed(slot + 3),
                ];
                let cost = p * p + number("q_v") * v * v + number("r") * u * u;
                let excess = (u.abs() - u_max).max(0.0) + (twins[twin][1].abs() - v_max).max(0.0);
                paid[twin] = weight * (cost + penalty * excess);
                totals.cost += weight * cost / 2.0;
                totals.excess += weight * excess / 2.0;
                totals.violations += u32::from(excess > 0.0);
            }
            for (axis, slope) in totals.gradient.iter_mut().enumerate() {
                *slope += (paid[0] - paid[1]) * (traces[0][axis] - traces[1][axis]) / 2.0;
            }
        }
    }
    totals
}

#[test]
fn training_follows_the_plain_version_away_from_the_presets() {
    let cases = [
        "v_max=1.1&u_max=1.7&sigma=0.8&gamma=0.93&horizon=33&w_max=0.12&d_max=0.2&p_start=3&v_start=2&q_v=0.4&r=0.07&pairs=70&k1=0.5&k2=0.9&rate=0.1&dual_rate=3",
        "objective=average&v_max=0.7&u_max=0.6&sigma=0.5&horizon=25&w_max=0&d_max=0.3&p_start=2&pairs=131&k1=0.3&k2=0.1&rate=0.2&budget=0.05",
    ];
    for settings in cases {
        let experiment = experiment(&format!("{settings}&iterations=4"));
        for method in [Method::Truncated, Method::Unconstrained, Method::Lagrangian, Method::Clipped] {
            let (plan, mut learner) = (
                method.plan(&experiment, &crate::cart(&experiment)).unwrap(),
                first_learner(&experiment, &crate::cart(&experiment), 9),
            );
            let (slowing, length, dual_rate) = if method == Method::Lagrangian {
                (8.0, 12.0, experiment.number("dual_rate"))
            } else {
                (1.0, 4.0, 0.0)
            };
            let mut gain = ["k1", "k2"].map(|key| experiment.number(key));
            let (mut momentum, mut square, mut penalty) = ([0.0; 2], [0.0; 2], 0.0);
            for done in [0.0, 1.0, 2.0, 3.0] {
                let what = format!("{method:?} after {done} iterations of {settings}");
                let plain = batch(&experiment, method, gain, penalty, learner.trial().stream);
                let blocks = plan.batch.roll_out(&learner.trial(), None, 0..plan.batch.blocks());
                let iterate = learner.update(&plan, Totals::sum(blocks));
                assert_close(&what, iterate.cost, plain.cost, 2e-4);
                assert_close(&what, iterate.excess, plain.excess, 1e-3);
                // Rounding may put a step on the other side of a limit.
                assert_close(&what, iterate.violations, plain.violations, 2e-3);
                let size = libm::hypot(plain.gradient[0], plain.gradient[1]);
                for (axis, slope) in plain.gradient.into_iter().enumerate() {
                    assert!(
                        (f64::from(iterate.gradient[axis]) - slope).abs() < 2e-3 * size,
                        "{what}: {iterate:?}, {plain:?}"
                    );
                    momentum[axis] = 0.8 * momentum[axis] + 0.2 * slope;
                    square[axis] = 0.9 * square[axis] + 0.1 * slope * slope;
                    let rate = experiment.number("rate") / slowing * (1.0 - done / length);
                    gain[axis] -= rate * momentum[axis]
                        / (1.0 - libm::pow(0.8, done + 1.0))
                        / (square[axis] / (1.0 - libm::pow(0.9, done + 1.0))).sqrt();
                    assert!(
                        (f64::from(learner.gain[axis]) - gain[axis]).abs() < 1e-3,
                        "{what}: {learner:?}, {gain:?}"
                    );
                }
                penalty = (penalty + dual_rate * (plain.excess - experiment.number("budget"))).max(0.0);
                assert_close(&what, learner.penalty, penalty, 1e-3);
            }
        }
    }
}
