mod figures;
mod oracles;
mod results;

use safelab_engine::{Lab, native};
use safelab_experiment::{Experiment, Report};
use safelab_fa_sal::LAB;

static LABS: &[&Lab] = &[&LAB];

fn experiment(query: &str) -> Experiment {
    Experiment::parse(&format!("fa-sal?{query}"), &[&LAB.spec]).unwrap()
}

fn report(query: &str) -> Report {
    native::report(LABS, &format!("fa-sal?{query}")).unwrap()
}
