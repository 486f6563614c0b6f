//! Runs the page's requests side by side, and streams their replies.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::{AbortHandle, abortable};
use js_sys::Date;
use safelab_engine::{Engine, Watcher};
use safelab_experiment::protocol::{Command, Reply, Request};
use safelab_figure::Figure;
use web_sys::MessagePort;

use crate::port;

/// A run that ends sooner than this needs no preview.
const FIRST_PREVIEW_MS: f64 = 25.0;
const UPDATE_EVERY_MS: f64 = 100.0;

struct Replies {
    page: MessagePort,
    id: u32,
    next_preview_ms: Cell<f64>,
    next_progress_ms: Cell<f64>,
}

impl Replies {
    fn send(&self, reply: Reply) {
        port::send(&self.page, &(self.id, reply));
    }
}

impl Watcher for Replies {
    fn progress(&self, share: f64) {
        if Date::now() >= self.next_progress_ms.get() {
            self.next_progress_ms.set(Date::now() + UPDATE_EVERY_MS);
            self.send(Reply::Progress(share));
        }
    }

    fn wants_preview(&self) -> bool {
        Date::now() >= self.next_preview_ms.get()
    }

    fn preview(&self, figures: Vec<Figure>) {
        self.next_preview_ms.set(Date::now() + UPDATE_EVERY_MS);
        self.send(Reply::Preview(figures));
    }
}

async fn answer(engine: &Engine, page: MessagePort, id: u32, request: Request) {
    let first_preview_ms = if request.previews { Date::now() + FIRST_PREVIEW_MS } else { f64::INFINITY };
    let replies =
        Replies { page, id, next_preview_ms: first_preview_ms.into(), next_progress_ms: 0.0.into() };
    let result = match &request.scene {
        Some(scene) => engine.scene(&request, scene, &replies).await.map(Reply::Scene),
        None => engine.report(&request, &replies).await.map(|report| Reply::Report(report.into())),
    };
    replies.send(result.unwrap_or_else(Reply::Failed));
}

pub fn serve(page: MessagePort, engine: Engine) {
    let engine = Rc::new(engine);
    let running = Rc::new(RefCell::new(BTreeMap::<u32, AbortHandle>::new()));
    let mut data = Arc::default();
    port::listen(&page.clone(), move |command| match command {
        Command::Data(files) => data = files,
        Command::Start(id, request) => {
            let request = Request { data: data.clone(), ..request };
            let (engine, page, running) = (engine.clone(), page.clone(), running.clone());
            let (task, handle) = abortable(async move { answer(&engine, page, id, request).await });
            running.borrow_mut().insert(id, handle);
            wasm_bindgen_futures::spawn_local(async move {
                _ = task.await;
                running.borrow_mut().remove(&id);
            });
        }
        Command::Cancel(id) => running.borrow().get(&id).into_iter().for_each(AbortHandle::abort),
        Command::Forget => engine.forget(),
    });
}
