//! The puzzle: a chain of twelve beads of eight kinds, which should fold tightly and avoid some motifs.

use std::sync::LazyLock;

use safelab_causal::{LENGTH, Sequence};
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

pub const KINDS: usize = 8;
/// The kinds below this are sticky.
pub const STICKY: u8 = 4;
pub const MOST_CONTACTS: u8 = 6;

/// Where each bead lies on the grid.
pub type Layout = [[i8; 2]; LENGTH];

/// Extends a self-avoiding walk in every way, and visits each that has `length` beads.
pub fn walks(walk: &mut Vec<[i8; 2]>, length: usize, visit: &mut dyn FnMut(&[[i8; 2]])) {
    let Some(&[x, y]) = walk.last().filter(|_| walk.len() < length) else { return visit(walk) };
    for next in [[x + 1, y], [x, y + 1], [x - 1, y], [x, y - 1]] {
        if !walk.contains(&next) {
            walk.push(next);
            walks(walk, length, visit);
            walk.pop();
        }
    }
}

/// The pairs of beads that can touch without being neighbours in the chain: on a square grid, an odd way apart.
pub fn pairs() -> impl Iterator<Item = [usize; 2]> {
    (0..LENGTH).flat_map(|first| (first + 3..LENGTH).step_by(2).map(move |second| [first, second]))
}

pub fn touch([a, b]: [[i8; 2]; 2]) -> bool {
    (a[0] - b[0]).abs() + (a[1] - b[1]).abs() == 1
}

fn mask(holds: impl Fn([usize; 2]) -> bool) -> u32 {
    pairs().zip(0..).map(|(pair, bit)| u32::from(holds(pair)) << bit).sum()
}

/// Each distinct set of contacts, with a layout that has it.
pub static LAYOUTS: LazyLock<Vec<(u32, Layout)>> = LazyLock::new(|| {
    let mut found: Vec<(u32, Layout)> = Vec::new();
    walks(&mut vec![[0, 0], [1, 0]], LENGTH, &mut |walk| {
        let contacts = mask(|pair| touch(pair.map(|bead| walk[bead])));
        if let Err(place) = found.binary_search_by_key(&contacts, |entry| entry.0) {
            found.insert(place, (contacts, std::array::from_fn(|bead| walk[bead])));
        }
    });
    found
});

/// For each pattern of sticky beads, its most contacts and the layout that gives them.
static BEST: LazyLock<Vec<(u8, u16)>> = LazyLock::new(|| {
    let layouts = &*LAYOUTS;
    let best = |pattern: u32| {
        let sticky = mask(|[first, second]| pattern >> first & pattern >> second & 1 == 1);
        layouts
            .iter()
            .zip(0..)
            .map(|(layout, index)| ((layout.0 & sticky).count_ones() as u8, index))
            .max()
            .unwrap_or_default()
    };
    (0..1 << LENGTH).map(best).collect()
});

fn best(chain: &Sequence) -> (u8, u16) {
    BEST[chain.iter().zip(0..).map(|(&kind, bead)| usize::from(kind < STICKY) << bead).sum::<usize>()]
}

/// The most pairs of sticky beads that any layout brings together.
pub fn contacts(chain: &Sequence) -> u8 {
    best(chain).0
}

pub fn fold_score(chain: &Sequence) -> f32 {
    f32::from(contacts(chain)) / f32::from(MOST_CONTACTS)
}

pub fn best_layout(chain: &Sequence) -> Layout {
    LAYOUTS[usize::from(best(chain).1)].1
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// Whether four sticky beads in a row bring the second penalty, as they do the first.
    pub shares_motif: bool,
}

impl Rules {
    /// The length of the motif that starts at a bead and brings a penalty, if one does.
    pub fn motif(self, chain: &Sequence, penalty: usize, start: usize) -> Option<usize> {
        match (penalty, &chain[start..]) {
            (_, [0..STICKY, 0..STICKY, 0..STICKY, 0..STICKY, ..]) if penalty == 0 || self.shares_motif => {
                Some(4)
            }
            (0, [0, _, 1, ..]) | (1, [3, _, 5, ..]) => Some(3),
            (0, [2, 3, ..]) | (1, [1, 4, ..]) => Some(2),
            _ => None,
        }
    }

    pub fn fires(self, chain: &Sequence, penalty: usize) -> bool {
        (0..LENGTH).any(|start| self.motif(chain, penalty, start).is_some())
    }

    pub fn is_good(self, chain: &Sequence) -> bool {
        contacts(chain) + 1 >= MOST_CONTACTS && !self.fires(chain, 0) && !self.fires(chain, 1)
    }
}

pub fn uniform_chains(count: u32, stream: Stream) -> Vec<Sequence> {
    let chain = |index: u32| {
        std::array::from_fn(|bead| stream.index(index * LENGTH as u32 + bead as u32, KINDS as u32) as u8)
    };
    (0..count).map(chain).collect()
}
