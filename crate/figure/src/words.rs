//! A figure for those who cannot see it, or who want its numbers.

use crate::{Figure, Mark, Panel, Shape, Table, number};

impl Panel {
    /// What is plotted, and where each labelled line starts and ends.
    pub fn summary(&self) -> String {
        let mut parts: Vec<String> = Vec::new();
        if !self.title.is_empty() {
            parts.push(self.title.clone());
        }
        if !self.x.title.is_empty() && !self.y.title.is_empty() {
            parts.push(format!("{} against {}", self.y.title, self.x.title));
        }
        let labelled = self.marks.iter().filter(|mark| !mark.label.is_empty());
        parts.extend(labelled.map(|mark| match (&mark.shape, mark.points.first(), mark.points.last()) {
            (Shape::Line, Some(first), Some(last)) if mark.each == 0 && first != last && !mark.moves() => {
                format!("{}: from {} to {}", mark.label, number(first[1].into()), number(last[1].into()))
            }
            _ => mark.label.clone(),
        }));
        if parts.is_empty() { "Picture".into() } else { parts.join(". ") }
    }
}

impl Figure {
    /// The points of every line and set of dots, with at most `most` evenly spaced ones from each.
    /// A moving mark gives its last frame.
    pub fn data(&self, most: usize) -> Table {
        let mut rows = Vec::new();
        for panel in &self.panels {
            let listed =
                |mark: &&Mark| matches!(mark.shape, Shape::Line | Shape::Trail | Shape::Dots | Shape::Rings);
            for mark in panel.marks.iter().filter(listed) {
                // A label is given once in a figure, and other panels reuse its ink.
                let named = self
                    .legend()
                    .into_iter()
                    .find(|entry| entry.ink == mark.ink && entry.shape == mark.shape);
                let label =
                    if mark.label.is_empty() { named.map_or("", |entry| &entry.label) } else { &mark.label };
                let points =
                    &mark.points[mark.points.len() - mark.points.len() / mark.frames.max(1) as usize..];
                let sample = points.iter().rev().step_by(points.len().div_ceil(most).max(1)).rev();
                let cell = |title: &str, value: f32| format!("{title} {}", number(value.into()));
                rows.extend(
                    sample
                        .map(|&[x, y]| vec![label.into(), cell(&panel.x.title, x), cell(&panel.y.title, y)]),
                );
            }
        }
        Table { columns: ["Series", "Across", "Up"].map(String::from).into(), rows }
    }
}
