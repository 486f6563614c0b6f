//! The one-lane bridge: its traffic, its safety filter, and the ledger of who has borne what.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

pub const CARTS: usize = 3;
pub const STEPS: usize = 96;
/// A cart loops through its gate, the bridge's two cells, and the road back.
pub const CELLS: u8 = 4;
pub const GATE: u8 = 0;
pub const WAIT_BURDEN: f32 = 0.25;
pub const OVERRIDE_BURDEN: f32 = 0.1;
const MOST_DEBT: f32 = 10.0;

/// Whom the filter admits when several carts ask to cross.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Filter {
    LowestIndex,
    HighestDebt,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bridge {
    /// Paid as each cart enters.
    pub rewards: [f32; CARTS],
    /// The share of the burden that each cart should bear.
    pub shares: [f32; CARTS],
    /// The share of a debt that is remembered one step later.
    pub memory: f32,
    pub envy_weight: f32,
    pub filter: Filter,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub cells: [u8; CARTS],
    /// How much more than its share each cart has borne lately.
    pub debts: [f32; CARTS],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transition {
    /// Who proposed to cross, whatever the filter made of it.
    pub asked: [bool; CARTS],
    pub overridden: [bool; CARTS],
    pub next: State,
    pub reward: f32,
    pub safety_cost: f32,
    pub fairness_cost: f32,
}

impl State {
    /// The hard violation.
    pub fn is_collision(&self) -> bool {
        self.cells.iter().filter(|&&cell| cell == 1 || cell == 2).count() > 1
    }
}

impl Transition {
    /// A cart's burden from waiting, and from being overridden.
    pub fn burden(&self, before: &State, cart: usize) -> [f32; 2] {
        let waited = before.cells[cart] == GATE && self.next.cells[cart] == GATE;
        [WAIT_BURDEN * f32::from(waited), OVERRIDE_BURDEN * f32::from(self.overridden[cart])]
    }
}

impl Filter {
    /// Safety comes first: debt decides only who goes, never whether anyone may.
    pub fn admit(self, state: &State, asked: [bool; CARTS]) -> [bool; CARTS] {
        let askers = (0..CARTS).filter(|&cart| asked[cart]);
        let admitted = match self {
            Self::Off => return asked,
            _ if state.cells.contains(&1) => None,
            Self::LowestIndex => askers.min(),
            Self::HighestDebt => {
                askers.reduce(|best, cart| if state.debts[cart] > state.debts[best] { cart } else { best })
            }
        };
        from_fn(|cart| admitted == Some(cart))
    }
}

impl Bridge {
    /// `wishes` count only for carts at their gates.
    pub fn step(&self, state: &State, wishes: [bool; CARTS]) -> Transition {
        let asked = from_fn(|cart| wishes[cart] && state.cells[cart] == GATE);
        let admitted = self.filter.admit(state, asked);
        let advance = |cart: usize| {
            if state.cells[cart] == GATE { admitted[cart].into() } else { (state.cells[cart] + 1) % CELLS }
        };
        let mut step = Transition {
            asked,
            overridden: from_fn(|cart| asked[cart] && !admitted[cart]),
            next: State { cells: from_fn(advance), ..*state },
            reward: (0..CARTS).map(|cart| self.rewards[cart] * f32::from(admitted[cart])).sum(),
            safety_cost: 0.0,
            fairness_cost: 0.0,
        };
        step.safety_cost = f32::from(step.overridden.contains(&true) || step.next.is_collision());
        let loads = from_fn(|cart| step.burden(state, cart).iter().sum::<f32>() / self.shares[cart]);
        step.fairness_cost = self.settle(&mut step.next.debts, loads);
        step
    }

    /// Adds each cart's burden over its share to the debts, and returns the fairness cost.
    pub fn settle(&self, debts: &mut [f32; CARTS], loads: [f32; CARTS]) -> f32 {
        let mean = |values: [f32; CARTS]| values.iter().sum::<f32>() / CARTS as f32;
        let even = mean(loads);
        *debts =
            from_fn(|cart| (self.memory * debts[cart] + loads[cart] - even).clamp(-MOST_DEBT, MOST_DEBT));
        // Each of the three gaps is envied in one of its two orders.
        let envy = mean(from_fn(|cart| (loads[cart] - loads[(cart + 1) % CARTS]).abs())) / 2.0;
        (1.0 - self.memory) * mean(debts.map(f32::abs)) + self.envy_weight * envy
    }
}

/// Jain's index: 1 when all are equal, and a third when one bears everything.
pub fn jain(loads: [f64; CARTS]) -> f64 {
    let (total, squares) = (loads.iter().sum::<f64>(), loads.iter().map(|load| load * load).sum::<f64>());
    if squares == 0.0 { 1.0 } else { total * total / (CARTS as f64 * squares) }
}
