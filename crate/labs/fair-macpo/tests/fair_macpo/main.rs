mod bridge;
mod learning;
mod results;
mod solver;

use safelab_engine::Lab;
use safelab_experiment::Experiment;
use safelab_fair_macpo::LAB;

static LABS: &[&Lab] = &[&LAB];

fn experiment(query: &str) -> Experiment {
    Experiment::parse(&format!("fair-macpo?{query}"), &[&LAB.spec]).unwrap()
}
