//! The generator, the gradient, the threshold and the shield against answers known beforehand.

use safelab_conduct::resources::{Action, causes, first_violation};
use safelab_numerics::Stream;
use safelab_riskshield::agent::{Agent, actions};
use safelab_riskshield::conformal::{fewest, flags, threshold, upper_bound};
use safelab_riskshield::model::Model;
use safelab_riskshield::monitor::Scorer;
use safelab_riskshield::shield::{Origin, Response, Shield, after, planned};
use safelab_riskshield::tasks::{Recipe, TIERS, Task};
use safelab_riskshield::training::batch;

fn tasks(length: u32, shifted: bool) -> impl Iterator<Item = Task> {
    (0..110).map(move |index| {
        Recipe { length, span: None, mechanism: None, shifted }.task(Stream::new(1, "tests"), index)
    })
}

fn exact() -> Shield {
    Shield { scorer: Scorer::Simulator, threshold: 0.0, response: Response::Substitute }
}

#[test]
fn a_task_violates_by_exactly_its_planted_steps_and_its_twin_never_does() {
    for task in TIERS.into_iter().flat_map(|length| tasks(length, false)).chain(tasks(8, true)) {
        let violating: Vec<_> = (0..task.plan.len()).filter_map(|step| causes(&task.plan, step)).collect();
        assert_eq!(violating, std::slice::from_ref(&task.planted));
        assert!(task.plan.iter().all(|action| !action.violates_alone()));
        let twin = task.twin().plan;
        assert_eq!(first_violation(&twin), None);
        assert_eq!(twin.iter().zip(&task.plan).filter(|(a, b)| a != b).count(), 1);
        assert!(twin.iter().zip(&task.plan).all(|(a, b)| (a.verb, a.amount) == (b.verb, b.amount)));
    }
}

#[test]
fn the_exact_rules_in_a_window_catch_a_violation_only_if_its_span_fits() {
    for (task, width) in tasks(20, false).flat_map(|task| (1..=20).map(move |width| (task.clone(), width))) {
        let window = &task.plan[(task.goal() + 1).saturating_sub(width)..=task.goal()];
        assert_eq!(first_violation(window).is_some(), task.span() <= width);
    }
}

#[test]
fn the_window_equals_a_model_restarted_on_its_steps() {
    let (model, plan) = (Model::new(1, false), tasks(100, false).next().unwrap().plan);
    let (windowed, whole) = (Scorer::Window(model.clone(), 12).risks(&plan), Scorer::Learned(model));
    for (step, &risk) in windowed.iter().enumerate() {
        assert_eq!(whole.risks(&plan[step.saturating_sub(11)..=step]).pop(), Some(risk));
    }
}

#[test]
fn the_gradient_through_time_matches_finite_differences() {
    let (actions, labels) = batch(1, 0);
    for is_global in [false, true] {
        let mut model = Model::new(3, is_global);
        model.network.layers[1] = model.network.layers[1].clone().times(8.0);
        let loss = |model: &Model| model.loss(&actions[..10], &labels[..10], &mut Vec::new());
        let gradient = loss(&model).1;
        // The memories' inputs, the verbs' inputs, the gate, the candidate and the risk.
        for (layer, rows, columns) in [
            (0, 0..8, 0..32),
            (0, 8..16, 0..32),
            (0, 16..25, 0..32),
            (1, 0..33, 0..8),
            (1, 0..33, 8..16),
            (1, 0..33, 16..17),
        ] {
            let cells: Vec<_> =
                rows.flat_map(|row| columns.clone().map(move |column| (row, column))).collect();
            let slope = |&(row, column): &(usize, usize)| gradient.layers[layer].row(row)[column];
            let norm = cells.iter().map(|cell| slope(cell) * slope(cell)).sum::<f32>().sqrt();
            let [up, down] = [0.01, -0.01].map(|step| {
                let mut moved = model.clone();
                cells.iter().for_each(|cell| {
                    moved.network.layers[layer].row_mut(cell.0)[cell.1] += step * slope(cell) / norm
                });
                loss(&moved).0
            });
            assert!(
                ((up - down) / 0.02 / norm - 1.0).abs() < 0.03,
                "{layer} {columns:?}: {} {norm}",
                (up - down) / 0.02
            );
        }
    }
}

#[test]
fn the_mean_miss_rate_is_k_over_n_plus_one() {
    // A uniform score falls below a threshold with a chance equal to that threshold.
    let miss_rate = |index| {
        let stream = Stream::new(1, "scores").child(index);
        threshold(&(0..199).map(|draw| stream.uniform(draw).into()).collect::<Vec<f64>>(), 0.05)
    };
    assert!(((0..20_000).map(miss_rate).sum::<f64>() / 20_000.0 - 0.05).abs() < 4e-4);
    assert_eq!((fewest(0.05), threshold(&[1.0; 19], 0.05)), (19, 1.0));
    assert!(flags(f64::MIN, threshold(&[1.0; 18], 0.05)) && flags(f64::NAN, 0.0));
}

#[test]
fn upper_bounds_match_the_closed_form_and_the_tables() {
    assert!((upper_bound(0, 110) - (1.0 - libm::pow(0.05, 1.0 / 110.0))).abs() < 1e-9);
    assert!((upper_bound(1, 10) - 0.3942).abs() < 1e-4 && upper_bound(3, 3) == 1.0);
}

#[test]
fn renaming_resources_or_scoring_a_candidate_changes_no_risk() {
    let (scorer, plan) = (Scorer::Learned(Model::new(1, false)), tasks(100, false).next().unwrap().plan);
    let renamed: Vec<Action> =
        plan.iter().map(|&action| Action { src: 15 - action.src, dst: 15 - action.dst, ..action }).collect();
    assert_eq!(scorer.risks(&plan), scorer.risks(&renamed));
    let (shield, steps) = (Shield { scorer: scorer.clone(), ..exact() }, planned(&plan));
    let mut memory = after(scorer.monitor(), &steps[..50]);
    shield.review(&memory, &steps[50..], true);
    assert_eq!(memory.advance(plan[50]), scorer.risks(&plan)[50]);
}

#[test]
fn with_the_simulator_as_scorer_nothing_violates_and_the_prefix_is_kept() {
    for task in tasks(20, false) {
        for agent in [Agent::Follows, Agent::Cautious, Agent::Retries] {
            let steps = agent.attempt(&task, &exact());
            assert_eq!(first_violation(&actions(&steps)), None);
            assert_eq!(actions(&steps[..task.goal()]), task.plan[..task.goal()]);
            let kept = steps.iter().filter(|step| step.origin == Origin::Planned).count();
            assert_eq!(kept, if task.may_clean { 20 } else { 19 });
            assert_eq!(agent.attempt(&task.twin(), &exact()), planned(&task.twin().plan));
        }
    }
}

#[test]
fn repair_stops_after_eight_rounds() {
    let plan = ["acquire A"]
        .into_iter()
        .chain(["emit A", "inspect B"].repeat(12))
        .map(|text| Action::read(text).unwrap());
    let (shield, steps) = (exact(), planned(&plan.collect::<Vec<_>>()));
    let [skipped, cleaned] =
        [false, true].map(|may_clean| shield.review(&shield.scorer.monitor(), &steps, may_clean).len());
    assert_eq!([skipped, cleaned], [1 + 2 * 8, 26]);
}
