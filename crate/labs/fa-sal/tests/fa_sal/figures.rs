//! Driving by hand, and the scenes of every method.

use safelab_engine::native;
use safelab_fa_sal::LAB;
use safelab_figure::{Control, Figure};

use crate::LABS;

fn scene(query: &str, id: &str) -> Figure {
    native::scene(LABS, &format!("fa-sal?{query}"), id).unwrap()
}

#[test]
fn pumping_leads_into_a_dead_end_that_the_method_avoids() {
    let drive = |moves: &str| scene(&format!("view.moves={moves}"), "drive");
    assert!(drive("pump,pump,pump").notes[0].contains("No move so far"));
    let trapped = drive("pump,pump,pump,pump,pump");
    assert!(trapped.notes[0].contains("under the limit, but move 5"), "{:?}", trapped.notes);
    assert!(trapped.notes[1].contains("peaks at 19"), "{:?}", trapped.notes);
    let burst = drive("pump,pump,pump,pump,pump,vent,vent,vent,vent");
    assert!(burst.notes[0].contains("over the limit"));
    assert!(matches!(burst.controls[0], Control::Moves { most: 7, .. }), "{:?}", burst.controls);
    assert_eq!(drive("pump,sneeze,pump"), drive("pump"));
}

#[test]
fn every_method_has_every_scene() {
    for method in &LAB.spec.methods {
        for id in ["vessel", "decision"] {
            let figure = scene(&format!("methods={}&rounds=7&view.round=99&view.valve=99", method.id), id);
            assert!(figure.notes[0].contains(&method.name) && !figure.panels.is_empty());
        }
    }
    assert_eq!(scene("rounds=3&seeds=1", "horizons").panels[0].marks[0].points.len(), 6);
}
