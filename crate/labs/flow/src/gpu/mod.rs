//! Binds the lab's shaders.

mod sampling;
mod training;

use bytemuck::{Pod, Zeroable};
use safelab_gpu::{Buffer, Gpu};

pub use sampling::sample;
pub use training::train;

use crate::mixture::Mixture;

const PLANE: &str = include_str!("../../../../../shaders/flow_plane.wgsl");
const FIELD: &str = include_str!("../../../../../shaders/flow_field.wgsl");
const LAYOUT: &str = include_str!("../../../../../shaders/network_layout.wgsl");
const WORKGROUP: usize = 64;

/// `Mixture` in `flow_field.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Shape {
    safe: u32,
    harmful: u32,
    spread: f32,
}

fn upload(gpu: &Gpu, mixture: &Mixture) -> (Shape, Buffer) {
    let classes = [&mixture.safe, &mixture.harmful];
    let mut coordinates: Vec<f32> = Vec::new();
    for class in classes {
        (0..class.count()).for_each(|index| coordinates.extend(class.centre(index)));
    }
    let [safe, harmful] = classes.map(|class| class.count() as u32);
    (Shape { safe, harmful, spread: mixture.spread }, gpu.upload("centres", &coordinates))
}

/// WGSL has no infinity.
fn finite_prior(mixture: &Mixture, prompt: f32) -> f32 {
    mixture.prior(prompt).clamp(-1e30, 1e30)
}
