//! The view, what the worker last said about it, and the requests that keep the two together.

use std::future::Future;
use std::pin::Pin;

use js_sys::Uint8Array;
use leptos::prelude::*;
use leptos::task::spawn_local;
use safelab_inspect::View;
use safelab_inspect::screen::{Frame, Reply, Request, Rows, Summary};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, MouseEvent};

use crate::address;
use crate::host::{Host, message};

const DARK: &str = "(prefers-color-scheme: dark)";
/// These follow `www/inspect/page.css`.
const WIDEST: f32 = 1400.0;
const SIDE_BY_SIDE: f32 = 900.0;

#[derive(Clone, Copy)]
pub struct State {
    host: StoredValue<Host, LocalStorage>,
    pub view: RwSignal<View>,
    pub summary: RwSignal<Summary>,
    pub rows: RwSignal<Rows>,
    pub error: RwSignal<Option<String>>,
    /// The share of the files that is read, while some are being read.
    pub progress: RwSignal<Option<f64>>,
    /// A link's URL on another host, which is fetched only when the visitor agrees.
    pub awaited_url: RwSignal<Option<String>>,
    /// The ids picked for export.
    pub chosen: RwSignal<Vec<String>>,
    /// The sample and URL that the worker has.
    source: StoredValue<Option<[String; 2]>>,
    /// Rises whenever the worker's files change.
    revision: RwSignal<u32>,
    /// Rises whenever the worker is replaced, so that the old one's failures are ignored.
    generation: StoredValue<u32>,
    pending: RwSignal<u32>,
    window: RwSignal<Frame>,
}

fn measure_window() -> Frame {
    let width = document().body().map_or(0, |body| body.client_width()) as f32;
    let is_dark = window().match_media(DARK).ok().flatten().is_some_and(|list| list.matches());
    Frame { width: width.min(WIDEST), is_dark }
}

fn decode(bytes: &JsValue) -> Option<Reply> {
    postcard::from_bytes(&bytes.dyn_ref::<Uint8Array>()?.to_vec()).ok()
}

impl State {
    pub fn new(host: Host) -> Self {
        let state = Self {
            host: StoredValue::new_local(host),
            view: RwSignal::default(),
            summary: RwSignal::default(),
            rows: RwSignal::default(),
            error: RwSignal::default(),
            progress: RwSignal::default(),
            awaited_url: RwSignal::default(),
            chosen: RwSignal::default(),
            source: StoredValue::new(None),
            revision: RwSignal::default(),
            generation: StoredValue::new(0),
            pending: RwSignal::default(),
            window: RwSignal::new(measure_window()),
        };
        address::follow(state);
        window_event_listener(leptos::ev::resize, move |_| state.window.set(measure_window()));
        if let Ok(Some(list)) = window().match_media(DARK) {
            let update = Closure::<dyn Fn()>::new(move || state.window.set(measure_window()));
            list.set_onchange(Some(update.into_js_value().unchecked_ref()));
        }
        Effect::new(move || state.follow_source(&state.view.read()));
        state.feed(
            &["run", "against", "files", "saw"],
            move || Request::Summary(state.frame(1.0)),
            move |reply| {
                if let Reply::Summary(summary) = reply {
                    state.summary.set(*summary);
                }
            },
        );
        Effect::new(move || {
            let has_failed = state.error.read().is_some()
                || state.summary.with(|summary| summary.runs.is_empty() && !summary.problems.is_empty());
            let word = if state.pending.get() > 0 {
                "running"
            } else if has_failed {
                "error"
            } else {
                "done"
            };
            document().body().map(|body| body.set_attribute("data-state", word));
        });
        state
    }

    pub fn host(self) -> Host {
        self.host.get_value()
    }

    pub fn get(self, key: &str) -> String {
        self.view.read().get(key).into()
    }

    pub fn set(self, key: &str, value: &str) {
        self.view.update(|view| view.set(key, value));
    }

    /// The room inside a card that takes this share of a wide page, or all of a narrow one.
    pub fn frame(self, share: f32) -> Frame {
        let Frame { width, is_dark } = self.window.get();
        Frame {
            width: if width >= SIDE_BY_SIDE { (width - 64.0) * share - 48.0 } else { width - 56.0 },
            is_dark,
        }
    }

    /// Acts on a click in the worker's HTML, where `data-set` holds the keys to change.
    pub fn follow(self, event: &MouseEvent) {
        let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        let Some(query) =
            target.and_then(|target| target.closest("[data-set]").ok()??.get_attribute("data-set"))
        else {
            return;
        };
        self.view.update(|view| view.apply(&query));
        if query.split('&').any(|pair| pair.starts_with("q=")) {
            self.host().reveal("instances");
        }
    }

    /// Runs a job with `<body data-state>` at `running`, and shows its failure.
    pub fn track(self, job: impl Future<Output = Result<(), JsValue>> + 'static) {
        self.track_boxed(Box::pin(job));
    }

    fn track_boxed(self, job: Pin<Box<dyn Future<Output = Result<(), JsValue>>>>) {
        let generation = self.generation.get_value();
        self.pending.update(|pending| *pending += 1);
        spawn_local(async move {
            if let Err(error) = job.await
                && generation == self.generation.get_value()
            {
                self.error.set(Some(message(error)));
            }
            // Whatever the job has set off gets to start first.
            set_timeout(move || self.pending.update(|pending| *pending -= 1), std::time::Duration::ZERO);
        });
    }

    pub async fn ask(self, view: View, request: Request) -> Result<Reply, JsValue> {
        let reply = self.host().answer(postcard::to_stdvec(&(view, request)).unwrap_or_default()).await?;
        decode(&reply).ok_or_else(|| JsError::new("the worker's reply could not be read").into())
    }

    pub async fn ask_text(self, request: Request) -> Result<String, JsValue> {
        Ok(match self.ask(self.view.get_untracked(), request).await? {
            Reply::Text(text) => text,
            _ => String::new(),
        })
    }

    /// Asks again whenever the files, the settings, these keys or the request change. While one answer is
    /// awaited, only the newest question is kept.
    pub fn feed(
        self,
        keys: &'static [&'static str],
        request: impl Fn() -> Request + Send + Sync + 'static,
        receive: impl Fn(Reply) + Copy + 'static,
    ) {
        let question = Memo::new(move |_| (self.view.read().narrowed(keys), request(), self.revision.get()));
        let is_busy = StoredValue::new(false);
        let converse = move || async move {
            let mut asked = None;
            while let Some(next) = question.try_get_untracked().filter(|next| asked.as_ref() != Some(next)) {
                let generation = self.generation.get_value();
                match self.ask(next.0.clone(), next.1.clone()).await {
                    _ if generation != self.generation.get_value() || is_busy.is_disposed() => {}
                    Ok(reply) => receive(reply),
                    Err(error) => self.error.update(|shown| _ = shown.get_or_insert(message(error))),
                }
                asked = Some(next);
            }
            is_busy.try_set_value(false);
            Ok(())
        };
        Effect::new(move || {
            if question.read().2 > 0 && !is_busy.get_value() {
                is_busy.set_value(true);
                self.track(converse());
            }
        });
    }

    fn follow_source(self, view: &View) {
        let source = ["sample", "url"].map(|key| view.get(key).to_string());
        if self.source.get_value().as_ref() != Some(&source) {
            self.restart(view);
        }
    }

    fn restart(self, view: &View) {
        let (link, url) = (view.link(), view.get("url").to_string());
        self.source.set_value(Some([view.get("sample").into(), url.clone()]));
        self.generation.update_value(|generation| *generation += 1);
        self.progress.set(None);
        self.summary.set(Summary::default());
        self.rows.set(Rows::default());
        self.chosen.set(Vec::new());
        self.awaited_url.set(Some(url).filter(|url| !url.is_empty()));
        let started = self.host().restart(&link);
        self.track(async move {
            JsFuture::from(started).await?;
            self.revision.update(|revision| *revision += 1);
            Ok(())
        });
    }

    /// Closes the files, and shows the view that this query gives.
    pub fn open(self, query: &str) {
        let mut view = View::default();
        view.apply(query);
        self.error.set(None);
        self.restart(&view);
        self.view.set(view);
    }

    pub fn fetch(self) {
        if let Some(url) = self.awaited_url.get_untracked() {
            self.awaited_url.set(None);
            self.add_files(url.into());
        }
    }

    /// Files join those that are open, but replace a sample.
    pub fn add_files(self, source: JsValue) {
        if !self.view.read_untracked().get("sample").is_empty() {
            self.open("");
        }
        let report = Closure::<dyn Fn(f64, JsValue)>::new(move |share, preview| {
            self.progress.set(Some(share));
            if let Some(Reply::Rows(rows)) =
                decode(&preview).filter(|_| self.summary.read_untracked().runs.is_empty())
            {
                self.rows.set(rows);
            }
        });
        self.error.set(None);
        self.progress.set(Some(0.0));
        let loaded = self.host().load(&self.view.read_untracked().link(), source, report.into_js_value());
        self.track(async move {
            let outcome = JsFuture::from(loaded).await;
            self.progress.set(None);
            self.revision.update(|revision| *revision += 1);
            outcome.map(drop)
        });
    }

    /// Saves what the worker answers as a file named after the run.
    pub fn export(self, ending: &'static str, request: Request) {
        self.track(async move {
            let text = self.ask_text(request).await?;
            self.host().download(&format!("{}.{ending}", self.summary.read_untracked().run), &text);
            Ok(())
        });
    }
}
