//! The open instance, and the choice of instances to export.

use leptos::html::Div;
use leptos::prelude::*;
use safelab_inspect::screen::{Reply, Request};

use crate::state::State;

/// Its share of a wide page, as in `www/inspect/page.css`.
const SHARE: f32 = 0.62;

pub fn toggle_chosen(state: State) {
    let id = state.get("item");
    state.chosen.update(|chosen| match chosen.iter().position(|each| *each == id) {
        Some(index) => _ = chosen.remove(index),
        None => chosen.extend(Some(id).filter(|id| !id.is_empty())),
    });
}

#[component]
pub fn Instance(state: State) -> impl IntoView {
    let (html, node) = (RwSignal::new(String::new()), NodeRef::<Div>::new());
    state.feed(
        &["run", "against", "item", "fix"],
        move || Request::Instance(state.frame(SHARE)),
        move |reply| {
            if let Reply::Text(text) = reply {
                html.set(text);
            }
        },
    );
    let item = Memo::new(move |_| state.get("item"));
    Effect::watch(
        move || item.get(),
        move |_, _, _| node.get_untracked().map(|node| node.set_scroll_top(0)),
        false,
    );
    let export = move |_| {
        let ids = Some(state.chosen.get()).filter(|ids| !ids.is_empty()).unwrap_or_else(|| vec![item.get()]);
        state.export("html", Request::Excerpt(ids));
    };
    let export_label = move || match state.chosen.read().len() {
        0 => "Export as HTML".into(),
        count => format!("Export {count} chosen as HTML"),
    };
    let is_chosen = move || state.chosen.read().contains(&item.get());
    view! {
        <section class="card instance" id="instance">
            <div class="top" hidden=move || html.read().is_empty()>
                <label class="check"><input type="checkbox" prop:checked=is_chosen on:change=move |_| toggle_chosen(state) /> "Choose for export"</label>
                <button class="quiet" on:click=export>{export_label}</button>
            </div>
            <p class="help" hidden=move || !html.read().is_empty()>
                "Choose an instance. In the list, the arrow keys or j and k move, and the space bar picks an instance for export."
            </p>
            <div class="blocks" tabindex="0" role="group" aria-label="The open instance" node_ref=node inner_html=move || html.get()></div>
        </section>
    }
}
