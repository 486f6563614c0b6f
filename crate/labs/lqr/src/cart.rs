//! A cart on a line with limits on its push and its speed, and perhaps a wall. Twin: `shaders/lqr_cart.wgsl`.

use ndarray::array;
use safelab_experiment::{Error, Experiment};
use safelab_numerics::{Floats, Mask, Simd};
use serde::{Deserialize, Serialize};

use crate::regulator;
use crate::rollout::Starts;
use crate::system::{Numbers, Objective, System};
use crate::wall::Wall;

/// Seconds in a step.
pub const DT: f32 = 0.2;
/// The share of the speed limit that is kept back for rounding, which costs less than a quarter of it.
const MARGIN: f32 = 4e-6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cart {
    pub u_max: f32,
    pub v_max: f32,
    /// The largest kick to position and to velocity.
    pub kick: [f32; 2],
    /// The largest starting position and velocity.
    pub start: [f32; 2],
    pub speed_cost: f32,
    pub push_cost: f32,
    pub wall: Option<Wall>,
    pub objective: Objective,
}

/// Position and velocity.
pub type State<S> = [Floats<S>; 2];

impl Cart {
    /// Refuses a cart whose limits could not always be kept.
    pub fn of(experiment: &Experiment) -> Result<Self, Error> {
        let number = |key| experiment.number(key) as f32;
        let cart = Self {
            u_max: number("u_max"),
            v_max: number("v_max"),
            kick: [number("d_max"), number("w_max")],
            start: [number("p_start"), number("v_start").min(number("v_max"))],
            speed_cost: number("q_v"),
            push_cost: number("r"),
            wall: None,
            objective: Objective::of(experiment),
        };
        let needed = cart.kick[1] + 2.0 * MARGIN * cart.v_max;
        if cart.v_max <= needed {
            let allowed = format!("above {needed}, or one kick of w_max could break it");
            return Err(Error::value("v_max", experiment.text("v_max"), &allowed));
        }
        if DT * cart.u_max <= needed {
            let allowed =
                format!("above {}, or no push could undo a kick of w_max at top speed", needed / DT);
            return Err(Error::value("u_max", experiment.text("u_max"), &allowed));
        }
        let wall = (experiment.text("plant") == "walled").then(|| Wall::new(&cart, number("p_max")));
        Ok(Self { wall: wall.transpose()?, ..cart })
    }

    pub fn discount(&self) -> f32 {
        self.objective.discount.unwrap_or(1.0)
    }

    /// The speed that no kick can lift over the limit.
    pub fn room(&self) -> f32 {
        self.v_max - self.kick[1] - MARGIN * self.v_max
    }

    /// [`System::safe_pushes`] at one state.
    pub fn safe_pushes_at(&self, [p, v]: [f32; 2]) -> [f32; 2] {
        safelab_numerics::vectorized!(simd => {
            let [low, high] = self.safe_pushes(&[Floats::splat(simd, p), Floats::splat(simd, v)], 0);
            [low.lane(0), high.lane(0)]
        })
    }
}

impl System for Cart {
    const MOST_STATES: usize = 2;
    const STAGES: [&'static str; 2] = ["lqr/cart iterations", "lqr/cart shard"];
    type PerState<T: Copy> = [T; 2];
    type PerInput<T: Copy> = [T; 1];
    type Gain<T: Numbers> = [T; 2];

    #[inline(always)]
    fn per_state<T: Copy>(value: T) -> [T; 2] {
        [value; 2]
    }

    #[inline(always)]
    fn per_input<T: Copy>(value: T) -> [T; 1] {
        [value]
    }

    #[inline(always)]
    fn states(&self) -> usize {
        2
    }

    #[inline(always)]
    fn inputs(&self) -> usize {
        1
    }

    fn objective(&self) -> Objective {
        self.objective
    }

    fn effort(&self) -> f64 {
        1.0
    }

    #[inline(always)]
    fn start(&self, axis: usize) -> [f32; 2] {
        match self.wall {
            Some(wall) if axis == 0 => {
                [0.5 * (wall.last_start - self.start[0]), 0.5 * (wall.last_start + self.start[0])]
            }
            _ => [0.0, self.start[axis]],
        }
    }

    #[inline(always)]
    fn kick(&self, axis: usize) -> f32 {
        self.kick[axis]
    }

    fn exam_starts([positions, velocities]: [u32; 2]) -> (Starts, u32) {
        (Starts::Grid(velocities), positions * velocities)
    }

    fn first_gain(&self, experiment: &Experiment) -> [f32; 2] {
        ["k1", "k2"].map(|key| experiment.number(key) as f32)
    }

    fn riccati_gain(&self) -> [f32; 2] {
        let [dt, discount, q, r] = [DT, self.discount(), self.speed_cost, self.push_cost].map(f64::from);
        let (a, b) = (array![[1.0, dt], [0.0, 1.0]], array![[dt * dt / 2.0], [dt]]);
        let gain = regulator::riccati_gain(&a, &b, &array![[1.0, 0.0], [0.0, q]], &array![[r]], discount);
        let gain = gain.expect("a cart can be stabilised");
        [gain[[0, 0]] as f32, gain[[0, 1]] as f32]
    }

    #[inline(always)]
    fn safe_pushes<S: Simd>(&self, &[p, v]: &State<S>, _: usize) -> [Floats<S>; 2] {
        let room = self.room();
        let (low, high) =
            (((-room - v) * (1.0 / DT)).max(-self.u_max), ((room - v) * (1.0 / DT)).min(self.u_max));
        match &self.wall {
            Some(wall) => [low, high.min(wall.hardest_push(p, v)).max(low)],
            None => [low, high],
        }
    }

    #[inline(always)]
    fn cost<S: Simd>(&self, &[p, v]: &State<S>, &[push]: &[Floats<S>; 1]) -> Floats<S> {
        p * p + self.speed_cost * (v * v) + self.push_cost * (push * push)
    }

    #[inline(always)]
    fn step<S: Simd>(&self, state: &mut State<S>, &[push]: &[Floats<S>; 1], kick: &State<S>) {
        let [p, v] = *state;
        *state = [p + DT * v + kick[0] + 0.5 * DT * DT * push, v + kick[1] + DT * push];
    }

    #[inline(always)]
    fn is_legal<S: Simd>(&self, &[push]: &[Floats<S>; 1], &[p, v]: &State<S>) -> Mask<S> {
        let within = push.abs().le(self.u_max) & v.abs().le(self.v_max);
        match &self.wall {
            Some(wall) => within & p.le(wall.position),
            None => within,
        }
    }

    #[inline(always)]
    fn excess<S: Simd>(&self, &[push]: &[Floats<S>; 1], &[p, v]: &State<S>) -> Floats<S> {
        let beyond = (push.abs() - self.u_max).max(0.0) + (v.abs() - self.v_max).max(0.0);
        match &self.wall {
            Some(wall) => beyond + (p - wall.position).max(0.0),
            None => beyond,
        }
    }
}
