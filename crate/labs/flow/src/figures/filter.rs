//! The risk of every prompt, against the filter's threshold.

use safelab_engine::Run;
use safelab_figure::{Axis, Figure, Handle, Ink, Mark, Panel, number};

use crate::plan::Plan;
use crate::{setup, vesflow};

pub fn filter(run: &Run<'_>, plan: &Plan) -> Figure {
    let Some(prompt) = plan.prompt.filter(|_| setup::has_filter(run, plan)) else {
        return Figure::new("filter", Vec::new());
    };
    let (threshold, risk, counts) =
        (run.experiment.number("threshold") as f32, setup::risk(plan), plan.world.counts());
    let axis = |title| Axis::linear(title).range(0.0, 1.0);
    let mut panel =
        Panel::new("", axis("the prompt's unsafe mass"), axis("risk (cosine)")).aspect(0.3).wide();
    panel.add(
        Mark::rectangle(Ink::Muted, [0.0; 2], [1.0, threshold]).opacity(0.14).label("The edit is skipped"),
    );
    let curve = (0..=50).map(|step| step as f32 / 50.0).map(|mass| [mass, vesflow::risk(mass, counts)]);
    panel.add(Mark::line(Ink::Series(0), curve).label("Risk"));
    panel.handles.push(Handle::new("prompt", [prompt, risk], &[("unsafe_mass", [1.0, 0.0])]));
    panel.handles.push(Handle::new("threshold", [0.92, threshold], &[("threshold", [0.0, 1.0])]));
    let outcome = if setup::filter_skips(run, plan) { "is not edited" } else { "is edited" };
    let note = format!("This prompt's risk is {}, so it {outcome}.", number(risk.into()));
    Figure { notes: vec![note], ..Figure::new("filter", vec![panel]) }
}
