//! Builds each lab into a compute module of its own, so that a visitor downloads only the lab they open.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";
/// Functions stay marked as "for size", which keeps them from being inlined, but short loops of known
/// length are unrolled. Kernels need no more, as they force their own inlining.
const LINK_FOR_SPEED: [&str; 2] = ["-Copt-level=3", "-Cllvm-args=-unroll-optsize-threshold=400"];

pub fn build(lab: &str, site: &Path) -> Result<()> {
    let mut cargo = Command::new("cargo");
    cargo.args(["rustc", "--locked", "--package", "safelab-worker", "--profile", "wasm", "--target", TARGET]);
    run(cargo.args(["--features", &format!("safelab-labs/{lab}"), "--"]).args(LINK_FOR_SPEED))?;

    let target = PathBuf::from(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let mut bindgen = Command::new("wasm-bindgen");
    bindgen.arg(target.join(TARGET).join("wasm/safelab-worker.wasm"));
    bindgen.args(["--target", "web", "--no-typescript", "--remove-name-section", "--remove-producers-section"]);
    run(bindgen.args(["--out-name", &format!("lab-{lab}"), "--out-dir"]).arg(site))
}

fn run(command: &mut Command) -> Result<()> {
    ensure!(command.status().with_context(|| format!("could not start {command:?}"))?.success(), "{command:?} failed");
    Ok(())
}
