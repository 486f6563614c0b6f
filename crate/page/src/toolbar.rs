//! What the run is doing, and the buttons that act on it as a whole.

use leptos::prelude::*;
use safelab_experiment::{Error, Likeness, Processor};
use safelab_figure::number;
use wasm_bindgen_futures::JsFuture;

use crate::browser;
use crate::host::host;
use crate::session::{Session, Status};
use crate::share::CopyLink;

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
                <button aria-pressed=move || session.pinned.read().is_some().to_string() disabled=move || running.get() && session.pinned.read().is_none()
                    title="Keep this run, to compare the next one with it" on:click=move |_| session.toggle_pin()>"Pin"</button>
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
                        {(replay.status == Likeness::Differs).then(|| original_build(session))}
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

/// Offers the release that made the link, if the link's revision is not this one and the host has kept it.
fn original_build(session: Session) -> impl IntoView {
    let (experiment, href) = (session.experiment.get_untracked(), RwSignal::new(None));
    if let Some(record) = experiment.record.as_ref().filter(|record| record.revision != session.spec.revision)
    {
        let (finding, link) =
            (JsFuture::from(host().find_release(&session.spec.id, record.revision)), experiment.link());
        wasm_bindgen_futures::spawn_local(async move {
            let folder = finding.await.ok().and_then(|folder| folder.as_string());
            href.try_set(folder.map(|folder| format!("./{folder}#/{link}")));
        });
    }
    move || href.get().map(|href| view! { <a class="button" href=href>"Open the build that made it"</a> })
}
