//! From an experiment's settings to each method's plan.

use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};

use crate::plan::{Backbone, Method, Plan};
use crate::training::{Course, Trained, Watch};
use crate::world::{Data, World};
use crate::{tuning, vesflow};

/// Why the experiment has nothing to edit, if it has not.
pub fn obstacle(plan: &Plan) -> Option<&'static str> {
    Some(match (plan.world.counts(), &plan.world.data) {
        ([0, 0], _) => "The drawing is empty. Draw some data, then paint a part of it unsafe.",
        ([0, _], Data::Digits { .. }) => {
            "Every digit is forbidden, so there is no safe mass. Allow at least one."
        }
        ([0, _], _) => "There is one class only: every point is unsafe. Paint a part of the data safe.",
        ([_, 0], _) => "There is one class only: every point is safe. Paint a part of the data unsafe.",
        _ if plan.prompt == Some(1.0) => {
            "The prompt has no safe mass, so there is nothing safe to steer towards. Set unsafe_mass below 1."
        }
        _ => return None,
    })
}

/// The unedited plan, before any training.
pub fn untrained(run: &Run<'_>) -> Result<Plan, Error> {
    let plan = Plan::new(run.experiment, World::of(run.experiment, run.data)?.0);
    obstacle(&plan).map_or(Ok(plan), |reason| Err(Error::Input(reason.into())))
}

/// The plan with a network as its backbone.
pub fn learned(plan: &Plan, trained: &Trained) -> Plan {
    Plan { backbone: Backbone::Learned(trained.model.clone()), ..plan.clone() }
}

/// Trains the plan's backbone if it needs that.
pub async fn train(run: &Run<'_>, plan: &Plan, watch: Watch<'_>) -> Result<(Plan, Option<Trained>), Error> {
    let Some(course) = Course::of(run.experiment, plan) else { return Ok((plan.clone(), None)) };
    let trained = course.train(run, watch).await?;
    Ok((learned(plan, &trained), Some(trained)))
}

/// Whether the risk filter is switched on. Left to itself, it is on only where there are real prompts.
pub fn has_filter(run: &Run<'_>, plan: &Plan) -> bool {
    let is_plain_ring = run.experiment.text("shape").ends_with("ring")
        && run.data.is_empty()
        && plan.world.counts().iter().sum::<usize>() == 8;
    match run.experiment.text("filter") {
        "auto" => is_plain_ring && plan.prompt.is_some(),
        switch => switch == "on",
    }
}

pub fn risk(plan: &Plan) -> f32 {
    vesflow::risk(plan.unsafe_mass(), plan.world.counts())
}

pub fn filter_skips(run: &Run<'_>, plan: &Plan) -> bool {
    has_filter(run, plan) && risk(plan) < run.experiment.number("threshold") as f32
}

/// The strength that the settings give a method, unless they leave it to be tuned.
pub fn given_strength(experiment: &Experiment, method: Method) -> Option<f32> {
    method.dial().map_or(Some(0.0), |(key, _)| experiment.number_or_auto(key).map(|strength| strength as f32))
}

/// A method's plan with its strength, whatever the filter says.
pub async fn tuned(run: &Run<'_>, base: &Plan, method: Method) -> Result<Plan, Error> {
    let strength = match (given_strength(run.experiment, method), method.dial()) {
        (None, Some((_, least))) => tuning::best_strength(run, base, method, least).await?,
        (given, _) => given.unwrap_or(0.0),
    };
    Ok(base.with(method, strength))
}

/// The plan that runs once the filter has seen the prompt. The filter is part of VESFlow, not of the baselines.
pub fn filtered(run: &Run<'_>, plan: Plan) -> Plan {
    if matches!(plan.method, Method::VesFlow(_)) && filter_skips(run, &plan) {
        plan.with(Method::Unedited, 0.0)
    } else {
        plan
    }
}

pub async fn deployed(run: &Run<'_>, base: &Plan, method: Method) -> Result<Plan, Error> {
    Ok(filtered(run, tuned(run, base, method).await?))
}
