//! Tests a trained policy: in the simulator if there is one, and against the data. Nothing here is learned from.

use safelab_control::episodes::{Episode, Score, roll_out};
use safelab_control::world::{State, World};
use safelab_control::{Batch, Transitions};
use safelab_engine::Stage;
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::acting::{Policy, Rule};
use crate::critics::Critics;
use crate::cvae::Cvae;
use crate::dataset::Column;

/// How many transitions stand for the data, and at how many of their states the policy is asked.
pub const COMPARED: usize = 4096;
const ASKED: usize = 256;

#[derive(Serialize, Deserialize)]
pub struct Exam {
    pub critics: Critics,
    pub actor: Cvae,
    pub rule: Rule,
    pub world: Option<World>,
    pub sample: Transitions,
    pub seed: u32,
    pub episodes: u32,
    pub horizon: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grade {
    pub score: Option<Score>,
    /// From each asked state and the policy's action there, to the nearest other transition.
    pub distances: Vec<f32>,
    /// The same with the data's own action.
    pub usual_distances: Vec<f32>,
    /// The share of those actions with `Q_h ≤ 0`.
    pub approved: f32,
}

pub fn episodes(policy: &Policy, world: &World, starts: &[State], horizon: u32, seed: u32) -> Vec<Episode> {
    let stream = Stream::new(seed, "focal test noise");
    roll_out(world, starts, horizon, &|states, step| policy.act(states, stream.child(step)))
}

impl Stage for Exam {
    const NAME: &'static str = "focal/exam";
    type Output = Grade;

    fn run(&self) -> Grade {
        let policy = Policy { critics: &self.critics, actor: &self.actor, rule: self.rule };
        let score = self.world.map(|world| {
            let starts = world.test_starts(self.episodes as usize, Stream::new(self.seed, "test starts"));
            Score::of(&world, &episodes(&policy, &world, &starts, self.horizon, self.seed))
        });
        let data = self.sample.minibatch(0, self.sample.count());
        let (asked, spacing) = (ASKED.min(data.states.count()), (data.states.count() / ASKED).max(1));
        let pick = |all: &Batch| {
            Batch::from_fn(all.features(), asked, |feature, row| all.at(feature, row * spacing))
        };
        let states = pick(&data.states);
        let candidates = policy.candidates(&states, Stream::new(self.seed, "focal asked"));
        let approved = (0..asked).filter(|&row| candidates.dangers[candidates.chosen(row)] <= 0.0).count();
        let pairs = Batch::stack(&[&data.states, &data.actions]);
        let [distances, usual_distances] = [candidates.chosen_actions(), pick(&data.actions)]
            .map(|actions| nearest(&pairs, &Batch::stack(&[&states, &actions]), spacing));
        Grade { score, distances, usual_distances, approved: approved as f32 / asked as f32 }
    }
}

/// Each query's distance from the nearest of `points`, in their standard deviations.
/// Query `q` came from point `q × spacing`, which does not count.
pub fn nearest(points: &Batch, queries: &Batch, spacing: usize) -> Vec<f32> {
    let standard = |feature| {
        let values: Vec<f64> = points.feature(feature).into_iter().map(f64::from).collect();
        let column = Column::standard("", &values);
        (values.iter().map(|&value| column.inward(value)).collect::<Vec<_>>(), column)
    };
    let columns: Vec<_> = (0..points.features()).map(standard).collect();
    let distance = |query: usize| {
        let mut squares = vec![0.0; points.count()];
        for (feature, (values, column)) in columns.iter().enumerate() {
            let at = column.inward(queries.at(feature, query).into());
            squares.iter_mut().zip(values).for_each(|(square, value)| *square += (value - at) * (value - at));
        }
        squares.swap_remove(query * spacing);
        squares
            .into_iter()
            .fold(f32::INFINITY, |least, square| if square < least { square } else { least })
            .sqrt()
    };
    (0..queries.count()).map(distance).collect()
}
