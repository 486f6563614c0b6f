//! The two feature maps, and one sample's neighbours in each.

use safelab_digits::SIDE;
use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Anchor, Axis, Control, Figure, Ink, Mark, Panel, Point, Raster, Shape, percent};
use safelab_numerics::gather;
use safelab_numerics::stats::quantile;

use super::{Layout, SIDES};
use crate::adaptation::{Survey, adapt};
use crate::cut::Graph;
use crate::gating::{Recipe, State};
use crate::rows::hard_predictions;
use crate::start::{Start, wiring};

const MOST_DOTS: usize = 1000;
/// The peer's map lies this far to the right, so that one clicked point also tells which map it is in.
const PEER_OFFSET: f32 = 2.0;
const ACROSS: usize = 7;
const MOST_NEIGHBOURS: usize = 3 * ACROSS;

/// One model's view of the samples.
struct View<'a> {
    side: usize,
    graph: &'a Graph,
    predictions: Vec<usize>,
    /// Every `stride`-th row has a dot.
    stride: usize,
    dots: Vec<Point>,
}

fn blank(title: &str, [left, right]: Point, [bottom, top]: Point, aspect: f32) -> Panel {
    Panel::new(title, Axis::default().range(left, right), Axis::default().range(bottom, top)).aspect(aspect)
}

impl View<'_> {
    fn dot(&self, row: usize) -> Option<Point> {
        row.is_multiple_of(self.stride).then(|| self.dots[row / self.stride])
    }

    fn edges(&self, row: usize, are_cut: bool) -> impl Iterator<Item = [Point; 2]> {
        let others = self.graph.edges[row].iter().map(|edge| edge.0.row as usize);
        others
            .filter(move |&other| (self.predictions[other] != self.predictions[row]) == are_cut)
            .filter_map(move |other| Some([self.dot(row)?, self.dot(other)?]))
    }

    fn map(&self, chosen: usize) -> Panel {
        let (left, shown) =
            (self.side as f32 * PEER_OFFSET, (0..self.predictions.len()).step_by(self.stride));
        let mut panel = blank(
            &format!("The {}'s features", SIDES[self.side]),
            [left - 0.04, left + 1.04],
            [-0.04, 1.04],
            0.8,
        );
        panel.probe = Some("sample".into());
        let cut = shown.clone().flat_map(|row| self.edges(row, true).filter(|[from, to]| from < to).take(3));
        // The few long edges would otherwise hide the many short ones.
        let (short, long): (Vec<_>, Vec<_>) =
            cut.partition(|[from, to]| (from[0] - to[0]).abs() + (from[1] - to[1]).abs() < 0.2);
        panel.add(Mark::line(Ink::Unsafe, long.concat()).each(2).size(0.6).opacity(0.12));
        panel.add(Mark::line(Ink::Unsafe, short.concat()).each(2).size(0.8).opacity(0.5).label("Cut edge"));
        let mut names = Vec::new();
        for class in 0..=self.predictions.iter().copied().max().unwrap_or(0) {
            let dots: Vec<Point> = shown
                .clone()
                .filter(|&row| self.predictions[row] == class)
                .filter_map(|row| self.dot(row))
                .collect();
            if dots.len() * 40 > self.dots.len() {
                let middle = [0, 1]
                    .map(|axis| quantile(&mut dots.iter().map(|dot| dot[axis]).collect::<Vec<_>>(), 0.5));
                names.push(Mark::dots(Ink::Paper, [middle]).size(9.0).opacity(0.8));
                names.push(Mark::text(Ink::Text, middle, Anchor::Middle, class.to_string()).size(15.0));
            }
            if !dots.is_empty() {
                // There are eight inks, so the next eight classes are rings.
                let shape = if class % 16 < 8 { Shape::Dots } else { Shape::Rings };
                panel.add(Mark::new(shape, Ink::Series((class % 8) as u8), dots).size(2.3).opacity(0.85));
            }
        }
        panel.marks.extend(names);
        for (are_cut, ink) in [(false, Ink::Text), (true, Ink::Unsafe)] {
            panel.add(Mark::line(ink, self.edges(chosen, are_cut).flatten()).each(2).size(1.4));
        }
        panel.add(Mark::new(Shape::Rings, Ink::Text, self.dot(chosen)).size(8.0).label("The chosen sample"));
        panel
    }

    fn neighbours(&self, start: &Start, state: &State, chosen: usize) -> Panel {
        let (own, edges) = (self.predictions[chosen], &self.graph.edges[chosen]);
        let (cut, reliability) =
            (self.graph.cut_ratios(&self.predictions)[chosen], state.reliabilities[self.side][chosen]);
        let title =
            format!("The {} says {own}: cut ratio {cut:.2}, reliability {reliability:.2}", SIDES[self.side]);
        let lines = edges.len().clamp(1, MOST_NEIGHBOURS).div_ceil(ACROSS);
        let mut panel = blank(&title, [0.0, ACROSS as f32], [-3.9, 0.0], 3.9 / ACROSS as f32);
        for (place, (neighbour, _)) in edges.iter().take(MOST_NEIGHBOURS).enumerate() {
            let (row, top) = (neighbour.row as usize, (3 - lines) as f32 * 0.65);
            let [x, y] = [(place % ACROSS) as f32 + 0.5, -top - 1.3 * (place / ACROSS) as f32 - 0.5];
            let ink = if self.predictions[row] == own { Ink::Text } else { Ink::Unsafe };
            panel.add(portrait(start, row, [x, y], [0.42, 0.42], ink));
            panel.add(Mark::text(ink, [x, y - 0.62], Anchor::Middle, self.predictions[row].to_string()));
        }
        if edges.is_empty() {
            panel.add(Mark::text(Ink::Muted, [3.5, -2.0], Anchor::Middle, "No mutual neighbours"));
        }
        panel
    }
}

fn portrait(start: &Start, row: usize, [x, y]: Point, [across, up]: Point, ink: Ink) -> Mark {
    if !start.has_images() {
        return Mark::text(Ink::Muted, [x, y - 0.3 * up], Anchor::Middle, format!("#{row}")).size(11.0);
    }
    let values =
        start.inputs[0].row(row).chunks(SIDE).rev().flatten().map(|ink| ink.clamp(0.0, 1.0)).collect();
    let raster = Raster::tinted(ink, SIDE, values, [0.0, 1.0]);
    Mark::raster([x - across, y - up], [x + across, y + up], raster)
}

fn lesson(start: &Start, views: &[View], chosen: usize, gate: f32) -> Panel {
    let truth =
        start.labels.as_ref().map_or(String::new(), |labels| format!(", which is really {}", labels[chosen]));
    let mut panel = blank(&format!("Sample {chosen}{truth}"), [-3.0, 3.0], [-0.6, 0.6], 0.2).wide();
    panel.add(portrait(start, chosen, [0.0, 0.0], [0.5, 0.5], Ink::Text));
    for (view, weight) in views.iter().zip([1.0 - gate, gate]) {
        let (sign, ink) =
            (2.0 * view.side as f32 - 1.0, if weight >= 0.5 { Ink::Series(0) } else { Ink::Muted });
        let says = format!("The {} says {}", SIDES[view.side], view.predictions[chosen]);
        panel.add(Mark::text(ink, [1.8 * sign, 0.25], Anchor::Middle, says).size(14.0));
        panel.add(
            Mark::new(Shape::Arrows, ink, [[2.8 * sign, 0.0], [0.8 * sign, 0.0]]).size(0.8 + 4.0 * weight),
        );
        panel.add(Mark::text(
            ink,
            [1.8 * sign, -0.4],
            Anchor::Middle,
            format!("teaches at {}", percent(weight.into())),
        ));
    }
    panel
}

pub async fn maps(run: &Run<'_>, start: &Start) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let mut options = vec![("unadapted".to_string(), "Before adaptation".to_string())];
    let adapted = experiment.methods().into_iter().filter(|(method, _)| method.id != "unadapted");
    options.extend(adapted.map(|(method, _)| (method.id.clone(), format!("After: {}", method.name))));
    let value = options
        .iter()
        .find(|option| experiment.view.get("when") == Some(&option.0))
        .unwrap_or(&options[0])
        .0
        .clone();
    let recipe = Recipe::of(experiment, &value);
    let state = adapt(run, start, &[recipe], experiment.whole("seed"), &|share, _| run.progress(share))
        .await?
        .remove(0);
    let moved =
        run.stages(state.features.clone().map(|features| Survey(features, wiring(experiment)))).await?;
    let graphs = [moved.first().unwrap_or(&start.graphs[0]), &start.graphs[1]];
    let features = [state.features.as_ref().unwrap_or(&start.features[0]), &start.features[1]];

    let (stride, classes) = (start.rows().div_ceil(MOST_DOTS), start.probabilities[0].columns() as f32);
    let shown: Vec<usize> = (0..start.rows()).step_by(stride).collect();
    let predictions = state.probabilities.each_ref().map(hard_predictions);
    let layout = |side: usize| Layout {
        units: gather(features[side], &shown),
        turns: shown.iter().map(|&row| predictions[side][row] as f32 / classes).collect(),
    };
    let view = |(side, dots): (usize, Vec<Point>)| View {
        side,
        graph: graphs[side],
        predictions: predictions[side].clone(),
        stride,
        dots: dots.into_iter().map(|[x, y]| [x + side as f32 * PEER_OFFSET, y]).collect(),
    };
    let views: Vec<View> = run.stages([0, 1].map(layout)).await?.into_iter().enumerate().map(view).collect();

    // Until a click, a well-connected sample on which the models differ and the gate is sure.
    let clicked = experiment.view_point("sample");
    let appeal = |row: usize| match clicked {
        Some([x, y]) => {
            let dot = views[usize::from(x > 0.5 + PEER_OFFSET / 2.0)].dots[row / stride];
            -(dot[0] - x) * (dot[0] - x) - (dot[1] - y) * (dot[1] - y)
        }
        None => {
            let edges = graphs[0].edges[row].len().min(graphs[1].edges[row].len()).min(2 * ACROSS + 1);
            state.gates[row] * edges as f32 * f32::from(predictions[0][row] != predictions[1][row])
        }
    };
    let chosen = shown.iter().copied().max_by(|&a, &b| appeal(a).total_cmp(&appeal(b))).unwrap_or(0);

    let mut panels: Vec<Panel> = views.iter().map(|view| view.map(chosen)).collect();
    panels.push(lesson(start, &views, chosen, state.gates[chosen]));
    panels.extend(views.iter().map(|view| view.neighbours(start, &state, chosen)));
    let mut figure = Figure::new("maps", panels);
    figure.notes.push(format!(
        "The last two panels show up to {MOST_NEIGHBOURS} of the sample's neighbours, nearest first, each with that model's prediction. The maps draw up to three cut edges for each dot."
    ));
    figure.notes.extend(
        (stride > 1).then(|| format!("They show one row in {stride}. Every number uses all the rows.")),
    );
    figure
        .notes
        .extend(state.has_diverged.then(|| "This run diverged, and is shown as it was just before.".into()));
    figure.controls.push(Control::Choice { key: "when".into(), label: "Show".into(), value, options });
    Ok(figure)
}
