//! Training as a chain of stages, and the test of what it gives.

use safelab_engine::{Run, Stage};
use safelab_experiment::{Error, Experiment};
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

use crate::batch::{Batch, Summary, Team};
use crate::bridge::{Bridge, Filter};
use crate::learner::{Iteration, Learner, Trial};

/// Each leg leaves a learner of up to 80 kB in the cache, which shorter legs would flood.
pub const ITERATIONS_PER_LEG: u32 = 4;

#[derive(Serialize, Deserialize)]
pub struct Leg {
    trial: Trial,
    /// None before the first leg.
    learner: Option<Learner>,
    iterations: [u32; 2],
}

impl Stage for Leg {
    const NAME: &'static str = "fair-macpo/leg";
    type Output = (Learner, Vec<Iteration>);

    fn run(&self) -> Self::Output {
        let mut learner = self.learner.clone().unwrap_or_else(|| Learner::new(&self.trial));
        let [first, end] = self.iterations;
        let log = (first..end).map(|iteration| learner.iterate(&self.trial, iteration)).collect();
        (learner, log)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct History {
    pub iterations: Vec<Iteration>,
    /// Before training, and after each leg.
    pub teams: Vec<Team>,
}

impl History {
    pub fn team(&self) -> &Team {
        &self.teams[self.teams.len() - 1]
    }
}

/// Advances every trial in step, and shows `watch` the histories after each leg.
pub async fn train(
    run: &Run<'_>,
    trials: &[Trial],
    watch: impl Fn(&[History]),
) -> Result<Vec<History>, Error> {
    let total = run.experiment.whole("iterations");
    let work = async {
        let untrained = |trial| History { iterations: Vec::new(), teams: vec![Learner::new(trial).team] };
        let mut histories: Vec<History> = trials.iter().map(untrained).collect();
        let mut learners = vec![None; trials.len()];
        for first in (0..total).step_by(ITERATIONS_PER_LEG as usize) {
            let iterations = [first, total.min(first + ITERATIONS_PER_LEG)];
            let legs = trials.iter().zip(&mut learners).map(|(trial, learner)| Leg {
                trial: trial.clone(),
                learner: learner.take(),
                iterations,
            });
            for (index, (learner, log)) in run.stages(legs).await?.into_iter().enumerate() {
                histories[index].iterations.extend(log);
                histories[index].teams.push(learner.team.clone());
                learners[index] = Some(learner);
            }
            watch(&histories);
        }
        Ok(histories)
    };
    run.remember("fair-macpo/training", &(trials, total), work).await
}

/// Fresh episodes for a team.
#[derive(Serialize, Deserialize)]
pub struct Test {
    pub bridge: Bridge,
    team: Team,
    sees_debt: bool,
    pub episodes: usize,
    seed: u32,
}

impl Test {
    pub fn of(experiment: &Experiment, trial: &Trial, team: &Team) -> Self {
        let filter = if experiment.text("test_filter") == "kept" { trial.bridge.filter } else { Filter::Off };
        Self {
            bridge: Bridge { filter, ..trial.bridge },
            team: team.clone(),
            sees_debt: trial.sees_debt,
            episodes: experiment.whole("test_episodes") as usize,
            seed: trial.seed,
        }
    }

    pub fn play(&self) -> Batch {
        Batch::play(&self.bridge, &self.team, self.sees_debt, self.episodes, Stream::new(self.seed, "test"))
    }
}

impl Stage for Test {
    const NAME: &'static str = "fair-macpo/test";
    /// None for a team that diverged. It would never cross, and so would pass for safe and fair.
    type Output = Option<Summary>;

    fn run(&self) -> Self::Output {
        let finite = self.team.iter().flat_map(|actor| actor.0.padded()).all(|weight| weight.is_finite());
        finite.then(|| self.play().summary(&self.bridge))
    }
}
