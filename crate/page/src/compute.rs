//! The page's end of the line to the workers.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use js_sys::{Array, Function, Uint8Array};
use safelab_experiment::Error;
use safelab_experiment::protocol::{Command, Reply, Request, decode, encode};
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, MessagePort};

type Listener = Rc<dyn Fn(Reply)>;

thread_local! {
    static CONNECT: RefCell<Option<Function>> = const { RefCell::new(None) };
    static PORT: RefCell<Option<MessagePort>> = const { RefCell::new(None) };
    static LISTENERS: RefCell<BTreeMap<u32, Listener>> = const { RefCell::new(BTreeMap::new()) };
    static LAST_ID: Cell<u32> = const { Cell::new(0) };
}

/// Stands for a request. Dropping it cancels the request, and no further reply is delivered.
pub struct Ticket(u32);

impl Drop for Ticket {
    fn drop(&mut self) {
        if LISTENERS.with_borrow_mut(|listeners| listeners.remove(&self.0)).is_some() {
            send(&Command::Cancel(self.0));
        }
    }
}

pub fn install(connect: Function) {
    CONNECT.set(Some(connect));
    port();
}

pub fn start(request: Request, listener: impl Fn(Reply) + 'static) -> Ticket {
    let id = LAST_ID.get() + 1;
    LAST_ID.set(id);
    LISTENERS.with_borrow_mut(|listeners| listeners.insert(id, Rc::new(listener)));
    let eager_gpu = leptos::prelude::location().search().is_ok_and(|query| query.contains("eager-gpu"));
    send(&Command::Start(id, Request { eager_gpu, ..request }));
    Ticket(id)
}

pub fn forget_results() {
    send(&Command::Forget);
}

fn send(command: &Command) {
    let bytes = Uint8Array::from(encode(command).as_slice());
    port()
        .post_message_with_transferable(&bytes, &Array::of1(&bytes.buffer()))
        .expect("fresh bytes can be transferred");
}

/// Starts new workers if there are none, as after a failure.
fn port() -> MessagePort {
    let open = || {
        let on_failure = Closure::once_into_js(fail_all);
        let connect = CONNECT.with_borrow(Clone::clone).expect("installed at start");
        let port: MessagePort =
            connect.call1(&JsValue::NULL, &on_failure).expect("connect reports failures later").into();
        port.set_onmessage(Some(Closure::<dyn Fn(_)>::new(receive).into_js_value().unchecked_ref()));
        port
    };
    PORT.with_borrow_mut(|port| port.get_or_insert_with(open).clone())
}

fn receive(event: MessageEvent) {
    let bytes = event.data().unchecked_into::<Uint8Array>().to_vec();
    let (id, reply): (u32, Reply) = decode(&bytes).expect("both ends come from one build");
    let listener = LISTENERS.with_borrow_mut(|listeners| match reply {
        Reply::Progress(_) | Reply::Preview(_) => listeners.get(&id).cloned(),
        _ => listeners.remove(&id),
    });
    if let Some(listener) = listener {
        listener(reply);
    }
}

fn fail_all(cause: String) {
    PORT.take();
    for listener in LISTENERS.take().into_values() {
        listener(Reply::Failed(Error::Internal(format!("the workers stopped: {cause}"))));
    }
}
