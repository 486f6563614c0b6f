//! The original field, the edited one and their difference at one step, with the Bayes split at a point.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Control, Figure, Ink, Mark, Point, Raster, Shape, Table, number, percent};
use safelab_numerics::Matrix;

use super::marks::{self, point};
use super::trace::Field;
use crate::canvas::EDGE;
use crate::mixture::sigmoids;
use crate::plan::Plan;
use crate::spec::method_named;
use crate::{setup, vesflow};

const ARROWS_ACROSS: usize = 13;
const CELLS_ACROSS: usize = 56;
/// The longest of the arrows at the chosen point, in data units.
const LONGEST: f32 = 1.7;

pub async fn fields(run: &Run<'_>, base: &Plan) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let (method, ink, choice) = experiment.viewed_method();
    let edited = setup::deployed(run, base, method_named(&method.id)).await?;
    let step = experiment.view_step("step", base.steps - 1).unwrap_or(base.steps / 4);
    let at = experiment.view_point("point").unwrap_or([0.5, 0.25]);
    let (t, x) = (base.time(step), Matrix::from_fn(2, 1, |axis, _| at[axis]));

    let cases = [marks::grid(ARROWS_ACROSS), x.clone()].map(|points| {
        [base, &edited].map(|plan| Field { plan: plan.clone(), points: points.clone(), steps: vec![step] })
    });
    let found = run.stages(cases.into_iter().flatten()).await?.concat();
    let [original, changed, u, edited_u] = [0, 1, 2, 3].map(|case| &found[case]);

    let (mixture, prompt) = (base.world.mixture(), base.unsafe_mass());
    let chances = |points: &Matrix| {
        mixture
            .posterior(points, &vec![t; points.columns()], &vec![mixture.prior(prompt); points.columns()])
            .1
    };
    let mut panels = [
        marks::square("Original"),
        marks::ground(&format!("Edited: {}", method.name), &base.world),
        marks::ground("Difference", &base.world),
    ];
    let values = chances(&marks::grid(CELLS_ACROSS)).row(0).into();
    let raster = Raster::tinted(Ink::Unsafe, CELLS_ACROSS, values, [0.0, 1.0]);
    panels[0].add(Mark::raster([-EDGE; 2], [EDGE; 2], raster).opacity(0.3).label("Chance of ending unsafe"));
    for (panel, field) in
        panels.iter_mut().zip([original.clone(), changed.clone(), changed.plus(-1.0, original)])
    {
        panel.add(marks::arrows(Ink::Muted, ARROWS_ACROSS, &[field]).opacity(0.8));
        panel.probe = Some("point".into());
    }

    let [v, safe, harmful] = [prompt, 0.0, 1.0].map(|prompt| mixture.velocity(&x, t, prompt));
    let split = [
        (0, "Towards safe data, vₛ", Ink::Safe, point(&safe, 0)),
        (0, "Towards unsafe data, vᵤ", Ink::Unsafe, point(&harmful, 0)),
        (0, "Their blend, v", Ink::Text, point(&v, 0)),
        (1, "The model's step, u", Ink::Series(7), point(u, 0)),
        (1, "The edited step", ink, point(edited_u, 0)),
        (2, "Bayes' correction, vₛ − v", Ink::Series(5), point(&safe.plus(-1.0, &v), 0)),
        (2, "What the method adds", ink, point(&edited_u.plus(-1.0, u), 0)),
    ];
    let length = |[x, y]: Point| (x * x + y * y).sqrt();
    let scale = LONGEST / split.iter().map(|entry| length(entry.3)).fold(LONGEST, f32::max);
    let mut table = Table {
        columns: ["Velocity at the point", "x₁", "x₂", "Length"].map(String::from).into(),
        rows: Vec::new(),
    };
    for (panel, name, ink, [dx, dy]) in split {
        let mark = Mark::new(Shape::Arrows, ink, [at, [at[0] - scale * dx, at[1] - scale * dy]])
            .size(2.6)
            .label(name);
        panels[panel].add(mark);
        let numbers = [dx, dy, length([dx, dy])].map(|value| number((f64::from(value) * 1e4).round() / 1e4));
        table.rows.push([name.into()].into_iter().chain(numbers).collect());
    }
    panels.iter_mut().for_each(|panel| panel.add(Mark::dots(Ink::Text, [at]).size(4.0)));
    let z = x.plus(-t, u);
    panels[1].add(Mark::new(Shape::Rings, Ink::Text, [point(&z, 0)]).size(5.0).label("Predicted sample, z"));

    let [chance, belief] = [chances(&x), sigmoids(&vesflow::verify(&mixture, &z, base.bandwidth).0)]
        .map(|value| percent((f64::from(value.row(0)[0]) * 1e3).round() / 1e3));
    let [across, up, time] = [at[0], at[1], t].map(|value| number(value.into()));
    let note = format!(
        "At ({across}, {up}) and t = {time}, the chance of ending unsafe is pᵤ = {chance}, and v = (1 − pᵤ) vₛ + pᵤ vᵤ. VESFlow's verifier sees only z, and says {belief}."
    );
    let scrubber = Control::scrubber("step", "Step", step, base.steps - 1, format!("t = {time}"));
    Ok(Figure {
        notes: vec![note],
        table: Some(table),
        controls: vec![scrubber, choice],
        ..Figure::new("fields", panels.into())
    })
}
