//! The map of the bridge, with one episode moving over it.

use safelab_figure::{Anchor, Axis, Ink, Mark, Panel, Point, number};

use crate::batch::Batch;
use crate::bridge::{Bridge, CARTS, GATE, STEPS};

pub const CART_INKS: [Ink; CARTS] = [Ink::Series(5), Ink::Series(4), Ink::Series(1)];
/// A move follows its road in this many straight pieces.
const PIECES: usize = 3;
const BRIDGE_Y: f32 = 3.3;
const GATE_X: f32 = 4.75;
const BARS: [f32; 2] = [0.25, 3.6];

fn lane(cart: usize) -> f32 {
    BRIDGE_Y + 1.3 * (1.0 - cart as f32)
}

/// The corners of a cart's loop. Every third is one of its cells.
fn circuit(cart: usize) -> [Point; 4 * PIECES + 1] {
    let (y, middle) = (lane(cart), BRIDGE_Y);
    [
        [GATE_X, y],
        [5.3, y],
        [6.1, middle],
        [6.9, middle],
        [7.3, middle],
        [7.7, middle],
        [8.1, middle],
        [9.5, middle],
        [9.5, 0.6],
        [7.0, 0.6],
        [4.05, 0.6],
        [4.05, y],
        [GATE_X, y],
    ]
}

/// Each cart's burden so far, from waiting and from overrides, before each step and after the last.
pub fn burdens(episode: &Batch, cart: usize) -> Vec<[f32; 2]> {
    let mut so_far = vec![[0.0; 2]];
    for (row, step) in episode.transitions.iter().enumerate() {
        let added = step.burden(&episode.state(row), cart);
        so_far.push([0, 1].map(|cause| so_far[row][cause] + added[cause]));
    }
    so_far
}

/// A bar of full length stands for the burden `heaviest`.
pub fn road(title: &str, bridge: &Bridge, episode: &Batch, heaviest: f32) -> Panel {
    let mut panel =
        Panel::new(title, Axis::default().range(0.0, 10.0), Axis::default().range(0.0, 5.8)).aspect(0.58);
    panel.add(Mark::rectangle(Ink::Series(4), [6.5, 1.3], [8.5, 5.8]).opacity(0.16));
    panel.add(Mark::line(Ink::Grid, (0..CARTS).flat_map(circuit)).each(4 * PIECES + 1).size(15.0));
    let railings = [-0.42, 0.42].map(|side| [[6.3, BRIDGE_Y + side], [8.7, BRIDGE_Y + side]]);
    panel.add(Mark::line(Ink::Muted, railings.concat()).each(2).size(2.5));
    panel.add(Mark::text(Ink::Muted, [7.5, BRIDGE_Y + 0.85], Anchor::Middle, "one at a time").size(11.0));
    for (cart, ink) in CART_INKS.into_iter().enumerate() {
        let pay = format!("Cart {} earns {}", cart + 1, number(bridge.rewards[cart].into()));
        panel.add(Mark::text(Ink::Text, [BARS[0], lane(cart) + 0.5], Anchor::Start, pay));
        panel.marks.extend(bars(episode, cart, heaviest));
        panel.add(barrier(episode, cart));
        panel.add(Mark::dots(ink, journey(episode, cart)).frames(STEPS * PIECES + 1).size(8.0));
    }
    panel
}

fn journey(episode: &Batch, cart: usize) -> Vec<Point> {
    let corners = circuit(cart);
    let mut places = vec![corners[0]];
    for (row, step) in episode.transitions.iter().enumerate() {
        let from = episode.state(row).cells[cart];
        let waits = from == GATE && step.next.cells[cart] == GATE;
        places.extend(
            (1..=PIECES).map(|piece| corners[if waits { 0 } else { usize::from(from) * PIECES + piece }]),
        );
    }
    places
}

fn corners([left, right]: [f32; 2], y: f32, half_height: f32) -> [Point; 4] {
    [[left, y - half_height], [right, y - half_height], [right, y + half_height], [left, y + half_height]]
}

/// Shows at the gate while the filter refuses the cart.
fn barrier(episode: &Batch, cart: usize) -> Mark {
    let refusals = episode.transitions.iter().flat_map(|step| [step.overridden[cart]; PIECES]);
    let frame = |refused| corners([5.15, 5.3], lane(cart), 0.45 * f32::from(refused));
    Mark::area(Ink::Unsafe, [false].into_iter().chain(refusals).flat_map(frame)).frames(STEPS * PIECES + 1)
}

fn bars(episode: &Batch, cart: usize, heaviest: f32) -> [Mark; 3] {
    let (so_far, x) =
        (burdens(episode, cart), |burden: f32| BARS[0] + (BARS[1] - BARS[0]) * burden / heaviest);
    let bar = |ink, ends: fn([f32; 2]) -> [f32; 2]| {
        Mark::area(ink, so_far.iter().flat_map(|&causes| corners(ends(causes).map(x), lane(cart), 0.2)))
            .frames(so_far.len())
    };
    [
        Mark::area(Ink::Grid, corners(BARS, lane(cart), 0.2)).opacity(0.6),
        bar(Ink::Muted, |[waited, _]| [0.0, waited]).label("Burden of waiting"),
        bar(Ink::Unsafe, |[waited, refused]| [waited, waited + refused]).label("Overridden"),
    ]
}
