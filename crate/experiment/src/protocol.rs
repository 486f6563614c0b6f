//! The messages between the page and a compute module. Each carries the id of its request.

use std::sync::Arc;

use safelab_figure::Figure;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{DataFile, Error, Report};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    pub link: String,
    /// Travels apart, as [`Command::Data`], so that a run and its scenes share one copy.
    #[serde(skip)]
    pub data: Arc<Vec<DataFile>>,
    /// Asks for one scene, not the report.
    pub scene: Option<String>,
    pub previews: bool,
    /// Runs even if it is estimated to take long.
    pub confirmed: bool,
    /// Lets `backend=auto` take any adapter for any job, to test the GPU path.
    pub eager_gpu: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    /// The files for every later request.
    Data(Arc<Vec<DataFile>>),
    Start(u32, Request),
    Cancel(u32),
    /// Empties the cache, so that a replay really recomputes.
    Forget,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The share of the work that is done.
    Progress(f64),
    /// Provisional figures.
    Preview(Vec<Figure>),
    Report(Box<Report>),
    Scene(Figure),
    Failed(Error),
}

pub fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    postcard::to_stdvec(value).expect("messages have known lengths, so they always serialise")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    Ok(postcard::from_bytes(bytes)?)
}
