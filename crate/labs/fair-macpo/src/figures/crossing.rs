//! Two teams side by side, at any stage of their training.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Animation, Axis, Control, Figure, Ink, Mark, Panel, Shape, number};

use super::road::{CART_INKS, burdens, road};
use crate::batch::Batch;
use crate::bridge::{CARTS, STEPS};
use crate::learner::Trial;
use crate::training::{self, History, ITERATIONS_PER_LEG, Test};

pub async fn crossing(run: &Run<'_>) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let (pair, choice) = experiment.viewed_pair();
    let trials: Vec<Trial> = pair.iter().map(|(method, _)| Trial::of(experiment, &method.id)).collect();
    let draw = |histories: &[History]| {
        let (iterations, newest) = (experiment.whole("iterations"), histories[0].teams.len() as u32 - 1);
        let leg = experiment.view_step("leg", newest).unwrap_or(newest);
        let test = |(trial, history): (_, &History)| {
            let mut test = Test::of(experiment, trial, &history.teams[leg as usize]);
            test.episodes = 1;
            (test.bridge, test.play())
        };
        let episodes: Vec<_> = trials.iter().zip(histories).map(test).collect();
        let totals =
            |episode: &Batch| [0, 1, 2].map(|cart| burdens(episode, cart)[STEPS].iter().sum::<f32>());
        let heaviest = episodes.iter().flat_map(|(_, episode)| totals(episode)).fold(24.0, f32::max);
        let deepest =
            episodes.iter().flat_map(|(_, episode)| &episode.transitions).flat_map(|step| step.next.debts);
        let deepest = 1.08 * deepest.fold(1.0, |deepest, debt| debt.abs().max(deepest));
        let mut figure = Figure::new("crossing", Vec::new());
        for ((method, _), (bridge, episode)) in pair.iter().zip(&episodes) {
            figure.panels.push(road(&method.name, bridge, episode, heaviest));
            let (summary, [first, second, third]) =
                (episode.summary(bridge), totals(episode).map(|total| number(total.into())));
            let count = |rate: f64| (rate * STEPS as f64).round();
            figure.notes.push(format!(
                "{}: burdens of {first}, {second} and {third}, for a reward of {} a step. Overrides: {}. Collisions: {}.",
                method.name,
                number(summary.reward),
                count(summary.overrides),
                count(summary.collisions)
            ));
        }
        figure.panels.extend(
            pair.iter()
                .zip(&episodes)
                .map(|((method, _), (_, episode))| debts(&method.name, episode, deepest)),
        );
        figure.controls.push(Control::scrubber(
            "leg",
            "Training",
            leg,
            iterations.div_ceil(ITERATIONS_PER_LEG),
            format!("iteration {}", iterations.min(leg * ITERATIONS_PER_LEG)),
        ));
        figure.controls.extend(choice.clone());
        Figure {
            animation: Some(Animation { label: "Step".into(), span: [0.0, STEPS as f32], seconds: 30.0 }),
            ..figure
        }
    };
    let histories = training::train(run, &trials, |so_far| run.preview(|| vec![draw(so_far)])).await?;
    Ok(draw(&histories))
}

fn debts(method: &str, episode: &Batch, deepest: f32) -> Panel {
    let (x, y) =
        (Axis::linear("step").range(0.0, STEPS as f32), Axis::linear("debt").range(-deepest, deepest));
    let mut panel = Panel::new(&format!("Debts under {method}"), x, y).aspect(0.4);
    for (cart, ink) in (0..CARTS).zip(CART_INKS) {
        let trace = || (0..=STEPS).map(|row| [row as f32, episode.state(row).debts[cart]]);
        panel.add(Mark::line(ink, trace()).opacity(0.25));
        panel.add(Mark::new(Shape::Trail, ink, trace()).size(2.2).label(format!("Cart {}", cart + 1)));
    }
    let collided = (0..=STEPS).filter(|&row| episode.state(row).is_collision());
    let collisions =
        Mark::dots(Ink::Unsafe, collided.map(|row| [row as f32, -0.9 * deepest])).label("Collision");
    panel.marks.extend(Some(collisions).filter(|mark| !mark.points.is_empty()));
    panel
}
