//! SafeCut: two models correct each other, gated by the cut statistic. [`cut`] is the method.

mod adaptation;
mod claims;
mod clusters;
pub mod cut;
mod digits;
mod figures;
mod gating;
pub mod measures;
pub mod model;
pub mod neighbours;
pub mod rows;
mod search;
mod spec;
mod start;
mod upload;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment, Samples, Seeds};

use crate::adaptation::adapt;
use crate::figures::Summary;
use crate::gating::{Recipe, State};
use crate::start::Start;

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[
        StageEntry::of::<digits::Pretraining>(),
        StageEntry::of::<neighbours::Tile>(),
        StageEntry::of::<adaptation::Steps>(),
        StageEntry::of::<adaptation::Survey>(),
        StageEntry::of::<figures::Layout>(),
    ],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(figures::scene(run, id)),
};

fn check(experiment: &Experiment, files: &[DataFile]) -> Result<Estimate, Error> {
    let (number, whole) = (|key| experiment.number(key), |key| experiment.whole(key) as usize);
    let is_digits = files.is_empty() && experiment.text("instance") == "digits";
    let sizes = if is_digits {
        [digits::TARGET_IMAGES, 88, 10]
    } else if files.is_empty() {
        [whole("rows"), whole("features"), 10]
    } else {
        let upload::Outputs { features: [target, peer], probabilities, labels } =
            upload::Outputs::read(files)?;
        if labels.is_none() && experiment.has_method("oracle") {
            return Err(Error::Input("the method oracle needs a file or array named labels".into()));
        }
        let others = if std::rc::Rc::ptr_eq(&target, &peer) { 0 } else { peer.columns() };
        [target.rows(), target.columns() + others, probabilities[0].columns()]
    };
    if whole("k") >= sizes[0] {
        return Err(Error::value(
            "k",
            experiment.text("k"),
            &format!("less than the number of rows, {}", sizes[0]),
        ));
    }
    let ([rows, features, classes], k) = (sizes.map(|size| size as f64), number("k"));
    let methods = experiment.methods().len() as f64;
    let epochs = (methods - f64::from(experiment.has_method("unadapted"))) * (number("epochs") + 1.0);
    let graph = rows * (rows * (features + 16.0) * 6e-11 + k * (k + 100.0) * 2e-9);
    let epoch =
        rows * (1e-6 + 1e-9 * (features + classes) * (classes + 16.0)) + if is_digits { graph } else { 0.0 };
    let searches = if files.is_empty() { number("seeds") } else { 1.0 };
    Ok(Estimate {
        seconds: searches * (0.08 + graph) + number("seeds") * epochs * epoch,
        bytes: rows * (14.0 * features + 50.0 * k + 8.0 * (methods + 3.0) * (classes + 16.0))
            + 1e3 * methods * number("seeds") * number("epochs"),
    })
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let (experiment, methods, seeds) = (run.experiment, run.experiment.methods(), run.experiment.seeds());
    let recipes: Vec<Recipe> = methods.iter().map(|(method, _)| Recipe::of(experiment, &method.id)).collect();
    let search_share = if methods.iter().all(|(method, _)| method.id == "unadapted") { 1.0 } else { 0.2 };
    let (mut summary, mut values) = (Summary::new(experiment), BTreeMap::<(&str, &str), Seeds>::new());
    let mut kept: Option<Start> = None;
    for (done, &seed) in seeds.iter().enumerate() {
        let progress = |share: f64| run.progress((done as f64 + share) / seeds.len() as f64);
        // Files give every seed the same start.
        let start = match kept.take().filter(|_| !run.data.is_empty()) {
            Some(start) => start,
            None => Start::of(run, seed, &|share| progress(search_share * share)).await?,
        };
        let watch = |share: f64, states: &[State]| {
            progress(search_share + (1.0 - search_share) * share);
            run.preview(|| if done == 0 { summary.with(&start, states) } else { summary.clone() }.figures());
        };
        let states = adapt(run, &start, &recipes, seed, &watch).await?;
        for ((method, _), state) in methods.iter().zip(&states) {
            for metric in &experiment.spec.metrics {
                let slot = values.entry((&method.id, &metric.id)).or_insert(Ok(Vec::new()));
                match (slot.as_mut(), measures::measure(&metric.id, &start, state)) {
                    (Ok(values), Ok(value)) => values.push(value),
                    (_, Err(reason)) => *slot = Err(reason.into()),
                    _ => {}
                }
            }
        }
        summary = summary.with(&start, &states);
        kept = Some(start);
    }
    let mut samples = Samples::default();
    values.into_iter().for_each(|((method, metric), seeds)| samples.insert(method, metric, seeds));
    Ok(Outcome { evidence: claims::evidence(&samples), samples, figures: summary.figures() })
}
