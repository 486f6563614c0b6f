//! `#/lessons`

use leptos::prelude::*;
use safelab_experiment::Error;
use safelab_lesson::{BUILT_IN, Lesson};
use safelab_page::catalogue;

use crate::source::{TextFile, query_of};
use crate::{alert, title};

pub fn page() -> AnyView {
    title("Lessons");
    let card = |(id, text): (&str, &str)| {
        let lesson = Lesson::parse(text, catalogue()).ok()?;
        let homework = if lesson.homework().is_some() { ", with homework" } else { "" };
        Some(view! {
            <li>
                <a href=format!("#/lesson?id={id}")>
                    <h2>{format!("{} minutes{homework}", lesson.minutes())}</h2>
                    <p>{lesson.title}</p>
                </a>
            </li>
        })
    };
    let (problem, url) = (RwSignal::new(None), RwSignal::new(String::new()));
    let opened = Callback::new(move |text: Result<String, Error>| {
        let checked = text.and_then(|text| Lesson::parse(&text, catalogue()).map(|_| query_of(&text)));
        problem.set(checked.map(|query| location().set_hash(&format!("/lesson?{query}"))).err());
    });
    let from_url = move || format!("#/lesson?url={}", js_sys::encode_uri_component(url.read().trim()));
    view! {
        <main class="gallery">
            <h1>"Predict, then run."</h1>
            <p class="lede">"Each step sets up an experiment and asks what you expect before it shows you. No step assumes that you have read the paper."</p>
            <ul class="cards">{BUILT_IN.iter().copied().map(card).collect_view()}</ul>
            <ul class="promises">
                <li>
                    <h2>"Write your own"</h2>
                    <p>"A lesson is Markdown with maths, live figures and, if you like, homework that marks itself."</p>
                    <p class="buttons"><a class="button primary" href="#/write">"Open the editor"</a></p>
                </li>
                <li>
                    <h2>"Open one that you were given"</h2>
                    <p class="buttons">
                        <TextFile label="From a file…" opened />
                        <input type="url" aria-label="A lesson's address" placeholder="https://…/lesson.md" bind:value=url />
                        <a class="button" href=from_url>"From this address"</a>
                    </p>
                    {move || problem.get().map(alert)}
                </li>
            </ul>
        </main>
    }
    .into_any()
}
