//! A lesson: as an article for a student, or one step at a time for a projector.

use std::collections::BTreeMap;

use leptos::ev;
use leptos::prelude::*;
use safelab_lesson::{Lesson, Part, Step};
use safelab_page::catalogue;
use web_sys::Element;

use crate::homework::HomeworkView;
use crate::memory::{Taking, remembered};
use crate::panel::PanelView;
use crate::source::{Source, query_of};
use crate::{inspection, refused, title};

/// A question's step, and its place in that step.
pub type Place = (usize, usize);

/// What the student has predicted. A panel with a question runs only once it has an entry here.
#[derive(Clone, Copy, Default)]
pub struct Predictions(pub RwSignal<BTreeMap<Place, String>>);

pub fn page(source: Source) -> AnyView {
    let lesson = match Lesson::parse(&source.text, catalogue()) {
        Ok(lesson) => lesson,
        Err(error) => return refused(error),
    };
    title(&lesson.title);
    let query = query_of(&source.text);
    if source.presenting {
        return slides(lesson, &query).into_any();
    }
    provide_context(Taking(query.clone()));
    let mark = lesson
        .homework()
        .map(|_| view! { <a class="button" href=format!("#/mark?{query}")>"Mark the homework"</a> });
    view! {
        <main class="lesson">
            <h1>{lesson.title.clone()}</h1>
            <Steps lesson notes=false />
            <p class="buttons for-teachers">
                <span class="help">"Teaching this?"</span>
                <a class="button" href=format!("#/lesson?{query}&present")>"Present it"</a>
                <a class="button" href=format!("#/write?{query}")>"Edit a copy"</a>
                {mark}
            </p>
        </main>
    }
    .into_any()
}

#[component]
pub fn Steps(lesson: Lesson, notes: bool) -> impl IntoView {
    let stored = remembered("predictions");
    let earlier: Vec<(Place, String)> = serde_json::from_str(&stored.get_untracked()).unwrap_or_default();
    let predictions = Predictions(RwSignal::new(earlier.into_iter().collect()));
    Effect::new(move || stored.set(serde_json::json!(Vec::from_iter(predictions.0.get())).to_string()));
    lesson
        .steps
        .into_iter()
        .enumerate()
        .map(|(index, each)| step(index, each, predictions, notes.into()))
        .collect_view()
}

fn step(index: usize, step: Step, predictions: Predictions, notes: Signal<bool>) -> impl IntoView {
    let part = |(place, part)| match part {
        Part::Prose(html) => view! { <div class="prose" inner_html=html></div> }.into_any(),
        Part::Notes(html) => {
            view! { <div class="prose instructor" hidden=move || !notes.get() inner_html=html></div> }
                .into_any()
        }
        Part::Panel(panel) => view! { <PanelView panel place=(index, place) predictions /> }.into_any(),
        Part::Inspection(inspection) => inspection::view(inspection, (index, place), predictions).into_any(),
        Part::Homework(homework) => view! { <HomeworkView homework predictions /> }.into_any(),
    };
    let timing = step.minutes.map(|minutes| view! { <small>{format!(" {minutes} min")}</small> });
    view! {
        <section class="step">
            {(!step.title.is_empty()).then(|| view! { <h2>{step.title} {timing}</h2> })}
            {step.parts.into_iter().enumerate().map(part).collect_view()}
        </section>
    }
}

/// A clicker sends Page Down and Page Up, or the arrows. Forward first runs a waiting question, then moves on.
fn slides(lesson: Lesson, query: &str) -> impl IntoView + use<> {
    let (current, notes, predictions) = (RwSignal::new(0usize), RwSignal::new(false), Predictions::default());
    let (count, heading, steps) = (lesson.steps.len(), lesson.title, StoredValue::new(lesson.steps));
    let forward = move || {
        let index = current.get();
        let asks = |(place, part): (usize, &Part)| part.question().map(|_| (index, place));
        let waiting = steps.read_value()[index]
            .parts
            .iter()
            .enumerate()
            .filter_map(asks)
            .find(|place| !predictions.0.read().contains_key(place));
        match waiting {
            Some(place) => _ = predictions.0.write().insert(place, String::new()),
            None if index + 1 < count => current.set(index + 1),
            None => {}
        }
    };
    let back = move || current.update(|index| *index = index.saturating_sub(1));
    let keys = window_event_listener(ev::keydown, move |event| {
        let in_control = event_target::<Element>(&event)
            .matches("input, select, textarea, .handle, .surface")
            .unwrap_or(false);
        match (event.key().as_str(), in_control) {
            ("PageDown", _) | ("ArrowRight", false) => forward(),
            ("PageUp", _) | ("ArrowLeft", false) => back(),
            ("n", false) => notes.update(|shown| *shown = !*shown),
            _ => return,
        }
        event.prevent_default();
    });
    on_cleanup(move || keys.remove());
    let schedule = move || {
        let before: u32 = steps.read_value()[..current.get()].iter().filter_map(|step| step.minutes).sum();
        format!("Step {} of {count}, due at minute {before}", current.get() + 1)
    };
    let slide = move || {
        let index = current.get();
        window().scroll_to_with_x_and_y(0.0, 0.0);
        untrack(|| step(index, steps.read_value()[index].clone(), predictions, notes.into()))
    };
    view! {
        <main class="lesson projected">
            <h1 class:unseen=move || current.get() != 0>{heading}</h1>
            {slide}
            <div class="buttons remote">
                <button on:click=move |_| back()>"Back"</button>
                <button class="primary" on:click=move |_| forward()>"Next"</button>
                <button aria-pressed=move || notes.get().to_string() on:click=move |_| notes.update(|shown| *shown = !*shown)>"Answers (N)"</button>
                <span class="help" role="status">{schedule}</span>
                <a class="button" href=format!("#/lesson?{query}")>"Leave"</a>
            </div>
        </main>
    }
}
