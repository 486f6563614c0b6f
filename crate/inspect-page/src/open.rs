//! Getting files in: the heading's buttons, the welcome screen, and what there is to say about a link.

use std::time::Duration;

use leptos::prelude::*;
use safelab_inspect::samples::{self, Sample};
use safelab_inspect::screen::Request;
use web_sys::{Event, HtmlInputElement, SubmitEvent};

use crate::address;
use crate::state::State;

#[component]
fn Pickers(state: State, verb: &'static str) -> impl IntoView {
    let pick = move |event: Event| {
        let input: HtmlInputElement = event_target(&event);
        if let Some(files) = input.files().filter(|files| files.length() > 0) {
            state.add_files(files.into());
        }
        input.set_value("");
    };
    view! {
        <label class="button" class:primary=verb == "Choose">{verb} " files" <input class="unseen" type="file" multiple on:change=pick /></label>
        <label class="button">{verb} " a folder" <input class="unseen" type="file" prop:webkitdirectory=true on:change=pick /></label>
    }
}

#[component]
fn CopyLink(state: State) -> impl IntoView {
    let (is_copied, uncopied) = (RwSignal::new(false), RwSignal::new(None::<String>));
    let copy = move |_| {
        state.track(async move {
            let url = address::url_of(&state.ask_text(Request::Link).await?);
            let has_worked = state.host().copy(&url).await.is_truthy();
            is_copied.try_set(has_worked);
            uncopied.try_set((!has_worked).then_some(url));
            set_timeout(move || _ = is_copied.try_set(false), Duration::from_secs(2));
            Ok(())
        });
    };
    view! {
        <button class="primary" on:click=copy>{move || if is_copied.get() { "Copied" } else { "Copy link" }}</button>
        {move || uncopied.get().map(|url| view! { <input class="manual" readonly aria-label="The link, to copy by hand" prop:value=url /> })}
    }
}

#[component]
pub fn Heading(state: State, is_open: Memo<bool>) -> impl IntoView {
    let title = move || match state.summary.read().benchmark.as_str() {
        "" => "Does the score hold up, and where does the model fail?".into(),
        name => format!("Inspecting {name}"),
    };
    view! {
        <div class="top">
            <h1>{title}</h1>
            <Show when=move || is_open.get()>
                <div class="buttons">
                    <CopyLink state />
                    <Pickers state verb="Add" />
                    <button on:click=move |_| state.export("report.json", Request::Report)>"Export the report"</button>
                    <button on:click=move |_| state.open("")>"Close"</button>
                </div>
            </Show>
        </div>
    }
}

#[component]
pub fn Banners(state: State, is_open: Memo<bool>) -> impl IntoView {
    let sample = move || {
        let sample = samples::ALL.iter().find(|sample| sample.id == state.get("sample"))?;
        Some(view! {
            <div class="banner">
                <span class="badge unsure">"synthetic"</span>
                <p>"Every model, task and number here is invented, so the verdicts say nothing about the paper. The real files are at " <a href=sample.url rel="noreferrer">{&sample.url["https://".len()..]}</a> "."</p>
            </div>
        })
    };
    let unchecked = move || {
        let view = state.view.get();
        let names: Vec<&str> = view.expected_files().into_iter().map(|file| file.1).collect();
        let text = format!(
            "For {}, the sender saw {}. A link cannot carry files: add {} to check.",
            view.get("run"),
            view.get("saw").replace('|', ", "),
            names.join(", ")
        );
        (!names.is_empty() && !is_open.get()).then(
            || view! { <div class="banner"><span class="badge unsure">"unchecked"</span><p>{text}</p></div> },
        )
    };
    let seal = move || {
        let (matches, text) = state.summary.read().seal.clone()?;
        let (class, word) = if matches { ("badge good", "match") } else { ("badge bad", "no match") };
        Some(view! { <div class="banner"><span class=class>{word}</span><p>{text}</p></div> })
    };
    let consent = move |url: String| {
        view! {
            <div class="banner"><p>"This link opens " <code>{url}</code></p><button class="primary" on:click=move |_| state.fetch()>"Fetch it"</button></div>
        }
    };
    let problems = Memo::new(move |_| {
        state.error.get().into_iter().chain(state.summary.read().problems.clone()).collect::<Vec<_>>()
    });
    view! {
        {sample}
        {unchecked}
        {seal}
        {move || state.awaited_url.get().map(consent)}
        <div class="banner faults" role="alert" tabindex="0" hidden=move || problems.read().is_empty()>
            {move || problems.get().into_iter().take(200).map(|problem| view! { <p>{problem}</p> }).collect_view()}
        </div>
        <div class="banner" hidden=move || state.progress.get().is_none()>
            <progress aria-label="Reading the files" value=move || state.progress.get()></progress>
            <button on:click=move |_| state.open("")>"Cancel"</button>
        </div>
    }
}

#[component]
pub fn Welcome(state: State) -> impl IntoView {
    let url = RwSignal::new(String::new());
    let fetch = move |event: SubmitEvent| {
        event.prevent_default();
        let mut view = safelab_inspect::View::default();
        view.set("url", url.get().trim());
        state.open(view.link().trim_start_matches("inspect?"));
        state.fetch();
    };
    let card = move |sample: &'static Sample| {
        view! {
            <li class="card">
                <h3><a href=format!("#/inspect?sample={}&{}", sample.id, sample.query)>{sample.title}</a></h3>
                <p>{sample.question}</p>
                <p class="help">"A synthetic sample. " <a href=sample.url rel="noreferrer">"The real " {sample.title} " files"</a></p>
            </li>
        }
    };
    view! {
        <section class="drop">
            <h2>"Drop files, folders or archives anywhere on this page"</h2>
            <p>"Scores are worked out again from the instances, and set beside those that the files state. Nothing is uploaded."</p>
            <div class="buttons"><Pickers state verb="Choose" /></div>
            <form class="buttons" on:submit=fetch>
                <input type="url" required aria-label="A file's URL" placeholder="https://…" on:input=move |event| url.set(event_target_value(&event)) />
                <button>"Open the URL"</button>
            </form>
            <p class="help">
                "The five benchmarks below, Inspect AI logs, AgentDojo, tau-bench, GSO, XSTest, SWE-bench, SWE-agent and mini-swe-agent trajectories, chat logs, and any CSV, JSONL or Parquet table."
            </p>
        </section>
        <h2>"Or try a paper's benchmark"</h2>
        <ul class="samples">{samples::ALL.iter().map(card).collect_view()}</ul>
    }
}
