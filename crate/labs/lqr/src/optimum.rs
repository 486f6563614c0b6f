//! The best safe controller of any shape, by value iteration on a grid. It is told the whole model.

use ndarray::Array2;
use safelab_engine::{Run, Stage};
use safelab_experiment::Error;
use safelab_numerics::{Bits, Floats, MAX_WIDTH, Simd, vectorized};
use serde::{Deserialize, Serialize};

use crate::cart::{Cart, DT, State};

const POSITIONS: usize = 241;
const VELOCITIES: usize = 61;
const PUSHES: usize = 21;
const SWEEPS_PER_STAGE: u32 = 10;
/// Five-point Gauss–Legendre nodes, and their shares of a uniform kick.
const KICKS: [(f32, f32); 5] = [
    (-0.906_179_85, 0.118_463_44),
    (-0.538_469_3, 0.239_314_33),
    (0.0, 0.284_444_45),
    (0.538_469_3, 0.239_314_33),
    (0.906_179_85, 0.118_463_44),
];

/// A push for each point of the grid, with a row for each velocity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PushTable {
    grid: Grid,
    pushes: Array2<f32>,
}

/// The largest position and velocity. Beyond them, the edge's values go on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Grid([f32; 2]);

impl Grid {
    const LAST: [f32; 2] = [(POSITIONS - 1) as f32, (VELOCITIES - 1) as f32];

    /// Wide enough for the starts with their braking distance, and for a run of kicks.
    fn new(cart: &Cart) -> Self {
        let braking = cart.start[1] * cart.start[1] / (2.0 * cart.u_max);
        let position = (1.5 * cart.start[0]).max(cart.start[0] + braking).max(15.0 * cart.kick[0]);
        Self([position, cart.v_max.min((2.0 * position).max(cart.start[1]).max(4.0 * cart.kick[1]))])
    }

    fn cells_per_unit(self, axis: usize) -> f32 {
        Self::LAST[axis] / (2.0 * self.0[axis])
    }

    fn coordinate(self, axis: usize, index: usize) -> f32 {
        self.0[axis] * (2.0 * index as f32 / Self::LAST[axis] - 1.0)
    }

    /// The cell that holds a coordinate, and how far across it the coordinate lies.
    #[inline(always)]
    fn cell(self, axis: usize, coordinate: f32) -> (usize, f32) {
        let place = ((coordinate + self.0[axis]) * self.cells_per_unit(axis)).clamp(0.0, Self::LAST[axis]);
        let index = (place as usize).min(Self::LAST[axis] as usize - 1);
        (index, place - index as f32)
    }
}

impl PushTable {
    #[inline(always)]
    pub fn at(&self, [p, v]: [f32; 2]) -> f32 {
        let ((column, across), (row, up)) = (self.grid.cell(0, p), self.grid.cell(1, v));
        let along =
            |row| (1.0 - across) * self.pushes[[row, column]] + across * self.pushes[[row, column + 1]];
        (1.0 - up) * along(row) + up * along(row + 1)
    }

    #[inline(always)]
    pub fn pushes<S: Simd>(&self, [p, v]: State<S>) -> Floats<S> {
        let mut pushes = [0.0; MAX_WIDTH];
        for (lane, push) in pushes[..Floats::<S>::WIDTH].iter_mut().enumerate() {
            *push = self.at([p.lane(lane), v.lane(lane)]);
        }
        Floats::load(p.simd(), &pushes, 0)
    }
}

/// Values with each row's ends repeated, so that a shifted row is one run of memory.
struct Padded {
    grid: Grid,
    values: Vec<f32>,
}

impl Padded {
    const ROW: usize = POSITIONS.next_multiple_of(MAX_WIDTH);
    const STRIDE: usize = 3 * Self::ROW + 1;

    fn new(grid: Grid, values: &Array2<f32>) -> Self {
        let mut padded = Vec::with_capacity(VELOCITIES * Self::STRIDE);
        for row in values.rows() {
            padded.resize(padded.len() + Self::ROW, row[0]);
            padded.extend_from_slice(row.as_slice().expect("rows are contiguous"));
            padded.resize(padded.len().next_multiple_of(Self::STRIDE), row[POSITIONS - 1]);
        }
        Self { grid, values: padded }
    }

    /// The bilinear value at `velocity`, and `shift` beyond each of the grid's positions.
    #[inline(always)]
    fn shifted<S: Simd>(&self, simd: S, shift: f32, velocity: f32, result: &mut [f32; Self::ROW]) {
        let reach = Self::ROW as f32;
        let place = (shift * self.grid.cells_per_unit(0)).clamp(-reach, reach) + reach;
        let (across, (row, up)) = (place - (place as usize) as f32, self.grid.cell(1, velocity));
        let lower = &self.values[row * Self::STRIDE + place as usize..][..Self::ROW + 1];
        let upper = &self.values[(row + 1) * Self::STRIDE + place as usize..][..Self::ROW + 1];
        for start in (0..Self::ROW).step_by(Floats::<S>::WIDTH) {
            let low = (1.0 - across) * Floats::load(simd, lower, start)
                + across * Floats::load(simd, lower, start + 1);
            let high = (1.0 - across) * Floats::load(simd, upper, start)
                + across * Floats::load(simd, upper, start + 1);
            ((1.0 - up) * low + up * high).store(result, start);
        }
    }
}

/// Some backward steps of value iteration.
#[derive(Serialize, Deserialize)]
pub struct Sweeps {
    cart: Cart,
    /// The expected cost to come from a state, before its kicks. Absent at the start.
    ahead: Option<Array2<f32>>,
    count: u32,
}

impl Stage for Sweeps {
    const NAME: &'static str = "lqr/sweeps";
    type Output = (Array2<f32>, PushTable);

    fn run(&self) -> Self::Output {
        let zeros = Array2::zeros((VELOCITIES, POSITIONS));
        let mut ahead = self.ahead.clone().unwrap_or_else(|| zeros.clone());
        let mut table = PushTable { grid: Grid::new(&self.cart), pushes: zeros };
        for _ in 0..self.count {
            vectorized!(simd => sweep(simd, &self.cart, &mut ahead, &mut table));
        }
        (ahead, table)
    }
}

#[inline(always)]
fn sweep<S: Simd>(simd: S, cart: &Cart, values: &mut Array2<f32>, table: &mut PushTable) {
    let (grid, mut next) = (table.grid, [0.0; Padded::ROW]);
    let ahead = Padded::new(grid, values);
    for row in 0..VELOCITIES {
        let v = grid.coordinate(1, row);
        let [low, high] = Cart { wall: None, ..*cart }.safe_pushes_at([0.0, v]);
        let mut hardest = [f32::INFINITY; Padded::ROW];
        if let Some(wall) = &cart.wall {
            for start in (0..Padded::ROW).step_by(Floats::<S>::WIDTH) {
                let p = Bits::counting_from(simd, start as u32).to_floats() * (1.0 / grid.cells_per_unit(0))
                    - grid.0[0];
                wall.hardest_push(p, Floats::splat(simd, v)).store(&mut hardest, start);
            }
        }
        // Under loose limits, pushes that leave the grid would only spread the choices thin.
        let [low, high] = [low.max((-grid.0[1] - v) / DT), high.min((grid.0[1] - v) / DT)];
        let (mut least, mut best) = ([f32::INFINITY; Padded::ROW], [0.0; Padded::ROW]);
        for choice in 0..PUSHES {
            let push = low + (high - low) * choice as f32 / (PUSHES - 1) as f32;
            ahead.shifted(simd, DT * v + 0.5 * DT * DT * push, v + DT * push, &mut next);
            for start in (0..Padded::ROW).step_by(Floats::<S>::WIDTH) {
                let value = cart.push_cost * push * push + cart.discount() * Floats::load(simd, &next, start);
                // The hardest braking is always allowed, so that every state has a value.
                let value = if choice == 0 {
                    value
                } else {
                    Floats::load(simd, &hardest, start).lt(push).select(f32::INFINITY, value)
                };
                let known = Floats::load(simd, &least, start);
                value.lt(known).select(push, Floats::load(simd, &best, start)).store(&mut best, start);
                known.min(value).store(&mut least, start);
            }
        }
        for column in 0..POSITIONS {
            let p = grid.coordinate(0, column);
            values[[row, column]] = p * p + cart.speed_cost * v * v + least[column];
            table.pushes[[row, column]] = best[column];
        }
    }
    for axis in 0..2 {
        if cart.kick[axis] == 0.0 {
            continue;
        }
        let kicked = Padded::new(grid, values);
        values.fill(0.0);
        for (index, row) in values.rows_mut().into_iter().enumerate() {
            let row = row.into_slice().expect("rows are contiguous");
            for (node, share) in KICKS {
                let mut kick = [0.0; 2];
                kick[axis] = node * cart.kick[axis];
                kicked.shifted(simd, kick[0], grid.coordinate(1, index) + kick[1], &mut next);
                row.iter_mut().zip(&next).for_each(|(sum, value)| *sum += share * value);
            }
        }
    }
}

/// The greedy pushes after as many sweeps as a rollout has steps.
pub async fn solve(run: &Run<'_>, cart: Cart) -> Result<PushTable, Error> {
    let work = async {
        let (mut ahead, mut left) = (None, cart.objective.horizon);
        loop {
            let count = left.min(SWEEPS_PER_STAGE);
            let (values, table) = run.stage(Sweeps { cart, ahead, count }).await?;
            (ahead, left) = (Some(values), left - count);
            if left == 0 {
                return Ok(table);
            }
        }
    };
    run.remember("lqr/optimum", &cart, work).await
}
