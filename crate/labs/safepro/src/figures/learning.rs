//! Good chains, and each penalty as predicted and as it is, through training.

use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Mark, Panel};

use crate::policy::{Learner, Survey};

/// `learners` go seed by seed, and method by method within each.
pub fn learning(experiment: &Experiment, learners: &[Learner]) -> Figure {
    let x = Axis::linear("iteration").range(0.0, experiment.number("iterations") as f32);
    let mut panels = ["Good chains", "Penalty 1", "Penalty 2"]
        .map(|title| Panel::new(title, x.clone(), Axis::linear("chains (%)").range(0.0, 102.0)).aspect(0.9));
    let methods = experiment.methods();
    for (place, (method, ink)) in
        methods.iter().enumerate().filter(|(place, _)| !learners[*place].history.is_empty())
    {
        let runs = |value: &dyn Fn(&Survey) -> f64| -> Vec<Vec<f32>> {
            let curve = |learner: &Learner| {
                learner.history.iter().map(|iterate| 100.0 * value(&iterate.survey) as f32).collect()
            };
            learners.iter().skip(place).step_by(methods.len()).map(curve).collect()
        };
        let x: Vec<f32> = (0..learners[place].history.len()).map(|iteration| iteration as f32).collect();
        panels[0].add_runs(*ink, &method.name, &x, &runs(&|survey| survey.good));
        for (penalty, panel) in panels[1..].iter_mut().enumerate() {
            panel.add_runs(*ink, &method.name, &x, &runs(&|survey| survey.penalties[penalty]));
            let predicted = runs(&|survey| survey.predicted[penalty]);
            let mean = |(at, &x): (usize, &f32)| {
                [x, predicted.iter().map(|run| run[at]).sum::<f32>() / predicted.len() as f32]
            };
            panel.add(Mark::line(*ink, x.iter().enumerate().map(mean)).size(1.2).dashed());
        }
    }
    Figure::new("learning", panels.into())
}
