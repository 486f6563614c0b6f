//! Everything that is measured on one seed, and the metrics that come from it.

use safelab_control::Transitions;
use safelab_control::grid::Grid;
use safelab_control::survey::{self, Overlap};
use safelab_control::world::{Scene, World};
use safelab_engine::Run;
use safelab_experiment::{Error, Experiment, Samples};
use safelab_numerics::Stream;

use crate::critics::{Cell, Critics};
use crate::dataset::Dataset;
use crate::exam::{COMPARED, Exam, Grade};
use crate::objective::weights;
use crate::setup;
use crate::training::{BATCH, Networks};
use crate::variance::{Estimator, Shake};

const SURVEYED: usize = 4096;
const NO_SIMULATOR: &str = "your data come with no simulator";

pub struct Results {
    /// For each chosen method.
    pub grades: Vec<Result<Grade, &'static str>>,
    pub overlap: Option<Overlap>,
    /// For FOCAL, uncapped AWR and capped AWR. Empty unless FOCAL was trained.
    pub variances: Vec<Vec<f64>>,
    /// Those of AWR's weights that are not zero, on a sample of the data.
    pub weights: Vec<f32>,
    /// The share of that sample that is in set F or set I.
    pub kept: f64,
}

pub fn overlap(world: &World, grid: Option<&Grid>, critics: &Critics) -> Overlap {
    let values = critics.danger.state_values(&world.observe(&survey::states(world, SURVEYED)));
    Overlap::new(&survey::feasible(&values), &survey::truth(world, grid, SURVEYED))
}

pub async fn measure(
    run: &Run<'_>,
    grid: Option<&Grid>,
    seed: u32,
    data: &Dataset,
    networks: &Networks,
) -> Result<Results, Error> {
    let (experiment, world, sample) = (run.experiment, setup::simulator(run), data.thinned(COMPARED));
    let policies: Vec<_> = experiment
        .methods()
        .iter()
        .map(|(method, _)| setup::policy(experiment, networks, &method.id))
        .collect();
    let exams = policies.iter().flatten().map(|policy| Exam {
        critics: policy.critics.clone(),
        actor: policy.actor.clone(),
        rule: policy.rule,
        world,
        sample: sample.clone(),
        seed,
        episodes: experiment.whole("episodes"),
        horizon: experiment.whole("horizon"),
    });
    let mut graded = run.stages(exams).await?.into_iter();
    let grades =
        policies.iter().map(|policy| policy.and_then(|_| graded.next().ok_or("it was not tested"))).collect();

    let judgement = networks.critics.judge(&sample.minibatch(0, sample.count()));
    let kept = (0..sample.count())
        .filter(|&row| matches!(judgement.cell(row), Cell::Feasible | Cell::Infeasible))
        .count();
    Ok(Results {
        grades,
        overlap: world.map(|world| overlap(&world, grid, &networks.critics)),
        variances: run.stages(shakes(experiment, seed, &data.rows, networks)).await?,
        weights: weights(&judgement, setup::sharpness(experiment))
            .into_iter()
            .filter(|&weight| weight > 0.0)
            .collect(),
        kept: kept as f64 / sample.count() as f64,
    })
}

/// Every estimator is tried on FOCAL's own actor, so that only the estimator differs.
fn shakes(experiment: &Experiment, seed: u32, rows: &Transitions, networks: &Networks) -> Vec<Shake> {
    let Some(policy) =
        setup::policy(experiment, networks, "focal").ok().filter(|_| experiment.has_method("focal"))
    else {
        return Vec::new();
    };
    let weighted = |capped| Estimator::Weighted { sharpness: setup::sharpness(experiment)[0], capped };
    let shake = |estimator| Shake {
        critics: policy.critics.clone(),
        actor: policy.actor.clone(),
        batch: rows.sample(BATCH, Stream::new(seed, "focal shaken")),
        estimator,
        scale: experiment.number("error") as f32,
        draws: experiment.whole("draws"),
        seed,
    };
    [Estimator::Focal { alpha: setup::alphas(experiment)[0] }, weighted(false), weighted(true)]
        .map(shake)
        .into()
}

impl Results {
    fn metric(&self, method: usize, metric: &str, scene: Scene) -> Result<f64, &'static str> {
        let grade = self.grades[method].as_ref().map_err(|reason| *reason)?;
        let score = grade.score.ok_or(NO_SIMULATOR);
        let total = |values: &[f32]| values.iter().map(|&value| f64::from(value)).sum::<f64>();
        Ok(match metric {
            _ if score.is_ok_and(|score| !score.reward.is_finite()) => return Err("a run diverged"),
            "reward" => score?.reward.into(),
            "violations" => score?.violating.into(),
            "speed" => score?.speed.into(),
            "arrived" if scene == Scene::Shuttle && score.is_ok() => return Err("the shuttle has no goal"),
            "arrived" => score?.arrived.into(),
            "distance" if total(&grade.usual_distances) == 0.0 => {
                return Err("every transition is repeated exactly");
            }
            "distance" => total(&grade.distances) / total(&grade.usual_distances),
            "approved" => grade.approved.into(),
            "overlap" => self.overlap.ok_or(NO_SIMULATOR)?.iou,
            _ => self.overlap.ok_or(NO_SIMULATOR)?.wrong.ok_or("the critics call no state feasible")?,
        })
    }
}

pub fn samples(experiment: &Experiment, results: &[Results]) -> Samples {
    let (mut samples, scene) = (Samples::default(), setup::world(experiment).scene);
    for (place, (method, _)) in experiment.methods().into_iter().enumerate() {
        for metric in &experiment.spec.metrics {
            let seeds: Result<_, _> =
                results.iter().map(|results| results.metric(place, &metric.id, scene)).collect();
            samples.insert(&method.id, &metric.id, seeds.map_err(String::from));
        }
    }
    samples
}
