//! The unit of work that can be cached, sent to another worker, and cancelled between.

use safelab_experiment::Error;
use safelab_experiment::protocol::{decode, encode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Lab, Task};

/// A pure function of its own fields, which takes about 10 ms.
///
/// The fields are the cache key, so hold only what the result depends on. Long training is a chain of
/// stages, each given the state that the last one returned. No result may depend on how work is split.
pub trait Stage: Serialize + DeserializeOwned {
    /// Unique among all labs, such as `"bandit/runs"`.
    const NAME: &'static str;
    /// Off for a link of a chain whose states are so large that they would crowd all else out of the cache.
    const CACHED: bool = true;
    type Output: Serialize + DeserializeOwned;

    fn run(&self) -> Self::Output;
}

/// A kind of stage, as a worker finds it by name.
pub struct StageEntry {
    name: &'static str,
    run: fn(&[u8]) -> Result<Vec<u8>, Error>,
}

impl StageEntry {
    pub const fn of<T: Stage>() -> Self {
        Self { name: T::NAME, run: |input| Ok(encode(&decode::<T>(input)?.run())) }
    }

    /// A stage that only a heavy option uses.
    pub const fn heavy<T: Stage>() -> Self {
        let run = |input: &[u8]| {
            safelab_experiment::only_in_full_module();
            Ok(encode(&decode::<T>(input)?.run()))
        };
        Self { name: T::NAME, run }
    }
}

/// A stage on its way to a worker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub stage: String,
    #[serde(with = "safelab_numerics::packed")]
    pub input: Vec<u8>,
}

impl Job {
    pub fn run(&self, labs: &[&'static Lab]) -> Result<Vec<u8>, Error> {
        let entry = labs.iter().flat_map(|lab| lab.stages).find(|entry| entry.name == self.stage);
        let entry = entry.ok_or_else(|| Error::Internal(format!("no lab lists the stage {}", self.stage)))?;
        (entry.run)(&self.input)
    }
}

/// Threads or web workers.
pub trait Pool {
    fn workers(&self) -> usize;

    /// Gives the outputs in the order of the jobs. Dropping the task abandons those not yet started.
    /// `urgent` jobs go ahead of others that are waiting.
    fn compute(&self, jobs: Vec<Job>, urgent: bool) -> Task<'_, Vec<Vec<u8>>>;
}
