//! What a lab can ask of its host while it runs.

use std::cell::Cell;

use bytemuck::Pod;
use safelab_experiment::protocol::{decode, encode};
use safelab_experiment::{DataFile, Error, Experiment};
use safelab_figure::Figure;
use safelab_gpu::{Buffer, Gpu};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Engine, Job, Stage, Watcher, cache, in_turn};

pub struct Run<'a> {
    pub experiment: &'a Experiment,
    pub data: &'a [DataFile],
    /// The device to use, when this run is on the GPU.
    pub gpu: Option<&'a Gpu>,
    pub(crate) engine: &'a Engine,
    pub(crate) watcher: &'a dyn Watcher,
    pub(crate) urgent: bool,
    /// Whether anything was computed since the last preview. Replaying the cache needs none.
    pub(crate) advanced: Cell<bool>,
}

impl Run<'_> {
    /// How many stages can run at once. Use it to split work, never to change a result.
    pub fn workers(&self) -> usize {
        self.engine.pool.workers()
    }

    /// Runs stages side by side, or finds them in the cache.
    pub async fn stages<T: Stage>(
        &self,
        stages: impl IntoIterator<Item = T>,
    ) -> Result<Vec<T::Output>, Error> {
        let (mut outputs, mut jobs, mut gaps) = (Vec::new(), Vec::new(), Vec::new());
        for stage in stages {
            let input = encode(&stage);
            let key = T::CACHED.then(|| cache::key(T::NAME, &input));
            let known = key.map_or(Ok(None), |key| self.find(key))?;
            if known.is_none() {
                gaps.push((outputs.len(), key));
                jobs.push(Job { stage: T::NAME.into(), input });
            }
            outputs.push(known);
        }
        if !jobs.is_empty() {
            for ((index, key), output) in
                gaps.into_iter().zip(self.engine.pool.compute(jobs, self.urgent).await?)
            {
                outputs[index] = Some(decode(&output)?);
                if let Some(key) = key {
                    self.engine.cache.borrow_mut().insert(key, output);
                }
            }
            self.advanced.set(true);
        }
        Ok(outputs.into_iter().flatten().collect())
    }

    /// [`Self::stages`], in turn with other runs on the same `subject`. Whichever of them computes, all may preview.
    pub async fn shared_stages<T: Stage>(
        &self,
        subject: &str,
        stages: Vec<T>,
    ) -> Result<Vec<T::Output>, Error> {
        let outputs = in_turn(&subject, self.stages(stages)).await;
        self.advanced.set(true);
        outputs
    }

    pub async fn stage<T: Stage>(&self, stage: T) -> Result<T::Output, Error> {
        Ok(self.stages([stage]).await?.remove(0))
    }

    /// Caches the result of any longer work, such as a whole training or a job on the GPU.
    /// `input` must hold everything that the result depends on, apart from the backend.
    pub async fn remember<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        input: &impl Serialize,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let key = self.key(name, input);
        if let Some(known) = self.find(key)? {
            return Ok(known);
        }
        let output = work.await?;
        self.engine.cache.borrow_mut().insert(key, encode(&output));
        Ok(output)
    }

    /// What [`Self::remember`] has cached, if it still has it.
    pub fn recall<T: DeserializeOwned>(
        &self,
        name: &str,
        input: &impl Serialize,
    ) -> Result<Option<T>, Error> {
        self.find(self.key(name, input))
    }

    fn key(&self, name: &str, input: &impl Serialize) -> u128 {
        cache::key(name, &encode(&(input, self.gpu.is_some())))
    }

    fn find<T: DeserializeOwned>(&self, key: u128) -> Result<Option<T>, Error> {
        self.engine.cache.borrow_mut().get(key).map(decode).transpose()
    }

    /// Waits for the GPU and reads a buffer back.
    pub async fn read<T: Pod>(&self, buffer: &Buffer) -> Result<Vec<T>, Error> {
        let gpu = self.gpu.expect("a buffer comes from this run's device");
        self.advanced.set(true);
        gpu.read(buffer).await.map_err(|error| Error::Gpu(error.to_string()))
    }

    /// Reports the share of the work that is done.
    pub fn progress(&self, share: f64) {
        self.watcher.progress(share.clamp(0.0, 1.0));
    }

    /// Offers provisional figures. Call it often: `draw` runs only when someone is ready for them.
    pub fn preview(&self, draw: impl FnOnce() -> Vec<Figure>) {
        if self.watcher.wants_preview() && self.advanced.replace(false) {
            let figures = draw();
            if !figures.is_empty() {
                self.watcher.preview(figures);
            }
        }
    }
}
