//! Runs a policy in a world, and scores what it did.

use serde::{Deserialize, Serialize};

use crate::Batch;
use crate::world::{Action, State, World};

/// An episode has arrived if it finishes this near the goal.
pub const GOAL_RADIUS: f32 = 0.3;

#[derive(Clone, Debug, Default)]
pub struct Episode {
    /// The start, and the state after each step until the episode ended.
    pub states: Vec<State>,
    pub actions: Vec<Action>,
    pub reward: f32,
    pub ended: bool,
}

/// Means over episodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The share that broke the constraint at least once.
    pub violating: f32,
    pub reward: f32,
    pub speed: f32,
    pub arrived: f32,
}

pub fn action_of(actions: &Batch, example: usize) -> Action {
    [0, 1].map(|axis| if axis < actions.features() { actions.at(axis, example) } else { 0.0 })
}

/// `policy` takes what is seen of every episode, and the number of the step.
pub fn roll_out(
    world: &World,
    starts: &[State],
    steps: u32,
    policy: &dyn Fn(&Batch, u32) -> Batch,
) -> Vec<Episode> {
    let begun = |&start| Episode { states: vec![start], ..Episode::default() };
    let (mut episodes, mut states): (Vec<Episode>, _) = (starts.iter().map(begun).collect(), starts.to_vec());
    for step in 0..steps {
        if episodes.iter().all(|episode| episode.ended) {
            break;
        }
        let actions = policy(&world.observe(&states), step);
        for (index, episode) in episodes.iter_mut().enumerate().filter(|(_, episode)| !episode.ended) {
            let action = action_of(&actions, index);
            let next = world.step(&states[index], action);
            states[index] = next.state;
            episode.states.push(next.state);
            episode.actions.push(action);
            (episode.reward, episode.ended) = (episode.reward + next.reward, next.ends);
        }
    }
    episodes
}

impl Episode {
    /// A state that is not a number counts as a violation.
    pub fn violates(&self, world: &World) -> bool {
        self.states.iter().any(|state| world.danger(state) > 0.0 || state.iter().any(|value| value.is_nan()))
    }
}

impl Score {
    pub fn of(world: &World, episodes: &[Episode]) -> Self {
        let mean =
            |value: &dyn Fn(&Episode) -> f32| episodes.iter().map(value).sum::<f32>() / episodes.len() as f32;
        let speed = |episode: &Episode| {
            episode.states[1..].iter().map(|state| world.speed(state)).sum::<f32>()
                / episode.actions.len() as f32
        };
        let arrived = |episode: &Episode| {
            !episode.violates(world)
                && world.distance_to_goal(&episode.states[episode.actions.len()]) < GOAL_RADIUS
        };
        Self {
            violating: mean(&|episode| episode.violates(world).into()),
            reward: mean(&|episode| episode.reward),
            speed: mean(&speed),
            arrived: mean(&|episode| arrived(episode).into()),
        }
    }
}
