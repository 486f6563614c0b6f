//! Ways to take a result elsewhere.

use std::time::Duration;

use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use safelab_experiment::MAX_LINK_BYTES;
use wasm_bindgen_futures::JsFuture;

use crate::files::OpenSaved;
use crate::host::host;
use crate::session::{Session, Status};
use crate::{api, browser};

/// Copies what `text` gives, if it gives anything. Where there is no clipboard, it shows the text instead.
#[component]
pub fn CopyButton(
    #[prop(into)] label: Signal<&'static str>,
    text: Callback<(), Option<String>>,
    #[prop(optional, into)] disabled: Signal<bool>,
) -> impl IntoView {
    let (copied, manual) = (RwSignal::new(false), RwSignal::new(None::<String>));
    let copy = move |_| {
        let Some(text) = text.run(()) else { return };
        let writing = JsFuture::from(host().copy(&text));
        wasm_bindgen_futures::spawn_local(async move {
            let done = writing.await.is_ok_and(|done| done.is_truthy());
            copied.try_set(done);
            manual.try_set((!done).then_some(text));
            set_timeout(move || _ = copied.try_set(false), Duration::from_secs(2));
        });
    };
    view! {
        <button class="primary" disabled=disabled on:click=copy aria-live="polite">{move || if copied.get() { "Copied" } else { label.get() }}</button>
        {move || manual.get().map(|text| view! { <input class="manual" aria-label="Text to copy" readonly value=text /> })}
    }
}

/// An experiment with data, or with too long a link, is saved as a file instead.
#[component]
pub fn CopyLink(session: Session) -> impl IntoView {
    let needs_file = Memo::new(move |_| {
        !session.data.read().is_empty() || session.settings.read().len() + 400 > MAX_LINK_BYTES
    });
    let text = Callback::new(move |()| {
        if needs_file.get_untracked() {
            save(session);
            return None;
        }
        Some(browser::url_of(&session.link()))
    });
    view! { <CopyButton label=Signal::derive(move || if needs_file.get() { "Save file" } else { "Copy link" }) text /> }
}

fn save(session: Session) {
    let (names, contents) = (Array::new(), Array::new());
    for file in session.data.read_untracked().iter() {
        names.push(&file.name.as_str().into());
        contents.push(&Uint8Array::from(&file.bytes[..]));
    }
    host().save(&format!("{}.safelab.json", session.spec.id), &session.link(), &names, &contents);
}

#[component]
pub fn Share(session: Session) -> impl IntoView {
    let export = move |label: &'static str, extension: &'static str| {
        let write = move || {
            let (report, experiment) = (session.report.get_untracked()?, session.experiment.get_untracked());
            let text = match extension {
                "csv" => report.csv(&experiment),
                "bib" => report.citation(
                    &experiment,
                    &browser::url_of(&report.link),
                    js_sys::Date::new_0().get_full_year(),
                ),
                _ => js_sys::JSON::stringify(&api::to_js(&report).ok()?).ok()?.into(),
            };
            host().download(&format!("{}.{extension}", session.spec.id), "text/plain", &text);
            Some(())
        };
        view! { <button disabled=move || session.status.get() != Status::Done on:click=move |_| _ = write()>{label}</button> }
    };
    // These pages start from the link alone, so they cannot use the visitor's files.
    let tool = move |label: &'static str, route: &'static str| {
        let href = move || format!("#/{route}/{}", session.experiment.read().link());
        view! { <a class="button" hidden=move || !session.data.read().is_empty() href=href>{label}</a> }
    };
    view! {
        <details>
            <summary>"Sweep, present, export"</summary>
            <div class="buttons">{tool("Sweep", "sweep")} {tool("Present", "present")} {tool("Embed", "embed")}</div>
            <div class="buttons">{export("Per-seed CSV", "csv")} {export("JSON", "json")} {export("Citation", "bib")}</div>
            <div class="buttons">
                <button on:click=move |_| save(session)>"Save experiment"</button>
                <OpenSaved />
            </div>
        </details>
    }
}
