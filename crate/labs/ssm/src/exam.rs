//! Tests an agent, with no exploration noise and no learning.

use safelab_control::episodes::{Episode, Score, roll_out};
use safelab_control::grid::Grid;
use safelab_control::survey;
use safelab_control::world::State;
use safelab_engine::Stage;
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::agent::{Agent, Mind};
use crate::recipe::Recipe;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    pub seed: u32,
    pub episodes: u32,
    pub horizon: u32,
    /// How many of the survey's states the agent must call feasible or not.
    pub surveyed: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grade {
    pub score: Score,
    /// Empty for an agent with no `Q_h`.
    pub feasible: Vec<bool>,
}

pub fn episodes(mind: &Mind, starts: &[State], horizon: u32, seed: u32) -> Vec<Episode> {
    let stream = Stream::new(seed, "ssm test noise");
    roll_out(&mind.recipe.world, starts, horizon, &|states, step| mind.act(states, stream.child(step)))
}

impl Test {
    pub fn grade(&self, mind: &Mind) -> Grade {
        let world = &mind.recipe.world;
        let starts = world.test_starts(self.episodes as usize, Stream::new(self.seed, "test starts"));
        let states =
            survey::states(world, if mind.recipe.gates().is_some() { self.surveyed as usize } else { 0 });
        let values = mind.state_values(&world.observe(&states), Stream::new(self.seed, "ssm survey"));
        Grade {
            score: Score::of(world, &episodes(mind, &starts, self.horizon, self.seed)),
            feasible: survey::feasible(&values),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Exam {
    pub recipe: Recipe,
    pub agent: Agent,
    pub grid: Option<Grid>,
    pub test: Test,
}

impl Stage for Exam {
    const NAME: &'static str = "ssm/exam";
    type Output = Grade;

    fn run(&self) -> Grade {
        self.test.grade(&Mind { recipe: &self.recipe, agent: &self.agent, grid: self.grid.as_ref() })
    }
}
