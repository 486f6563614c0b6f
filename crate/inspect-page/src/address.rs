//! Keeps the view and the address bar in step.

use std::time::Duration;

use leptos::prelude::*;
use safelab_inspect::View;
use wasm_bindgen::JsValue;

use crate::state::State;

/// Safari throws after 100 writes in 10 seconds.
const QUIET: Duration = Duration::from_millis(250);

fn route() -> String {
    format!("#{}", window().location().hash().unwrap_or_default().trim_start_matches('#'))
}

pub fn url_of(link: &str) -> String {
    format!(
        "{}#/{link}",
        window().location().href().unwrap_or_default().split('#').next().unwrap_or_default()
    )
}

/// Stepping through instances is not a change that Back should undo.
fn without_item(mut view: View) -> View {
    view.apply("item=&fix=");
    view
}

pub fn follow(state: State) {
    let timer = StoredValue::new(None::<TimeoutHandle>);
    let cancel = move || timer.get_value().iter().for_each(TimeoutHandle::clear);
    let read = move || {
        cancel();
        match View::parse(&route()) {
            Ok(view) => {
                state.error.set(None);
                state.view.set(view);
            }
            Err(error) => state.error.set(Some(format!("In this link, {error}"))),
        }
    };
    read();
    window_event_listener(leptos::ev::hashchange, move |_| read());
    Effect::watch(
        move || state.view.get(),
        move |view, _, _| {
            let view = view.clone();
            let write = move || {
                let (shown, url) = (View::parse(&route()).ok(), url_of(&view.link()));
                let Some(history) = window().history().ok().filter(|_| shown.as_ref() != Some(&view)) else {
                    return;
                };
                _ = match shown.map(without_item) == Some(without_item(view)) {
                    true => history.replace_state_with_url(&JsValue::NULL, "", Some(&url)),
                    false => history.push_state_with_url(&JsValue::NULL, "", Some(&url)),
                };
            };
            cancel();
            timer.set_value(set_timeout_with_handle(write, QUIET).ok());
        },
        false,
    );
}
