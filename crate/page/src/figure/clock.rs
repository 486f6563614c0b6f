//! A figure's animation: play, pause and scrub.

use std::sync::Arc;

use js_sys::Date;
use leptos::prelude::*;
use safelab_figure::{Animation, Figure, number};

use crate::browser;

/// The last frame is the result, so it is held for this share of a pass.
const REST: f32 = 0.45;
const SLIDER_STEPS: f32 = 200.0;

#[derive(Clone, Copy)]
pub struct Clock {
    animation: Memo<Option<Animation>>,
    /// Runs from 0 to `1 + REST`.
    position: RwSignal<f32>,
    phase: Memo<f32>,
    playing: RwSignal<bool>,
}

impl Clock {
    pub fn new(figure: RwSignal<Arc<Figure>>, visible: ReadSignal<bool>) -> Self {
        let still = browser::matches("(prefers-reduced-motion: reduce)");
        let animation = Memo::new(move |_| figure.read().animation.clone());
        let (position, playing) = (RwSignal::new(if still { 1.0 } else { 0.0 }), RwSignal::new(!still));
        Effect::new(move |_| {
            let seconds = animation.read().as_ref().filter(|_| playing.get() && visible.get())?.seconds;
            let (before, then) = (position.get(), Date::now());
            let tick = move || {
                position
                    .set((before + (Date::now() - then).min(100.0) as f32 / 1000.0 / seconds) % (1.0 + REST))
            };
            let frame = request_animation_frame_with_handle(tick).ok()?;
            on_cleanup(move || frame.cancel());
            Some(())
        });
        // A figure being edited shows its result, not the way there.
        Effect::new(move |seen: Option<bool>| {
            if seen == Some(true) && playing.get_untracked() && browser::is_pointer_down() {
                position.set(1.0);
            }
            !figure.read().id.is_empty()
        });
        Self { animation, position, phase: Memo::new(move |_| position.get().min(1.0)), playing }
    }

    /// The share of the animation that has passed.
    pub fn phase(self) -> f32 {
        if self.animation.read().is_some() { self.phase.get() } else { 1.0 }
    }
}

#[component]
pub fn PlayButton(playing: RwSignal<bool>, #[prop(into)] what: Signal<String>) -> impl IntoView {
    let label = move || format!("{} {}", if playing.get() { "Pause" } else { "Play" }, what.get());
    view! { <button class="icon play" class:playing=playing aria-label=label on:click=move |_| playing.update(|on| *on = !*on)></button> }
}

#[component]
pub fn ClockInputs(clock: Clock) -> impl IntoView {
    let label =
        Signal::derive(move || clock.animation.get().map(|animation| animation.label).unwrap_or_default());
    let reading = move || {
        let [start, end] = clock.animation.read().as_ref()?.span;
        let fineness = if (end - start).abs() < 5.0 { 100.0 } else { 10.0 };
        Some(number(
            f64::from((start + (end - start) * clock.phase()) * fineness).round() / f64::from(fineness),
        ))
    };
    let scrub = move |event| {
        clock.playing.set(false);
        clock.position.set(event_target_value(&event).parse().unwrap_or(0.0) / SLIDER_STEPS);
    };
    view! {
            <div class="input" hidden=move || clock.animation.read().is_none()>
                <PlayButton playing=clock.playing what=label />
                <label><span>{label}</span> <input type="range" min="0" max=SLIDER_STEPS prop:value=move || clock.phase() * SLIDER_STEPS on:input=scrub /></label>
                <span class="readout">{reading}</span>
            </div>
    }
}
