mod claims;
mod gpu;
mod oracles;

use safelab_engine::{Lab, native};
use safelab_experiment::{Experiment, Report};
use safelab_figure::Figure;

static LABS: &[&Lab] = &[&safelab_ssm::LAB];

fn experiment(settings: &str) -> Experiment {
    Experiment::parse(&format!("ssm?{settings}"), &[&safelab_ssm::LAB.spec]).unwrap()
}

fn run(settings: &str) -> Report {
    native::report(LABS, &format!("ssm?backend=cpu&{settings}")).unwrap()
}

fn scene(settings: &str, id: &str) -> Figure {
    native::scene(LABS, &format!("ssm?{settings}"), id).unwrap()
}
