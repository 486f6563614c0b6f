//! The page's end of the lines to the workers. Each module in use has its own pool of them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use js_sys::{Array, Function, Uint8Array};
use safelab_experiment::protocol::{Command, Reply, Request, decode, encode};
use safelab_experiment::{DataFile, Error, Experiment, Report};
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, MessagePort};

use crate::host::host;

/// A lab's id, and whether it is the lab's full module.
type Module = (&'static str, bool);
type Listener = Rc<dyn Fn(Reply)>;

struct Pool {
    module: Module,
    port: MessagePort,
    stop: Function,
    /// The files that its coordinator holds.
    data: Weak<Vec<DataFile>>,
}

impl Pool {
    fn send(&mut self, command: &Command) {
        if let Command::Start(_, Request { data, .. }) = command
            && self.data.as_ptr() != Arc::as_ptr(data)
        {
            self.data = Arc::downgrade(data);
            self.send(&Command::Data(data.clone()));
        }
        let bytes = Uint8Array::from(encode(command).as_slice());
        self.port.post_message_with_transferable(&bytes, &Array::of1(&bytes.buffer())).unwrap_throw();
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        _ = self.stop.call0(&JsValue::NULL);
    }
}

#[derive(Default)]
struct Lines {
    pools: Vec<Pool>,
    waiting: Vec<(u32, Module, Listener)>,
    last_id: u32,
}

thread_local! {
    static LINES: RefCell<Lines> = RefCell::default();
}

impl Lines {
    /// Starts the module's workers if it has none, and ends those of modules that are idle.
    fn send(&mut self, module: Module, command: &Command) {
        if self.pools.iter().all(|pool| pool.module != module) {
            self.pools.retain(|pool| self.waiting.iter().any(|(_, busy, _)| *busy == pool.module));
            let on_failure = Closure::once_into_js(move |cause: String| fail(module, &cause));
            let parts = host().connect(&[module.0, if module.1 { "-full" } else { "" }].concat(), on_failure);
            let pool =
                Pool { module, port: parts.get(0).into(), stop: parts.get(1).into(), data: Weak::new() };
            pool.port.set_onmessage(Some(Closure::<dyn Fn(_)>::new(receive).into_js_value().unchecked_ref()));
            self.pools.push(pool);
        }
        self.pools.iter_mut().filter(|pool| pool.module == module).for_each(|pool| pool.send(command));
    }
}

/// Stands for a request. Dropping it cancels the request, and no further reply is delivered.
pub struct Ticket(u32);

impl Drop for Ticket {
    fn drop(&mut self) {
        LINES.with_borrow_mut(|lines| {
            if let Some(index) = lines.waiting.iter().position(|(id, ..)| *id == self.0) {
                let (id, module, _) = lines.waiting.remove(index);
                lines.send(module, &Command::Cancel(id));
            }
        });
    }
}

pub fn start(lab: &'static str, request: Request, listener: impl Fn(Reply) + 'static) -> Ticket {
    let eager_gpu = leptos::prelude::location().search().is_ok_and(|query| query.contains("eager-gpu"));
    let experiment = Experiment::parse(&request.link, crate::catalogue());
    let module = (lab, experiment.is_ok_and(|experiment| experiment.needs_full_module(&request.data)));
    LINES.with_borrow_mut(|lines| {
        lines.last_id += 1;
        lines.waiting.push((lines.last_id, module, Rc::new(listener)));
        lines.send(module, &Command::Start(lines.last_id, Request { eager_gpu, ..request }));
        Ticket(lines.last_id)
    })
}

/// Runs a request to its end, and gives the report or the scene. Dropping the future cancels it.
pub async fn last_reply(lab: &'static str, request: Request, progress: impl Fn(f64)) -> Result<Reply, Error> {
    let (sender, mut replies) = futures::channel::mpsc::unbounded();
    let _ticket = start(lab, request, move |reply| _ = sender.unbounded_send(reply));
    loop {
        match futures::StreamExt::next(&mut replies).await {
            Some(Reply::Failed(error)) => return Err(error),
            Some(Reply::Progress(share)) => progress(share),
            Some(Reply::Preview(_)) => {}
            last => return last.ok_or(Error::Cancelled),
        }
    }
}

pub async fn report(lab: &'static str, request: Request, progress: impl Fn(f64)) -> Result<Report, Error> {
    match last_reply(lab, request, progress).await? {
        Reply::Report(report) => Ok(*report),
        _ => unreachable!("a request that names no scene ends in a report"),
    }
}

pub fn forget_results(lab: &'static str) {
    LINES.with_borrow_mut(|lines| {
        let own: Vec<Module> =
            lines.pools.iter().map(|pool| pool.module).filter(|module| module.0 == lab).collect();
        own.into_iter().for_each(|module| lines.send(module, &Command::Forget));
    });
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

fn fail(module: Module, cause: &str) {
    let failed: Vec<_> = LINES.with_borrow_mut(|lines| {
        lines.pools.retain(|pool| pool.module != module);
        lines.waiting.extract_if(.., |(_, waiting, _)| *waiting == module).collect()
    });
    for (.., listener) in failed {
        listener(Reply::Failed(Error::Internal(format!("the workers stopped: {cause}"))));
    }
}
