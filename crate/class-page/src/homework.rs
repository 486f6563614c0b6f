//! A student's side of homework: their own instance, its goals, and the link to hand back.

use leptos::prelude::*;
use safelab_experiment::Experiment;
use safelab_figure::number;
use safelab_lesson::{Goal, HandIn, Homework};
use safelab_page::excerpt::Excerpt;
use safelab_page::session::{Session, Status};
use safelab_page::share::CopyButton;
use safelab_page::{browser, catalogue};

use crate::lesson::Predictions;
use crate::memory::remembered;
use crate::{alert, state};

#[component]
pub fn HomeworkView(homework: Homework, predictions: Predictions) -> impl IntoView {
    let (student, answer, work) = (remembered("student"), remembered("answer"), remembered("settings"));
    let typed = RwSignal::new(student.get_untracked());
    let student_memo = Memo::new(move |_| student.get());
    let attempt = move || {
        let student = Some(student_memo.get()).filter(|student| !student.is_empty())?;
        Some(match homework.instance(&student) {
            Ok(instance) => {
                untrack(|| attempt(homework.clone(), instance, student, [answer, work], predictions))
                    .into_any()
            }
            Err(error) => alert(error).into_any(),
        })
    };
    let start = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        student.set(typed.read().trim().into());
    };
    view! {
        <div class="live">
            <form class="question" on:submit=start>
                <p><strong>"Homework. "</strong> "Your problem depends on your identifier, so use the one that your lecturer knows you by."</p>
                <div class="buttons">
                    <input aria-label="Your identifier" placeholder="your identifier" maxlength="60" required bind:value=typed />
                    <button>"Start"</button>
                </div>
            </form>
            {attempt}
        </div>
    }
}

fn attempt(
    homework: Homework,
    mut instance: Experiment,
    student: String,
    [answer, work]: [RwSignal<String>; 2],
    predictions: Predictions,
) -> impl IntoView {
    if let Ok(earlier) = Experiment::parse(&work.get_untracked(), catalogue()) {
        homework.changeable.iter().for_each(|key| _ = instance.set(key, earlier.text(key)));
    }
    let session = Session::new(instance, Signal::default());
    Effect::new(move || work.set(session.settings.get()));
    session.changeable.set_value(Some(homework.changeable.clone()));
    state::report(move || session.state());
    let goal = move |goal: Goal| {
        let text = goal.text();
        let standing =
            Memo::new(move |_| match session.report.get().filter(|_| session.status.get() == Status::Done) {
                Some(report) => (
                    Some(goal.is_met(&report)),
                    format!("now {}", goal.value(&report).map_or("undefined".into(), number)),
                ),
                None => (None, String::new()),
            });
        let met = move |wanted| move || standing.read().0 == Some(wanted);
        let word = move || standing.read().0.map_or("testing", |met| if met { "met" } else { "not met" });
        view! { <li><span class="badge" class:holds=met(true) class:fails=met(false)>{word}</span> <code>{text}</code> <span>{move || standing.get().1}</span></li> }
    };
    let text = Callback::new(move |()| {
        let guesses: Vec<String> = predictions
            .0
            .read_untracked()
            .iter()
            .map(|((step, _), guess)| format!("{step}: {guess:.20}"))
            .collect();
        let hand_in = HandIn {
            student: student.clone(),
            predictions: guesses.join("; "),
            answer: answer.get_untracked(),
        };
        Some(browser::url_of(&hand_in.link(session.sealed()?)))
    });
    view! {
        <ul class="goals">{homework.goals.into_iter().map(goal).collect_view()}</ul>
        <Excerpt session figures=homework.figures controls=homework.changeable />
        <div class="question">
            <label>{homework.question} <textarea rows="3" maxlength="600" bind:value=answer></textarea></label>
            <div class="buttons"><CopyButton label="Copy my hand-in link" text disabled=Signal::derive(move || session.status.get() != Status::Done) /></div>
            <p class="help">"The link holds your identifier, settings, predictions and answer. Send it to your lecturer, who will rerun it."</p>
        </div>
    }
}
