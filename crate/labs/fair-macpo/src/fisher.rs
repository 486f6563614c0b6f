//! An actor's Fisher matrix, which measures a step by how much it changes the policy.

use safelab_numerics::Matrix;

use crate::actor::{Pass, chance};

const DAMPING: f32 = 1e-3;
const ITERATIONS: usize = 10;
const MOST_EXAMPLES: usize = 384;

/// `Σ weight·J Jᵀ` plus damping, where `J` is the gradient of an example's logit.
pub struct Fisher<'a> {
    pub pass: Pass<'a>,
    pub weights: Vec<f32>,
}

/// Examples and weights that stand for the mean of `p(1 − p)·J Jᵀ`.
/// Many are thinned in proportion to `p(1 − p)`, as a choice that is all but certain adds nothing.
pub fn thin(logits: &[f32]) -> (Vec<usize>, Vec<f32>) {
    let weight = |&logit: &f32| {
        let rarer = chance(-logit.abs());
        rarer * (1.0 - rarer) / logits.len() as f32
    };
    let weights: Vec<f32> = logits.iter().map(weight).collect();
    if logits.len() <= MOST_EXAMPLES {
        return ((0..logits.len()).collect(), weights);
    }
    let quantum = weights.iter().sum::<f32>() / MOST_EXAMPLES as f32;
    let mut owed = quantum / 2.0;
    let keep = |(example, weight): (usize, f32)| {
        owed += weight;
        let quanta = (owed / quantum).floor();
        (quanta >= 1.0).then(|| {
            owed -= quanta * quantum;
            (example, quanta * quantum)
        })
    };
    weights.into_iter().enumerate().filter_map(keep).unzip()
}

impl Fisher<'_> {
    pub fn times(&self, direction: &Matrix) -> Matrix {
        let mut shifts = self.pass.push(direction);
        shifts.iter_mut().zip(&self.weights).for_each(|(shift, weight)| *shift *= weight);
        self.pass.pull(&shifts).plus(DAMPING, direction)
    }

    /// `H⁻¹·gradient`, by conjugate gradients.
    pub fn solve(&self, gradient: &Matrix) -> Matrix {
        let mut solution = Matrix::zeros(gradient.rows(), gradient.columns());
        let (mut residual, mut direction) = (gradient.clone(), gradient.clone());
        let mut size = dot(gradient, gradient);
        let negligible = (1e-10 * size).max(1e-30);
        for _ in 0..ITERATIONS {
            if size <= negligible {
                break;
            }
            let bent = self.times(&direction);
            let length = (size / dot(&direction, &bent)) as f32;
            solution.add_scaled(length, &direction);
            residual.add_scaled(-length, &bent);
            let smaller = dot(&residual, &residual);
            direction = residual.plus((smaller / size) as f32, &direction);
            size = smaller;
        }
        solution
    }

    /// Directions that span the natural gradients, and in which `H` is the identity.
    /// The step's algebra is then exact, although ten conjugate gradients are not.
    pub fn basis(&self, gradients: &[Matrix]) -> Vec<Matrix> {
        let mut basis: Vec<[Matrix; 2]> = Vec::new();
        for gradient in gradients {
            let mut direction = self.solve(gradient);
            let mut bent = self.times(&direction);
            let whole = dot(&direction, &bent);
            for [earlier, earlier_bent] in &basis {
                let overlap = dot(&direction, earlier_bent) as f32;
                direction.add_scaled(-overlap, earlier);
                bent.add_scaled(-overlap, earlier_bent);
            }
            let left = dot(&direction, &bent);
            if left > 1e-6 * whole {
                basis.push([direction, bent].map(|vector| vector.times(1.0 / left.sqrt() as f32)));
            }
        }
        basis.into_iter().map(|[direction, _]| direction).collect()
    }
}

pub fn dot(left: &Matrix, right: &Matrix) -> f64 {
    left.padded().iter().zip(right.padded()).map(|(&left, &right)| f64::from(left) * f64::from(right)).sum()
}
