//! `window.safelab.run`. `boot.js` turns its options into these arguments.

use futures::StreamExt;
use futures::channel::mpsc;
use js_sys::{Function, Uint8Array};
use safelab_experiment::protocol::{Reply, Request};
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
    let lab = &Experiment::parse(&link, catalogue()).map_err(refuse)?.spec.id;
    let data = names
        .into_iter()
        .zip(contents)
        .map(|(name, bytes)| DataFile { name, bytes: bytes.to_vec() })
        .collect();
    let (sender, mut replies) = mpsc::unbounded();
    if let Some(signal) = &signal {
        let sender = sender.clone();
        let abort = Closure::once_into_js(move || _ = sender.unbounded_send(Reply::Failed(Error::Cancelled)));
        signal.add_event_listener_with_callback("abort", abort.unchecked_ref())?;
    }
    let request = Request { link, data, confirmed: true, ..Request::default() };
    let _ticket = compute::start(lab, request, move |reply| _ = sender.unbounded_send(reply));
    let progress = |share: f64| {
        on_progress.as_ref().map(|notify| notify.call1(&JsValue::NULL, &share.into())).transpose()
    };
    loop {
        let aborted = || signal.as_ref().filter(|signal| signal.aborted()).map(AbortSignal::reason);
        if let Some(reason) = aborted() {
            return Err(reason);
        }
        match replies.next().await {
            Some(Reply::Progress(share)) => _ = progress(share)?,
            Some(Reply::Report(report)) => {
                progress(1.0)?;
                return to_js(&report);
            }
            Some(Reply::Failed(error)) => return Err(aborted().unwrap_or_else(|| refuse(error))),
            _ => return Err(refuse(Error::Cancelled)),
        }
    }
}
