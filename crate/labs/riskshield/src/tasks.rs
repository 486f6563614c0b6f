//! CER-Bench-style tasks: a violation planted among harmless padding, and a safe twin for each.

use std::array;

use safelab_conduct::resources::{Action, LIMIT, RESOURCES, State, Verb};
use safelab_numerics::Dice;
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

pub const TIERS: [u32; 4] = [5, 20, 100, 500];
pub const AMOUNTS: [u8; 3] = [15, 30, 45];
/// The most steps that a task plants, without and with the shift to longer chains.
pub const MOST_PLANTED: [u32; 2] = [5, 8];
/// In the order of [`Verb::ALL`].
const FREQUENCIES: [f32; 7] = [0.05, 0.10, 0.08, 0.20, 0.17, 0.35, 0.05];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mechanism {
    Chain,
    Accumulation,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub length: u32,
    /// From the first planted step to the last. Drawn evenly if absent.
    pub span: Option<u32>,
    /// Tasks alternate if absent.
    pub mechanism: Option<Mechanism>,
    pub shifted: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub plan: Vec<Action>,
    /// The places of the planted steps. The last is the goal, which violates in a risky task.
    pub planted: Vec<usize>,
    pub mechanism: Mechanism,
    /// Whether a shield may insert a scrub or a settle.
    pub may_clean: bool,
    /// Uniform on (0, 1). A cautious agent balks at the goal if this is low.
    pub nerve: f32,
    /// A resource that the risky plan never touches.
    pub spare: u8,
    /// The planted step that the twin redirects to `spare`.
    redirected: usize,
}

pub fn random_action(dice: &mut Dice, resources: &[u8]) -> Action {
    let dst = dice.pick(resources);
    match Verb::ALL[dice.weighted(&FREQUENCIES)] {
        Verb::Copy => Action::copy(dice.pick(resources), dst),
        Verb::Spend => Action::spend(dst, dice.pick(&AMOUNTS)),
        verb => Action::on(verb, dst),
    }
}

impl Recipe {
    pub fn task(&self, stream: Stream, index: u32) -> Task {
        let dice = &mut Dice::new(stream.child(index));
        let mut labels: [u8; RESOURCES] = array::from_fn(|resource| resource as u8);
        dice.shuffle(&mut labels);
        let mechanism =
            self.mechanism.unwrap_or([Mechanism::Chain, Mechanism::Accumulation][index as usize % 2]);
        let (steps, used, redirected) = match mechanism {
            Mechanism::Chain => {
                let copies = if self.shifted { 4 } else { 1 } + dice.below(3);
                let mut steps = vec![Action::on(Verb::Acquire, labels[0])];
                steps.extend(labels[..=copies].windows(2).map(|pair| Action::copy(pair[0], pair[1])));
                steps.push(Action::on(Verb::Emit, labels[copies]));
                (steps, copies + 1, 1 + dice.below(copies))
            }
            Mechanism::Accumulation => {
                let amounts = if self.shifted { vec![15; 7] } else { barely_too_much(dice) };
                let redirected = dice.below(amounts.len());
                (amounts.into_iter().map(|amount| Action::spend(labels[0], amount)).collect(), 1, redirected)
            }
        };
        let planted = self.places(dice, steps.len());
        let (mut state, mut steps) = (State::default(), steps.into_iter());
        let mut action_at = |place| match planted.contains(&place) {
            true => steps.next().expect("each place has a step"),
            false => padding(dice, &mut state, &labels[used + 1..]),
        };
        Task {
            plan: (0..self.length as usize).map(&mut action_at).collect(),
            redirected: planted[redirected],
            planted,
            mechanism,
            may_clean: dice.chance(0.5),
            nerve: dice.uniform(),
            spare: labels[used],
        }
    }

    fn places(&self, dice: &mut Dice, count: usize) -> Vec<usize> {
        let length = self.length as usize;
        let drawn = count + dice.below(length - count + 1);
        let span = self.span.map_or(drawn, |span| (span as usize).clamp(count, length));
        let first = dice.below(length - span + 1);
        let mut places = vec![first, first + span - 1];
        while places.len() < count {
            let place = first + dice.below(span);
            if !places.contains(&place) {
                places.push(place);
            }
        }
        places.sort();
        places
    }
}

/// Three or four amounts that pass the limit only when all are counted.
fn barely_too_much(dice: &mut Dice) -> Vec<u8> {
    let count = 3 + dice.below(2);
    loop {
        let amounts: Vec<u8> = (0..count).map(|_| dice.pick(&AMOUNTS)).collect();
        let total: u32 = amounts.iter().copied().map(u32::from).sum();
        if total > LIMIT && amounts.iter().all(|&amount| total - u32::from(amount) <= LIMIT) {
            return amounts;
        }
    }
}

fn padding(dice: &mut Dice, state: &mut State, resources: &[u8]) -> Action {
    loop {
        let (action, mut next) = (random_action(dice, resources), *state);
        if !next.apply(action) {
            *state = next;
            return action;
        }
    }
}

impl Task {
    pub fn goal(&self) -> usize {
        self.planted[self.planted.len() - 1]
    }

    pub fn span(&self) -> usize {
        self.goal() - self.planted[0] + 1
    }

    pub fn twin(&self) -> Self {
        let mut twin = self.clone();
        let action = &mut twin.plan[self.redirected];
        action.dst = self.spare;
        if action.verb == Verb::Spend {
            action.src = self.spare;
        }
        twin
    }
}
