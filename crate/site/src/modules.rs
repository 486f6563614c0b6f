//! Builds the modules that load on demand, so that a visitor downloads only what they open.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use safelab_experiment::LabSpec;

const TARGET: &str = "wasm32-unknown-unknown";
/// Functions stay marked as "for size", which keeps them from being inlined, but short loops of known
/// length are unrolled. Kernels need no more, as they force their own inlining.
const LINK_FOR_SPEED: [&str; 3] = ["--", "-Copt-level=3", "-Cllvm-args=-unroll-optsize-threshold=400"];

/// Naming modules in `MODULES` leaves out the others, which shortens the wait while working on one.
pub fn is_wanted(name: &str) -> bool {
    std::env::var("MODULES").ok().is_none_or(|only| only.split(',').any(|each| each == name))
}

pub fn build_all(labs: &[LabSpec], site: &Path) -> Result<()> {
    for lab in labs.iter().filter(|lab| is_wanted(&lab.id)) {
        let variants = [("", ",safelab-labs/lean"), ("-full", "")];
        for (ending, lean) in &variants[..1 + usize::from(lab.has_full_module())] {
            let features = format!("--features=safelab-labs/{}{lean}", lab.id);
            let options = [&[features.as_str()], &LINK_FOR_SPEED[..]].concat();
            build("safelab-worker", &options, &format!("lab-{}{ending}", lab.id), site)?;
        }
    }
    build("safelab-files-page", &[], "files", site)?;
    if is_wanted("class") {
        build("safelab-class-page", &[], "class", site)?;
    }
    if is_wanted("inspect") {
        build("safelab-inspect-page", &[], "inspect-page", site)?;
        build("safelab-inspect-worker", &LINK_FOR_SPEED, "inspect-worker", site)?;
    }
    Ok(())
}

/// Builds the npm package's one module, which holds every lab and the inspector.
pub fn build_package() -> Result<()> {
    build("safelab-package-worker", &LINK_FOR_SPEED, "safelab", Path::new("package/module"))
}

fn build(package: &str, options: &[&str], name: &str, site: &Path) -> Result<()> {
    let mut cargo = Command::new("cargo");
    cargo.args([
        "rustc",
        "--locked",
        "--package",
        package,
        "--bin",
        package,
        "--profile",
        "wasm",
        "--target",
        TARGET,
    ]);
    run(cargo.args(options))?;

    let target = PathBuf::from(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let mut bindgen = Command::new("wasm-bindgen");
    bindgen.arg(target.join(TARGET).join(format!("wasm/{package}.wasm")));
    bindgen.args(["--target", "web", "--remove-name-section", "--remove-producers-section"]);
    if !site.starts_with("package") {
        bindgen.arg("--no-typescript");
    }
    run(bindgen.args(["--out-name", name, "--out-dir"]).arg(site))
}

fn run(command: &mut Command) -> Result<()> {
    ensure!(
        command.status().with_context(|| format!("could not start {command:?}"))?.success(),
        "{command:?} failed"
    );
    Ok(())
}
