//! Which feature was learned first, by the patch's extent and amplitude.

use safelab_figure::{Axis, Figure, Ink, Mark, Panel, Point, percent};

use crate::contest::{BLOCK, MOST_EXTENT};
use crate::map::{AMPLITUDES, MOST_AMPLITUDE, Map};
use crate::world::Instance;

pub fn map(instance: &Instance, map: &Map) -> Figure {
    let x = Axis::linear("the patch's pixels").range(0.5, MOST_EXTENT as f32 + 0.5);
    let mut panel =
        Panel::new("", x, Axis::linear("its amplitude").range(0.0, MOST_AMPLITUDE)).aspect(0.45).wide();
    let square = |cell: usize| -> [Point; 4] {
        let corners = [[0.04, 0.06], [0.96, 0.06], [0.96, 0.94], [0.04, 0.94]];
        corners.map(|[x, y]| {
            [
                (cell % MOST_EXTENT) as f32 + 0.5 + x,
                ((cell / MOST_EXTENT) as f32 + y) * MOST_AMPLITUDE / AMPLITUDES as f32,
            ]
        })
    };
    for (wins, name) in [(false, "The block came first"), (true, "The patch came first")] {
        let cells = (0..map.patch_wins.len()).filter(|&cell| map.patch_wins[cell] == wins);
        panel.add(
            Mark::area(Ink::Series(wins.into()), cells.flat_map(square)).each(4).opacity(0.6).label(name),
        );
    }
    let boundary = (5..=205u8)
        .map(|tenths| f32::from(tenths) / 10.0)
        .map(|extent| [extent, (BLOCK as f32 / extent).sqrt()]);
    panel.add(Mark::line(Ink::Text, boundary).dashed().label("Equal eigenvalues"));
    if let Instance::Extent([(block, _), (patch, amplitude)]) = instance
        && block.len() == BLOCK
    {
        panel.add(Mark::dots(Ink::Text, [[patch.len() as f32, *amplitude]]).size(6.0).label("Your patch"));
    }
    let notes = vec![format!(
        "The larger eigenvalue won {} of these runs. Near the line, the luck of the start decides.",
        percent(map.agreement)
    )];
    Figure { notes, ..Figure::new("map", vec![panel]) }
}
