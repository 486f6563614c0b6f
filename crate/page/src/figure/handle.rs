//! A point of a figure that is dragged, or moved with the arrow keys, to change settings.

use leptos::prelude::*;
use safelab_experiment::Kind;
use safelab_figure::{Layout, Point};
use web_sys::{Element, PointerEvent};

use super::panel::Placed;
use crate::controls::tidy;
use crate::session::Session;

#[component]
pub fn HandleView(session: Session, placed: Placed, index: usize) -> impl IntoView {
    let handle = Memo::new(move |_| placed.panel.read().handles.get(index).cloned());
    // The layout at the start of a drag, so that axes which follow the setting cannot feed back into it.
    let grip = RwSignal::new(None::<Layout>);
    let at = RwSignal::new([0.0; 2]);
    Effect::new(move || {
        if let (None, Some(handle)) = (grip.get(), handle.get()) {
            at.set(handle.at);
        }
    });
    let move_to = move |mut point: Point| {
        let handle = handle.get_untracked()?;
        // Short of the reach by more than rounding can add.
        let excess =
            handle.reach.map_or(1.0, |reach| libm::hypotf(point[0], point[1]) / (0.993 * reach)).max(1.0);
        point = point.map(|part| part / excess);
        // With one setting, the handle slides along the only direction that changes it.
        if let [binding] = handle.bindings.as_slice() {
            let ([wx, wy], [x, y]) = (binding.weights, handle.at);
            let along = (wx * (point[0] - x) + wy * (point[1] - y)) / (wx * wx + wy * wy);
            point = [x + along * wx, y + along * wy];
        }
        at.set(point);
        let moved = session.edit(|experiment| {
            for binding in &handle.bindings {
                let Kind::Number(range) = &session.spec.setting(&binding.key)?.kind else { continue };
                let value = f64::from(binding.weights[0] * point[0] + binding.weights[1] * point[1]);
                let value = value.clamp(range.limits[0], range.limits[1]);
                experiment.set(
                    &binding.key,
                    &if range.whole { value.round().to_string() } else { tidy(value, 3) },
                )?;
            }
            Ok(())
        });
        moved.ok()
    };
    let press = move |event: PointerEvent| {
        _ = event_target::<Element>(&event).set_pointer_capture(event.pointer_id());
        grip.set(placed.layout.get_untracked());
    };
    let drag = move |event: PointerEvent| {
        if let (Some(layout), Some(pixel)) = (grip.get_untracked(), placed.pointer(&event)) {
            move_to(layout.value(pixel));
        }
    };
    let label = move || handle.get().map(|handle| handle.label).unwrap_or_default();
    let coordinate = move |axis: usize| match grip.get() {
        Some(layout) => format!("{}px", layout.pixel(at.get())[axis]),
        None => placed.css(at.get(), axis),
    };
    view! {
        <button class="handle" hidden=move || handle.get().is_some_and(|handle| !handle.bindings.iter().all(|binding| session.may_change(&binding.key))) data-label=label aria-label=move || format!("Move {} by dragging or with the arrow keys", label())
            style:left=move || coordinate(0) style:top=move || coordinate(1)
            on:pointerdown=press on:pointermove=drag on:lostpointercapture=move |_| grip.set(None)
            on:keydown=move |event| _ = placed.nudge(at.get_untracked(), &event).and_then(move_to)>
            {move || Some(label()).filter(|label| label.chars().count() <= 2)}
        </button>
    }
}
