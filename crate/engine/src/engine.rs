//! From a request to a report: checks, the choice of backend, and the fall back to the CPU.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use safelab_experiment::protocol::Request;
use safelab_experiment::{Backend, DataFile, Error, Experiment, MAX_DATA_BYTES, Processor, Report, Timing};
use safelab_figure::Figure;
use safelab_gpu::{Gpu, GpuError};

use crate::cache::Cache;
use crate::{Estimate, Lab, Pool, Run, Task};

const ASK_FIRST_SECONDS: f64 = 60.0;
const MEMORY_LIMIT_BYTES: f64 = 1e9;
/// Below this, opening a device and compiling kernels would take longer than the CPU does.
const GPU_WORTHWHILE_SECONDS: f64 = 1.5;

/// Whoever follows a run as it goes.
pub trait Watcher {
    fn progress(&self, _share: f64) {}

    fn wants_preview(&self) -> bool {
        false
    }

    fn preview(&self, _figures: Vec<Figure>) {}
}

pub struct Silent;

impl Watcher for Silent {}

pub struct Engine {
    labs: &'static [&'static Lab],
    pub(crate) pool: Box<dyn Pool>,
    pub(crate) cache: RefCell<Cache>,
    gpu: RefCell<Option<Rc<Gpu>>>,
    /// Set once `auto` has found no GPU worth using, or has seen one fail.
    auto_avoids_gpu: Cell<bool>,
}

/// A request that has passed every check.
struct Admitted<'a> {
    lab: &'static Lab,
    request: &'a Request,
    experiment: Experiment,
    seconds: f64,
}

impl Engine {
    pub fn new(labs: &'static [&'static Lab], pool: impl Pool + 'static) -> Self {
        let cache = RefCell::new(Cache::new());
        Self { labs, pool: Box::new(pool), cache, gpu: RefCell::default(), auto_avoids_gpu: Cell::new(false) }
    }

    /// Empties the cache.
    pub fn forget(&self) {
        self.cache.replace(Cache::new());
    }

    pub fn parse(&self, link: &str) -> Result<Experiment, Error> {
        Experiment::parse(link, &self.labs.iter().map(|lab| &*lab.spec).collect::<Vec<_>>())
    }

    pub async fn report(&self, request: &Request, watcher: &dyn Watcher) -> Result<Report, Error> {
        let admitted = self.admit(request)?;
        let (outcome, backend, fallback) = self.perform(&admitted, watcher, false, admitted.lab.run).await?;
        let experiment = &admitted.experiment;
        let claims = experiment.spec.claims.iter();
        Ok(Report {
            fallback,
            claims: claims
                .map(|claim| claim.judge(experiment, outcome.evidence.get(claim.id.as_str())))
                .collect(),
            figures: outcome.figures,
            ..Report::new(experiment, backend, &outcome.samples)
        })
    }

    /// One of the figures that are not part of the report.
    pub async fn scene(&self, request: &Request, id: &str, watcher: &dyn Watcher) -> Result<Figure, Error> {
        let admitted = self.admit(request)?;
        let lab = admitted.lab;
        let figure = lab.spec.figure(id).filter(|figure| figure.timing != Timing::Report);
        let figure = figure.ok_or_else(|| Error::value("the scene", id, "one that the lab declares"))?;
        let urgent = figure.timing == Timing::Live;
        Ok(self.perform(&admitted, watcher, urgent, |run| (lab.scene)(run, &figure.id)).await?.0)
    }

    fn admit<'a>(&self, request: &'a Request) -> Result<Admitted<'a>, Error> {
        let mut experiment = self.parse(&request.link)?;
        if let Some(names) = DataFile::names(&request.data) {
            experiment.view.insert(DataFile::VIEW_KEY.into(), names);
        } else if let Some(names) = experiment.view.get(DataFile::VIEW_KEY) {
            return Err(Error::Input(format!(
                "this link was made with the data in \"{names}\", which a link cannot hold: load that too"
            )));
        }
        let lab =
            self.labs.iter().find(|lab| lab.spec.id == experiment.spec.id).expect("the link named a lab");
        if let (None, Some(file)) = (&lab.spec.data, request.data.first()) {
            return Err(Error::Input(format!(
                "{} takes no data files, but was given {}",
                lab.spec.id, file.name
            )));
        }
        if request.data.iter().map(|file| file.bytes.len()).sum::<usize>() > MAX_DATA_BYTES {
            return Err(Error::Input(format!(
                "the data files exceed the limit of {} MiB",
                MAX_DATA_BYTES >> 20
            )));
        }
        let Estimate { seconds, bytes } = (lab.check)(&experiment, &request.data)?;
        if bytes > MEMORY_LIMIT_BYTES {
            let [needed, limit] = [bytes, MEMORY_LIMIT_BYTES].map(|bytes| (bytes / 1e6).ceil());
            return Err(Error::Input(format!(
                "these settings need about {needed} MB of memory, and the limit is {limit} MB: use fewer seeds or methods, or a smaller size"
            )));
        }
        let seconds = seconds / self.pool.workers() as f64;
        if seconds > ASK_FIRST_SECONDS && !request.confirmed {
            return Err(Error::Unconfirmed { seconds });
        }
        Ok(Admitted { lab, request, experiment, seconds })
    }

    /// Does `work` on the backend that the experiment asks for. Also says which ran, and why if it fell back.
    async fn perform<T>(
        &self,
        Admitted { request, experiment, seconds, .. }: &Admitted<'_>,
        watcher: &dyn Watcher,
        urgent: bool,
        work: impl for<'a> Fn(&'a Run<'a>) -> Task<'a, T>,
    ) -> Result<(T, Processor, Option<String>), Error> {
        let attempt = async |gpu: Option<&Gpu>| {
            let advanced = Cell::new(false);
            work(&Run { experiment, data: &request.data, gpu, engine: self, watcher, urgent, advanced }).await
        };
        let backend = experiment.backend();
        let tries_gpu = match backend {
            Backend::Gpu if !experiment.spec.kernels => {
                let lab = &experiment.spec.id;
                return Err(Error::Input(format!("{lab} has no GPU kernel: use backend=auto or cpu")));
            }
            _ if !experiment.spec.kernels => false,
            Backend::Cpu => false,
            Backend::Gpu | Backend::PreferGpu => true,
            Backend::Auto => {
                !self.auto_avoids_gpu.get() && (request.eager_gpu || *seconds > GPU_WORTHWHILE_SECONDS)
            }
        };
        let mut fallback = None;
        if tries_gpu {
            let cause = match self.device(backend == Backend::Gpu || request.eager_gpu).await {
                Ok(gpu) => match attempt(Some(&gpu)).await {
                    Err(Error::Gpu(cause)) => Some(cause),
                    result => return Ok((result?, Processor::Gpu, None)),
                },
                // Having no GPU is ordinary, and needs no remark.
                Err(GpuError::NoAdapter | GpuError::SoftwareOnly) if backend == Backend::Auto => None,
                Err(error) => Some(error.to_string()),
            };
            if backend == Backend::Gpu {
                return Err(Error::Gpu(cause.unwrap_or_default() + "; use backend=auto to run on the CPU"));
            }
            self.auto_avoids_gpu.set(true);
            fallback = cause.map(|cause| format!("Ran on the CPU instead of the GPU: {cause}."));
        }
        Ok((attempt(None).await?, Processor::Cpu, fallback))
    }

    async fn device(&self, accept_software: bool) -> Result<Rc<Gpu>, GpuError> {
        let open = self.gpu.borrow().clone();
        if let Some(gpu) = open.filter(|gpu| !gpu.has_failed() && (accept_software || gpu.is_hardware())) {
            return Ok(gpu);
        }
        let gpu = Rc::new(Gpu::open(accept_software).await?);
        self.gpu.replace(Some(gpu.clone()));
        Ok(gpu)
    }
}
