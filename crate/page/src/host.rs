//! What `www/host.js` does for the page.

use std::cell::RefCell;

use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Host;

    /// Starts a lab's workers, and gives a port to them and a function that ends them.
    #[wasm_bindgen(method)]
    pub fn connect(host: &Host, lab: &str, on_failure: JsValue) -> Array;

    #[wasm_bindgen(method)]
    pub fn download(host: &Host, name: &str, media_type: &str, text: &str);

    #[wasm_bindgen(method, js_name = download)]
    pub fn download_bytes(host: &Host, name: &str, media_type: &str, bytes: &[u8]);

    #[wasm_bindgen(method, js_name = downloadPng)]
    pub fn download_png(host: &Host, name: &str, svg: &str, link: &str);

    /// Resolves to the bytes of every lab's declaration.
    #[wasm_bindgen(method)]
    pub fn manifest(host: &Host) -> Promise;

    /// Resolves to the bytes of each checkpoint's `layer`, as a checkpoint of its own.
    #[wasm_bindgen(method)]
    pub fn excerpts(host: &Host, checkpoints: &Array, layer: &str) -> Promise;

    /// Resolves to a saved experiment's link, and then the name and the bytes of each of its data files.
    #[wasm_bindgen(method, js_name = openSaved)]
    pub fn open_saved(host: &Host, file: &web_sys::File) -> Promise;

    /// Downloads a saved experiment.
    #[wasm_bindgen(method)]
    pub fn save(host: &Host, name: &str, link: &str, names: &Array, contents: &Array);

    /// Resolves to whether the text reached the clipboard.
    #[wasm_bindgen(method)]
    pub fn copy(host: &Host, text: &str) -> Promise;

    /// Resolves to a sentence on the browser and its GPU.
    #[wasm_bindgen(method, js_name = describeMachine)]
    pub fn describe_machine(host: &Host) -> Promise;

    /// Resolves to the address of a kept release that has this revision of the lab, if there is one.
    #[wasm_bindgen(method, js_name = findRelease)]
    pub fn find_release(host: &Host, lab: &str, revision: u32) -> Promise;
}

thread_local! {
    static HOST: RefCell<Option<Host>> = const { RefCell::new(None) };
}

pub fn install(host: Host) {
    HOST.set(Some(host));
}

pub fn host() -> Host {
    HOST.with_borrow(Clone::clone).expect("installed at start")
}
