//! Where a lesson comes from: `id=` for one of ours, `text=` for one packed into the link, or `url=`.

use leptos::prelude::*;
use safelab_experiment::{Error, Saved};
use safelab_lesson::{BUILT_IN, MAX_LESSON_BYTES, pack, unpack};
use safelab_page::files;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{HtmlInputElement, Response, TextDecoder, UrlSearchParams};

use crate::{refused, title};

#[derive(Clone)]
pub struct Source {
    pub text: String,
    pub presenting: bool,
}

/// The query that opens this text again.
pub fn query_of(text: &str) -> String {
    match BUILT_IN.iter().find(|(_, known)| *known == text) {
        Some((id, _)) => format!("id={id}"),
        None => format!("text={}", pack(text)),
    }
}

pub async fn fetch(url: &str) -> Result<String, Error> {
    let failed = |_| {
        Error::Input(format!(
            "cannot fetch {url}: it may be offline, or its host may not let other sites read it"
        ))
    };
    let response: Response = JsFuture::from(window().fetch_with_str(url)).await.map_err(failed)?.into();
    let length =
        response.headers().get("content-length").ok().flatten().and_then(|length| length.parse().ok());
    if !response.ok() || length > Some(MAX_LESSON_BYTES) {
        let cause = if response.ok() {
            "it is too large for a lesson".into()
        } else {
            format!("its host answered {}", response.status())
        };
        return Err(Error::Input(format!("cannot fetch {url}: {cause}")));
    }
    Ok(JsFuture::from(response.text().map_err(failed)?)
        .await
        .map_err(failed)?
        .as_string()
        .unwrap_or_default())
}

#[component]
pub fn WithLesson(
    query: String,
    show: fn(Source) -> AnyView,
    #[prop(optional)] fallback: Option<String>,
) -> impl IntoView {
    let parameters = UrlSearchParams::new_with_str(&query).unwrap_throw();
    let presenting = parameters.has("present");
    let built_in = |id: String| {
        let found = BUILT_IN.iter().find(|(known, _)| *known == id).map(|(_, text)| (*text).to_owned());
        found.ok_or_else(|| {
            Error::value(
                "id",
                &id,
                &format!("one of {}", BUILT_IN.iter().map(|(id, _)| *id).collect::<Vec<_>>().join(", ")),
            )
        })
    };
    let known =
        parameters.get("id").map(built_in).or_else(|| parameters.get("text").map(|packed| unpack(&packed)));
    let url = parameters.get("url");
    let nothing = || fallback.ok_or_else(|| Error::Input("the link names no lesson: open one first".into()));
    let text = RwSignal::new(known.or_else(|| url.is_none().then(nothing)));
    let url = StoredValue::new(url.unwrap_or_default());
    // A link alone must not make the browser contact another host.
    let load = move |_| {
        let url = url.get_value();
        spawn_local(async move { _ = text.try_set(Some(fetch(&url).await)) });
    };
    move || match text.get() {
        Some(Ok(text)) => untrack(|| show(Source { text, presenting })),
        Some(Err(error)) => refused(error),
        None => {
            title("Open a lesson");
            view! {
                <main class="refused">
                    <h1>"Open this lesson?"</h1>
                    <p>"It will be fetched from " <code>{url.get_value()}</code></p>
                    <p><button class="primary" on:click=load>"Fetch and open"</button></p>
                </main>
            }
            .into_any()
        }
    }
}

/// A button that reads a text file, as UTF-16 if it starts with that byte-order mark.
#[component]
pub fn TextFile(label: &'static str, opened: Callback<Result<String, Error>>) -> impl IntoView {
    let pick = move |event| {
        let input: HtmlInputElement = event_target(&event);
        let Some(file) = input.files().and_then(|list| list.item(0)) else { return };
        input.set_value("");
        spawn_local(async move {
            let decode = |bytes: Vec<u8>| {
                let encoding = if bytes.starts_with(&[0xFF, 0xFE]) { "utf-16le" } else { "utf-8" };
                TextDecoder::new_with_label(encoding)
                    .and_then(|decoder| decoder.decode_with_u8_array(&bytes))
                    .unwrap_throw()
            };
            opened.try_run(files::read(&file, Saved::MAX_BYTES).await.map(|file| decode(file.bytes)));
        });
    };
    view! { <label class="button">{label} <input class="unseen" type="file" on:change=pick /></label> }
}
