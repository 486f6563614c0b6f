//! Touching a panel: a click probes a point, and with a brush in hand, a stroke draws.

use std::sync::Arc;

use leptos::prelude::*;
use safelab_experiment::{Error, MAX_LINK_BYTES};
use safelab_figure::{Brush, Drawing, Figure, Mark, Point, svg};
use web_sys::{Element, KeyboardEvent, MouseEvent, PointerEvent};

use super::panel::Placed;
use crate::browser;
use crate::controls::tidy;
use crate::session::Session;

/// What a copied link adds to the settings: its checksum, record and view.
const SEAL_BYTES: usize = 700;

#[derive(Clone, Copy)]
pub struct Pen {
    /// With none in hand, a finger on the panel scrolls the page.
    brush: RwSignal<Option<Brush>>,
    is_full: RwSignal<bool>,
}

impl Pen {
    pub fn new() -> Self {
        Self { brush: RwSignal::new(None), is_full: RwSignal::new(false) }
    }

    /// Adds a point to the last stroke, or starts a new stroke with it.
    fn mark(self, session: Session, drawing: &Drawing, point: Point, starts: bool) {
        let Some(brush) = self.brush.get_untracked() else { return };
        let result = session.edit(|experiment| {
            let (old, cell) = (experiment.text(&drawing.key), drawing.write(point));
            let new = match starts {
                true => format!("{old}{}{}{cell}", if old.is_empty() { "" } else { "." }, brush.letter),
                false if old.ends_with(&cell) => return Ok(()),
                false => format!("{old}{cell}"),
            };
            experiment.set(&drawing.key, &new)?;
            if experiment.link().len() + SEAL_BYTES > MAX_LINK_BYTES { Err(Error::Cancelled) } else { Ok(()) }
        });
        self.is_full.set(result.is_err());
    }
}

#[component]
pub fn Brushes(session: Session, figure: RwSignal<Arc<Figure>>, pen: Pen) -> impl IntoView {
    let drawing = Memo::new(move |_| figure.read().panels.iter().find_map(|panel| panel.drawing.clone()));
    let theme = browser::theme();
    let tool = move |brush: Option<Brush>| {
        let name = brush.as_ref().map_or("Inspect".into(), |brush| brush.name.clone());
        let swatch =
            brush.as_ref().map(|brush| svg::swatch(&Mark::dots(brush.ink, []).size(5.0), theme.get()));
        let held = brush.clone();
        view! {
            <button class="chip" aria-pressed=move || (*pen.brush.read() == held).to_string() on:click=move |_| pen.brush.set(brush.clone())>
                <span aria-hidden="true" inner_html=swatch.unwrap_or_default()></span> {name}
            </button>
        }
    };
    move || {
        let Drawing { key, brushes, .. } =
            drawing.get().filter(|drawing| session.may_change(&drawing.key))?;
        let key = StoredValue::new(key);
        let text = move || session.experiment.read().text(&key.read_value()).to_owned();
        let set = move |text: &str| {
            pen.is_full.set(false);
            _ = session.set(&key.read_value(), text);
        };
        Some(view! {
            <div class="brushes" role="group" aria-label="Drawing tools">
                {[None].into_iter().chain(brushes.into_iter().map(Some)).map(tool).collect_view()}
                <button class="quiet" disabled=move || text().is_empty() on:click=move |_| set(text().rsplit_once('.').unwrap_or_default().0)>"Undo"</button>
                <button class="quiet" disabled=move || text().is_empty() on:click=move |_| set("")>"Clear"</button>
                {move || pen.is_full.get().then(|| view! { <p class="refusal" role="alert">"The drawing fills a whole link. Undo a stroke to go on."</p> })}
            </div>
        })
    }
}

/// Lies over the plotting area, and takes the pointer and the keyboard.
#[component]
pub fn Surface(session: Session, placed: Placed, pen: Pen) -> impl IntoView {
    let (cursor, down) = (RwSignal::new(None::<Point>), RwSignal::new(false));
    let drawing =
        Memo::new(move |_| placed.panel.read().drawing.clone().filter(|_| pen.brush.read().is_some()));
    let point_at =
        move |event: &MouseEvent| Some(placed.layout.get_untracked()?.value(placed.pointer(event)?));
    let visit = move |point: Point| {
        cursor.set(Some(point));
        if let (true, Some(drawing)) = (down.get_untracked(), drawing.get_untracked()) {
            pen.mark(session, &drawing, point, false);
        }
    };
    let touch =
        move |point: Point| match (drawing.get_untracked(), placed.panel.read_untracked().probe.clone()) {
            (Some(drawing), _) => {
                down.set(true);
                pen.mark(session, &drawing, point, true);
            }
            (None, Some(key)) => session.set_view(
                &key,
                point.map(|part| tidy(part.into(), 3).parse().unwrap_or(0f64).to_string()).join(","),
            ),
            (None, None) => {}
        };
    let press = move |event: PointerEvent| {
        if drawing.read_untracked().is_some() && event.button() == 0 {
            _ = event_target::<Element>(&event).set_pointer_capture(event.pointer_id());
            point_at(&event).map(touch);
        }
    };
    let click = move |event: MouseEvent| {
        _ = point_at(&event).filter(|_| drawing.read_untracked().is_none()).map(touch)
    };
    let plot = move |part: usize| placed.layout.get().map_or(0.0, |layout| layout.plot()[part]);
    let key = move |event: KeyboardEvent| {
        let centre =
            || Some(placed.layout.get_untracked()?.value([plot(0) + plot(2) / 2.0, plot(1) + plot(3) / 2.0]));
        let Some(here) = cursor.get_untracked().or_else(centre) else { return };
        if matches!(event.key().as_str(), " " | "Enter") {
            event.prevent_default();
            cursor.set(Some(here));
            if down.get_untracked() { down.set(false) } else { touch(here) }
        } else if let Some(next) = placed.nudge(here, &event) {
            visit(next);
        }
    };
    let diameter = move || {
        let radius = pen.brush.get().filter(|_| drawing.read().is_some()).zip(placed.layout.get());
        format!(
            "{}px",
            radius.map_or(10.0, |(brush, layout)| 2.0 * (layout.x.pixel(brush.radius) - layout.x.pixel(0.0)))
        )
    };
    let help = move || match drawing.read().is_some() {
        true => "Drawing area. Arrow keys move the brush, and Space lowers or lifts it.",
        false => "Arrow keys move a cursor, and Space inspects the point under it.",
    };
    let px = move |part| move || format!("{}px", plot(part));
    view! {
        <div class="surface" class:drawing=move || drawing.read().is_some() tabindex="0" role="application" aria-label=help
            style:left=px(0) style:top=px(1) style:width=px(2) style:height=px(3)
            on:pointerdown=press on:pointermove=move |event| _ = point_at(&event).map(visit) on:click=click on:keydown=key
            on:lostpointercapture=move |_| down.set(false) on:blur=move |_| down.set(false)></div>
        <div class="cursor" hidden=move || cursor.read().is_none() style:width=diameter style:height=diameter
            style:left=move || placed.css(cursor.get().unwrap_or_default(), 0) style:top=move || placed.css(cursor.get().unwrap_or_default(), 1)></div>
    }
}
