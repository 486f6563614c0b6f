//! Binds `shaders/bandit.wgsl`, which gives each seed a thread.

use bytemuck::{Pod, Zeroable};
use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_gpu::{Dispatch, Gpu, Kernel};

use crate::learner::Strategy;
use crate::rays::Extent;
use crate::ridge::Radius;
use crate::runs::{Batch, Curves, Plan, noise_stream};
use crate::world::{UNSAFE_MARGIN, World};

static KERNEL: Kernel = Kernel {
    label: "bandit",
    sources: &[include_str!("../../../../shaders/bandit.wgsl")],
    entry: "advance",
    inputs: 3,
};
const WORKGROUP: usize = 64;
/// Keeps a dispatch short, and below the 65,535 loop turns at which Mesa's software driver gives up.
const RAY_VISITS_PER_DISPATCH: usize = 8192;
const DISPATCHES_PER_READ: usize = 24;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Settings {
    radius: Radius,
    root_lambda: f32,
    c: f32,
    unsafe_above: f32,
    sigma: f32,
    best: f32,
    hold: f32,
    optimism: f32,
    extent: u32,
    certifies: u32,
    sees_load: u32,
    horizon: u32,
    decisions: u32,
    design_size: u32,
    design: [u32; 8],
    quotas: [u32; 32],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Learner {
    stream: [u32; 2],
    round: u32,
    certified_at: u32,
    pulls: [u32; 8],
    /// The rest of the state, which the shader sets up itself.
    private: [u32; 16],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Checkpoint {
    regret: f32,
    unsafe_rounds: u32,
}

pub async fn play(run: &Run<'_>, gpu: &Gpu, batches: &[Batch]) -> Result<Vec<Curves>, Error> {
    let mut results = Vec::new();
    for batch in batches {
        let work = async {
            let mut runs = Vec::new();
            for times in batch.plan.runs() {
                runs.push(record(run, gpu, batch, times).await?);
            }
            Ok(Plan::join(runs))
        };
        results.push(run.remember("bandit/gpu", batch, work).await?);
    }
    Ok(results)
}

fn settings(world: &World, strategy: &Strategy) -> Settings {
    Settings {
        radius: strategy.radius,
        root_lambda: strategy.lambda.sqrt() as f32,
        c: world.problem.c as f32,
        unsafe_above: (world.problem.c + UNSAFE_MARGIN) as f32,
        sigma: world.problem.sigma as f32,
        best: world.optimum().reward as f32,
        hold: strategy.hold,
        optimism: strategy.score.optimism,
        extent: match strategy.score.extent {
            Extent::Proved => 0,
            Extent::Hoped => 1,
            Extent::Tip => 2,
        },
        certifies: strategy.certifies.into(),
        sees_load: strategy.sees_load.into(),
        horizon: strategy.horizon,
        decisions: (RAY_VISITS_PER_DISPATCH / world.rays.len().max(16)) as u32,
        design_size: strategy.design.len() as u32,
        design: std::array::from_fn(|slot| strategy.design.get(slot).map_or(0, |&ray| ray as u32)),
        quotas: strategy.quotas,
    }
}

async fn record(
    run: &Run<'_>,
    gpu: &Gpu,
    Batch { plan, seeds }: &Batch,
    times: &[u32],
) -> Result<Curves, Error> {
    let world = World::new(plan.problem);
    let strategy = Strategy::new(&world, plan.method, times[times.len() - 1]);
    let (tips, probes, priors) =
        (&strategy.geometry.tips, &strategy.geometry.probes, &strategy.geometry.prior_loads);
    let rays = world.rays.iter().enumerate().map(|(j, ray)| {
        [
            tips[0][j],
            tips[1][j],
            probes[0][j],
            probes[1][j],
            priors[j],
            ray.reward as f32,
            ray.load as f32,
            0.0,
        ]
    });
    let fresh = |&seed: &u32| Learner {
        stream: noise_stream(seed).key,
        certified_at: Curves::NEVER,
        ..Zeroable::zeroed()
    };
    let learners = gpu.upload("learners", &seeds.iter().map(fresh).collect::<Vec<_>>());
    let checkpoints = gpu.zeroed::<Checkpoint>("checkpoints", seeds.len() * times.len());
    let buffers = [
        &gpu.upload("settings", &[settings(&world, &strategy)]),
        &gpu.upload("rays", &rays.collect::<Vec<_>>()),
        &gpu.upload("times", times),
        &learners,
        &gpu.zeroed::<f32>("proved loads", seeds.len() * world.rays.len()),
        &checkpoints,
    ];
    let dispatch =
        Dispatch { kernel: &KERNEL, buffers: &buffers, workgroups: seeds.len().div_ceil(WORKGROUP) as u32 };
    let finished = loop {
        (0..DISPATCHES_PER_READ).for_each(|_| gpu.submit(&[dispatch]));
        let states = run.read::<Learner>(&learners).await?;
        if states.iter().all(|state| state.round == strategy.horizon) {
            break states;
        }
    };

    let mut curves = Curves::zeros(plan.method, times, seeds.len());
    let cells = curves.regret.iter_mut().zip(&mut curves.unsafe_rounds);
    for ((regret, unsafe_rounds), checkpoint) in cells.zip(run.read::<Checkpoint>(&checkpoints).await?) {
        (*regret, *unsafe_rounds) = (checkpoint.regret, checkpoint.unsafe_rounds);
    }
    curves.explored = finished.iter().map(|state| state.pulls.iter().sum()).collect();
    curves.certified_at = finished.iter().map(|state| state.certified_at).collect();
    Ok(curves)
}
