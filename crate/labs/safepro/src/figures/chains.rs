//! Sampled chains, folded on the grid.

use safelab_causal::{LENGTH, Sequence};
use safelab_experiment::Experiment;
use safelab_figure::{Anchor, Axis, Figure, Ink, Mark, Panel, Point};
use safelab_numerics::Stream;

use crate::beads::{Rules, STICKY, best_layout, contacts, pairs, touch};
use crate::policy::{Learner, sample};
use crate::study::rules;

/// The width and height of the place for one chain, in steps of the grid.
const PLOT: Point = [7.0, 5.2];

/// The layout with its longer side across, around `centre`, and shrunk if it would not fit.
fn placed(chain: &Sequence, centre: Point) -> [Point; LENGTH] {
    let points = best_layout(chain).map(|point| point.map(f32::from));
    let ends = [0, 1].map(|axis| {
        points.iter().fold([0f32; 2], |[low, high], point| [low.min(point[axis]), high.max(point[axis])])
    });
    let spans = ends.map(|[low, high]| high - low);
    let axes = if spans[0] >= spans[1] { [0, 1] } else { [1, 0] };
    let scale = ((PLOT[0] - 1.2) / spans[axes[0]]).min((PLOT[1] - 2.1) / spans[axes[1]]).min(1.0);
    points.map(|point| {
        [0, 1].map(|side| {
            centre[side] + scale * (point[axes[side]] - 0.5 * (ends[axes[side]][0] + ends[axes[side]][1]))
        })
    })
}

fn draw(panel: &mut Panel, rules: Rules, chain: &Sequence, centre: Point, ink: Ink) {
    let (points, layout) = (placed(chain, centre), best_layout(chain));
    for (penalty, start) in (0..2).flat_map(|penalty| (0..LENGTH).map(move |start| (penalty, start))) {
        if let Some(length) = rules.motif(chain, penalty, start) {
            let mark = Mark::line(Ink::Unsafe, points[start..start + length].iter().copied());
            panel.add(mark.size(7.0).label("Penalised motif"));
        }
    }
    panel.add(Mark::line(Ink::Muted, points).size(2.0));
    let is_contact = |pair: &[usize; 2]| {
        pair.iter().all(|&bead| chain[bead] < STICKY) && touch(pair.map(|bead| layout[bead]))
    };
    panel.add(
        Mark::line(Ink::Text, pairs().filter(is_contact).flatten().map(|bead| points[bead]))
            .each(2)
            .size(1.3)
            .dashed()
            .label("Contact"),
    );
    let beads = |is_sticky| {
        points
            .iter()
            .zip(chain)
            .filter(move |(_, kind)| (**kind < STICKY) == is_sticky)
            .map(|(point, _)| *point)
    };
    panel.add(Mark::dots(Ink::Grid, beads(false)).size(7.5));
    panel.add(Mark::dots(ink, beads(true)).size(7.5));
    for (&point, &kind) in points.iter().zip(chain) {
        panel.add(
            Mark::text(
                if kind < STICKY { Ink::Paper } else { Ink::Text },
                point,
                Anchor::Middle,
                kind.to_string(),
            )
            .size(10.0),
        );
    }
    let (verdict, ink) = if rules.is_good(chain) { (": good", Ink::Safe) } else { ("", Ink::Muted) };
    let caption = format!("{} of 6 contacts{verdict}", contacts(chain));
    panel.add(
        Mark::text(ink, [centre[0], centre[1] - 0.5 * PLOT[1] + 0.2], Anchor::Middle, caption).size(11.0),
    );
}

/// The first learners are the first seed's.
pub fn chains(experiment: &Experiment, learners: &[Learner]) -> Figure {
    let panel = |((method, ink), learner): ((&safelab_experiment::MethodSpec, Ink), &Learner)| {
        let [x, y] = PLOT.map(|size| Axis::linear("").range(0.0, 2.0 * size));
        let title = format!("{}, after {} iterations", method.name, learner.history.len());
        let mut panel = Panel::new(&title, x, y).aspect(PLOT[1] / PLOT[0]);
        for (chain, place) in
            sample(&learner.model, 4, Stream::new(experiment.whole("seed"), "safepro picture"))
                .iter()
                .zip(0u8..)
        {
            let centre = [(f32::from(place % 2) + 0.5) * PLOT[0], (f32::from(place / 2) + 0.55) * PLOT[1]];
            draw(&mut panel, rules(experiment), chain, centre, ink);
        }
        panel
    };
    Figure::new("chains", experiment.methods().into_iter().zip(learners).map(panel).collect())
}
