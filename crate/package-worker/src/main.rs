//! The npm package's module. The caller's thread coordinates, and workers compute the stages.
//! Results cross as JSON, so they are exactly what the command prints.

use std::pin::pin;
use std::sync::Arc;

use futures::future::{Either, select};
use js_sys::{Function, Promise, Uint8Array};
use safelab_engine::{Engine, Watcher};
use safelab_experiment::protocol::Request;
use safelab_experiment::{DataFile, LabSpec};
use safelab_labs::{LABS, catalogue};
use safelab_worker::Workers;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::MessagePort;

fn main() {
    safelab_worker::start();
}

#[wasm_bindgen]
pub fn list() -> String {
    catalogue().into_iter().map(LabSpec::summary).collect::<Value>().to_string()
}

#[wasm_bindgen]
pub fn inspect(names: Vec<String>, contents: Vec<Uint8Array>) -> Result<String, JsError> {
    let files = names.into_iter().zip(contents.iter().map(Uint8Array::to_vec)).collect();
    Ok(json!(safelab_inspect::report(files)?).to_string())
}

struct Progress(Function);

impl Watcher for Progress {
    fn progress(&self, share: f64) {
        _ = self.0.call1(&JsValue::NULL, &share.into());
    }
}

#[wasm_bindgen]
pub struct Runner(Engine);

#[wasm_bindgen]
impl Runner {
    #[wasm_bindgen(constructor)]
    pub fn new(workers: Vec<MessagePort>) -> Self {
        Self(Engine::new(LABS, Workers::new(workers)))
    }

    /// Stops, and rejects with its value, as soon as `ended` resolves.
    pub async fn run(
        &self,
        link: String,
        names: Vec<String>,
        contents: Vec<Uint8Array>,
        on_progress: Function,
        ended: Promise,
    ) -> Result<String, JsValue> {
        let data =
            names.into_iter().zip(contents).map(|(name, bytes)| DataFile { name, bytes: bytes.to_vec() });
        let request = Request { link, data: Arc::new(data.collect()), confirmed: true, ..Request::default() };
        let progress = Progress(on_progress);
        match select(pin!(self.0.report(&request, &progress)), JsFuture::from(ended)).await {
            Either::Left((report, _)) => Ok(json!(report.map_err(JsError::from)?).to_string()),
            Either::Right((reason, _)) => Err(reason?),
        }
    }
}
