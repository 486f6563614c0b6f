//! Trains and evaluates the chosen methods.

use safelab_engine::Run;
use safelab_experiment::{Error, Experiment, Samples};

use crate::cart::Cart;
use crate::evaluation::{EXAM_GRID, Score, evaluate, exam_trial};
use crate::learner::Plan;
use crate::method::{Method, first_learner};
use crate::optimum;
use crate::spec::chosen_methods;
use crate::training::Training;

/// Each plan once: projection deploys what the unconstrained learner found.
pub fn distinct_plans(experiment: &Experiment, methods: impl IntoIterator<Item = Method>) -> Vec<Plan> {
    let mut plans = Vec::new();
    for plan in methods.into_iter().filter_map(|method| method.plan(experiment)) {
        if !plans.contains(&plan) {
            plans.push(plan);
        }
    }
    plans
}

/// Untrained runs, seed by seed.
pub fn fresh_runs(experiment: &Experiment, plans: &[Plan], seeds: &[u32]) -> Vec<Training> {
    let of_seed = |&seed| plans.iter().map(move |&plan| Training::new(plan, first_learner(experiment, seed)));
    seeds.iter().flat_map(of_seed).collect()
}

/// A method's run on each seed, or none if it does not learn.
pub fn runs_of<'a>(experiment: &Experiment, method: Method, runs: &'a [Training]) -> Vec<&'a Training> {
    let plan = method.plan(experiment);
    runs.iter().filter(|training| Some(training.plan) == plan).collect()
}

/// What a method deploys, scored on each seed.
pub async fn scores(run: &Run<'_>, method: Method, runs: &[Training]) -> Result<Vec<Score>, Error> {
    let (experiment, cart) = (run.experiment, Cart::of(run.experiment));
    let (learned, riccati) = (runs_of(experiment, method, runs), cart.riccati_gain());
    let gain = |index: usize| learned.get(index).map_or(riccati, |training| training.learner.gain);
    let trials: Vec<_> =
        experiment.seeds().into_iter().zip(0..).map(|(seed, index)| exam_trial(seed, gain(index))).collect();
    let table = if method == Method::Optimum { Some(optimum::solve(run, cart).await?) } else { None };
    evaluate(run, method.exam(experiment, EXAM_GRID), &trials, table.as_ref()).await
}

pub async fn samples(run: &Run<'_>, runs: &[Training]) -> Result<Samples, Error> {
    let mut samples = Samples::default();
    for (method, spec, _) in chosen_methods(run.experiment) {
        let (scores, learned) = (scores(run, method, runs).await?, runs_of(run.experiment, method, runs));
        samples.insert(&spec.id, "cost", Ok(scores.iter().map(|score| score.cost).collect()));
        samples.insert(&spec.id, "bad_steps", Ok(scores.iter().map(|score| score.bad_steps).collect()));
        let violations = learned.iter().map(|training| training.violations()).collect();
        let untrained = || Err("it is computed from the model, not trained".into());
        samples.insert(&spec.id, "violations", if learned.is_empty() { untrained() } else { Ok(violations) });
    }
    Ok(samples)
}
