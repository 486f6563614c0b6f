//! What `www/inspect/main.js` does for the page: the worker, dropped folders, downloads and the clipboard.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Host;

    /// Closes everything, and opens the link's sample if it names one.
    #[wasm_bindgen(method)]
    pub fn restart(this: &Host, link: &str) -> js_sys::Promise;

    /// `source` is a URL, a list of files or a drop. It is taken in at once, as a drop does not outlive its event.
    #[wasm_bindgen(method)]
    pub fn load(this: &Host, link: &str, source: JsValue, progress: JsValue) -> js_sys::Promise;

    #[wasm_bindgen(method, catch)]
    pub async fn answer(this: &Host, question: Vec<u8>) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method)]
    pub fn download(this: &Host, name: &str, text: &str);

    /// False if the browser refuses.
    #[wasm_bindgen(method)]
    pub async fn copy(this: &Host, text: &str) -> JsValue;

    #[wasm_bindgen(method)]
    pub fn reveal(this: &Host, id: &str);
}

pub fn message(error: JsValue) -> String {
    error.dyn_into::<js_sys::Error>().map_or("The inspector failed".into(), |error| error.message().into())
}
