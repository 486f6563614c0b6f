//! Binds `shaders/flow_training.wgsl`. Examples, weights and Adam's moments all stay on the device.

use bytemuck::{Pod, Zeroable};
use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_gpu::{Dispatch, Gpu, Kernel};
use safelab_numerics::network::Adam;

use super::{FIELD, LAYOUT, PLANE, Shape, WORKGROUP, finite_prior, upload};
use crate::meanflow::{BATCH, DECAYS};
use crate::training::{self, Trained, Watch};

const SOURCES: &[&str] = &[
    PLANE,
    FIELD,
    LAYOUT,
    include_str!("../../../../../shaders/network_training.wgsl"),
    include_str!("../../../../../shaders/flow_training.wgsl"),
];
static LEARN: Kernel = Kernel { label: "flow training", sources: SOURCES, entry: "learn", inputs: 3 };
static UPDATE: Kernel = Kernel { entry: "update", ..LEARN };
const STEPS_PER_SUBMISSION: usize = 50;
const STEPS_PER_READ: usize = 1000;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Course {
    mixture: Shape,
    prompt_count: u32,
    examples: [u32; 2],
    prompts: [[f32; 2]; 3],
}

pub async fn train(
    run: &Run<'_>,
    gpu: &Gpu,
    course: &training::Course,
    watch: Watch<'_>,
) -> Result<Trained, Error> {
    let (recipe, mixture) = (&course.recipe, course.world.mixture());
    let (shape, centres) = upload(gpu, &mixture);
    let prompts = [0, 1, 2].map(|slot| {
        recipe.prompts.get(slot).map_or([0.0; 2], |&prompt| [prompt, finite_prior(&mixture, prompt)])
    });
    let settings = Course {
        mixture: shape,
        prompt_count: recipe.prompts.len() as u32,
        examples: recipe.examples().key,
        prompts,
    };
    let sizes: Vec<f32> =
        (0..recipe.steps).map(|done| Adam::step_size(DECAYS, recipe.rate(done), done + 1)).collect();

    let mut trained = Trained { model: recipe.student(mixture.dims()).model, losses: Vec::new() };
    let initial = trained.model.network.flat();
    let (weights, losses) = (gpu.upload("weights", &initial), gpu.zeroed::<f32>("losses", sizes.len()));
    let tape = 2 * trained.model.network.layers.len() * recipe.width + 1;
    let buffers = &[
        &gpu.upload("course", &[settings]),
        &centres,
        &gpu.upload("step sizes", &sizes),
        &weights,
        &gpu.zeroed::<[f32; 2]>("moments", initial.len()),
        &gpu.zeroed::<f32>("tapes", BATCH * tape),
        &gpu.zeroed::<u32>("clock", 2),
        &losses,
    ];
    let step = [
        Dispatch { kernel: &LEARN, buffers, workgroups: BATCH as u32 },
        Dispatch { kernel: &UPDATE, buffers, workgroups: initial.len().div_ceil(WORKGROUP) as u32 },
    ];
    for stretch in sizes.chunks(STEPS_PER_READ) {
        stretch.chunks(STEPS_PER_SUBMISSION).for_each(|steps| gpu.submit(&step.repeat(steps.len())));
        let done = trained.losses.len() + stretch.len();
        trained.model.network.set_flat(&run.read(&weights).await?);
        trained.losses = run.read(&losses).await?;
        trained.losses.truncate(done);
        run.progress(done as f64 / sizes.len() as f64);
        watch(trained.clone()).await?;
    }
    Ok(trained)
}
