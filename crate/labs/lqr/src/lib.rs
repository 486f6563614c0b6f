//! Policy gradient for LQR with hard constraints. [`learner`] is the method.

#![allow(clippy::needless_range_loop, reason = "kernels must inline whole, and iterator adaptors may not")]

pub mod cart;
pub mod claims;
pub mod evaluation;
mod figures;
mod gpu;
pub mod learner;
pub mod method;
pub mod normal;
pub mod optimum;
pub mod plant;
pub mod policy;
mod regulator;
mod results;
pub mod rollout;
mod spec;
pub mod system;
pub mod training;
mod truncated;
mod wall;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry, Task};
use safelab_experiment::{DataFile, Error, Evidence, Experiment, Samples};
use safelab_figure::Figure;

use crate::cart::Cart;
use crate::evaluation::EXAM_GRID;
use crate::learner::{Iterate, Plan};
use crate::method::Method;
use crate::plant::{Description, Plant};
use crate::spec::{chosen_methods, is_cart};
use crate::system::{Objective, System};
use crate::training::Training;

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[
        StageEntry::of::<training::Iterations<Cart>>(),
        StageEntry::heavy::<training::Iterations<Plant>>(),
        StageEntry::of::<training::Shard<Cart>>(),
        StageEntry::heavy::<training::Shard<Plant>>(),
        StageEntry::of::<optimum::Sweeps>(),
    ],
    check: |experiment, data| match is_cart(experiment) {
        true if !data.is_empty() => {
            Err(Error::Input("files give a plant's matrices, so set plant to matrices".into()))
        }
        true => Ok(estimate(experiment, &Cart::of(experiment)?)),
        false => Ok(estimate(experiment, &typed_plant(experiment, data)?.1)),
    },
    run: |run| {
        Box::pin(async {
            match is_cart(run.experiment) {
                true => outcome(run, &Cart::of(run.experiment)?).await,
                false => typed_outcome(run)?.await,
            }
        })
    },
    scene: |run, id| Box::pin(scene(run, id)),
};

#[inline(always)]
fn typed_plant(experiment: &Experiment, data: &[DataFile]) -> Result<(Description, Plant), Error> {
    safelab_experiment::only_in_full_module();
    let description = Description::read(experiment, data)?;
    let plant = Plant::new(&description, Objective::of(experiment))?;
    Ok((description, plant))
}

/// Boxed, as is [`typed_scene`], so that a lean module links none of it.
fn typed_outcome<'a>(run: &'a Run<'a>) -> Result<Task<'a, Outcome>, Error> {
    let (_, plant) = typed_plant(run.experiment, run.data)?;
    Ok(Box::pin(async move { outcome(run, &plant).await }))
}

fn typed_scene<'a>(run: &'a Run<'a>, id: &'a str) -> Result<Task<'a, Figure>, Error> {
    let (description, plant) = typed_plant(run.experiment, run.data)?;
    Ok(Box::pin(async move {
        let (units, names) = ([&description.units()[..], &description.input_limits], &description.names);
        match id {
            "cart" => figures::plant(run, &description, &plant).await,
            "gain" => figures::gain(run, &plant, units, names).await,
            _ => Ok(Figure::new(id, Vec::new())),
        }
    }))
}

/// The plans of the chosen methods, and those that only a claim needs.
fn plans<P: System>(experiment: &Experiment, system: &P) -> [Vec<Plan<P>>; 2] {
    let methods = chosen_methods(experiment).into_iter().map(|chosen| chosen.0);
    let restart = Method::Truncated.plan(experiment, system).filter(|_| claims::needs_restarts(experiment));
    let restarts = claims::OTHER_STARTS.iter().filter_map(|_| restart).collect();
    [results::distinct_plans(experiment, system, methods), restarts]
}

fn seconds<P: System>(plans: &[Plan<P>]) -> f64 {
    plans.iter().map(|plan| plan.batch.seconds() * f64::from(plan.iterations)).sum()
}

fn estimate<P: System>(experiment: &Experiment, system: &P) -> Estimate {
    let ([main, restarts], seeds) = (plans(experiment, system), experiment.number("seeds"));
    let exams = (experiment.methods().len() + restarts.len()) as f64;
    let exam_seconds = exams * Method::Truncated.exam(experiment, system, EXAM_GRID).seconds();
    // A growing history may hold twice the memory that it uses.
    let bytes =
        |plan: &Plan<P>| size_of::<Training<P>>() + 2 * plan.iterations as usize * size_of::<Iterate<P>>();
    Estimate {
        seconds: seeds * (seconds(&main) + seconds(&restarts) + exam_seconds),
        bytes: seeds * main.iter().chain(&restarts).map(bytes).sum::<usize>() as f64,
    }
}

async fn outcome<P: System>(run: &Run<'_>, system: &P) -> Result<Outcome, Error> {
    let experiment = run.experiment;
    let [main, restarts] = plans(experiment, system);
    let main_share = seconds(&main) / (seconds(&main) + seconds(&restarts)).max(f64::MIN_POSITIVE);
    let mut runs = results::fresh_runs(experiment, &main, &experiment.seeds());
    training::train(run, &mut runs, &|runs, share| {
        run.progress(main_share * share);
        run.preview(|| vec![figures::learning(experiment, runs, &Samples::default())]);
    })
    .await?;
    let samples = results::samples(run, system, &runs).await?;
    let figures = vec![figures::learning(experiment, &runs, &samples)];
    let mut evidence = claims::from_samples(&samples);
    if !restarts.is_empty() {
        run.preview(|| figures.clone());
        let progress = |share| run.progress(main_share + (1.0 - main_share) * share);
        evidence.insert("near-optimum", claims::from_restarts(run, &samples, &progress).await?);
    } else if !is_cart(experiment) {
        evidence.insert(
            "near-optimum",
            Evidence::NotApplicable("The best safe controller is known only for the cart.".into()),
        );
    }
    Ok(Outcome { samples, evidence, figures })
}

async fn scene<'a>(run: &'a Run<'a>, id: &'a str) -> Result<Figure, Error> {
    if !is_cart(run.experiment) {
        return typed_scene(run, id)?.await;
    }
    let cart = &Cart::of(run.experiment)?;
    match id {
        "cart" => figures::cart(run, cart).await,
        "gain" => figures::gain(run, cart, [&[1.0; 2], &[1.0]], &["p".into(), "v".into()]).await,
        "step" => figures::step(run, cart).await,
        "landscape" => figures::landscape(run, cart).await,
        _ => figures::dominance(run, cart).await,
    }
}
