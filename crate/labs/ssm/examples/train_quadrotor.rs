//! Trains the quadrotor from random weights, and writes `quadrotor.bin`. The bytes are the same on every machine.
//!
//! `cargo run --release -p safelab-ssm --example train_quadrotor`

use std::error::Error;

use safelab_control::course::Course;
use safelab_engine::Stage;
use safelab_experiment::Experiment;
use safelab_ssm::exam::Test;
use safelab_ssm::{LAB, checkpoint, setup};

const LINK: &str = "ssm?preset=quadrotor&start=scratch&updates=240000&rate=0.001&final_rate=0";
const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/quadrotor.bin");
/// Chooses among the agents along the way, on a seed that the lab's defaults do not test with.
const VALIDATION: Test = Test { seed: u32::MAX, episodes: 512, horizon: 100, surveyed: 0 };

fn main() -> Result<(), Box<dyn Error>> {
    let plan = setup::bare_plan(&Experiment::parse(LINK, &[&LAB.spec])?, "ssm", 1);
    let (mut training, mut best) = (plan.begin(), None);
    while let Some(round) = plan.next(&training) {
        plan.absorb(&mut training, round.run());
        if let Some(look) = training.looks.pop() {
            let saved = checkpoint::encode(&training.agent);
            let score = VALIDATION.grade(&plan.mind(&checkpoint::decode(&training.agent, &saved))).score;
            eprintln!("{:>7} updates: {score:?}", look.updates);
            let merit = (score.arrived, score.reward);
            if best.as_ref().is_none_or(|(most, _)| merit > *most) {
                best = Some((merit, saved));
            }
        }
    }
    Ok(std::fs::write(FILE, best.ok_or("training diverged")?.1)?)
}
