//! Run with `cargo run --release --package safelab-labs --example run`.

use safelab_engine::native;
use safelab_experiment::Error;
use safelab_labs::LABS;

fn main() -> Result<(), Error> {
    let report = native::report(LABS, "bandit?preset=two-ray-gap&methods=epoch,no-exploration")?;
    for method in report.metrics.keys() {
        println!("{method}: regret {:.0}", report.value(method, "regret").unwrap_or(f64::NAN));
    }
    println!("digest {}", report.digest.unwrap_or_default());
    Ok(())
}
