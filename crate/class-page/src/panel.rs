//! A live panel in a lesson. If it has a question, it stays dark until the student has committed to an answer.

use leptos::prelude::*;
use safelab_lesson::{Panel, Question, read_number};
use safelab_page::browser;
use safelab_page::excerpt::Excerpt;
use safelab_page::session::{Session, Status};

use crate::lesson::{Place, Predictions};
use crate::state;

#[component]
pub fn PanelView(panel: Panel, place: Place, predictions: Predictions) -> impl IntoView {
    let question = panel.question.clone().map(|question| {
        let options = question.subject.options(Some(&panel.experiment));
        (question, options)
    });
    after_prediction(question, place, predictions, move |guess| running(panel.clone(), guess).into_any())
}

/// Shows `content` once it is in view and the question, with its options, has an answer.
pub fn after_prediction(
    question: Option<(Question, Vec<(String, String)>)>,
    place: Place,
    predictions: Predictions,
    content: impl Fn(String) -> AnyView + Send + 'static,
) -> impl IntoView {
    let (node, is_asked) = (NodeRef::new(), question.is_some());
    let near = browser::watch_visibility(node, "200px");
    let guess = Memo::new(move |_| predictions.0.read().get(&place).cloned());
    let due = Memo::new(move |was: Option<&bool>| {
        was == Some(&true) || (near.get() && (!is_asked || guess.read().is_some()))
    });
    let question = question.map(|(question, options)| {
        ask(question, options, guess, move |text| _ = predictions.0.write().insert(place, text))
    });
    view! {
        <div class="live" node_ref=node>
            {question}
            {move || due.get().then(|| untrack(|| content(guess.get().unwrap_or_default())))}
        </div>
    }
}

/// What was found, beside what the student guessed.
pub fn outcome(guess: &str, (found, right): (String, bool)) -> impl IntoView + use<> {
    let opening = match (guess.is_empty(), right) {
        (true, _) => "",
        (_, true) => "As you predicted. ",
        (_, false) => "Not what you predicted. ",
    };
    view! { <p class="outcome" class:right=right role="status">{format!("{opening}{found}")}</p> }
}

fn ask(
    question: Question,
    options: Vec<(String, String)>,
    guess: Memo<Option<String>>,
    commit: impl Fn(String) + Copy + Send + 'static,
) -> impl IntoView {
    let (typed, closed) =
        (RwSignal::new(guess.get_untracked().unwrap_or_default()), move || guess.read().is_some());
    let option = |(value, name): (String, String)| {
        let chosen = Some(value.clone());
        view! { <button aria-pressed=move || (guess.get() == chosen).to_string() disabled=closed on:click=move |_| commit(value.clone())>{name}</button> }
    };
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        commit(typed.read().trim().into());
    };
    let number = options.is_empty().then(|| {
        view! {
            <form class="buttons" on:submit=submit>
                <input aria-label="Your prediction" placeholder="a number" disabled=closed bind:value=typed />
                <button class="primary" disabled=move || closed() || read_number(&typed.read()).is_none()>"Run it"</button>
            </form>
        }
    });
    view! {
        <div class="question">
            <p><strong>"Predict. "</strong> {question.text}</p>
            <div class="buttons">{options.into_iter().map(option).collect_view()} {number}</div>
        </div>
    }
}

fn running(Panel { experiment, figures, controls, question }: Panel, guess: String) -> impl IntoView {
    let session = Session::new(experiment.clone(), Signal::default());
    state::report(move || session.state());
    let (asked, guess) = (session.settings.get_untracked(), StoredValue::new(guess));
    // The answer is about the panel as it was set, so it stays when the student goes on to change things.
    let found = Memo::new(move |earlier: Option<&Option<(String, bool)>>| {
        earlier.cloned().flatten().or_else(|| {
            let report = session
                .report
                .get()
                .filter(|_| session.status.get() == Status::Done && session.settings.get() == asked)?;
            Some(question.as_ref()?.subject.compare(&experiment, &report, &guess.read_value()))
        })
    });
    view! {
        {move || found.get().map(|found| outcome(&guess.read_value(), found))}
        <Excerpt session figures controls />
    }
}
