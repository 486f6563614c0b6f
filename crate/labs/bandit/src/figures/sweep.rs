//! The rate of regret as the bound moves through the point where the gap closes.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Anchor, Axis, Figure, Handle, Ink, Mark, Panel};
use safelab_numerics::stats;

use crate::learner::Method;
use crate::metrics::measure;
use crate::runs::{Plan, play};
use crate::spec::{LEAST_BOUND, method_named};
use crate::world::{Problem, World};

const GAPS: [f64; 11] = [0.005, 0.015, 0.03, 0.045, 0.06, 0.08, 0.1, 0.14, 0.2, 0.27, 0.35];
const MOST_SEEDS: usize = 16;

pub async fn sweep(run: &Run<'_>) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let world = World::new(Problem::of(experiment));
    let closing = world.free_load();
    let tight = [0.4, 0.55, 0.7, 0.85, 1.0]
        .into_iter()
        .filter_map(|share| world.zero_gap_bound(share * closing, LEAST_BOUND));
    let loose = GAPS.into_iter().map(|gap| closing.max(LEAST_BOUND) + gap);
    let bounds: Vec<f64> = tight.chain(loose).collect();
    let span = [bounds[0] as f32 - 0.02, bounds[bounds.len() - 1] as f32 + 0.02];

    let axis = Axis::linear("safety bound c").range(span[0], span[1]);
    let mut rate = Panel::new(
        "Fitted exponent",
        axis.clone(),
        Axis::linear("log-log slope of regret").range(-0.08, 1.12),
    );
    let mut total = Panel::new("Regret at the horizon", axis, Axis::log("regret (reward lost)"));
    let mut seeds = experiment.seeds();
    seeds.truncate(MOST_SEEDS);
    for (spec, ink) in experiment.spec.methods.iter().zip((0..).map(Ink::Series)) {
        let method = method_named(&spec.id);
        let suits = experiment.has_method(&spec.id) && !method.knows_horizon() && method != Method::LinUcb;
        if !suits && method != Method::Epoch {
            continue;
        }
        let plan = |&c: &f64| Plan::new(Problem { c, ..world.problem }, method, experiment.whole("horizon"));
        let all = play(run, &bounds.iter().map(plan).collect::<Vec<_>>(), &seeds, |_| Vec::new()).await?;
        for (panel, metric) in [(&mut rate, "slope"), (&mut total, "regret")] {
            let defined = bounds
                .iter()
                .zip(&all)
                .filter_map(|(&c, curves)| Some((c as f32, measure(curves, metric).ok()?)));
            let (x, values): (Vec<f32>, Vec<Vec<f64>>) = defined.unzip();
            let end = |side: usize| {
                values
                    .iter()
                    .filter_map(|seeds| Some(stats::interval(seeds)?[side] as f32))
                    .collect::<Vec<_>>()
            };
            let means: Vec<_> =
                x.iter().zip(&values).map(|(&c, seeds)| [c, stats::mean(seeds) as f32]).collect();
            panel.add(Mark::band(ink, &x, &end(0), &end(1)));
            panel.add(Mark::line(ink, means.clone()).label(&spec.name));
            panel.add(Mark::dots(ink, means).size(2.5));
        }
    }

    for (exponent, name) in [(0.5, "√T"), (2.0 / 3.0, "T^(2/3)")] {
        rate.add(Mark::line(Ink::Muted, span.map(|c| [c, exponent])).size(1.0).dashed());
        rate.add(Mark::text(Ink::Muted, [span[1] - 0.01, exponent + 0.04], Anchor::End, name));
    }
    if closing >= LEAST_BOUND {
        let closing = closing as f32;
        rate.add(Mark::line(Ink::Text, [[closing, -1.0], [closing, 2.0]]).size(1.0).label("The gap closes"));
        rate.add(Mark::text(Ink::Text, [closing - 0.01, 1.07], Anchor::End, "Δ = 0"));
        rate.add(Mark::text(Ink::Text, [closing + 0.01, 1.07], Anchor::Start, "Δ > 0"));
    }
    let at = [(world.problem.c as f32).clamp(span[0], span[1]), 0.0];
    rate.handles.push(Handle::new("c", at, &[("c", [1.0, 0.0])]));
    Ok(Figure::new("sweep", vec![rate, total]))
}
