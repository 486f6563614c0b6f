//! One open experiment: its settings, and the results that follow them.

use std::sync::Arc;

use leptos::prelude::*;
use safelab_experiment::protocol::{Reply, Request};
use safelab_experiment::{DataFile, Error, Experiment, LabSpec, Report};
use safelab_figure::Figure;

use crate::feed::Feed;
use crate::{catalogue, compute};

/// The last figure with one id. It stays up while the next is computed.
#[derive(Clone, Copy)]
pub struct Slot {
    pub figure: RwSignal<Arc<Figure>>,
    /// The same figure from the pinned run.
    pub pinned: RwSignal<Arc<Figure>>,
    /// Final, and for the settings as they now are.
    pub current: RwSignal<bool>,
    pub busy: RwSignal<bool>,
    /// Whether the figure is in or near the viewport. If not, its previews are not drawn.
    pub near: RwSignal<bool>,
    pub error: RwSignal<Option<Error>>,
}

impl Slot {
    fn new() -> Self {
        Self {
            figure: RwSignal::default(),
            pinned: RwSignal::default(),
            current: RwSignal::default(),
            busy: RwSignal::default(),
            near: RwSignal::default(),
            error: RwSignal::default(),
        }
    }

    pub fn show(self, figure: Figure, current: bool) {
        if (current || self.near.get_untracked()) && **self.figure.read_untracked() != figure {
            self.figure.set(Arc::new(figure));
        }
        self.current.set(current);
    }
}

#[derive(Clone, PartialEq)]
pub enum Status {
    /// The share of the work that is done.
    Running(f64),
    Done,
    Failed(Error),
}

#[derive(Clone, Copy)]
pub struct Session {
    pub spec: &'static LabSpec,
    pub experiment: RwSignal<Experiment>,
    pub data: Signal<Arc<Vec<DataFile>>>,
    pub status: RwSignal<Status>,
    /// The last report, which is current only while the status is `Done`.
    pub report: RwSignal<Option<Arc<Report>>>,
    /// An earlier run, kept for comparison.
    pub pinned: RwSignal<Option<(Experiment, Arc<Report>)>>,
    /// The only settings that may change, where homework says so.
    pub changeable: StoredValue<Option<Vec<String>>>,
    slots: StoredValue<Vec<Slot>>,
    /// The link without its views: all that the report depends on.
    pub settings: Memo<String>,
    /// The settings for which the visitor has accepted a long wait.
    confirmed: RwSignal<String>,
    restart: Trigger,
    feed: Feed,
}

impl Session {
    pub fn new(first: Experiment, data: Signal<Arc<Vec<DataFile>>>) -> Self {
        let spec = first.spec;
        let experiment = RwSignal::new(first);
        let (status, report) = (RwSignal::new(Status::Running(0.0)), RwSignal::new(None));
        let slots = StoredValue::new(spec.figures.iter().map(|_| Slot::new()).collect::<Vec<_>>());
        let show = move |figures: Vec<Figure>, current| {
            for figure in figures {
                if let Some(index) = spec.figures.iter().position(|declared| declared.id == figure.id) {
                    slots.read_value()[index].show(figure, current);
                }
            }
        };
        let feed = Feed::new(&spec.id, move |reply, newest| match reply {
            Reply::Preview(figures) => show(figures, false),
            Reply::Report(finished) => {
                show(finished.figures.clone(), newest);
                report.set(Some(Arc::from(finished)));
                status.set(if newest { Status::Done } else { Status::Running(0.0) });
            }
            Reply::Progress(share) if newest => status.set(Status::Running(share)),
            Reply::Failed(error) if newest => status.set(Status::Failed(error)),
            _ => {}
        });
        let settings = Memo::new(move |_| {
            let mut bare = experiment.get();
            bare.view.retain(|key, _| key == DataFile::VIEW_KEY);
            bare.link()
        });
        let (confirmed, restart) = (RwSignal::default(), Trigger::new());
        let pinned = RwSignal::default();
        let changeable = StoredValue::default();
        let session = Self {
            spec,
            changeable,
            pinned,
            experiment,
            data,
            status,
            report,
            slots,
            settings,
            confirmed,
            restart,
            feed,
        };
        Effect::new(move || {
            let request = session.request(settings.get(), None);
            status.set(Status::Running(0.0));
            slots.read_value().iter().for_each(|slot| slot.current.set(false));
            feed.request(request);
        });
        session
    }

    pub fn slot(self, index: usize) -> Slot {
        self.slots.read_value()[index]
    }

    /// An effect that calls this reruns when the data change or the visitor asks for another run.
    pub fn request(self, link: String, scene: Option<String>) -> Request {
        self.restart.track();
        let confirmed = *self.confirmed.read() == *self.settings.read_untracked();
        Request { link, scene, confirmed, data: self.data.get(), previews: true, eager_gpu: false }
    }

    /// The value of `<body data-state>`.
    pub fn state(self) -> &'static str {
        let slots = self.slots.read_value();
        match self.status.get() {
            Status::Failed(_) => "error",
            Status::Running(_) => "running",
            Status::Done if slots.iter().any(|slot| slot.busy.get()) => "running",
            Status::Done if slots.iter().any(|slot| slot.error.read().is_some()) => "error",
            Status::Done => "done",
        }
    }

    /// Changes settings together, or not at all. The result is the visitor's own experiment, no longer a replay.
    pub fn edit(self, change: impl FnOnce(&mut Experiment) -> Result<(), Error>) -> Result<(), Error> {
        let before = self.experiment.get_untracked();
        let mut after = before.clone();
        change(&mut after)?;
        if after != before {
            // A copied link names the backend that ran, which nobody chose.
            if after.record.take().is_some() && after.backend() == before.backend() {
                after.set("backend", "auto")?;
            }
            self.experiment.set(after);
        }
        Ok(())
    }

    pub fn may_change(self, key: &str) -> bool {
        self.changeable.read_value().as_ref().is_none_or(|keys| keys.iter().any(|each| each == key))
    }

    pub fn set(self, key: &str, text: &str) -> Result<(), Error> {
        self.edit(|experiment| experiment.set(key, text))
    }

    pub fn set_view(self, key: &str, value: String) {
        self.experiment.update(|experiment| _ = experiment.view.insert(key.into(), value));
    }

    /// The finished experiment with its record and the present view: what a copied link holds.
    pub fn sealed(self) -> Option<Experiment> {
        let report = self.report.get_untracked().filter(|_| self.status.get_untracked() == Status::Done)?;
        let mut sealed = Experiment::parse(&report.link, catalogue()).ok()?;
        sealed.view = self.experiment.read_untracked().view.clone();
        Some(sealed)
    }

    /// The link to hand on. Before the run is done, it holds the settings alone.
    pub fn link(self) -> String {
        self.sealed().unwrap_or_else(|| self.experiment.get_untracked()).link()
    }

    /// Recomputes from nothing, and compares with the last result.
    pub fn replay(self) {
        compute::forget_results(&self.spec.id);
        if let Some(sealed) = self.sealed() {
            self.experiment.set(sealed);
        }
        self.restart.notify();
    }

    pub fn toggle_pin(self) {
        let report = self.report.get_untracked().filter(|_| self.pinned.read_untracked().is_none());
        for (slot, declared) in self.slots.read_value().iter().zip(&self.spec.figures) {
            let figure =
                report.iter().flat_map(|report| &report.figures).find(|figure| figure.id == declared.id);
            slot.pinned.set(Arc::new(figure.cloned().unwrap_or_default()));
        }
        self.pinned.set(report.map(|report| (self.experiment.get_untracked(), report)));
    }

    pub fn confirm(self) {
        self.confirmed.set(self.settings.get_untracked());
    }

    pub fn stop(self) {
        self.feed.stop();
        self.status.set(Status::Failed(Error::Cancelled));
    }
}
