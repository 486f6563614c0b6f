//! `#/write`: a lesson's text beside its live preview.

use std::time::Duration;

use leptos::prelude::*;
use safelab_experiment::Error;
use safelab_lesson::{Lesson, without_notes};
use safelab_page::host::host;
use safelab_page::share::CopyButton;
use safelab_page::{browser, catalogue};
use wasm_bindgen::JsValue;
use web_sys::Storage;

use crate::lesson::Steps;
use crate::source::{Source, TextFile, query_of};
use crate::{alert, title};

const DRAFT_KEY: &str = "safelab lesson draft";
const PREVIEW_DELAY: Duration = Duration::from_millis(400);

fn storage() -> Option<Storage> {
    window().local_storage().ok().flatten()
}

/// What the editor opens with when the link names no lesson.
pub fn draft() -> String {
    let stored = storage().and_then(|storage| storage.get_item(DRAFT_KEY).ok().flatten());
    stored.unwrap_or_else(|| include_str!("../../../examples/lesson.md").into())
}

pub fn page(source: Source) -> AnyView {
    title("Write a lesson");
    // A copy of another lesson lives in the address alone, so that it cannot replace the draft.
    let is_draft = source.text == draft();
    let (text, good, problem) = (RwSignal::new(source.text), RwSignal::new(None), RwSignal::new(None));
    let refresh = move |edited: bool| {
        let text = text.get_untracked();
        // The last good preview stays up while the text is broken.
        problem.set(Lesson::parse(&text, catalogue()).map(|lesson| good.set(Some(lesson))).err());
        // The address holds the text too, so that it survives a reload where storage is blocked.
        if let (true, Ok(history)) = (edited, window().history()) {
            storage().filter(|_| is_draft).map(|storage| storage.set_item(DRAFT_KEY, &text));
            _ = history.replace_state_with_url(
                &JsValue::NULL,
                "",
                Some(&format!("#/write?{}", query_of(&text))),
            );
        }
    };
    refresh(false);
    Effect::new(move |earlier: Option<()>| {
        text.track();
        let edited = earlier.is_some();
        if let Ok(timer) = set_timeout_with_handle(move || refresh(edited), PREVIEW_DELAY) {
            on_cleanup(move || timer.clear());
        }
    });
    let lesson = Memo::new(move |_| good.get());
    let opened =
        Callback::new(move |read: Result<String, Error>| problem.set(read.map(|read| text.set(read)).err()));
    let for_students = Callback::new(move |()| {
        Some(browser::url_of(&format!("lesson?{}", query_of(&without_notes(&text.read_untracked())))))
    });
    let route = move |section: &'static str, suffix: &'static str| {
        move || format!("#/{section}?{}{suffix}", query_of(&text.read()))
    };
    view! {
        <main class="editor">
            <div class="writing">
                <h1>"Write a lesson"</h1>
                <div class="buttons">
                    <CopyButton label="Copy the students' link" text=for_students />
                    <button on:click=move |_| host().download("lesson.md", "text/markdown", &text.read())>"Save as a file"</button>
                    <TextFile label="Open…" opened />
                    <a class="button" href=route("lesson", "&present")>"Present"</a>
                    <a class="button" href=route("mark", "")>"Mark"</a>
                </div>
                <textarea aria-label="The lesson, in Markdown" spellcheck="false" bind:value=text></textarea>
                {move || problem.get().map(alert)}
                <p class="help">"The students' link leaves out your notes; the file keeps them. To fill a link: line, set up any lab and paste its address."</p>
            </div>
            <div class="lesson">
                {move || lesson.get().map(|lesson: Lesson| view! { <h2 class="preview-title">{lesson.title.clone()}</h2> <Steps lesson notes=true /> })}
            </div>
        </main>
    }
    .into_any()
}
