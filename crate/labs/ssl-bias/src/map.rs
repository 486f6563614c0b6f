//! The contests behind the map of which feature wins, and behind the amplitude at which one pixel overtakes.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_numerics::Stream;

use crate::contest::{BLOCK, Contest, MOST_EXTENT, patch_leads};

pub const AMPLITUDES: u32 = 32;
pub const MOST_AMPLITUDE: f32 = 3.6;
/// One pixel is tried at this many amplitudes, evenly from 2 to 4, each from a start of its own.
const TRIES: u32 = 256;

pub struct Map {
    /// Extent by extent, within each amplitude from the lowest up.
    pub patch_wins: Vec<bool>,
    /// The share of those runs that the larger eigenvalue won.
    pub agreement: f64,
    pub overtaking: f64,
}

pub async fn map(run: &Run<'_>, seed: u32) -> Result<Map, Error> {
    let (stream, extents) = (Stream::new(seed, "ssl-bias map"), MOST_EXTENT as u32);
    let cells = (0..AMPLITUDES * extents).map(|cell| {
        (1 + cell % extents, MOST_AMPLITUDE * ((cell / extents) as f32 + 0.5) / AMPLITUDES as f32)
    });
    let tries = (0..TRIES).map(|index| (1, 2.0 + 2.0 * (index as f32 + 0.5) / TRIES as f32));
    let contests: Vec<Contest> = cells
        .chain(tries)
        .zip(0..)
        .map(|((extent, amplitude), index)| Contest { key: stream.child(index).key, extent, amplitude })
        .collect();
    let mut patch_wins: Vec<bool> =
        patch_leads(run, &contests).await?.into_iter().map(|lead| lead > 0.0).collect();
    let losses =
        patch_wins.split_off((AMPLITUDES * extents) as usize).into_iter().filter(|wins| !wins).count();
    let agreeing = patch_wins
        .iter()
        .zip(&contests)
        .filter(|&(&wins, contest)| wins == (contest.eigenvalue() > BLOCK as f32))
        .count();
    Ok(Map {
        agreement: agreeing as f64 / patch_wins.len() as f64,
        overtaking: 2.0 + 2.0 * losses as f64 / f64::from(TRIES),
        patch_wins,
    })
}
