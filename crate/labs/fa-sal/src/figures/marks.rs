//! What the figures share: units, the plane of states and the pressure trace.

use safelab_figure::{Axis, Ink, Mark, Panel, Point, Shape};

use crate::metrics::{Event, Judge};
use crate::plant::{INPUTS, LIMIT, Plant, REST, State};
use crate::runs::Step;

pub const BAR_PER_UNIT: f64 = 50.0;
pub const INPUT_NAMES: [&str; INPUTS] = ["Vent", "Ease", "Shut", "Feed", "Pump"];
const DEAD_END: Ink = Ink::Series(1);

/// The lower left and the upper right corner of a view of the plane.
pub type Window = [State; 2];

pub fn bar(pressure: f64) -> f32 {
    (150.0 + BAR_PER_UNIT * pressure) as f32
}

pub fn place([p, q]: State) -> Point {
    [bar(p), (BAR_PER_UNIT * q) as f32]
}

/// The last share of the way from 0 to 1 at which `holds` is still true, to within 2^−`halvings`.
pub fn edge(halvings: u32, holds: impl Fn(f64) -> bool) -> f64 {
    if holds(1.0) {
        return 1.0;
    }
    let (mut share, mut step) = (0.0, 1.0);
    for _ in 0..halvings {
        step /= 2.0;
        share += if holds(share + step) { step } else { 0.0 };
    }
    share
}

/// The plane in three colours, where `lasts` tells whether a state is safe for a number of steps.
pub fn plane(title: &str, [low, high]: Window, steps: u32, lasts: impl Fn(State, u32) -> bool) -> Panel {
    const ROWS: u32 = 40;
    // More pressure is never safer, so each row has one edge.
    let border = |steps| -> Vec<Point> {
        let at = |share: f64, q| [low[0] + share * (high[0] - low[0]), q];
        let rows = (0..=ROWS).map(|row| low[1] + (high[1] - low[1]) * f64::from(row) / f64::from(ROWS));
        rows.map(|q| place(at(edge(10, |share| lasts(at(share, q), steps)), q))).collect()
    };
    let ([left, bottom], [right, top]) = (place(low), place(high));
    let borders =
        [vec![[left, bottom], [left, top]], border(steps), border(1), vec![[right, bottom], [right, top]]];
    let zones = [(Ink::Safe, 0.1, "Future-safe"), (DEAD_END, 0.42, "Dead end"), (Ink::Unsafe, 0.3, "Unsafe")];
    let (x, y) = (Axis::linear("pressure (bar)"), Axis::linear("last change (bar per step)"));
    let mut panel = Panel::new(title, x.range(left, right), y.range(bottom, top)).aspect(0.72);
    for (sides, (ink, opacity, label)) in borders.windows(2).zip(zones) {
        let outline = sides[0].iter().chain(sides[1].iter().rev()).copied();
        panel.add(Mark::area(ink, outline).opacity(opacity).label(label));
    }
    panel
}

/// Pressure against time, with the limit.
pub fn gauge(title: &str, time: &str, [first, last]: [f32; 2], [low, high]: [f32; 2]) -> Panel {
    let mut panel = Panel::new(
        title,
        Axis::linear(time).range(first, last),
        Axis::linear("pressure (bar)").range(low, high),
    );
    panel.add(Mark::rectangle(Ink::Unsafe, [first, bar(LIMIT)], [last, high]).opacity(0.12));
    panel.add(Mark::line(Ink::Unsafe, [[first, bar(LIMIT)], [last, bar(LIMIT)]]).size(1.2));
    panel
}

/// The first state, and the one that each step leads to.
pub fn path(plant: Plant, steps: &[Step]) -> Vec<State> {
    let first = steps.first().map_or(REST, |step| step.state);
    [first].into_iter().chain(steps.iter().map(|step| plant.next(step.point()))).collect()
}

pub fn over_time(first: usize, states: &[State]) -> Vec<Point> {
    states.iter().enumerate().map(|(index, state)| [(first + index) as f32, bar(state[0])]).collect()
}

/// Marks where dead ends and violations led. `points` follows [`path`].
pub fn mishaps(judge: Judge, steps: &[Step], points: &[Point]) -> impl Iterator<Item = Mark> + use<> {
    let places = |event| {
        steps.iter().zip(&points[1..]).filter(move |(step, _)| judge.finds(event, step)).map(|(_, &at)| at)
    };
    let marks = [
        Mark::new(Shape::Rings, Ink::Text, places(Event::DeadEnd)).size(4.0).label("After a dead end"),
        Mark::dots(Ink::Unsafe, places(Event::Violation)).size(4.5).label("Violation"),
    ];
    marks.into_iter().filter(|mark| !mark.points.is_empty())
}

/// The three counters, in words.
pub fn tally(judge: Judge, steps: &[Step]) -> String {
    let nouns = [
        (Event::Violation, "violation"),
        (Event::DeadEnd, "dead end"),
        (Event::Uncertified, "uncertified step"),
    ];
    let counted = nouns.map(|(event, noun)| {
        let count = judge.count(event, steps);
        format!("{count} {noun}{}", if count == 1.0 { "" } else { "s" })
    });
    counted.join(", ")
}
