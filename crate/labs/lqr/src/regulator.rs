//! The classical theory of a linear plant: its discrete form, and its best gain when there are no limits.

use safelab_algebra::{Dense, largest, part, plus, product, scaled, solve, transpose};

/// Each doubles the horizon of the Riccati recursion.
const DOUBLINGS: u32 = 40;

/// One step of `ẋ = A x + B u` with the input held: the exponential of both, by scaling and squaring.
pub fn discretise(a: &Dense, b: &Dense, dt: f64) -> [Dense; 2] {
    let (states, size) = (a.nrows(), a.nrows() + b.ncols());
    let entry = |(row, column): (usize, usize)| match (row < states, column.checked_sub(states)) {
        (false, _) => 0.0,
        (_, None) => dt * a[[row, column]],
        (_, Some(input)) => dt * b[[row, input]],
    };
    let both = Dense::from_shape_fn((size, size), entry);
    let squarings = (libm::frexp(largest(&both) * size as f64).1 + 1).clamp(0, 200);
    let small = scaled(libm::ldexp(1.0, -squarings), &both);
    let horner = |sum, term| plus(&Dense::eye(size), 1.0 / f64::from(term), &product(&small, &sum));
    let series = (1..=14).rev().fold(Dense::eye(size), horner);
    let whole = (0..squarings).fold(series, |power, _| product(&power, &power));
    [part(&whole, states, 0..states), part(&whole, states, states..size)]
}

/// The best gain without limits, by the doubling algorithm. `None` if every gain's cost is infinite.
pub fn riccati_gain(a: &Dense, b: &Dense, q: &Dense, r: &Dense, discount: f64) -> Option<Dense> {
    let [a, b] = [a, b].map(|matrix| scaled(discount.sqrt(), matrix));
    let (mut power, mut reach, mut value) = (a.clone(), product(&b, &solve(r, &transpose(&b))), q.clone());
    for _ in 0..DOUBLINGS {
        let mixed = plus(&Dense::eye(a.nrows()), 1.0, &product(&reach, &value));
        let (closed, back) = (solve(&mixed, &power), transpose(&power));
        let added = product(&back, &product(&value, &closed));
        reach = plus(&reach, 1.0, &product(&power, &product(&solve(&mixed, &reach), &back)));
        (power, value) = (product(&power, &closed), plus(&value, 1.0, &added));
        if value.iter().any(|entry| !entry.is_finite()) {
            return None;
        } else if largest(&added) <= 1e-13 * largest(&value) {
            let weighted = product(&transpose(&b), &value);
            return Some(solve(&plus(r, 1.0, &product(&weighted, &b)), &product(&weighted, &a)));
        }
    }
    None
}

/// A gain that brings every state to rest, if there is one: the best when every state and input costs the same.
pub fn stabilising_gain(a: &Dense, b: &Dense) -> Option<Dense> {
    let gain = riccati_gain(a, b, &Dense::eye(a.nrows()), &Dense::eye(b.ncols()), 1.0)?;
    // Rounding can leave a mode that is out of reach with a trace of control, so the loop is tried too.
    let closed = plus(a, -1.0, &product(b, &gain));
    (largest(&(0..24).fold(closed, |power, _| product(&power, &power))) < 1e-3).then_some(gain)
}
