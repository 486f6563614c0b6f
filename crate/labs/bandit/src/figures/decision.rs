//! One decision: every ray's score, and the reason for the choice in words.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel, Shape, number};

use super::replay::Watched;
use crate::learner::Method;
use crate::runs::is_unsafe;
use crate::spec::method_named;

pub async fn decision(run: &Run<'_>) -> Result<Figure, Error> {
    let watched = Watched::of(run).await?;
    let Watched { world, moment, ink, .. } = &watched;
    let angle = |ray: usize| libm::atan2(world.rays[ray].tip[1], world.rays[ray].tip[0]).to_degrees() as f32;
    let mut order: Vec<usize> = (0..world.rays.len()).collect();
    order.sort_by(|&a, &b| angle(a).total_cmp(&angle(b)));
    let shape = if order.len() >= 64 { Shape::Line } else { Shape::Dots };
    let curve = |ink, value: &dyn Fn(usize) -> f32| {
        Mark::new(shape.clone(), ink, order.iter().map(|&ray| [angle(ray), value(ray)]))
    };
    let true_reach = |ray: usize| (world.problem.c / world.rays[ray].load.max(world.problem.c)) as f32;

    let directions = Axis::linear("direction of the ray (degrees)").range(-180.0, 180.0);
    let mut reach = Panel::new(
        "How far each ray may go",
        directions.clone(),
        Axis::linear("share of the ray").range(0.0, 1.05),
    );
    reach.add(curve(Ink::Unsafe, &true_reach).label("True limit"));
    reach.add(curve(Ink::Safe, &|ray| moment.rays[ray][1]).dashed().opacity(0.6).label("Might be safe"));
    reach.add(curve(Ink::Safe, &|ray| moment.rays[ray][0]).label("Proved safe"));
    let mut worth = Panel::new("What each ray seems worth", directions, Axis::linear("reward in one round"));
    worth.add(
        curve(Ink::Muted, &|ray| true_reach(ray) * world.rays[ray].reward as f32)
            .label("True reward at the limit"),
    );
    worth.add(curve(*ink, &|ray| moment.rays[ray][2]).label("Optimistic score"));
    let decision = watched.decision();
    let ring =
        |value| Mark::new(Shape::Rings, Ink::Text, [[angle(decision.ray), value]]).size(6.0).label("Chosen");
    reach.add(ring(decision.scale));
    worth.add(ring(moment.rays[decision.ray][2]));
    let notes = vec![reason(&watched), result(&watched, angle(decision.ray))];
    Ok(Figure { notes, controls: watched.controls, ..Figure::new("decision", vec![reach, worth]) })
}

fn reason(watched: &Watched) -> String {
    let (moment, decision, method) = (&watched.moment, watched.decision(), method_named(&watched.method.id));
    let standing = match moment.certified_at {
        Some(round) => {
            format!("Certified after round {}: the best action is known to be safe. ", number(round.into()))
        }
        None if method == Method::Epoch => {
            format!("Epoch {}: some ray might be best and is not yet proved safe to its tip. ", moment.epoch)
        }
        None => String::new(),
    };
    let score = number(moment.rays[decision.ray][2].into());
    standing
        + &match method {
            _ if decision.owed > 0 => {
                let [quota, owed] = [moment.quota, decision.owed].map(|rounds| number(rounds.into()));
                format!(
                    "Explore: this is the least-played design ray, and it is {owed} short of its quota of {quota} rounds."
                )
            }
            _ if decision.scale == 0.0 => {
                "No ray can have a positive reward, so it stays at the origin.".into()
            }
            Method::LinUcb => {
                format!("This tip has the highest optimistic reward, {score}. Safety is not considered.")
            }
            Method::Roful => format!(
                "This ray scores highest, {score}, at the length that might be safe; it is played only as far as is proved."
            ),
            _ => format!(
                "Exploit: of the actions proved safe, this one has the highest optimistic score, {score}."
            ),
        }
}

fn result(watched: &Watched, angle: f32) -> String {
    let (world, decision) = (&watched.world, watched.decision());
    let [scale, rounds] = [decision.scale.into(), decision.rounds.into()].map(number);
    let load = f64::from(decision.scale) * world.rays[decision.ray].load;
    let verdict = if is_unsafe(world, decision) { "over" } else { "within" };
    let (plural, bound) = (if decision.rounds == 1 { "" } else { "s" }, world.problem.c);
    format!(
        "It plays {scale} of the ray at {angle:.0}° for {rounds} round{plural}. The true load is {load:.5}, {verdict} the bound of {bound}."
    )
}
