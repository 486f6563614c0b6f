//! Binds `shaders/flow_sampling.wgsl`. The noise and the judgement come from the CPU's own code.

use bytemuck::{Pod, Zeroable};
use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_gpu::{Buffer, Dispatch, Gpu, Kernel};
use safelab_numerics::Matrix;

use super::{FIELD, LAYOUT, PLANE, Shape, WORKGROUP, finite_prior, upload};
use crate::plan::{Method, Slope};
use crate::sampler::Sampler;
use crate::shard::{Draws, Shard, Tally};
use crate::vesflow::Form;

const DIGITS: &str = include_str!("../../../../../shaders/flow_digits.wgsl");
const NETWORK: &str = include_str!("../../../../../shaders/network.wgsl");
const SAMPLING: &str = include_str!("../../../../../shaders/flow_sampling.wgsl");
/// Coordinates times centres: a few tens of milliseconds on a laptop's GPU.
const WORK_PER_SUBMISSION: usize = 1 << 28;
/// The points in the shader's `Work`.
const WORK_POINTS: usize = 4;

struct Kernels {
    slope: Kernel,
    infer: Kernel,
    advance: Kernel,
}

const fn kernels(label: &'static str, sources: &'static [&'static str]) -> Kernels {
    let slope = Kernel { label, sources, entry: "slope", inputs: 3 };
    Kernels {
        infer: Kernel { entry: "infer", ..slope },
        advance: Kernel { entry: "advance", ..slope },
        slope,
    }
}

static IN_PLANE: Kernels = kernels("flow in the plane", &[PLANE, FIELD, LAYOUT, NETWORK, SAMPLING]);
static ON_DIGITS: Kernels = kernels("flow on digits", &[DIGITS, FIELD, LAYOUT, NETWORK, SAMPLING]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Turn {
    mixture: Shape,
    first: u32,
    count: u32,
    t: f32,
    span: f32,
    lead: f32,
    weight: f32,
    prior: f32,
    side: u32,
    prompt: f32,
    method: u32,
    strength: f32,
    bandwidth: f32,
}

/// Samples shards of one world, with one readback for each round of draws.
pub async fn sample(run: &Run<'_>, gpu: &Gpu, shards: &[Shard]) -> Result<Vec<Tally>, Error> {
    let dims = shards[0].plan.world.dims();
    let largest = shards.iter().map(|shard| shard.count as usize).max().unwrap_or(0);
    let work = gpu.zeroed::<f32>("work", WORK_POINTS * dims * largest);
    let mut all: Vec<Draws> = shards.iter().map(Draws::new).collect();
    while !all.iter().all(Draws::is_done) {
        let (mut values, mut batches) = (Vec::new(), Vec::new());
        for draws in all.iter_mut().filter(|draws| !draws.is_done()) {
            let noise = draws.noise();
            batches.push((draws, values.len() / dims, noise.columns()));
            (0..noise.columns()).for_each(|particle| values.extend(noise.column(particle)));
        }
        let positions = gpu.upload("positions", &values);
        for (draws, first, count) in &batches {
            transport(gpu, &draws.sampler, [&positions, &work], *first, *count);
        }
        let values = run.read::<f32>(&positions).await?;
        for (draws, first, count) in batches {
            draws.settle(&Matrix::from_fn(dims, count, |axis, particle| {
                values[(first + particle) * dims + axis]
            }));
        }
    }
    Ok(all.iter().map(Draws::tally).collect())
}

fn transport(gpu: &Gpu, sampler: &Sampler, [positions, work]: [&Buffer; 2], first: usize, count: usize) {
    let Sampler { plan, mixture, prompt } = sampler;
    let kernels = if mixture.dims() == 2 { &IN_PLANE } else { &ON_DIGITS };
    let (shape, centres) = upload(gpu, mixture);
    let weights = gpu.upload("weights", &plan.model().map_or(vec![0.0; 4], |model| model.network.flat()));
    let method = match plan.method {
        Method::Exact | Method::Unedited | Method::Rejection => 0,
        Method::VesFlow(Form::Basic) => 1,
        Method::VesFlow(Form::Plus) => 2,
        Method::VesFlow(Form::PlusReleased) => 3,
        Method::Repulsion => 4,
        Method::NegativeGuidance => 5,
    };
    let mut turns: Vec<(&'static Kernel, Buffer)> = Vec::new();
    let mut queue = |kernel, turn: Turn| turns.push((kernel, gpu.upload("turn", &[turn])));
    for step in 0..plan.steps {
        let t = plan.time(step);
        let whole = Turn {
            mixture: shape,
            first: first as u32,
            count: count as u32,
            t,
            span: plan.span(),
            prompt: plan.prompt.unwrap_or(0.0),
            method,
            strength: plan.scheduled_strength(t),
            bandwidth: plan.bandwidth,
            ..Turn::zeroed()
        };
        if plan.model().is_some() {
            queue(&kernels.infer, whole);
        }
        let sides = [(0, *prompt, plan.model().is_none()), (1, 1.0, plan.method == Method::NegativeGuidance)];
        for (side, prompt, _) in sides.into_iter().filter(|&(.., is_needed)| is_needed) {
            for Slope { time, lead, weight } in plan.slopes(step) {
                queue(
                    &kernels.slope,
                    Turn { t: time, lead, weight, prior: finite_prior(mixture, prompt), side, ..whole },
                );
            }
        }
        queue(&kernels.advance, whole);
    }

    let each = count * mixture.dims() * (shape.safe + shape.harmful).max(512) as usize;
    for submission in turns.chunks((WORK_PER_SUBMISSION / each).max(1)) {
        let bound: Vec<_> = submission
            .iter()
            .map(|(kernel, turn)| (*kernel, [turn, &centres, &weights, positions, work]))
            .collect();
        let workgroups = count.div_ceil(WORKGROUP) as u32;
        gpu.submit(
            &bound
                .iter()
                .map(|(kernel, buffers)| Dispatch { kernel, buffers, workgroups })
                .collect::<Vec<_>>(),
        );
    }
}
