//! Device, dispatch and readback. This is the only crate that names wgpu.
//!
//! Everything stays within WebGPU's default limits. An error or a lost device is remembered, and
//! surfaces at the next [`Gpu::read`], so no result of a failed device is ever returned.

mod device;
mod kernel;
mod known_answer;

pub use device::{Buffer, Gpu};
pub use kernel::{Dispatch, Kernel};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GpuError {
    #[error("no GPU adapter is available")]
    NoAdapter,
    #[error("the only adapter is a software one")]
    SoftwareOnly,
    #[error("the device gave a wrong answer to a known problem")]
    WrongAnswer,
    #[error("the device was lost ({0})")]
    Lost(String),
    #[error("{0}")]
    Failed(String),
}
