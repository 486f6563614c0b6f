//! One panel: SVG for what stands still, a canvas for what moves, and what can be touched on top.

use std::sync::Arc;

use leptos::html::{Canvas, Div};
use leptos::prelude::*;
use safelab_figure::{Figure, Layout, Mark, Panel, Point, Shape, svg};
use web_sys::{KeyboardEvent, MouseEvent};

use super::canvas;
use super::clock::Clock;
use super::drawing::{Pen, Surface};
use super::handle::HandleView;
use crate::browser;
use crate::session::Session;

/// What the layers of a panel share.
#[derive(Clone, Copy)]
pub struct Placed {
    pub panel: Memo<Panel>,
    /// Absent until the panel has a width.
    pub layout: Memo<Option<Layout>>,
    node: NodeRef<Div>,
}

impl Placed {
    /// Where a pointer is, in the panel's pixels.
    pub fn pointer(self, event: &MouseEvent) -> Option<Point> {
        let frame = self.node.get_untracked()?.get_bounding_client_rect();
        // Embeds and the projector scale the whole page.
        let scale = f64::from(self.layout.get_untracked()?.width) / frame.width();
        let offsets = [f64::from(event.client_x()) - frame.left(), f64::from(event.client_y()) - frame.top()];
        Some(offsets.map(|offset| (offset * scale) as f32))
    }

    /// The point that an arrow key leads to. Shift takes longer steps.
    pub fn nudge(self, from: Point, event: &KeyboardEvent) -> Option<Point> {
        let [dx, dy] = match event.key().as_str() {
            "ArrowLeft" => [-1.0, 0.0],
            "ArrowRight" => [1.0, 0.0],
            "ArrowUp" => [0.0, -1.0],
            "ArrowDown" => [0.0, 1.0],
            _ => return None,
        };
        event.prevent_default();
        let layout = self.layout.get_untracked()?;
        let ([x, y], [_, _, width, height]) = (layout.pixel(from), layout.plot());
        let share = if event.shift_key() { 0.08 } else { 0.016 };
        Some(layout.value([x + dx * share * width, y + dy * share * height]))
    }

    /// One CSS coordinate of a point.
    pub fn css(self, point: Point, axis: usize) -> String {
        format!("{}px", self.layout.get().map_or(0.0, |layout| layout.pixel(point)[axis]))
    }
}

#[component]
pub fn PanelView(
    session: Option<Session>,
    figure: RwSignal<Arc<Figure>>,
    pinned: RwSignal<Arc<Figure>>,
    index: usize,
    clock: Clock,
    pen: Pen,
) -> impl IntoView {
    let (node, canvas_node, theme) = (NodeRef::<Div>::new(), NodeRef::<Canvas>::new(), browser::theme());
    let width = browser::watch_width(node);
    let panel = Memo::new(move |_| {
        let mut panel = figure.read().panels.get(index).cloned().unwrap_or_default();
        if let Some(earlier) = pinned.read().panels.get(index) {
            let curves = earlier.marks.iter().filter(|mark| mark.shape == Shape::Line && !mark.moves());
            panel
                .marks
                .extend(curves.map(|mark| mark.clone().dashed().opacity(0.5 * mark.opacity).label("")));
        }
        panel
    });
    let layout = Memo::new(move |_| {
        (width.get() > 80.0).then(|| Layout::new(&panel.read(), width.get(), theme.get()))
    });
    let placed = Placed { panel, layout, node };
    let moves = Memo::new(move |_| panel.read().marks.iter().any(Mark::moves));
    Effect::new(move || {
        if let (true, Some(canvas), Some(layout)) = (moves.get(), canvas_node.get(), layout.get()) {
            canvas::paint(&canvas, &panel.read(), &layout, clock.phase());
        }
    });
    let handles = Memo::new(move |_| panel.read().handles.len());
    let touchable = Memo::new(move |_| panel.with(|panel| panel.probe.is_some() || panel.drawing.is_some()));
    view! {
        <div class="panel" class:wide=move || panel.read().wide node_ref=node>
            <div role="img" aria-label=move || panel.read().summary()
                inner_html=move || layout.get().map(|layout| svg::panel(&panel.read(), &layout, None)).unwrap_or_default()></div>
            <canvas aria-hidden="true" hidden=move || !moves.get() node_ref=canvas_node></canvas>
            {move || session.filter(|_| touchable.get()).map(|session| view! { <Surface session placed pen /> })}
            {move || (0..handles.get()).filter_map(|index| session.map(|session| view! { <HandleView session placed index /> })).collect_view()}
        </div>
    }
}
