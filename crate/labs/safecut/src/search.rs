//! Spreads the neighbour search over the workers, or hands it to the GPU.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_gpu::{Dispatch, Gpu, Kernel};
use safelab_numerics::Matrix;

use crate::neighbours::{Block, Nearest, Neighbour, Tile};

const TILE_ROWS: usize = 1024;
/// At the most features that the lab takes, this many rows fill the largest buffer.
const GPU_ROWS: usize = 8192;
const GPU_CANDIDATES: usize = 512;

static KERNEL: Kernel = Kernel {
    label: "safecut",
    sources: &[include_str!("../../../../shaders/safecut_neighbours.wgsl")],
    entry: "tile",
    inputs: 3,
};

/// `progress` hears the share that is done.
pub async fn search(
    run: &Run<'_>,
    units: &Matrix,
    k: usize,
    progress: &dyn Fn(f64),
) -> Result<Nearest, Error> {
    if let Some(gpu) = run.gpu {
        return on_gpu(run, gpu, units, k, progress).await;
    }
    let blocks = units.rows().div_ceil(TILE_ROWS);
    // Each block meets itself first, which gives every row a floor that spares most later offers.
    let pairs: Vec<[usize; 2]> =
        (0..blocks).flat_map(|gap| (gap..blocks).map(move |block| [block, block - gap])).collect();
    let (mut nearest, wave) = (Nearest::empty(units.rows(), k), (2 * run.workers()).min(32));
    for (done, some) in pairs.chunks(wave).enumerate() {
        let block = |block: usize| Block::of(units, block * TILE_ROWS, TILE_ROWS, &nearest);
        let tiles = some.iter().map(|&[own, other]| Tile {
            k,
            own: block(own),
            other: (own != other).then(|| block(other)),
        });
        run.stages(tiles).await?.iter().for_each(|finds| nearest.merge(finds));
        progress((done * wave + some.len()) as f64 / pairs.len() as f64);
    }
    Ok(nearest)
}

async fn on_gpu(
    run: &Run<'_>,
    gpu: &Gpu,
    units: &Matrix,
    k: usize,
    progress: &dyn Fn(f64),
) -> Result<Nearest, Error> {
    let (rows, stride) = (units.rows(), units.stride());
    let upload =
        |first: usize, count: usize| gpu.upload("rows", &units.padded()[first * stride..][..count * stride]);
    let mut lists = Vec::new();
    for first in (0..rows).step_by(GPU_ROWS) {
        let count = GPU_ROWS.min(rows - first);
        let (own, found) = (upload(first, count), gpu.upload("lists", &Nearest::empty(count, k).lists));
        let (job, other) =
            (gpu.zeroed::<u32>("job", 6), gpu.zeroed::<f32>("candidates", GPU_CANDIDATES * stride));
        for start in (0..rows).step_by(GPU_CANDIDATES) {
            let candidates = GPU_CANDIDATES.min(rows - start);
            gpu.write(&job, &[k, stride, first, count, start, candidates].map(|size| size as u32));
            gpu.write(&other, &units.padded()[start * stride..][..candidates * stride]);
            let buffers = &[&job, &own, &other, &found];
            gpu.submit(&[Dispatch { kernel: &KERNEL, buffers, workgroups: count.div_ceil(64) as u32 }]);
            if (start + candidates).is_multiple_of(GPU_ROWS) {
                // Waiting now and then bounds the queue, and lets the run be cancelled.
                run.read::<u32>(&job).await?;
                progress((first as f64 + count as f64 * start as f64 / rows as f64) / rows as f64);
            }
        }
        lists.extend(run.read::<Neighbour>(&found).await?);
    }
    Ok(Nearest { k, lists })
}
