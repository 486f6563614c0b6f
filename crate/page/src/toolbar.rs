//! What the run is doing, and the buttons that act on it as a whole.

use std::time::Duration;

use leptos::prelude::*;
use safelab_experiment::{Error, MAX_LINK_BYTES, Processor, Saved};
use safelab_figure::number;
use wasm_bindgen_futures::JsFuture;

use crate::browser;
use crate::session::{Session, Status};

#[component]
pub fn Toolbar(session: Session) -> impl IntoView {
    let new_seed = move |_| {
        // Six digits are plenty, and keep the link short.
        let seed = getrandom::u32().unwrap_or_default() % 1_000_000;
        _ = session.set("seed", &seed.to_string());
    };
    let running = Memo::new(move |_| matches!(session.status.get(), Status::Running(_)));
    let share = move || if let Status::Running(share) = session.status.get() { share } else { 0.0 };
    let standing = move || match (session.status.get(), session.report.get()) {
        (Status::Done, Some(report)) if report.backend == Processor::Cpu => "Ran on your CPU",
        (Status::Done, _) => "Ran on your GPU",
        (Status::Running(_), _) => "Running…",
        (Status::Failed(_), _) => "Not run",
    };
    let digest =
        move || session.report.get().filter(|_| session.status.get() == Status::Done)?.digest.clone();
    view! {
        <div class="toolbar">
            <div class="buttons">
                <CopyLink session />
                <button on:click=move |_| session.replay() title="Recompute with the same seeds, and compare">"Replay"</button>
                <button on:click=new_seed>"New seed"</button>
            </div>
            <div class="standing">
                <span data-testid="backend">{standing}</span>
                <code title="A hash of every result">{digest}</code>
                <progress aria-label="Progress" hidden=move || !running.get() value=share></progress>
                <button class="quiet" hidden=move || !running.get() on:click=move |_| session.stop()>"Stop"</button>
            </div>
        </div>
    }
}

#[component]
fn CopyLink(session: Session) -> impl IntoView {
    let (copied, manual) = (RwSignal::new(false), RwSignal::new(None::<String>));
    let copy = move |_| {
        let link = session.link();
        if link.len() > MAX_LINK_BYTES || !session.data.read_untracked().is_empty() {
            return save(session);
        }
        let url = browser::url_of(&link);
        // Only a secure page has a clipboard, and a frame may be denied it.
        let writing = window()
            .is_secure_context()
            .then(|| JsFuture::from(window().navigator().clipboard().write_text(&url)));
        leptos::task::spawn_local(async move {
            let done = match writing {
                Some(writing) => writing.await.is_ok(),
                None => false,
            };
            copied.try_set(done);
            manual.try_set((!done).then_some(url));
            set_timeout(move || _ = copied.try_set(false), Duration::from_secs(2));
        });
    };
    Effect::new(move || {
        session.experiment.track();
        manual.set(None);
    });
    let label = move || match (session.data.read().is_empty(), copied.get()) {
        (false, _) => "Save with data",
        (true, true) => "Copied",
        (true, false) => "Copy link",
    };
    view! {
        <button class="primary" on:click=copy aria-live="polite">{label}</button>
        {move || manual.get().map(|url| view! { <input class="manual" aria-label="Link to copy" readonly value=url /> })}
    }
}

pub fn save(session: Session) {
    let saved = Saved { link: session.link(), data: session.data.read_untracked().to_vec() };
    browser::download(&format!("{}.safelab.json", session.spec.id), "application/json", &saved.to_json());
}

/// Says why there is no result, or how the result compares with the link's.
#[component]
pub fn Banner(session: Session) -> impl IntoView {
    let settled =
        Memo::new(move |_| Some(session.status.get()).filter(|status| !matches!(status, Status::Running(_))));
    move || match settled.get()? {
        Status::Failed(error) => Some(problem(session, error).into_any()),
        _ => {
            let report = session.report.get()?;
            let fallback = report
                .fallback
                .clone()
                .map(|text| view! { <div class="banner" role="status"><p>{text}</p></div> });
            let replay = report.replay.clone().map(|replay| {
                let word = replay.status.word();
                view! {
                    <div class="banner" role="status">
                        <span class=format!("badge {word}") data-testid="replay">{word}</span>
                        <p>{replay.reason}</p>
                    </div>
                }
            });
            Some((replay, fallback).into_any())
        }
    }
}

fn problem(session: Session, error: Error) -> impl IntoView {
    let button = |label| view! { <button on:click=move |_| session.confirm()>{label}</button> };
    let (text, action) = match error {
        Error::Unconfirmed { seconds } => {
            let minutes = number((seconds / 6.0).round() / 10.0);
            (
                format!("This experiment may take about {minutes} minutes on this device."),
                Some(button("Run it")),
            )
        }
        Error::Cancelled => ("Stopped. The figures are incomplete.".into(), Some(button("Resume"))),
        _ if error.is_bad_input() => (browser::sentence(&error), None),
        _ => (browser::sentence(&error), Some(button("Try again"))),
    };
    view! { <div class="banner problem" role="alert"><p>{text}</p> {action}</div> }
}
