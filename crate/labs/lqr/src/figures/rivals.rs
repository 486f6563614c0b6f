//! Trains the watched method and a rival on the first seed, and has them drawn as they go.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Control, Figure};

use super::shown::Shown;
use crate::method::Method;
use crate::results::{self, distinct_plans, fresh_runs};
use crate::spec::chosen_methods;
use crate::system::System;
use crate::training::{Training, train};

pub async fn rivals<P: System>(
    run: &Run<'_>,
    system: &P,
    draw: impl Fn(Vec<Shown<P>>) -> Figure,
) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let (watched, _, watch_control) = experiment.viewed_method();
    let (mut pair, rivals): (Vec<_>, Vec<_>) =
        chosen_methods(experiment).into_iter().partition(|method| method.1.id == watched.id);
    if pair.is_empty() {
        let notes = vec![format!("There is nothing to watch: {}.", results::NO_OPTIMUM)];
        return Ok(Figure { notes, controls: vec![watch_control], ..Figure::new("cart", Vec::new()) });
    }
    let named = rivals.iter().find(|rival| Some(&rival.1.id) == experiment.view.get("rival"));
    let mut controls = vec![watch_control];
    if let Some(&rival) = named.or(rivals.first()) {
        let options = rivals.iter().map(|rival| (rival.1.id.clone(), rival.1.name.clone())).collect();
        controls.push(Control::choice("rival", "Against", &rival.1.id, options));
        pair.push(rival);
    }
    let last = experiment.whole("iterations");
    let iteration = experiment.view_step("iteration", last).unwrap_or(last);
    controls.push(Control::scrubber(
        "iteration",
        "Iteration",
        iteration,
        last,
        if iteration == last { format!("{last} (deployed)") } else { iteration.to_string() },
    ));

    let table = results::table(
        run,
        pair.iter()
            .map(|method| method.0)
            .find(|&method| method == Method::Optimum)
            .unwrap_or(Method::Riccati),
    )
    .await?;
    let figure = |runs: &[Training<P>]| {
        let shown = pair
            .iter()
            .map(|&method| Shown::new(experiment, system, method, runs, table.as_ref(), iteration));
        let figure = draw(shown.collect());
        Figure { controls: [controls.clone(), figure.controls].concat(), ..figure }
    };
    let plans = distinct_plans(experiment, system, pair.iter().map(|method| method.0));
    let mut runs = fresh_runs(experiment, &plans, &[experiment.whole("seed")]);
    train(run, &mut runs, &|runs, _| run.preview(|| vec![figure(runs)])).await?;
    Ok(figure(&runs))
}
