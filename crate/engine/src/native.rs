//! Running labs from a native program, on threads.

use pollster::block_on;
use rayon::prelude::*;
use safelab_experiment::protocol::Request;
use safelab_experiment::{Error, Report};
use safelab_figure::Figure;

use crate::{Engine, Job, Lab, Pool, Silent, Task};

struct Threads {
    labs: &'static [&'static Lab],
}

impl Pool for Threads {
    fn workers(&self) -> usize {
        rayon::current_num_threads()
    }

    fn compute(&self, jobs: Vec<Job>, _urgent: bool) -> Task<'_, Vec<Vec<u8>>> {
        let outputs = jobs.par_iter().with_max_len(1).map(|job| job.run(self.labs)).collect();
        Box::pin(std::future::ready(outputs))
    }
}

/// Gives `work` an engine with this many threads, or with one for each core.
///
/// `work` itself runs on one of them, so a short stage does not wait for a sleeping thread to wake.
pub fn with_engine<T: Send>(
    labs: &'static [&'static Lab],
    threads: Option<usize>,
    work: impl AsyncFnOnce(&Engine) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
    let pool = pool.map_err(|error| Error::Internal(format!("could not start the threads: {error}")))?;
    pool.install(|| block_on(work(&Engine::new(labs, Threads { labs }))))
}

fn request(link: &str) -> Request {
    Request { link: link.into(), confirmed: true, ..Request::default() }
}

/// Runs a link on every core.
pub fn report(labs: &'static [&'static Lab], link: &str) -> Result<Report, Error> {
    with_engine(labs, None, async |engine| engine.report(&request(link), &Silent).await)
}

/// Computes one of a link's scenes on every core.
pub fn scene(labs: &'static [&'static Lab], link: &str, id: &str) -> Result<Figure, Error> {
    with_engine(labs, None, async |engine| engine.scene(&request(link), id, &Silent).await)
}
