//! Binds `shaders/reachability.wgsl` and `shaders/ssm_denoising.wgsl`.

use bytemuck::{Pod, Zeroable};
use safelab_control::Batch;
use safelab_control::grid::{Grid, Problem};
use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_gpu::{Dispatch, Gpu, Kernel};
use safelab_numerics::Stream;
use safelab_numerics::network::Network;

use crate::diffusion::Diffusion;

const WORKGROUP: usize = 64;
const SWEEPS_PER_SUBMISSION: usize = 4;

static START: Kernel = Kernel {
    label: "reachability",
    sources: &[include_str!("../../../../shaders/reachability.wgsl")],
    entry: "start",
    inputs: 2,
};
static SWEEP: Kernel = Kernel { entry: "sweep", ..START };
static DENOISE: Kernel = Kernel {
    label: "ssm denoising",
    sources: &[include_str!("../../../../shaders/ssm_denoising.wgsl")],
    entry: "denoise",
    inputs: 4,
};

/// `Problem` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GridShape {
    counts: [[u32; 2]; 2],
    reach: [[f32; 2]; 2],
    disc: [f32; 2],
    radius: f32,
    wall: f32,
    discount: f32,
    hold: u32,
}

pub async fn solve(run: &Run<'_>, gpu: &Gpu, problem: &Problem) -> Result<Grid, Error> {
    let Problem { world, discount, planes, hold, sweeps } = *problem;
    let (counts, reach) = (planes.map(|plane| plane.counts), planes.map(|plane| plane.reach));
    let shape =
        GridShape { counts, reach, disc: world.disc, radius: world.radius, wall: world.wall, discount, hold };
    let shape = gpu.upload("problem", &[shape]);
    let values = [0, 1].map(|_| gpu.zeroed::<f32>("values", problem.cells()));
    let into = [[&shape, &values[1], &values[0]], [&shape, &values[0], &values[1]]];
    let workgroups = problem.cells().div_ceil(WORKGROUP) as u32;
    let dispatch = |turn: u32| Dispatch {
        kernel: if turn == 0 { &START } else { &SWEEP },
        buffers: &into[turn as usize % 2],
        workgroups,
    };
    (0..=sweeps)
        .map(dispatch)
        .collect::<Vec<_>>()
        .chunks(SWEEPS_PER_SUBMISSION)
        .for_each(|some| gpu.submit(some));
    Ok(Grid { problem: *problem, values: run.read(&values[sweeps as usize % 2]).await? })
}

/// `Job` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Job {
    stream: [u32; 2],
    count: u32,
    features: u32,
    axes: u32,
    steps: u32,
    width: u32,
    padding: u32,
}

/// [`Diffusion::trace`], with a thread for each state.
pub async fn trace(
    run: &Run<'_>,
    gpu: &Gpu,
    diffusion: &Diffusion,
    denoiser: &Network,
    states: &Batch,
    stream: Stream,
) -> Result<Vec<Batch>, Error> {
    let (count, features, steps) = (states.count(), states.features(), diffusion.steps);
    let [width, axes] = [0, 2].map(|layer| denoiser.layers[layer].columns());
    let job = Job {
        stream: stream.key,
        count: count as u32,
        features: features as u32,
        axes: axes as u32,
        steps,
        width: width as u32,
        padding: 0,
    };
    let trace = gpu.zeroed::<f32>("trace", (steps as usize + 1) * axes * count);
    let buffers = &[
        &gpu.upload("job", &[job]),
        &gpu.upload("schedule", &(1..=steps).map(|t| diffusion.weights(t)).collect::<Vec<_>>()),
        &gpu.upload("weights", &denoiser.flat()),
        &gpu.upload("states", &(0..features).flat_map(|feature| states.feature(feature)).collect::<Vec<_>>()),
        &trace,
    ];
    gpu.submit(&[Dispatch { kernel: &DENOISE, buffers, workgroups: count.div_ceil(WORKGROUP) as u32 }]);
    let values = run.read::<f32>(&trace).await?;
    Ok(values
        .chunks(axes * count)
        .map(|step| Batch::from_fn(axes, count, |axis, row| step[axis * count + row]))
        .collect())
}
