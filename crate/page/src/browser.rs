//! Small bridges from the browser to signals, and back.

use js_sys::Array;
use leptos::html::Div;
use leptos::prelude::*;
use safelab_figure::Theme;
use wasm_bindgen::prelude::*;
use web_sys::{IntersectionObserver, IntersectionObserverEntry, IntersectionObserverInit, ResizeObserver};

/// Whether a media query matches now.
pub fn matches(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|list| list.matches())
}

/// Follows the system's theme for as long as the page lives.
pub fn watch_theme() -> ReadSignal<Theme> {
    const DARK: &str = "(prefers-color-scheme: dark)";
    let current = || if matches(DARK) { Theme::Dark } else { Theme::Light };
    let (theme, set_theme) = signal(current());
    if let Ok(Some(list)) = window().match_media(DARK) {
        let update = Closure::<dyn Fn()>::new(move || set_theme.set(current()));
        list.set_onchange(Some(update.into_js_value().unchecked_ref()));
    }
    theme
}

pub fn theme() -> ReadSignal<Theme> {
    expect_context()
}

/// Keeps an observer's callback alive, and disconnects the observer when its component goes away.
struct Observation<T> {
    disconnect: Box<dyn Fn()>,
    _callback: T,
}

impl<T> Drop for Observation<T> {
    fn drop(&mut self) {
        (self.disconnect)();
    }
}

/// An element's width in whole pixels; zero until it is on the page.
pub fn watch_width(node: NodeRef<Div>) -> Memo<f32> {
    let (width, set_width) = signal(0.0);
    Effect::new(move |_| {
        let element = node.get()?;
        let measured = element.clone();
        let update = Closure::<dyn Fn()>::new(move || _ = set_width.try_set(measured.client_width() as f32));
        let observer = ResizeObserver::new(update.as_ref().unchecked_ref()).ok()?;
        observer.observe(&element);
        let disconnect = Box::new(move || observer.disconnect());
        Some(StoredValue::new_local(Observation { disconnect, _callback: update }))
    });
    Memo::new(move |_| width.get())
}

/// Whether an element is within `margin` of the viewport.
pub fn watch_visibility(node: NodeRef<Div>, margin: &'static str) -> ReadSignal<bool> {
    let (visible, set_visible) = signal(false);
    Effect::new(move |_| {
        let element = node.get()?;
        let update = Closure::<dyn Fn(Array)>::new(move |entries: Array| {
            set_visible
                .try_set(entries.at(-1).unchecked_into::<IntersectionObserverEntry>().is_intersecting());
        });
        let options = IntersectionObserverInit::new();
        options.set_root_margin(margin);
        let observer =
            IntersectionObserver::new_with_options(update.as_ref().unchecked_ref(), &options).ok()?;
        observer.observe(&element);
        let disconnect = Box::new(move || observer.disconnect());
        Some(StoredValue::new_local(Observation { disconnect, _callback: update }))
    });
    visible
}

/// The full URL of a route on this site.
pub fn url_of(route: &str) -> String {
    let address = location().href().unwrap_or_default();
    format!("{}#/{route}", address.split('#').next().unwrap_or_default())
}

/// Sets `<body data-state>`.
pub fn set_state(state: &str) {
    if let Some(body) = document().body() {
        _ = body.set_attribute("data-state", state);
    }
}

/// An error's text as a sentence. Messages start in lower case, and often with a key that must stay so.
pub fn sentence(message: &impl ToString) -> String {
    let text = message.to_string();
    let plain =
        ["the ", "this ", "these ", "unknown ", "cannot ", "line "].iter().any(|word| text.starts_with(word));
    let text = if plain { text[..1].to_ascii_uppercase() + &text[1..] } else { text };
    format!("{}.", text.trim_end_matches('.'))
}

/// Whether the visitor is in the middle of a drag or a stroke.
pub fn is_pointer_down() -> bool {
    document().query_selector("body:active").ok().flatten().is_some()
}
