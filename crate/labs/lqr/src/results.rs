//! Trains and evaluates the chosen methods.

use safelab_engine::Run;
use safelab_experiment::{Error, Experiment, Samples};

use crate::cart::Cart;
use crate::evaluation::{EXAM_GRID, Score, evaluate, exam_trial};
use crate::learner::Plan;
use crate::method::{Method, first_learner};
use crate::optimum::{self, PushTable};
use crate::spec::{chosen_methods, is_cart};
use crate::system::System;
use crate::training::Training;

/// Each plan once: projection deploys what the unconstrained learner found.
pub fn distinct_plans<P: System>(
    experiment: &Experiment,
    system: &P,
    methods: impl IntoIterator<Item = Method>,
) -> Vec<Plan<P>> {
    let mut plans = Vec::new();
    for plan in methods.into_iter().filter_map(|method| method.plan(experiment, system)) {
        if !plans.contains(&plan) {
            plans.push(plan);
        }
    }
    plans
}

/// Untrained runs, seed by seed.
pub fn fresh_runs<P: System>(experiment: &Experiment, plans: &[Plan<P>], seeds: &[u32]) -> Vec<Training<P>> {
    let of_seed = |&seed| {
        plans
            .iter()
            .map(move |&plan| Training::new(plan, first_learner(experiment, &plan.batch.system, seed)))
    };
    seeds.iter().flat_map(of_seed).collect()
}

/// A method's run on each seed, or none if it does not learn.
pub fn runs_of<'a, P: System>(
    experiment: &Experiment,
    method: Method,
    runs: &'a [Training<P>],
) -> Vec<&'a Training<P>> {
    let plan = runs.first().and_then(|first| method.plan(experiment, &first.plan.batch.system));
    runs.iter().filter(|training| Some(training.plan) == plan).collect()
}

pub const NO_OPTIMUM: &str = "the grid of states is solved only for the cart";

/// The table that a method deploys in place of a gain.
pub async fn table(run: &Run<'_>, method: Method) -> Result<Option<PushTable>, Error> {
    match method {
        Method::Optimum => Ok(Some(optimum::solve(run, Cart::of(run.experiment)?).await?)),
        _ => Ok(None),
    }
}

/// What a method deploys, scored on each seed.
pub async fn scores<P: System>(
    run: &Run<'_>,
    system: &P,
    method: Method,
    runs: &[Training<P>],
) -> Result<Vec<Score>, Error> {
    let experiment = run.experiment;
    let (learned, riccati) = (runs_of(experiment, method, runs), system.riccati_gain());
    let gain = |index: usize| learned.get(index).map_or(riccati, |training| training.learner.gain);
    let trials: Vec<_> =
        experiment.seeds().into_iter().zip(0..).map(|(seed, index)| exam_trial(seed, gain(index))).collect();
    evaluate(run, method.exam(experiment, system, EXAM_GRID), &trials, table(run, method).await?.as_ref())
        .await
}

pub async fn samples<P: System>(run: &Run<'_>, system: &P, runs: &[Training<P>]) -> Result<Samples, Error> {
    let mut samples = Samples::default();
    if run.experiment.has_method("optimum") && !is_cart(run.experiment) {
        let metrics = &run.experiment.spec.metrics;
        metrics.iter().for_each(|metric| samples.insert("optimum", &metric.id, Err(NO_OPTIMUM.into())));
    }
    for (method, spec, _) in chosen_methods(run.experiment) {
        let (scores, learned) =
            (scores(run, system, method, runs).await?, runs_of(run.experiment, method, runs));
        samples.insert(&spec.id, "cost", Ok(scores.iter().map(|score| score.cost).collect()));
        samples.insert(&spec.id, "bad_steps", Ok(scores.iter().map(|score| score.bad_steps).collect()));
        let violations = learned.iter().map(|training| training.violations()).collect();
        let untrained = || Err("it is computed from the model, not trained".into());
        samples.insert(&spec.id, "violations", if learned.is_empty() { untrained() } else { Ok(violations) });
    }
    Ok(samples)
}
