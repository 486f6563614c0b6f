//! A sweep as curves or a heat map, with its verdicts beside it.

use safelab_experiment::{Kind, MethodSpec, Metric, MetricSpec, Verdict};
use safelab_figure::{Anchor, Axis, Figure, Ink, Mark, Palette, Panel, Point, Raster, Shape, number};

use crate::{Cell, Sweep};

const VERDICTS: [(Verdict, Ink, f32, &str); 4] = [
    (Verdict::Holds, Ink::Safe, 0.85, "✓"),
    (Verdict::Fails, Ink::Unsafe, 0.85, "✕"),
    (Verdict::Inconclusive, Ink::Series(1), 0.45, ""),
    (Verdict::NotApplicable, Ink::Muted, 0.15, ""),
];

fn verdict(cell: &Cell, claim: usize) -> Option<Verdict> {
    Some(cell.report()?.claims.get(claim)?.verdict)
}

impl Sweep {
    /// One setting gives every method's curve and every claim. Two give maps of `method` and of `claim`.
    pub fn figure(&self, metric: &MetricSpec, method: &MethodSpec, claim: usize) -> Figure {
        let claims = &self.spec().claims;
        let mut notes = Vec::new();
        let panels = if self.dimensions.len() == 1 {
            let names = (0..claims.len()).map(|row| (-(row as f32), (row + 1).to_string())).collect();
            let rows = Axis { names, ..Axis::linear("claim").range(0.5 - claims.len() as f32, 0.5) };
            let place = |index: usize, claim: usize| [index as f32, -(claim as f32)];
            notes.extend(
                (0..claims.len())
                    .map(|claim| format!("{}. {} {}", claim + 1, claims[claim].text, self.flips(claim))),
            );
            vec![self.curves(metric), self.verdicts("Verdicts", rows, 0..claims.len(), place)]
        } else {
            notes.push(claims[claim].text.clone());
            let map =
                self.verdicts("Verdict", self.steps(1), claim..claim + 1, |index, _| self.grid_point(index));
            vec![self.heat_map(metric, method), map]
        };
        let missing = self.cells.iter().filter(|cell| cell.report().is_none()).count();
        notes.extend(
            (missing > 0).then(|| format!("{missing} of {} cells have no result.", self.cells.len())),
        );
        Figure { notes, ..Figure::new("sweep", panels) }
    }

    /// Where a verdict changes along the first dimension, in words.
    pub fn flips(&self, claim: usize) -> String {
        let judged: Vec<_> =
            self.cells.iter().filter_map(|cell| Some((cell, verdict(cell, claim)?))).collect();
        let Some((_, first)) = judged.first() else { return String::new() };
        let changes = judged.windows(2).filter(|pair| pair[0].1 != pair[1].1);
        let changes: String = changes
            .map(|pair| format!(", then {} from {}", pair[1].1.word(), self.place(pair[1].0)))
            .collect();
        format!("Verdict: {}{}.", first.word(), if changes.is_empty() { " throughout" } else { &changes })
    }

    fn grid_point(&self, index: usize) -> Point {
        let columns = self.dimensions[0].values.len();
        [(index % columns) as f32, (index / columns) as f32]
    }

    /// An axis with one step for each of a dimension's values.
    fn steps(&self, dimension: usize) -> Axis {
        let (key, values) = (&self.dimensions[dimension].key, &self.dimensions[dimension].values);
        let name = |text: &String| text.parse().map_or(text.clone(), number);
        let names = (0..values.len())
            .step_by(values.len().div_ceil(6))
            .map(|index| (index as f32, name(&values[index])));
        let title = self.spec().setting(key).map_or(key, |setting| &setting.label);
        Axis { names: names.collect(), ..Axis::linear(title).range(-0.5, values.len() as f32 - 0.5) }
    }

    fn curves(&self, metric: &MetricSpec) -> Panel {
        let key = &self.dimensions[0].key;
        let numbers: Option<Vec<f32>> =
            self.dimensions[0].values.iter().map(|value| value.parse().ok()).collect();
        let (axis, x) = match (numbers, self.spec().setting(key)) {
            (Some(x), Ok(setting)) if x.len() > 1 => {
                let log = matches!(&setting.kind, Kind::Number(range) if range.log) && x[0] > 0.0;
                (Axis { log, ..Axis::linear(&setting.label).range(x[0], x[x.len() - 1]) }, x)
            }
            _ => (self.steps(0), (0..self.cells.len()).map(|index| index as f32).collect()),
        };
        let mut panel = Panel::new("Means and 95% intervals", axis, Axis::linear(&metric.name));
        for (method, ink) in self.cells[0].experiment.methods() {
            let known = x
                .iter()
                .zip(&self.cells)
                .filter_map(|(&x, cell)| Some((x, cell.report()?.metric(&method.id, &metric.id)?)));
            let (x, values): (Vec<f32>, Vec<&Metric>) =
                known.filter(|(_, metric)| metric.value.is_some()).unzip();
            let column = |pick: fn(&Metric) -> Option<f64>| -> Vec<f32> {
                values
                    .iter()
                    .filter_map(|metric| pick(metric).or(metric.value))
                    .map(|value| value as f32)
                    .collect()
            };
            let means: Vec<Point> =
                x.iter().zip(column(|metric| metric.value)).map(|(&x, y)| [x, y]).collect();
            panel.add(Mark::band(ink, &x, &column(|metric| metric.low), &column(|metric| metric.high)));
            panel.add(Mark::line(ink, means.clone()).label(&method.name));
            panel.add(Mark::dots(ink, means));
        }
        panel
    }

    fn heat_map(&self, metric: &MetricSpec, method: &MethodSpec) -> Panel {
        let value = |cell: &Cell| Some(cell.report()?.value(&method.id, &metric.id)? as f32);
        let values: Vec<Option<f32>> = self.cells.iter().map(value).collect();
        let known = || values.iter().flatten().copied();
        let range = [known().reduce(f32::min), known().reduce(f32::max)].map(Option::unwrap_or_default);
        let log = range[0] > 0.0 && range[1] > 30.0 * range[0];
        let raster = Raster {
            columns: self.dimensions[0].values.len() as u32,
            values: values.iter().map(|value| value.unwrap_or(range[0])).collect(),
            palette: Palette::Viridis,
            range,
            log,
        };
        let mut panel = Panel::new(&method.name, self.steps(0), self.steps(1));
        let label = format!("{}{}", metric.name, if log { " (log scale)" } else { "" });
        panel.add(
            Mark::raster([-0.5; 2], self.grid_point(values.len() - 1).map(|end| end + 0.5), raster)
                .label(label),
        );
        let blank = (0..values.len()).filter(|&index| values[index].is_none());
        panel.add(squares(Ink::Paper, 0.5, blank.map(|index| self.grid_point(index))));
        panel
    }

    fn verdicts(
        &self,
        title: &str,
        rows: Axis,
        claims: std::ops::Range<usize>,
        place: impl Fn(usize, usize) -> Point,
    ) -> Panel {
        let mut panel = Panel::new(title, self.steps(0), rows);
        for (kind, ink, opacity, sign) in VERDICTS {
            let all = claims.clone().flat_map(|claim| (0..self.cells.len()).map(move |index| (index, claim)));
            let matching = all.filter(|&(index, claim)| verdict(&self.cells[index], claim) == Some(kind));
            let centres: Vec<Point> = matching.map(|(index, claim)| place(index, claim)).collect();
            panel.add(squares(ink, 0.46, centres.iter().copied()).opacity(opacity).label(kind.word()));
            // Colour alone would not tell these two apart for everyone.
            if self.dimensions.iter().all(|dimension| dimension.values.len() <= 25) {
                panel.add(Mark::new(
                    Shape::Text { text: sign.into(), anchor: Anchor::Middle },
                    Ink::Paper,
                    centres,
                ));
            }
        }
        panel
    }
}

fn squares(ink: Ink, half: f32, centres: impl Iterator<Item = Point>) -> Mark {
    let corners = |[x, y]: Point| {
        [[x - half, y - half], [x + half, y - half], [x + half, y + half], [x - half, y + half]]
    };
    Mark::area(ink, centres.flat_map(corners)).each(4)
}
