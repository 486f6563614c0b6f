//! The two layers of blocks and the shuffle between them, beside the update that they make.

use safelab_engine::Stage;
use safelab_experiment::Experiment;
use safelab_figure::{Anchor, Animation, Axis, Control, Figure, Ink, Mark, Panel, Point};
use safelab_numerics::Stream;

use super::{SAMA, SMALL, darkest, heat_map};
use crate::adapter::Adapter;
use crate::optimum::{Spectrum, rank};
use crate::wiring::{Family, Wiring};

const TIES: [(&str, &str, Family); 5] = [
    ("none", "Untied: SaMA", Family::Sama),
    ("left", "L tied", Family::TiedLeft),
    ("right", "R tied", Family::TiedRight),
    ("both", "Both tied: Kronecker", Family::Kronecker),
    ("unshuffled", "Untied, no shuffle", Family::Unshuffled),
];
const BLOCK: usize = SMALL.n1;
const NODES: usize = BLOCK * BLOCK;
/// Inputs, R's outputs, L's inputs and outputs, from left to right.
const COLUMNS: [f32; 4] = [0.0, 1.0, 2.2, 3.2];

fn node(column: usize, index: usize) -> Point {
    [COLUMNS[column], -(index as f32) - 0.6 * (index / BLOCK) as f32]
}

fn wires(family: Family) -> Panel {
    let (x, y) = (Axis::linear("").range(-0.3, 3.5), Axis::linear("").range(-17.6, 2.0));
    let mut panel = Panel::new("From input x to ΔW·x", x, y).aspect(1.0);
    let is_tied = [[Family::TiedRight, Family::Kronecker], [Family::TiedLeft, Family::Kronecker]]
        .map(|tied| tied.contains(&family));
    let shuffled =
        |unit: usize| if family == Family::Unshuffled { unit } else { unit % BLOCK * BLOCK + unit / BLOCK };
    panel.add(
        Mark::line(Ink::Muted, (0..NODES).flat_map(|unit| [node(1, unit), node(2, shuffled(unit))]))
            .each(2)
            .size(1.0)
            .opacity(0.6),
    );
    for (layer, block) in (0..2).flat_map(|layer| (0..BLOCK).map(move |block| (layer, block))) {
        let ends = |wire: usize| {
            [node(2 * layer, block * BLOCK + wire / BLOCK), node(2 * layer + 1, block * BLOCK + wire % BLOCK)]
        };
        let ink = Ink::Series((layer * BLOCK + if is_tied[layer] { 0 } else { block }) as u8);
        panel.add(Mark::line(ink, (0..NODES).flat_map(ends)).each(2).size(1.5).opacity(0.85));
    }
    panel.add(
        Mark::dots(Ink::Text, (0..4).flat_map(|column| (0..NODES).map(move |index| node(column, index))))
            .size(2.5),
    );
    // The first input's signal, on each of its routes.
    let route = |column: usize, path: usize| {
        let unit = path / BLOCK;
        node(column, [0, unit, shuffled(unit), shuffled(unit) / BLOCK * BLOCK + path % BLOCK][column])
    };
    let frames =
        [0, 1, 2, 3, 3].into_iter().flat_map(|column| (0..NODES).map(move |path| route(column, path)));
    panel.add(Mark::dots(Ink::Text, frames).frames(5).size(5.5).label("Where the first input goes"));
    for (x, name) in [(0.5, "blocks of R"), (1.6, "shuffle"), (2.7, "blocks of L")] {
        panel.add(Mark::text(Ink::Muted, [x, 1.1], Anchor::Middle, name));
    }
    panel
}

pub fn diagram(experiment: &Experiment) -> Figure {
    let (id, _, family) =
        *TIES.iter().find(|tie| experiment.view.get("tie").is_some_and(|id| id == tie.0)).unwrap_or(&TIES[0]);
    let wiring = Wiring::sama(family, SMALL, 1.0);
    let adapter = Adapter::random(wiring, Stream::new(experiment.whole("seed"), "sama diagram"));
    let (update, lora) = (adapter.update(&wiring.places()), wiring.parameters() / (2 * NODES));
    let note = format!(
        "{} parameters give this 16 × 16 update a rank of {}. LoRA would get a rank of {lora} from as many.",
        wiring.parameters(),
        rank(&Spectrum(adapter).run())
    );
    let options = TIES.map(|(id, name, _)| (id.into(), name.into())).into();
    Figure {
        notes: vec![note],
        controls: vec![Control::choice("tie", "Blocks", id, options)],
        animation: Some(Animation { label: "layer".into(), span: [0.0, 4.0], seconds: 4.0 }),
        ..Figure::new(
            "wiring",
            vec![wires(family), heat_map("The size of each entry of ΔW", &update, SAMA, darkest(&update))],
        )
    }
}
