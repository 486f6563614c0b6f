//! The check that a device passes before it is trusted.

use safelab_numerics::Stream;

use crate::{Dispatch, Gpu, GpuError, Kernel};

const THREADS: usize = 64;
static KERNEL: Kernel = Kernel {
    label: "known answer",
    sources: &[include_str!("../../../shaders/known_answer.wgsl")],
    entry: "main",
    inputs: 1,
};

pub(crate) async fn check(gpu: &Gpu) -> Result<(), GpuError> {
    let stream = Stream::new(0, "known answer");
    let (key, answers) = (gpu.upload("stream", &stream.key), gpu.zeroed::<[u32; 3]>("answers", THREADS));
    gpu.submit(&[Dispatch { kernel: &KERNEL, buffers: &[&key, &answers], workgroups: 1 }]);
    let child = stream.child(1);
    // WGSL allows its built-in functions a few units in the last place.
    let close = |bits: u32, exact: f32| (f32::from_bits(bits) - exact).abs() <= 1e-4 * (1.0 + exact.abs());
    let mut answers =
        gpu.read::<[u32; 3]>(&answers).await?.into_iter().zip(child.normal_vec(0, THREADS)).zip(0..);
    let right = answers.all(|(([bits, normal, exponential], exact), counter)| {
        bits == child.bits(counter) && close(normal, exact) && close(exponential, libm::expf(exact))
    });
    if right { Ok(()) } else { Err(GpuError::WrongAnswer) }
}
