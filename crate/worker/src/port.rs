//! Typed messages over a message port, as transferred bytes.

use js_sys::{Array, Uint8Array};
use safelab_experiment::protocol::{decode, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, MessagePort};

pub fn send(port: &MessagePort, message: &impl Serialize) {
    let bytes = Uint8Array::from(encode(message).as_slice());
    port.post_message_with_transferable(&bytes, &Array::of1(&bytes.buffer()))
        .expect("fresh bytes can be transferred");
}

pub fn listen<T: DeserializeOwned>(port: &MessagePort, mut receive: impl FnMut(T) + 'static) {
    let handler = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        let bytes = event.data().unchecked_into::<Uint8Array>().to_vec();
        receive(decode(&bytes).expect("both ends come from one build"));
    });
    port.set_onmessage(Some(handler.into_js_value().unchecked_ref()));
}
