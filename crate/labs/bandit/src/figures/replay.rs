//! One run stopped at one decision, for the figures that look inside the learner.

use safelab_engine::{Run, Stage};
use safelab_experiment::{Error, MethodSpec};
use safelab_figure::{Control, Ink, number};
use safelab_numerics::{Floats, Simd, vectorized};
use serde::{Deserialize, Serialize};

use crate::learner::{Decision, Learner, Method, Strategy};
use crate::ridge::Ellipse;
use crate::runs::Environment;
use crate::spec::method_named;
use crate::world::{Problem, World};

/// Early enough that the ellipse is still large.
const OPENING_STEP: u32 = 90;

#[derive(Serialize, Deserialize)]
pub struct Replay {
    problem: Problem,
    method: Method,
    horizon: u32,
    seed: u32,
    step: u32,
}

/// What the learner knew when it made the last of `decisions`.
#[derive(Serialize, Deserialize)]
pub struct Moment {
    pub decisions: Vec<Decision>,
    pub last_step: u32,
    pub round: u32,
    pub epoch: usize,
    pub quota: u32,
    pub certified_at: Option<u32>,
    pub ellipse: Ellipse,
    /// For each ray: the proved scale, the hoped scale and the score.
    pub rays: Vec<[f32; 3]>,
}

impl Stage for Replay {
    const NAME: &'static str = "bandit/replay";
    type Output = Moment;

    fn run(&self) -> Moment {
        vectorized!(simd => self.moment(simd))
    }
}

impl Replay {
    #[inline(always)]
    fn moment<S: Simd>(&self, simd: S) -> Moment {
        let world = World::new(self.problem);
        let strategy = Strategy::new(&world, self.method, self.horizon);
        let (mut learner, mut environment) = (Learner::new(&strategy), Environment::new(&world, self.seed));
        let (mut decisions, mut moment) = (Vec::new(), None);
        while learner.round < self.horizon {
            let decision = learner.decide(simd);
            decisions.push(decision);
            if moment.is_none()
                && (decisions.len() > self.step as usize || learner.round + decision.rounds == self.horizon)
            {
                let [ellipse, load] = learner.ellipses();
                let mut rays = Vec::new();
                for ray in 0..world.rays.len() {
                    let lane = ray % Floats::<S>::WIDTH;
                    rays.push([
                        learner.rays.safe(simd, ray),
                        strategy.geometry.hope(simd, &load, ray - lane).lane(lane),
                        learner.rays.scores(simd, &ellipse, strategy.score, ray - lane).lane(lane),
                    ]);
                }
                let Learner { round, epoch, certified_at, .. } = learner;
                let quota = strategy.quotas[epoch];
                moment = Some(Moment {
                    decisions: decisions.clone(),
                    last_step: 0,
                    round,
                    epoch,
                    quota,
                    certified_at,
                    ellipse,
                    rays,
                });
            }
            let (reward, load) = environment.respond(simd, decision);
            learner.observe(decision, reward, load);
        }
        Moment {
            last_step: decisions.len() as u32 - 1,
            ..moment.expect("the last decision is always caught")
        }
    }
}

/// The run that the view keys `method` and `step` pick out.
pub struct Watched {
    pub world: World,
    pub method: &'static MethodSpec,
    pub ink: Ink,
    pub moment: Moment,
    pub controls: Vec<Control>,
}

impl Watched {
    pub async fn of(run: &Run<'_>) -> Result<Self, Error> {
        let experiment = run.experiment;
        let (method, ink, choice) = experiment.viewed_method();
        let problem = Problem::of(experiment);
        let step = experiment.view_step("step", u32::MAX).unwrap_or(OPENING_STEP);
        let (horizon, seed) = (experiment.whole("horizon"), experiment.whole("seed"));
        let moment =
            run.stage(Replay { problem, method: method_named(&method.id), horizon, seed, step }).await?;
        let scrubber = Control::scrubber(
            "step",
            "Decision",
            step.min(moment.last_step),
            moment.last_step,
            format!("round {}", number(f64::from(moment.round) + 1.0)),
        );
        Ok(Self { world: World::new(problem), method, ink, moment, controls: vec![scrubber, choice] })
    }

    pub fn decision(&self) -> Decision {
        self.moment.decisions[self.moment.decisions.len() - 1]
    }
}
