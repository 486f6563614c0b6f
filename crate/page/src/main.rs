//! The gallery and the labs.

use wasm_bindgen::prelude::*;

fn main() {}

#[wasm_bindgen]
pub fn mount(parent: web_sys::HtmlElement) {
    leptos::mount::mount_to(parent, safelab_page::App).forget();
}
