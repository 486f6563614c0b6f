//! Many small runs, each of a block against a patch, to see which is learned first. Twin: `shaders/ssl_bias.wgsl`.
//!
//! With two patterns, W Γ is (W e₁) e₁ᵀ + (W e₂) e₂ᵀ, so each run descends on all of its pixels without forming Γ.

use bytemuck::{Pod, Zeroable};
use safelab_engine::{Run, Stage};
use safelab_experiment::Error;
use safelab_gpu::{Dispatch, Kernel};
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

pub const BLOCK: usize = 9;
pub const MOST_EXTENT: usize = 20;
const PIXELS: usize = BLOCK + MOST_EXTENT;
const RATE: f32 = 1e-3;
/// Uniform on ± this, a weight has a deviation of 10⁻³.
const START: f32 = 1.732e-3;
/// The block alone needs under 300.
const MOST_STEPS: u32 = 1000;
const RUNS_PER_STAGE: usize = 128;

static KERNEL: Kernel = Kernel {
    label: "ssl-bias",
    sources: &[include_str!("../../../../shaders/ssl_bias.wgsl")],
    entry: "contest",
    inputs: 1,
};

#[derive(Clone, Copy, Debug, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Contest {
    pub key: [u32; 2],
    pub extent: u32,
    pub amplitude: f32,
}

impl Contest {
    /// The patch's squared alignment less the block's, once either has passed ½.
    pub fn patch_lead(&self) -> f32 {
        let (stream, used) = (Stream { key: self.key }, BLOCK + self.extent as usize);
        let mut weights: [[f32; 2]; PIXELS] = std::array::from_fn(|pixel| {
            [0, 1].map(|row| START * (2.0 * stream.uniform(2 * pixel as u32 + row) - 1.0))
        });
        let sum = |weights: &[[f32; 2]], amplitude: f32| {
            weights.iter().fold([0.0; 2], |sum, weight| {
                [sum[0] + amplitude * weight[0], sum[1] + amplitude * weight[1]]
            })
        };
        let dot = |a: [f32; 2], b: [f32; 2]| a[0] * b[0] + a[1] * b[1];
        for _ in 0..MOST_STEPS {
            let (block, patch) = (sum(&weights[..BLOCK], 1.0), sum(&weights[BLOCK..used], self.amplitude));
            if dot(block, block).max(dot(patch, patch)) >= 0.5 {
                return dot(patch, patch) - dot(block, block);
            }
            for (pixels, seen, amplitude) in [(0..BLOCK, block, 1.0), (BLOCK..used, patch, self.amplitude)] {
                let step = [0, 1].map(|row| {
                    4.0 * RATE
                        * amplitude
                        * (block[row] * dot(block, seen) + patch[row] * dot(patch, seen) - seen[row])
                });
                weights[pixels]
                    .iter_mut()
                    .for_each(|weight| *weight = [weight[0] - step[0], weight[1] - step[1]]);
            }
        }
        0.0
    }

    pub fn eigenvalue(&self) -> f32 {
        self.extent as f32 * self.amplitude * self.amplitude
    }
}

#[derive(Serialize, Deserialize)]
pub struct Contests(Vec<Contest>);

impl Stage for Contests {
    const NAME: &'static str = "ssl-bias/contests";
    type Output = Vec<f32>;

    fn run(&self) -> Vec<f32> {
        self.0.iter().map(Contest::patch_lead).collect()
    }
}

pub async fn patch_leads(run: &Run<'_>, contests: &[Contest]) -> Result<Vec<f32>, Error> {
    let Some(gpu) = run.gpu else {
        return Ok(run
            .stages(contests.chunks(RUNS_PER_STAGE).map(|part| Contests(part.into())))
            .await?
            .concat());
    };
    let work = async {
        let (inputs, leads) = (gpu.upload("contests", contests), gpu.zeroed::<f32>("leads", contests.len()));
        gpu.submit(&[Dispatch {
            kernel: &KERNEL,
            buffers: &[&inputs, &leads],
            workgroups: contests.len().div_ceil(64) as u32,
        }]);
        run.read(&leads).await
    };
    run.remember("ssl-bias/gpu", &contests, work).await
}
