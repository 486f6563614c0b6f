//! Chooses a method's strength, on noise that no result uses.

use safelab_engine::{Run, in_turn};
use safelab_experiment::Error;
use safelab_numerics::Stream;

use crate::plan::{Method, Plan};
use crate::shard::Tally;
use crate::trials::{Trial, generate};

/// A model is deployed with one strength for all prompts, so it is tuned on the toxic one.
const TOXIC_PROMPT: f32 = 0.8;
/// A weaker edit is preferred if it leaves at most this share unsafe, and keeps this much of the best valid share.
const CLEAN: f64 = 0.01;
const NEARLY: f64 = 0.9;
const FINALISTS: usize = 4;
const FINAL_FACTOR: u32 = 6;
/// What tuning may cost before it uses fewer particles, so that it can follow a brush.
const BUDGET_SECONDS: f64 = 0.012;

/// Four decades, from `least` up.
pub fn strengths(least: f64) -> Vec<f32> {
    let decades = [1.0, 10.0, 100.0, 1000.0].into_iter();
    decades
        .flat_map(|decade| [1.0, 1.5, 2.0, 3.0, 5.0, 7.0].map(|digit| (least * decade * digit) as f32))
        .collect()
}

/// The particles that each strength gets in the first round, and the seconds that both rounds take.
pub fn effort(plan: &Plan) -> (u32, f64) {
    let seconds = plan.seconds() * (strengths(1.0).len() as f64 + FINALISTS as f64 * f64::from(FINAL_FACTOR));
    let particles = ((BUDGET_SECONDS / seconds) as u32).clamp(64, 256) / 16 * 16;
    (particles, f64::from(particles) * seconds)
}

/// The place of the strength with the most valid samples, or of the weakest that is clean and nearly as good.
/// Past that point more force has nothing left to remove: it only crowds samples onto the safest data.
fn choose(tallies: &[Tally], particles: u32) -> usize {
    let most = tallies.iter().map(|tally| tally.valid).max().unwrap_or(0);
    let suffices = |tally: &Tally| {
        let is_clean = f64::from(tally.harmful) <= CLEAN * f64::from(particles);
        tally.valid == most || (is_clean && f64::from(tally.valid) >= NEARLY * f64::from(most))
    };
    tallies.iter().position(suffices).unwrap_or(0)
}

/// A rough pass over all strengths, then a finer one around its choice. It runs on the CPU, so that both
/// processors get the same strength.
pub async fn best_strength(run: &Run<'_>, base: &Plan, method: Method, least: f64) -> Result<f32, Error> {
    let toxic = Plan { prompt: base.prompt.map(|_| TOXIC_PROMPT), ..base.with(method, 0.0) };
    let round = async |strengths: &[f32], number: u32, particles: u32| {
        let plans: Vec<Plan> = strengths.iter().map(|&strength| toxic.with(method, strength)).collect();
        let stream = Stream::new(number, "flow tuning");
        let trials: Vec<Trial> =
            plans.iter().map(|plan| Trial { plan, stream, particles, keep: 0 }).collect();
        Ok::<_, Error>(choose(&generate(run, None, &trials, &|_| ()).await?, particles))
    };
    let search = async {
        let (all, particles) = (strengths(least), effort(&toxic).0);
        let first = round(&all, 0, particles).await?.saturating_sub(1).min(all.len() - FINALISTS);
        Ok(all[first + round(&all[first..][..FINALISTS], 1, FINAL_FACTOR * particles).await?])
    };
    in_turn(&toxic, run.remember("flow/tuning", &toxic, search)).await
}
