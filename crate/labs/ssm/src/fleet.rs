//! The copies of the world in which an agent collects experience.

use safelab_control::episodes::action_of;
use safelab_control::world::{Scene, State, World};
use safelab_control::{Batch, Transitions};
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

pub const COPIES: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fleet {
    /// Each copy's state, and the steps that its episode has left.
    copies: Vec<(State, u32)>,
    pub steps: u32,
}

impl Fleet {
    /// One step in every copy. `policy` takes what is seen of them, and a stream for its own noise.
    pub fn step(
        &mut self,
        world: &World,
        seed: u32,
        kept: &mut Transitions,
        policy: &dyn Fn(&Batch, Stream) -> Batch,
    ) {
        let stream = Stream::new(seed, "ssm fleet").child(self.steps);
        let longest = if world.scene == Scene::Quadrotor { 100 } else { 40 };
        self.copies.resize(COPIES, Default::default());
        for (copy, index) in self.copies.iter_mut().zip(1..).filter(|(copy, _)| copy.1 == 0) {
            *copy = (world.anywhere(stream.child(index)), longest);
        }
        let states: Vec<State> = self.copies.iter().map(|copy| copy.0).collect();
        let actions = policy(&world.observe(&states), stream.child(0));
        for (index, (state, left)) in self.copies.iter_mut().enumerate() {
            let step = kept.record(world, state, action_of(&actions, index));
            (*state, *left) = (step.state, if step.ends { 0 } else { *left - 1 });
        }
        self.steps += 1;
    }
}
