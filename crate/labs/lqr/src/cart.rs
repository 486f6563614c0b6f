//! The plant: a cart on a line with limits on its push and its speed. It knows nothing of policies.

use safelab_experiment::Experiment;
use safelab_numerics::{Floats, Mask, Simd};
use serde::{Deserialize, Serialize};

/// Seconds in a step.
pub const DT: f32 = 0.2;
/// The share of the speed limit that is kept back for rounding, which costs less than a quarter of it.
pub const MARGIN: f32 = 4e-6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Objective {
    Discounted(f32),
    /// The mean cost of a step, once the first third of the rollout has passed.
    Average,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cart {
    pub u_max: f32,
    pub v_max: f32,
    /// The largest kick to position and to velocity. Kicks are uniform.
    pub kick: [f32; 2],
    /// The largest starting position and velocity.
    pub start: [f32; 2],
    pub speed_cost: f32,
    pub push_cost: f32,
    pub objective: Objective,
    pub horizon: u32,
}

/// Position and velocity.
pub type State<S> = [Floats<S>; 2];

impl Cart {
    pub fn of(experiment: &Experiment) -> Self {
        let number = |key| experiment.number(key) as f32;
        Self {
            u_max: number("u_max"),
            v_max: number("v_max"),
            kick: [number("d_max"), number("w_max")],
            start: [number("p_start"), number("v_start").min(number("v_max"))],
            speed_cost: number("q_v"),
            push_cost: number("r"),
            objective: match experiment.text("objective") {
                "average" => Objective::Average,
                _ => Objective::Discounted(number("gamma")),
            },
            horizon: experiment.whole("horizon"),
        }
    }

    pub fn discount(&self) -> f32 {
        match self.objective {
            Objective::Discounted(discount) => discount,
            Objective::Average => 1.0,
        }
    }

    /// What each step's cost counts for.
    pub fn weights(&self) -> Vec<f32> {
        let settling = self.horizon / 3;
        let mut decayed = 1.0;
        let weight = |step| match self.objective {
            Objective::Discounted(discount) => {
                let next = decayed * discount;
                std::mem::replace(&mut decayed, next)
            }
            Objective::Average if step < settling => 0.0,
            Objective::Average => 1.0 / (self.horizon - settling) as f32,
        };
        (0..self.horizon).map(weight).collect()
    }

    /// The speed that no kick can lift over the limit.
    pub fn room(&self) -> f32 {
        self.v_max - self.kick[1] - MARGIN * self.v_max
    }

    /// The lowest and the highest push that keep both limits, whatever the kick.
    #[inline(always)]
    pub fn safe_pushes<S: Simd>(&self, velocity: Floats<S>) -> [Floats<S>; 2] {
        let room = self.room();
        [((-room - velocity) * (1.0 / DT)).max(-self.u_max), ((room - velocity) * (1.0 / DT)).min(self.u_max)]
    }

    /// [`Self::safe_pushes`] at one velocity.
    pub fn safe_pushes_at(&self, velocity: f32) -> [f32; 2] {
        safelab_numerics::vectorized!(simd => {
            let [low, high] = self.safe_pushes(Floats::splat(simd, velocity));
            [low.lane(0), high.lane(0)]
        })
    }

    #[inline(always)]
    pub fn cost<S: Simd>(&self, [p, v]: State<S>, push: Floats<S>) -> Floats<S> {
        p * p + self.speed_cost * (v * v) + self.push_cost * (push * push)
    }

    /// Any push is applied as given, legal or not.
    #[inline(always)]
    pub fn step<S: Simd>(&self, [p, v]: State<S>, push: Floats<S>, kick: State<S>) -> State<S> {
        [p + DT * v + kick[0] + 0.5 * DT * DT * push, v + kick[1] + DT * push]
    }

    /// NaN is not legal.
    #[inline(always)]
    pub fn is_legal<S: Simd>(&self, push: Floats<S>, [_, v]: State<S>) -> Mask<S> {
        push.abs().le(self.u_max) & v.abs().le(self.v_max)
    }

    /// How far a push and the state that it led to are beyond their limits.
    #[inline(always)]
    pub fn excess<S: Simd>(&self, push: Floats<S>, [_, v]: State<S>) -> Floats<S> {
        (push.abs() - self.u_max).max(0.0) + (v.abs() - self.v_max).max(0.0)
    }

    /// The gain that would be best if there were no limits, by iterating the Riccati equation.
    pub fn riccati_gain(&self) -> [f32; 2] {
        let [dt, discount, q, r] = [DT, self.discount(), self.speed_cost, self.push_cost].map(f64::from);
        let b = [dt * dt / 2.0, dt];
        let ([mut pp, mut pv, mut vv], mut gain) = ([0.0; 3], [0.0; 2]);
        for _ in 0..2000 {
            let pb = [pp * b[0] + pv * b[1], pv * b[0] + vv * b[1]];
            let bpa = [pb[0], dt * pb[0] + pb[1]];
            gain = bpa.map(|term| discount * term / (r + discount * (b[0] * pb[0] + b[1] * pb[1])));
            [pp, pv, vv] = [
                1.0 + discount * (pp - bpa[0] * gain[0]),
                discount * (dt * pp + pv - bpa[0] * gain[1]),
                q + discount * (dt * dt * pp + 2.0 * dt * pv + vv - bpa[1] * gain[1]),
            ];
        }
        gain.map(|part| part as f32)
    }
}
