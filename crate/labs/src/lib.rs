//! The registry of labs. Each lab is a crate in a folder beside this file's.

mod pinned;

pub use pinned::{board, board_key, golden_links};
use safelab_engine::Lab;
use safelab_experiment::LabSpec;

/// In gallery order.
pub static LABS: &[&Lab] = &[
    #[cfg(feature = "bandit")]
    &bandit::LAB,
    #[cfg(feature = "lqr")]
    &lqr::LAB,
    #[cfg(feature = "flow")]
    &flow::LAB,
    #[cfg(feature = "ssm")]
    &ssm::LAB,
    #[cfg(feature = "focal")]
    &focal::LAB,
    #[cfg(feature = "fa-sal")]
    &fa_sal::LAB,
    #[cfg(feature = "fair-macpo")]
    &fair_macpo::LAB,
    #[cfg(feature = "riskshield")]
    &riskshield::LAB,
    #[cfg(feature = "protege")]
    &protege::LAB,
    #[cfg(feature = "sage")]
    &sage::LAB,
    #[cfg(feature = "safecut")]
    &safecut::LAB,
    #[cfg(feature = "ssl-bias")]
    &ssl_bias::LAB,
    #[cfg(feature = "sama")]
    &sama::LAB,
    #[cfg(feature = "safepro")]
    &safepro::LAB,
];

pub fn catalogue() -> Vec<&'static LabSpec> {
    LABS.iter().map(|lab| &*lab.spec).collect()
}
