//! A lab's compute module. Each web worker loads it and takes one of two roles: one coordinates, which means
//! running the labs' async code and owning the cache and the GPU, and the others compute stages.

mod coordinator;
mod pool;
mod port;

pub use pool::Workers;
use safelab_engine::{Engine, Job};
use safelab_labs::LABS;
use wasm_bindgen::prelude::*;
use web_sys::MessagePort;

pub fn start() {
    console_error_panic_hook::set_once();
}

/// Answers the page's requests, with the help of the workers at the far ends of `workers`.
#[wasm_bindgen]
pub fn coordinate(page: MessagePort, workers: Vec<MessagePort>) {
    coordinator::serve(page, Engine::new(LABS, Workers::new(workers)));
}

/// Computes each stage that arrives, in order.
#[wasm_bindgen]
pub fn work(coordinator: MessagePort) {
    port::listen(&coordinator.clone(), move |job: Job| {
        port::send(&coordinator, &job.run(LABS).map(pool::Output))
    });
}
