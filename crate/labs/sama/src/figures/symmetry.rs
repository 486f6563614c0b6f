//! The changes of factors that leave ΔW as it is, on a small update.

use safelab_algebra::{Dense, Eigen, singular_values, widened};
use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Axis, Control, Figure, Ink, Mark, Panel, number};
use safelab_numerics::{Matrix, Stream, product};

use super::{LORA, SAMA, SMALL, curve, darkest, heat_map};
use crate::adapter::Adapter;
use crate::optimum::energy;
use crate::training::{Goal, Learner, STEPS_PER_POINT, train};
use crate::wiring::{Family, Wiring};

const STEPS_BEFORE: u32 = 30;
const STEPS_AFTER: u32 = 200;
const RATE: f32 = 0.01;
/// The slider's stops are the powers of √2, up to this one.
const LAST_STOP: u32 = 12;
/// The squares of singular values are accurate to rounding in `f64`, and their factors to that in `f32`.
const ZERO: f64 = 1e-6;

fn rivals() -> [(Wiring, &'static str, Ink); 2] {
    [
        (Wiring::sama(Family::Sama, SMALL, 1.0), "SaMA", SAMA),
        (Wiring::at_samas_budget(Family::Lora, SMALL), "LoRA", LORA),
    ]
}

fn stream(experiment: &Experiment) -> Stream {
    Stream::new(experiment.whole("seed"), "sama symmetry")
}

fn moved(before: &Matrix, after: &Matrix) -> String {
    number((energy(&after.plus(-1.0, before)) / energy(before)).sqrt())
}

pub async fn invariance(run: &Run<'_>) -> Result<Figure, Error> {
    let (stream, stop) =
        (stream(run.experiment), run.experiment.view_step("scale", LAST_STOP).unwrap_or(LAST_STOP / 2));
    let (goal, ratio) =
        (Goal::Fit(Matrix::gaussian(16, 16, 0.25, stream.child(0))), libm::exp2f(0.5 * stop as f32));
    let fresh =
        rivals().map(|(wiring, ..)| Learner::new(Adapter::new(wiring, 1.0, stream.child(1)), true, RATE));
    let begun = train(run, &[&goal; 2], fresh.into(), STEPS_BEFORE, &|_| ()).await?;
    let restarts = begun.iter().flat_map(|learner| {
        [1.0, ratio].map(|ratio| Learner::new(learner.adapter.rescaled(ratio), true, RATE))
    });
    let ended = train(run, &[&goal; 4], restarts.collect(), STEPS_AFTER, &|_| ()).await?;
    let mut curves =
        Panel::new("Adam from there", Axis::linear("steps"), Axis::linear("relative squared error"))
            .aspect(0.9);
    for ((_, name, ink), pair) in rivals().into_iter().zip(ended.chunks(2)) {
        let line = |learner: &Learner| {
            curve(
                ink,
                learner
                    .curve
                    .iter()
                    .zip(0..)
                    .map(|(&error, point)| [f64::from(point * STEPS_PER_POINT), error]),
            )
        };
        curves.add(line(&pair[0]).size(1.2).dashed().label(format!("{name}, as it was")));
        curves.add(line(&pair[1]).label(format!("{name}, rescaled")));
    }
    let (before, places) = (&begun[0].adapter, begun[0].adapter.wiring.places());
    let (after, [left, right]) = (before.rescaled(ratio), before.pair());
    let ([up, down], update) = (after.pair(), after.update(&places));
    let maps = [
        ("SaMA's L", &up, 3.0 * darkest(&left)),
        ("SaMA's R", &down, 3.0 * darkest(&right)),
        ("Their product, ΔW", &update, darkest(&update)),
    ];
    let mut panels: Vec<Panel> =
        maps.map(|(title, matrix, darkest)| heat_map(title, matrix, SAMA, darkest)).into();
    panels.push(Panel { wide: true, ..curves.aspect(0.3) });
    let control = Control::scrubber("scale", "Scale", stop, LAST_STOP, format!("× {}", number(ratio.into())));
    let notes = vec![format!("ΔW has moved by {} of its size.", moved(&before.update(&places), &update))];
    Ok(Figure { notes, controls: vec![control], ..Figure::new("invariance", panels) })
}

pub fn mixing(experiment: &Experiment) -> Figure {
    let is_mixed = experiment.view.get("mixed").is_none_or(|mixed| mixed != "no");
    let (mut panels, mut notes) = (Vec::new(), Vec::new());
    for (wiring, name, ink) in rivals() {
        let ([up, down], units) = (Adapter::random(wiring, stream(experiment)).pair(), wiring.units());
        let noise = Matrix::gaussian(units, units, 1.0, stream(experiment).child(2));
        let turn = if is_mixed {
            Eigen::of(&widened(&noise.plus(1.0, &noise.transposed()))).vectors
        } else {
            Dense::eye(units)
        };
        let turn = Matrix::from_fn(units, units, |row, column| turn[[row, column]] as f32);
        let mixed = product(&up, &turn);
        let used = mixed.entries().filter(|&&value| value != 0.0).count();
        let change = moved(&product(&up, &down), &product(&mixed, &product(&turn.transposed(), &down)));
        notes.push(format!("{name}'s L has {used} entries that are not zero, where its form allows {}. ΔW has moved by {change} of its size.", wiring.parameters() / 2));
        panels.push(heat_map(&format!("{name}'s L"), &mixed, ink, darkest(&up)).aspect(0.4));
    }
    let options =
        [("yes", "Mixed"), ("no", "As they were")].map(|(id, name)| (id.into(), name.into())).into();
    let control = Control::choice("mixed", "Units", if is_mixed { "yes" } else { "no" }, options);
    Figure { notes, controls: vec![control], ..Figure::new("mixing", panels) }
}

pub fn jacobian(experiment: &Experiment) -> Figure {
    let (mut panel, mut notes) =
        (Panel::new("", Axis::linear("place"), Axis::linear("singular value")).aspect(0.9), Vec::new());
    for (wiring, name, ink) in rivals() {
        let values = singular_values(&Adapter::random(wiring, stream(experiment)).jacobian());
        let zeros = values.iter().filter(|&&value| value < ZERO * values[0]).count();
        panel.add(
            Mark::dots(ink, values.iter().zip(1u8..).map(|(&value, place)| [place.into(), value as f32]))
                .size(2.0)
                .label(name),
        );
        notes.push(format!("{name} has {zeros} zeros."));
    }
    Figure { notes: vec![notes.join(" ")], ..Figure::new("jacobian", vec![panel]) }
}
