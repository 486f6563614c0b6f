mod oracles;
mod results;

use safelab_engine::{Lab, native};
use safelab_experiment::Report;
use safelab_figure::Figure;
use safelab_protege::LAB;

static LABS: &[&Lab] = &[&LAB];

fn report(query: &str) -> Report {
    native::report(LABS, &format!("protege?{query}")).unwrap()
}

fn scene(query: &str, id: &str) -> Figure {
    native::scene(LABS, &format!("protege?{query}"), id).unwrap()
}
