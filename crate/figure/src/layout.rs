//! Places a panel in pixels. Panels are laid out at their real width, so text keeps its size on a phone.

use crate::{Anchor, Axis, Geometry, Ink, Mark, Panel, Point, Scale, Stroke, Theme};

const TICK_SIZE: f32 = 11.0;
const TITLE_SIZE: f32 = 12.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub width: f32,
    pub height: f32,
    pub x: Scale,
    pub y: Scale,
    pub theme: Theme,
}

impl Layout {
    pub fn new(panel: &Panel, width: f32, theme: Theme) -> Self {
        let along =
            |axis: usize| panel.marks.iter().flat_map(|mark| &mark.points).map(move |point| point[axis]);
        let (mut x, mut y) = (Scale::fit(&panel.x, along(0), 0.0), Scale::fit(&panel.y, along(1), 0.04));
        let (left, right) = if panel.y.title.is_empty() { (6.0, 6.0) } else { (54.0, 12.0) };
        let top = if panel.title.is_empty() { 8.0 } else { 26.0 };
        let bottom = top + ((width - left - right) * panel.aspect).round();
        x.pixels = [left, width - right];
        y.pixels = [bottom, top];
        let height = bottom + if panel.x.title.is_empty() { 6.0 } else { 40.0 };
        Self { width, height, x, y, theme }
    }

    pub fn pixel(&self, [x, y]: Point) -> Point {
        [self.x.pixel(x), self.y.pixel(y)]
    }

    pub fn value(&self, [x, y]: Point) -> Point {
        [self.x.value(x), self.y.value(y)]
    }

    /// Left, top, width and height of the plotting area, to which marks are clipped.
    pub fn plot(&self) -> [f32; 4] {
        let ([left, right], [bottom, top]) = (self.x.pixels, self.y.pixels);
        [left, top, right - left, bottom - top]
    }

    /// A mark when `phase` of the animation, from 0 to 1, has passed.
    pub fn strokes(&self, mark: &Mark, phase: f32) -> Vec<Stroke> {
        let mut pieces = mark.pieces(phase);
        for piece in &mut pieces {
            piece.retain_mut(|point| {
                *point = self.pixel(*point);
                point.iter().all(|pixel| pixel.is_finite())
            });
        }
        Stroke::of(mark, pieces, self.theme)
    }

    /// The title, grid, ticks and axis titles.
    pub(crate) fn frame(&self, panel: &Panel) -> Vec<Stroke> {
        let ([left, right], [bottom, top]) = (self.x.pixels, self.y.pixels);
        let text =
            |ink, at, anchor, size, text: &str| Stroke::text(self.theme.colour(ink), at, anchor, size, text);
        let mut strokes = vec![text(Ink::Text, [left, 11.0], Anchor::Start, 13.0, &panel.title)];
        let mut grid = vec![vec![[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]];
        for (value, label) in ticks(&panel.x, &self.x, (right - left) / 48.0) {
            let x = self.x.pixel(value);
            grid.push(vec![[x, top], [x, bottom]]);
            strokes.push(text(Ink::Muted, [x, bottom + 12.0], Anchor::Middle, TICK_SIZE, &label));
        }
        for (value, label) in ticks(&panel.y, &self.y, (bottom - top) / 34.0) {
            let y = self.y.pixel(value);
            grid.push(vec![[left, y], [right, y]]);
            strokes.push(text(Ink::Muted, [left - 5.0, y], Anchor::End, TICK_SIZE, &label));
        }
        let centre = [(left + right) / 2.0, (top + bottom) / 2.0];
        strokes.push(text(
            Ink::Muted,
            [centre[0], bottom + 30.0],
            Anchor::Middle,
            TITLE_SIZE,
            &panel.x.title,
        ));
        let mut upright = text(Ink::Muted, [8.0, centre[1]], Anchor::Middle, TITLE_SIZE, &panel.y.title);
        if let Geometry::Text { turned, .. } = &mut upright.geometry {
            *turned = true;
        }
        let geometry = Geometry::Lines { pieces: grid, width: 1.0, dashed: false };
        strokes.extend([upright, Stroke { geometry, colour: self.theme.colour(Ink::Grid), opacity: 1.0 }]);
        strokes
    }
}

fn ticks(axis: &Axis, scale: &Scale, count: f32) -> Vec<(f32, String)> {
    if axis.names.is_empty() && !axis.title.is_empty() { scale.ticks(count) } else { axis.names.clone() }
}
