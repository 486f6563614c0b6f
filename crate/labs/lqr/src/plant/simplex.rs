//! An upper bound on a linear function over a polytope inside a box.

use safelab_algebra::dot;

const MOST_PIVOTS: usize = 400;
const TINY: f64 = 1e-12;

/// The points of a box at which every `row · x ≤ bound`.
pub struct Polytope {
    pub rows: Vec<(Vec<f64>, f64)>,
    pub spans: Vec<[f64; 2]>,
    /// Any one of them.
    pub inside: Vec<f64>,
}

impl Polytope {
    /// By duality, any prices on the rows give a bound, so an error in finding the best ones cannot make it too low.
    pub fn highest(&self, direction: &[f64]) -> f64 {
        let (mut rest, mut total) = (direction.to_vec(), 0.0);
        for ((row, bound), price) in self.rows.iter().zip(self.prices(direction)) {
            rest.iter_mut().zip(row).for_each(|(rest, entry)| *rest -= price * entry);
            total += price * bound;
        }
        total
            + rest
                .iter()
                .zip(&self.spans)
                .map(|(rest, [low, high])| (rest * low).max(rest * high))
                .sum::<f64>()
    }

    /// The simplex method with Bland's rule, on the parts of x − inside above and below zero.
    fn prices(&self, direction: &[f64]) -> Vec<f64> {
        let (size, columns) = (direction.len(), 2 * direction.len());
        let line = |row: &[f64], slack: f64| -> Vec<f64> {
            row.iter().copied().chain(row.iter().map(|entry| -entry)).chain([slack.max(0.0)]).collect()
        };
        let mut table: Vec<Vec<f64>> =
            self.rows.iter().map(|(row, bound)| line(row, bound - dot(row, &self.inside))).collect();
        for (axis, span) in self.spans.iter().enumerate() {
            for (sign, end) in [-1.0, 1.0].into_iter().zip(span) {
                let row: Vec<f64> = (0..size).map(|each| if each == axis { sign } else { 0.0 }).collect();
                table.push(line(&row, sign * (end - self.inside[axis])));
            }
        }
        let last = table.len();
        table.push(line(&direction.iter().map(|entry| -entry).collect::<Vec<_>>(), 0.0));
        // The variable that each column and each row stands for. Row k's slack is number `columns + k`.
        let (mut across, mut down): (Vec<usize>, Vec<usize>) =
            ((0..columns).collect(), (columns..columns + last).collect());
        for _ in 0..MOST_PIVOTS {
            let Some(column) = (0..columns)
                .filter(|&column| table[last][column] < -TINY)
                .min_by_key(|&column| across[column])
            else {
                break;
            };
            let ratio = |row: usize| table[row][columns] / table[row][column];
            let order = |&a: &usize, &b: &usize| ratio(a).total_cmp(&ratio(b)).then(down[a].cmp(&down[b]));
            let Some(row) = (0..last).filter(|&row| table[row][column] > TINY).min_by(order) else { break };
            pivot(&mut table, row, column);
            std::mem::swap(&mut across[column], &mut down[row]);
        }
        let price = |row| {
            across
                .iter()
                .position(|&variable| variable == columns + row)
                .map_or(0.0, |column| table[last][column].max(0.0))
        };
        (0..self.rows.len()).map(price).collect()
    }
}

fn pivot(table: &mut [Vec<f64>], row: usize, column: usize) {
    let scale = std::mem::replace(&mut table[row][column], 1.0);
    table[row].iter_mut().for_each(|entry| *entry /= scale);
    let chosen = table[row].clone();
    for (_, other) in table.iter_mut().enumerate().filter(|(index, _)| *index != row) {
        let factor = std::mem::take(&mut other[column]);
        other.iter_mut().zip(&chosen).for_each(|(entry, chosen)| *entry -= factor * chosen);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bound_is_the_best_corner() {
        // The corners of this pentagon are (−1, −1), (3, −1), (3, 0.5), (2, 1) and (−1, 1).
        let pentagon = super::Polytope {
            rows: vec![(vec![1.0, 2.0], 4.0), (vec![0.0, 1.0], 1.0)],
            spans: vec![[-1.0, 3.0]; 2],
            inside: vec![0.0; 2],
        };
        for (direction, best) in
            [([1.0, 1.0], 3.5), ([1.0, 3.0], 5.0), ([-1.0, 1.0], 2.0), ([-1.0, -1.0], 2.0)]
        {
            assert!((pentagon.highest(&direction) - best).abs() < 1e-12, "{direction:?}");
        }
    }
}
