//! The registry of labs. Each lab is a crate in a folder beside this file's.

use safelab_engine::Lab;
use safelab_experiment::LabSpec;

/// In gallery order.
pub static LABS: &[&Lab] = &[&safelab_bandit::LAB, &safelab_lqr::LAB];

pub fn catalogue() -> Vec<&'static LabSpec> {
    LABS.iter().map(|lab| &*lab.spec).collect()
}
