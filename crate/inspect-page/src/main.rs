//! The inspector's page. It holds no data: it shows the link's view of whatever the worker has open.

mod address;
mod host;
mod instance;
mod list;
mod open;
mod state;
mod summary;

use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{DragEvent, HtmlElement};

use crate::host::Host;
use crate::state::State;

#[component]
fn Inspector(host: Host) -> impl IntoView {
    let state = State::new(host);
    let is_open = Memo::new(move |_| !state.summary.read().runs.is_empty());
    let has_rows = Memo::new(move |_| is_open.get() || state.rows.read().total > 0);
    let accept = move |event: DragEvent| {
        event.prevent_default();
        if let Some(transfer) = event.data_transfer() {
            state.add_files(transfer.into());
        }
    };
    window_event_listener(leptos::ev::dragover, |event| event.prevent_default());
    window_event_listener(leptos::ev::drop, accept);
    view! {
        <main class="inspect" on:click=move |event| state.follow(&event)>
            <open::Heading state is_open />
            <open::Banners state is_open />
            <Show when=move || !has_rows.get()><open::Welcome state /></Show>
            <Show when=move || is_open.get()><summary::Scores state /></Show>
            <Show when=move || has_rows.get()>
                <div class="browser" id="instances"><list::List state /><instance::Instance state /></div>
            </Show>
        </main>
    }
}

#[wasm_bindgen]
pub fn mount(parent: HtmlElement, host: Host) {
    document().set_title("Benchmark inspector · safelab");
    leptos::mount::mount_to(parent, move || view! { <Inspector host /> }).forget();
}

fn main() {
    console_error_panic_hook::set_once();
}
