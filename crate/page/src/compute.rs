//! The page's end of the lines to the workers. Each lab in use has its own pool of them.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Array, Function, Uint8Array};
use safelab_experiment::protocol::{Command, Reply, Request, decode, encode};
use safelab_experiment::{Error, Report};
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, MessagePort};

use crate::host::host;

type Listener = Rc<dyn Fn(Reply)>;

struct Pool {
    lab: &'static str,
    port: MessagePort,
    stop: Function,
}

impl Drop for Pool {
    fn drop(&mut self) {
        _ = self.stop.call0(&JsValue::NULL);
    }
}

#[derive(Default)]
struct Lines {
    pools: Vec<Pool>,
    waiting: Vec<(u32, &'static str, Listener)>,
    last_id: u32,
}

thread_local! {
    static LINES: RefCell<Lines> = RefCell::default();
}

impl Lines {
    /// Starts the lab's workers if it has none, and ends those of labs that are idle.
    fn send(&mut self, lab: &'static str, command: &Command) {
        if self.pools.iter().all(|pool| pool.lab != lab) {
            self.pools.retain(|pool| self.waiting.iter().any(|(_, busy, _)| *busy == pool.lab));
            let on_failure = Closure::once_into_js(move |cause: String| fail(lab, &cause));
            let parts = host().connect(lab, on_failure);
            let pool = Pool { lab, port: parts.get(0).into(), stop: parts.get(1).into() };
            pool.port.set_onmessage(Some(Closure::<dyn Fn(_)>::new(receive).into_js_value().unchecked_ref()));
            self.pools.push(pool);
        }
        let bytes = Uint8Array::from(encode(command).as_slice());
        for pool in self.pools.iter().filter(|pool| pool.lab == lab) {
            pool.port.post_message_with_transferable(&bytes, &Array::of1(&bytes.buffer())).unwrap_throw();
        }
    }
}

/// Stands for a request. Dropping it cancels the request, and no further reply is delivered.
pub struct Ticket(u32);

impl Drop for Ticket {
    fn drop(&mut self) {
        LINES.with_borrow_mut(|lines| {
            if let Some(index) = lines.waiting.iter().position(|(id, ..)| *id == self.0) {
                let (id, lab, _) = lines.waiting.remove(index);
                lines.send(lab, &Command::Cancel(id));
            }
        });
    }
}

pub fn start(lab: &'static str, request: Request, listener: impl Fn(Reply) + 'static) -> Ticket {
    let eager_gpu = leptos::prelude::location().search().is_ok_and(|query| query.contains("eager-gpu"));
    LINES.with_borrow_mut(|lines| {
        lines.last_id += 1;
        lines.waiting.push((lines.last_id, lab, Rc::new(listener)));
        lines.send(lab, &Command::Start(lines.last_id, Request { eager_gpu, ..request }));
        Ticket(lines.last_id)
    })
}

/// Runs a link to its end. Dropping the future cancels it.
pub async fn report(lab: &'static str, request: Request, progress: impl Fn(f64)) -> Result<Report, Error> {
    let (sender, mut replies) = futures::channel::mpsc::unbounded();
    let _ticket = start(lab, request, move |reply| _ = sender.unbounded_send(reply));
    loop {
        match futures::StreamExt::next(&mut replies).await {
            Some(Reply::Report(report)) => return Ok(*report),
            Some(Reply::Failed(error)) => return Err(error),
            Some(Reply::Progress(share)) => progress(share),
            Some(_) => {}
            None => return Err(Error::Cancelled),
        }
    }
}

pub fn forget_results(lab: &'static str) {
    LINES.with_borrow_mut(|lines| lines.send(lab, &Command::Forget));
}

fn receive(event: MessageEvent) {
    let bytes = event.data().unchecked_into::<Uint8Array>().to_vec();
    let (id, reply): (u32, Reply) = decode(&bytes).expect("both ends come from one build");
    let listener = LINES.with_borrow_mut(|lines| {
        let index = lines.waiting.iter().position(|(waiting, ..)| *waiting == id)?;
        Some(match reply {
            Reply::Progress(_) | Reply::Preview(_) => lines.waiting[index].2.clone(),
            _ => lines.waiting.remove(index).2,
        })
    });
    if let Some(listener) = listener {
        listener(reply);
    }
}

fn fail(lab: &str, cause: &str) {
    let failed: Vec<_> = LINES.with_borrow_mut(|lines| {
        lines.pools.retain(|pool| pool.lab != lab);
        lines.waiting.extract_if(.., |(_, waiting, _)| *waiting == lab).collect()
    });
    for (.., listener) in failed {
        listener(Reply::Failed(Error::Internal(format!("the workers stopped: {cause}"))));
    }
}
