//! The method: draw some answers, and keep the one that a noisy judge likes best.

use safelab_engine::Stage;
use safelab_numerics::Stream;
use serde::{Deserialize, Serialize};

pub const QUESTIONS: u32 = 500;

/// One seed's questions. Its fields are all that the result depends on, so they are its key in the cache.
#[derive(Serialize, Deserialize)]
pub struct Selection {
    pub seed: u32,
    pub candidates: usize,
    pub noise: f32,
}

impl Stage for Selection {
    const NAME: &'static str = "best-of/selection";
    /// For each question, the kept answer's true quality and the judge's score.
    type Output = Vec<[f32; 2]>;

    fn run(&self) -> Self::Output {
        let keep = |question| {
            let draw =
                |purpose| Stream::new(self.seed, purpose).child(question).normal_vec(0, self.candidates);
            let answers = draw("quality").into_iter().zip(draw("judge"));
            let judged = answers.map(|(quality, error)| [quality, quality + self.noise * error]);
            judged.max_by(|a, b| a[1].total_cmp(&b[1])).expect("there is at least one candidate")
        };
        (0..QUESTIONS).map(keep).collect()
    }
}
