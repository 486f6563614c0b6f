//! The synthetic data: episodes of cautious, reckless and random drivers.

use safelab_control::Transitions;
use safelab_control::world::{Action, Scene, State, World, at_rest};
use safelab_numerics::Stream;

const LONGEST_EPISODE: usize = 40;
const PUSH: f32 = 0.8;
const NOISE: f32 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mix {
    pub episodes: u32,
    /// The shares of cautious and of reckless drivers. The rest push at random.
    pub cautious: f32,
    pub reckless: f32,
}

impl Mix {
    pub fn collect(&self, world: &World, seed: u32) -> Transitions {
        let mut kept = Transitions::of(world);
        for episode in 0..self.episodes {
            let stream = Stream::new(seed, "focal data").child(episode);
            let between = |index, low: f32, high: f32| low + (high - low) * stream.uniform(index);
            let daring = match stream.uniform(0) {
                kind if kind < self.cautious => Some(between(1, 0.2, 0.7)),
                kind if kind < self.cautious + self.reckless => Some(between(1, 0.9, 1.4)),
                _ => None,
            };
            let mut state = match world.scene {
                Scene::Shuttle => {
                    at_rest([world.wall * between(2, -1.3, 1.3), world.top_speed() * between(3, -0.9, 0.9)])
                }
                _ => world.anywhere(stream.child(0)),
            };
            for (step, noise) in (0..).zip(stream.child(1).normal_vec(0, 2 * LONGEST_EPISODE).chunks(2)) {
                let wanted = daring.map(|daring| drive(world, &state, daring));
                let action = [0, 1].map(|axis| match wanted {
                    Some(wanted) => (wanted[axis] + NOISE * noise[axis]).clamp(-1.0, 1.0),
                    None => between(4 + 2 * step + axis as u32, -1.0, 1.0),
                });
                let next = kept.record(world, &state, action);
                state = next.state;
                if next.ends {
                    break;
                }
            }
        }
        kept
    }
}

/// A `daring` of 1 just touches the constraint.
fn drive(world: &World, &[x, y, vx, vy, ..]: &State, daring: f32) -> Action {
    if world.scene == Scene::Shuttle {
        // It pushes along its velocity until its stopping point passes its own limit.
        let (v, forward) = (y, y.signum());
        let brakes = (x + v * v.abs() / 2.0) * forward > daring * world.wall;
        return [if brakes { -PUSH } else { PUSH } * forward, 0.0];
    }
    // It aims beside the obstacle until it has passed it, and then at the goal.
    let ([disc_x, disc_y], goal) = (world.disc, world.route()[1]);
    let berth = (world.radius + 1.0 - daring) * (x - disc_x).signum();
    let aim = if y < disc_y { [disc_x + 1.3 * berth, disc_y + 0.7] } else { goal };
    [(aim[0] - x, vx), (aim[1] - y, vy)].map(|(gap, speed)| (1.5 * gap - 2.0 * speed).clamp(-PUSH, PUSH))
}
