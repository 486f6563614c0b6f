//! Runs a list of links one after another, and can be stopped between or during them.

use futures::future::{AbortHandle, abortable};
use leptos::prelude::*;
use safelab_experiment::protocol::Request;
use safelab_experiment::{Error, Experiment, Report};
use safelab_page::compute;

use crate::state;

#[derive(Clone, Copy)]
pub struct Batch {
    /// The share that is done, while it runs.
    progress: RwSignal<Option<f64>>,
    handle: StoredValue<Option<AbortHandle>>,
}

impl Batch {
    pub fn new() -> Self {
        let batch = Self { progress: RwSignal::new(None), handle: StoredValue::new(None) };
        state::report(move || if batch.is_running() { "running" } else { "done" });
        on_cleanup(move || batch.stop());
        batch
    }

    pub fn is_running(self) -> bool {
        self.progress.try_get().flatten().is_some()
    }

    pub fn stop(self) {
        self.handle.try_with_value(|handle| handle.iter().for_each(AbortHandle::abort));
        self.progress.try_set(None);
    }

    /// With `patient`, even a link that is estimated to take minutes is run.
    pub fn start(
        self,
        jobs: Vec<(usize, Experiment)>,
        patient: bool,
        record: impl Fn(usize, Result<Report, Error>) + 'static,
    ) {
        self.each(jobs, async move |(index, experiment)| {
            let request = Request { link: experiment.link(), confirmed: patient, ..Request::default() };
            let result = compute::report(&experiment.spec.id, request, |_| ()).await;
            record(*index, result.map(|report| Report { figures: Vec::new(), ..report }));
        });
    }

    pub fn each<T: 'static>(self, jobs: Vec<T>, work: impl AsyncFn(&T) + 'static) {
        self.stop();
        self.progress.set(Some(0.0));
        let (task, handle) = abortable(async move {
            for (done, job) in jobs.iter().enumerate() {
                work(job).await;
                self.progress.set(Some((done + 1) as f64 / jobs.len() as f64));
            }
            self.progress.set(None);
        });
        self.handle.set_value(Some(handle));
        wasm_bindgen_futures::spawn_local(async move { _ = task.await });
    }

    pub fn view(self) -> impl IntoView {
        view! {
            <button hidden=move || !self.is_running() on:click=move |_| self.stop()>"Stop"</button>
            <progress aria-label="Progress" hidden=move || !self.is_running() value=move || self.progress.get().unwrap_or(0.0)></progress>
        }
    }
}
