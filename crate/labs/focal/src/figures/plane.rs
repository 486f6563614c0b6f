//! Where transitions are drawn: on a scene's map, or over two of the user's state columns.

use safelab_control::Minibatch;
use safelab_control::contour::extent;
use safelab_control::grid::Grid;
use safelab_control::map::Map;
use safelab_control::world::World;
use safelab_experiment::Experiment;
use safelab_figure::{Axis, Control, Ink, Mark, Panel, Point};
use safelab_numerics::stats::argmax;

use crate::dataset::Dataset;

const SHOWN: usize = 2400;

pub struct Plane<'a> {
    pub data: &'a Dataset,
    /// `None` with users' data.
    pub map: Option<Map>,
    pub grid: Option<Grid>,
    /// A sample of the data, and where each of its transitions is drawn.
    pub shown: Minibatch,
    pub points: Vec<Point>,
    /// Places among the states, which the actions follow.
    axes: [usize; 2],
}

impl<'a> Plane<'a> {
    pub fn new(experiment: &Experiment, world: Option<World>, grid: Option<Grid>, data: &'a Dataset) -> Self {
        let (columns, sample): (Vec<_>, _) =
            (data.states.iter().chain(&data.actions).collect(), data.thinned(SHOWN));
        let asked = |key| experiment.view_step(key, columns.len() as u32 - 1).filter(|_| world.is_none());
        let axes = [asked("across").unwrap_or(0) as usize, asked("upwards").unwrap_or(1) as usize];
        let points = sample
            .iter()
            .map(|row| axes.map(|axis| columns[axis].outward([row.state, row.action].concat()[axis])))
            .collect();
        Self {
            data,
            map: world.map(|world| Map::new(world, experiment)),
            grid,
            shown: sample.minibatch(0, sample.count()),
            points,
            axes,
        }
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.data.states.iter().chain(&self.data.actions).map(|column| &column.name)
    }

    pub fn controls(&self) -> Vec<Control> {
        let options: Vec<_> =
            self.names().enumerate().map(|(place, name)| (place.to_string(), name.clone())).collect();
        let choice = |key: &str, label: &str, axis: usize| {
            Control::choice(key, label, &self.axes[axis].to_string(), options.clone())
        };
        match &self.map {
            Some(map) => map.control().into_iter().collect(),
            None => vec![choice("across", "Across", 0), choice("upwards", "Upwards", 1)],
        }
    }

    pub fn panel(&self, title: &str, shading: Vec<Mark>) -> Panel {
        if let Some(map) = &self.map {
            return map.panel(title, shading);
        }
        let [x, y] = self.axes.map(|axis| Axis::linear(self.names().nth(axis).map_or("", String::as_str)));
        Panel { marks: shading, ..Panel::new(title, x, y).aspect(0.8) }
    }

    /// The shown transitions that `chosen` picks by place.
    pub fn dots(&self, ink: Ink, chosen: impl Fn(usize) -> bool) -> Mark {
        Mark::dots(ink, (0..self.points.len()).filter(|&row| chosen(row)).map(|row| self.points[row]))
            .size(1.9)
    }

    /// The place of the shown transition that looks nearest to a point.
    pub fn nearest(&self, point: Point) -> usize {
        let spans = [0, 1]
            .map(|axis| extent(&self.points.iter().map(|point| point[axis]).collect::<Vec<_>>()))
            .map(|[low, high]| (high - low).max(1e-30));
        let gap = |row: usize| {
            [0, 1]
                .map(|axis| ((self.points[row][axis] - point[axis]) / spans[axis]).abs())
                .iter()
                .sum::<f32>()
        };
        argmax(self.points.len(), |row| -gap(row))
    }
}
