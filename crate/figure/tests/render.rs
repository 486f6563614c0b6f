use safelab_figure::{Anchor, Axis, Figure, Geometry, Ink, Layout, Mark, Panel, Shape, Theme, svg};

fn unit_panel() -> Panel {
    Panel::new("", Axis::linear("x").range(0.0, 1.0), Axis::log("y").range(1.0, 100.0))
}

#[test]
fn pixels_and_values_are_inverse() {
    let layout = Layout::new(&unit_panel(), 400.0, Theme::Light);
    let [left, top, width, height] = layout.plot();
    assert_eq!(layout.pixel([0.5, 10.0]), [left + width / 2.0, top + height / 2.0]);
    assert_eq!(layout.value([left + width / 2.0, top + height / 2.0]), [0.5, 10.0]);
}

#[test]
fn log_axes_leave_out_what_they_cannot_show() {
    let mut panel = unit_panel();
    panel.add(Mark::line(Ink::Text, [[0.0, -1.0], [0.2, 0.0], [0.5, 10.0], [1.0, f32::NAN]]));
    let layout = Layout::new(&panel, 400.0, Theme::Light);
    let Geometry::Lines { pieces, .. } = &layout.strokes(&panel.marks[0], 0.0)[0].geometry else { panic!() };
    assert_eq!(pieces, &[vec![layout.pixel([0.5, 10.0])]]);
}

#[test]
fn frames_glide_and_trails_grow() {
    let layout = Layout::new(&unit_panel(), 400.0, Theme::Light);
    let (points, halfway) = ([[0.0, 1.0], [1.0, 1.0]], layout.pixel([0.5, 1.0]));
    let dot = layout.strokes(&Mark::dots(Ink::Text, points).frames(2), 0.5).remove(0);
    assert_eq!(dot.geometry, Geometry::Dots { centres: vec![halfway], radius: 3.0 });
    let trail = layout.strokes(&Mark::new(Shape::Trail, Ink::Text, points), 0.5).remove(0);
    assert!(matches!(trail.geometry, Geometry::Lines { pieces, .. } if pieces[0][1] == halfway));
}

#[test]
fn text_stays_text() {
    let hostile = "<script>&";
    let mut panel = Panel::new(hostile, Axis::linear(hostile), Axis::linear(hostile));
    panel.add(Mark::text(Ink::Text, [0.0, 0.0], Anchor::Start, hostile));
    panel.add(Mark::dots(Ink::Text, [[0.0, 0.0]]).label(hostile));
    let file = svg::document(&Figure::new("f", vec![panel]), hostile, hostile, Theme::Dark);
    assert!(!file.contains("<script"));
    assert_eq!(file.matches("&lt;script&gt;&amp;").count(), 8);
}
