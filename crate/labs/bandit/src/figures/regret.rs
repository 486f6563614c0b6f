//! Regret and unsafe rounds over time.

use ndarray::{Array2, Axis as Along};
use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel};
use safelab_numerics::stats;

use crate::metrics::measure;
use crate::runs::Curves;
use crate::spec::method_named;
use crate::world::World;

/// A mean over seeds, and the band from the 10th to the 90th percentile.
struct Series {
    times: Vec<f32>,
    mean: Vec<f32>,
    band: [Vec<f32>; 2],
}

impl Series {
    fn new(times: &[u32], values: &Array2<f32>) -> Self {
        let mut columns: Vec<Vec<f32>> = values.axis_iter(Along(1)).map(|column| column.to_vec()).collect();
        let mean = |column: &Vec<f32>| {
            (column.iter().map(|&value| f64::from(value)).sum::<f64>() / column.len() as f64) as f32
        };
        Self {
            times: times.iter().map(|&time| time as f32).collect(),
            mean: columns.iter().map(mean).collect(),
            band: [0.1, 0.9]
                .map(|share| columns.iter_mut().map(|column| stats::quantile(column, share)).collect()),
        }
    }

    fn over_root_time(&self) -> Self {
        let divide = |values: &Vec<f32>| {
            values.iter().zip(&self.times).map(|(value, time)| value / time.sqrt()).collect()
        };
        Self { times: self.times.clone(), mean: divide(&self.mean), band: self.band.each_ref().map(divide) }
    }

    fn draw(&self, panel: &mut Panel, ink: Ink, label: &str) {
        panel.marks.insert(0, Mark::band(ink, &self.times, &self.band[0], &self.band[1]));
        panel.add(
            Mark::line(ink, self.times.iter().zip(&self.mean).map(|(&x, &y)| [x, y])).size(2.2).label(label),
        );
    }
}

pub fn regret(experiment: &Experiment, world: &World, all: &[Curves]) -> Vec<Figure> {
    let horizon = experiment.number("horizon");
    let (linear_time, log_time) = (Axis::linear("round T").range(0.0, horizon as f32), Axis::log("round T"));
    let mut linear =
        Panel::new("", linear_time.clone(), Axis::linear("regret (reward lost)")).aspect(0.62).wide();
    let mut harm = Panel::new("", linear_time, Axis::linear("unsafe rounds")).aspect(0.36).wide();
    let mut log = Panel::new("Log-log", log_time.clone(), Axis::log("regret (reward lost)"));
    let mut scaled = Panel::new("Against the √T rate", log_time, Axis::log("regret / √T"));
    let mut notes = Vec::new();
    for (method, ink) in experiment.methods().into_iter().rev() {
        let Some(curves) = all.iter().find(|curves| curves.method == method_named(&method.id)) else {
            notes.push(format!("{} is undefined when the gap is zero.", method.name));
            continue;
        };
        let regret = Series::new(&curves.times, &curves.regret);
        regret.draw(&mut linear, ink, &method.name);
        Series::new(&curves.times, &curves.unsafe_rounds.mapv(|rounds| rounds as f32))
            .draw(&mut harm, ink, "");
        if regret.band[0].iter().chain(&regret.mean).all(|&value| value > 0.0) {
            let slope = measure(curves, "slope").map(|slopes| format!(", slope {:.2}", stats::mean(&slopes)));
            regret.draw(&mut log, ink, &format!("{}{}", method.name, slope.unwrap_or_default()));
            regret.over_root_time().draw(&mut scaled, ink, "");
        } else if regret.mean.last().is_some_and(|&last| last < 0.0) {
            notes.push(format!("{} goes below zero only because it plays unsafe actions.", method.name));
        }
    }
    let times =
        (0..=24).rev().map(|step| horizon / libm::exp2(f64::from(step) / 1.5)).filter(|&time| time >= 16.0);
    let floor: Vec<[f32; 2]> =
        times.filter_map(|time| Some([time as f32, world.lower_bound(time)? as f32])).collect();
    if !floor.is_empty() {
        let mark = Mark::line(Ink::Text, floor.clone()).dashed().label("Lower bound for any safe learner");
        linear.add(mark.clone());
        log.add(mark);
        scaled.add(
            Mark::line(Ink::Text, floor.iter().map(|[time, floor]| [*time, floor / time.sqrt()])).dashed(),
        );
    }
    vec![
        Figure { notes, ..Figure::new("regret", vec![linear, harm]) },
        Figure::new("rates", vec![log, scaled]),
    ]
}
