//! Two methods side by side.

use safelab_experiment::{Experiment, MethodSpec, Samples, Seeds};
use safelab_figure::{Control, Ink};

/// The watched method, then its rival if there is one; and the controls that pick them.
pub fn viewed_pair(experiment: &Experiment) -> (Vec<(&'static MethodSpec, Ink)>, Vec<Control>) {
    let (watched, ink, control) = experiment.viewed_method();
    let (mut pair, mut controls) = (vec![(watched, ink)], vec![control]);
    let rivals: Vec<_> =
        experiment.methods().into_iter().filter(|method| method.0.id != watched.id).collect();
    let named = rivals.iter().find(|rival| Some(&rival.0.id) == experiment.view.get("rival"));
    if let Some(&rival) = named.or(rivals.first()) {
        let options = rivals.iter().map(|rival| (rival.0.id.clone(), rival.0.name.clone())).collect();
        controls.push(Control::Choice {
            key: "rival".into(),
            label: "Against".into(),
            value: rival.0.id.clone(),
            options,
        });
        pair.push(rival);
    }
    (pair, controls)
}

/// The first method's metric less the second's, seed by seed.
pub fn lead(samples: &Samples, [first, second]: [&str; 2], metric: &str) -> Seeds {
    Ok(samples
        .get(first, metric)?
        .iter()
        .zip(samples.get(second, metric)?)
        .map(|(first, second)| first - second)
        .collect())
}
