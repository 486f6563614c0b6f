//! `window.safelab.run`. `boot.js` turns its options into these arguments.

use futures::future::abortable;
use js_sys::{Function, Uint8Array};
use safelab_experiment::protocol::Request;
use safelab_experiment::{DataFile, Error, Experiment, Report};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::AbortSignal;

use crate::{catalogue, compute};

pub fn to_js(report: &Report) -> Result<JsValue, JsValue> {
    Ok(report.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

#[wasm_bindgen]
pub async fn run(
    link: String,
    names: Vec<String>,
    contents: Vec<Uint8Array>,
    signal: Option<AbortSignal>,
    on_progress: Option<Function>,
) -> Result<JsValue, JsValue> {
    let refuse = |error: Error| JsValue::from(JsError::from(error));
    crate::declare_lab_of(&link).await.map_err(refuse)?;
    let lab = &Experiment::parse(&link, catalogue()).map_err(refuse)?.spec.id;
    let data = names
        .into_iter()
        .zip(contents)
        .map(|(name, bytes)| DataFile { name, bytes: bytes.to_vec() })
        .collect();
    let request = Request { link, data: std::sync::Arc::new(data), confirmed: true, ..Request::default() };
    let progress = move |share: f64| {
        // A listener that throws must not stop the run.
        _ = on_progress.as_ref().map(|notify| notify.call1(&JsValue::NULL, &share.into()));
    };
    let (running, stop) = abortable(compute::report(lab, request, progress.clone()));
    if let Some(signal) = &signal {
        if signal.aborted() {
            return Err(signal.reason());
        }
        let abort = Closure::once_into_js(move || stop.abort());
        signal.add_event_listener_with_callback("abort", abort.unchecked_ref())?;
    }
    let report = running.await.map_err(|_| signal.as_ref().map(AbortSignal::reason))?.map_err(refuse)?;
    progress(1.0);
    to_js(&report)
}
