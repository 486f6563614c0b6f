//! Turns each limit on the state into an edge for one input, and proves that some push always lies between the edges.
//!
//! A limit c·x ≤ h holds after a step if c·A·x + c·B·u + c·w ≤ h. The input with the most effect answers for
//! it, against the worst that the kicks and the other inputs can do. The proof covers every state that is within
//! the limits and within reach of the starts, which by induction is every state that a safe policy visits.

use safelab_algebra::{Dense, dot, product};
use safelab_experiment::Error;
use safelab_numerics::stats::argmax;

use super::Matrices;
use super::notation::{Inequality, refuse_limit};
use super::simplex::Polytope;

/// Kept back for rounding, as a share of the terms in a limit's sum: 64 roundings of `f32`.
const MARGIN: f64 = 4e-6;
/// In a state's usual sizes. Beyond it, a cost could overflow.
const FURTHEST: f64 = 1e12;

/// A push must stay on one side of `offset − slope · x`.
pub struct Edge {
    pub input: usize,
    pub is_upper: bool,
    pub offset: f64,
    pub slope: Vec<f64>,
    /// How far rounding may move it.
    blur: f64,
}

fn sizes(row: &[f64]) -> Vec<f64> {
    row.iter().map(|entry| entry.abs()).collect()
}

fn rows(matrix: &Dense) -> Vec<Vec<f64>> {
    (0..matrix.nrows()).map(|row| (0..matrix.ncols()).map(|column| matrix[[row, column]]).collect()).collect()
}

fn through(row: &[f64], matrix: &Dense) -> Vec<f64> {
    (0..matrix.ncols()).map(|column| (0..row.len()).map(|k| row[k] * matrix[[k, column]]).sum()).collect()
}

/// The span of each state over a whole rollout. At each step it is the narrower of two: the exact span for any
/// pushes at all, and the last step's span moved on and cut by the limits.
fn reach(plant: &Matrices, horizon: u32) -> Vec<[f64; 2]> {
    let (size, a, b) = (plant.start.len(), rows(&plant.a), rows(&plant.b));
    let (mut middle, mut radius) = (plant.start.clone(), plant.spread.clone());
    let mut spans: Vec<[f64; 2]> =
        (0..size).map(|axis| [middle[axis] - radius[axis], middle[axis] + radius[axis]]).collect();
    let (mut power, mut driven) = (Dense::eye(size), vec![0.0; size]);
    for _ in 0..horizon {
        for (axis, row) in rows(&power).iter().enumerate() {
            driven[axis] +=
                sizes(&through(row, &plant.b)).iter().sum::<f64>() + dot(&sizes(row), &plant.kicks);
        }
        power = product(&plant.a, &power);
        let span = |(axis, row): (usize, &Vec<f64>)| {
            let free = (dot(row, &plant.start), driven[axis] + dot(&sizes(row), &plant.spread));
            let pushed = sizes(&b[axis]).iter().sum::<f64>() + plant.kicks[axis];
            let moved = (dot(&a[axis], &middle), pushed + dot(&sizes(&a[axis]), &radius));
            let mut span =
                [(free.0 - free.1).max(moved.0 - moved.1), (free.0 + free.1).min(moved.0 + moved.1)];
            let is_alone =
                |limit: &&Inequality| (0..size).all(|each| (limit.row[each] != 0.0) == (each == axis));
            for limit in plant.limits.iter().filter(is_alone) {
                let end = limit.bound / limit.row[axis];
                span = if limit.row[axis] > 0.0 {
                    [span[0].min(end), span[1].min(end)]
                } else {
                    [span[0].max(end), span[1].max(end)]
                };
            }
            span
        };
        let now: Vec<[f64; 2]> = rows(&power).iter().enumerate().map(span).collect();
        (middle, radius) = now.iter().map(|[low, high]| (0.5 * (low + high), 0.5 * (high - low))).unzip();
        spans
            .iter_mut()
            .zip(now)
            .for_each(|(span, [low, high])| *span = [span[0].min(low), span[1].max(high)]);
    }
    // Rounding moves a rollout too.
    let spare = |[low, high]: [f64; 2]| 1e-3 * low.abs().max(high.abs());
    spans.into_iter().map(|span| [span[0] - spare(span), span[1] + spare(span)]).collect()
}

/// A limit's edge, and its margin in the limit's own units.
fn edge(plant: &Matrices, limit: &Inequality, extents: &[f64]) -> Result<(Edge, f64), Error> {
    let (weights, effects) = (sizes(&limit.row), through(&limit.row, &plant.b));
    let input = argmax(effects.len(), |input| effects[input].abs());
    let terms = dot(&through(&weights, &plant.a.mapv(f64::abs)), extents)
        + through(&weights, &plant.b.mapv(f64::abs)).iter().sum::<f64>();
    let (effect, kicks) = (effects[input], dot(&weights, &plant.kicks));
    let margin = MARGIN * (terms + kicks + limit.bound.abs());
    if effect.abs() <= 1e-12 * terms {
        return Err(refuse_limit(&limit.text, &format!("no input moves it within one step. {ADVICE}")));
    }
    let others = sizes(&effects).iter().sum::<f64>() - effect.abs();
    let slope = through(&limit.row, &plant.a).iter().map(|entry| entry / effect).collect();
    let offset = (limit.bound - kicks - others - margin) / effect;
    Ok((Edge { input, is_upper: effect > 0.0, offset, slope, blur: margin / effect.abs() }, margin))
}

const ADVICE: &str = "A position is kept by limiting it together with its speed, as in p + 3*v <= 1";

/// An edge for each limit, in order, or the reason why one of them cannot be guaranteed.
pub fn edges(plant: &Matrices, horizon: u32) -> Result<Vec<Edge>, Error> {
    for Inequality { row, bound, text } in &plant.limits {
        let (middle, radius) = (dot(row, &plant.start), dot(&sizes(row), &plant.spread));
        if middle + radius > bound + 0.25 * MARGIN * bound.abs() {
            return Err(refuse_limit(text, "some starts already break it; change start or spread"));
        }
    }
    let spans = reach(plant, horizon);
    let extents: Vec<f64> = spans.iter().map(|[low, high]| low.abs().max(high.abs())).collect();
    if !extents.iter().all(|extent| *extent < FURTHEST) {
        return Err(Error::Input("the plant is so unstable that within one rollout, poor pushes could take a state past 10¹² times its usual size: shorten horizon or dt".into()));
    }
    let found = plant.limits.iter().map(|limit| edge(plant, limit, &extents));
    let (edges, margins): (Vec<Edge>, Vec<f64>) = found.collect::<Result<_, _>>()?;
    let rows = plant
        .limits
        .iter()
        .zip(margins)
        .map(|(limit, margin)| (limit.row.clone(), limit.bound + margin))
        .collect();
    let visited = Polytope { rows, spans, inside: plant.start.clone() };
    let are_apart = |lower: &Edge, upper: &Edge| {
        let direction: Vec<f64> =
            upper.slope.iter().zip(&lower.slope).map(|(upper, lower)| upper - lower).collect();
        lower.offset + lower.blur + visited.highest(&direction) < upper.offset - upper.blur
    };
    for (edge, limit) in edges.iter().zip(&plant.limits) {
        let input = edge.input + 1;
        let end = |offset| Edge { offset, slope: vec![0.0; extents.len()], blur: 0.0, ..*edge };
        if !(if edge.is_upper { are_apart(&end(-1.0), edge) } else { are_apart(edge, &end(1.0)) }) {
            let cause = format!(
                "from some state that a rollout may reach, even the whole of input {input} cannot keep it for one step against the plant's own motion, the kicks and the other inputs. Raise inputs, lower kicks, shorten horizon, or also limit the states that drive it. {ADVICE}"
            );
            return Err(refuse_limit(&limit.text, &cause));
        }
        let is_opposed = |other: &Edge| edge.is_upper && !other.is_upper && other.input == edge.input;
        if let Some((_, other)) =
            edges.iter().zip(&plant.limits).find(|(other, _)| is_opposed(other) && !are_apart(other, edge))
        {
            let other =
                if other.text == limit.text { "its other side".into() } else { format!("{:?}", other.text) };
            return Err(refuse_limit(
                &limit.text,
                &format!(
                    "in some state that a rollout may reach, no value of input {input} keeps both it and {other} against the kicks"
                ),
            ));
        }
    }
    Ok(edges)
}
