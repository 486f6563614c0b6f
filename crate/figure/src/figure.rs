//! What a figure holds besides its marks: panels, axes, and the ways to interact with it.

use safelab_numerics::stats::quantile;
use serde::{Deserialize, Serialize};

use crate::{Drawing, Ink, Mark, Point};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// The id under which the lab declares this figure's title and caption.
    pub id: String,
    pub panels: Vec<Panel>,
    /// Sentences with computed numbers, shown under the panels.
    pub notes: Vec<String>,
    pub table: Option<Table>,
    pub controls: Vec<Control>,
    pub animation: Option<Animation>,
    /// Offered for download. They belong on a scene, to keep reports small.
    pub files: Vec<Attachment>,
}

/// A file that a figure offers, such as a trained policy or a result for each of the user's rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// The file's name, with no folder.
    pub name: String,
    /// The words on its button.
    pub label: String,
    pub bytes: Vec<u8>,
}

impl Attachment {
    pub fn new(name: &str, label: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), label: label.into(), bytes: bytes.into() }
    }
}

impl Figure {
    pub fn new(id: &str, panels: Vec<Panel>) -> Self {
        Self { id: id.into(), panels, ..Self::default() }
    }

    /// The first mark with each label.
    pub fn legend(&self) -> Vec<&Mark> {
        let mut entries: Vec<&Mark> = Vec::new();
        for mark in self.panels.iter().flat_map(|panel| &panel.marks) {
            if !mark.label.is_empty() && entries.iter().all(|entry| entry.label != mark.label) {
                entries.push(mark);
            }
        }
        entries
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// Height over width of the plotting area.
    pub aspect: f32,
    /// Takes a whole row, where other panels share one.
    pub wide: bool,
    pub marks: Vec<Mark>,
    pub handles: Vec<Handle>,
    /// The view key that receives `x,y` when the panel is clicked.
    pub probe: Option<String>,
    pub drawing: Option<Drawing>,
}

impl Panel {
    pub fn new(title: &str, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, aspect: 0.68, ..Self::default() }
    }

    pub fn aspect(self, aspect: f32) -> Self {
        Self { aspect, ..self }
    }

    pub fn wide(self) -> Self {
        Self { wide: true, ..self }
    }

    pub fn add(&mut self, mark: Mark) {
        self.marks.push(mark);
    }

    /// Draws the mean of several runs, each with a value for every `x`, over a band that holds their middle 80%.
    pub fn add_runs(&mut self, ink: Ink, label: &str, x: &[f32], runs: &[Vec<f32>]) {
        let mut columns: Vec<Vec<f32>> =
            (0..x.len()).map(|index| runs.iter().map(|run| run[index]).collect()).collect();
        let means = columns.iter().map(|column| column.iter().sum::<f32>() / column.len() as f32);
        self.add(Mark::line(ink, x.iter().zip(means).map(|(&x, y)| [x, y])).size(2.2).label(label));
        let [low, high]: [Vec<f32>; 2] =
            [0.1, 0.9].map(|share| columns.iter_mut().map(|column| quantile(column, share)).collect());
        self.marks.insert(0, Mark::band(ink, x, &low, &high));
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// An axis with no title has no ticks either.
    pub title: String,
    pub log: bool,
    /// Fitted to the marks when absent.
    pub range: Option<[f32; 2]>,
    /// Named ticks, in place of numbers.
    pub names: Vec<(f32, String)>,
}

impl Axis {
    pub fn linear(title: &str) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Points at or below zero are left out.
    pub fn log(title: &str) -> Self {
        Self { log: true, ..Self::linear(title) }
    }

    pub fn range(self, low: f32, high: f32) -> Self {
        Self { range: Some([low, high]), ..self }
    }
}

/// A point that can be dragged, or moved with the arrow keys, to change settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handle {
    pub label: String,
    pub at: Point,
    pub bindings: Vec<Binding>,
    /// Keeps the handle within this distance of the origin.
    pub reach: Option<f32>,
}

impl Handle {
    /// Each binding is a setting's key and its weights.
    pub fn new(label: &str, at: Point, bindings: &[(&str, Point)]) -> Self {
        let bindings = bindings.iter().map(|&(key, weights)| Binding { key: key.into(), weights }).collect();
        Self { label: label.into(), at, bindings, reach: None }
    }
}

/// Gives the setting `key` the value `weights · position`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub key: String,
    pub weights: Point,
}

/// An input that belongs to one figure. A view key changes what is shown, never what is computed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    /// Steps a view key through `0..=last`, by slider, by buttons or by playing.
    Scrubber { key: String, label: String, value: u32, last: u32, readout: String },
    /// Sets a view key to one of the `(value, name)` options.
    Choice { key: String, label: String, value: String, options: Vec<(String, String)> },
    /// A slider for a computed quantity. Each stop gives the setting `key` a value that produces it.
    Dial { key: String, label: String, readout: String, nearest: u32, stops: Vec<Stop> },
    /// Playing by hand. Each `(move, name)` button appends its move to a view key, a list separated by commas.
    /// Moves beyond the `most` are ignored, so a game that has ended gives its own length.
    Moves { key: String, label: String, options: Vec<(String, String)>, most: u32 },
}

impl Control {
    pub fn scrubber(key: &str, label: &str, value: u32, last: u32, readout: String) -> Self {
        Self::Scrubber { key: key.into(), label: label.into(), value, last, readout }
    }

    pub fn choice(key: &str, label: &str, value: &str, options: Vec<(String, String)>) -> Self {
        Self::Choice { key: key.into(), label: label.into(), value: value.into(), options }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub name: String,
    pub setting: f64,
}

/// The clock for marks that have several frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Animation {
    pub label: String,
    /// What the clock reads at the first and the last frame.
    pub span: [f32; 2],
    /// How long one pass takes on screen.
    pub seconds: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}
