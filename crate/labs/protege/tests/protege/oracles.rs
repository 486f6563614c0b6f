//! The interpreter, the reward and the gradient against answers known beforehand.

use safelab_numerics::Stream;
use safelab_numerics::network::Network;
use safelab_protege::episode::{Action, Episode, World};
use safelab_protege::grpo::{Grpo, Reward, Shaping, advantages};
use safelab_protege::policy::{self, Decision, Situation};
use safelab_protege::program::{Operator, Pool, Program, Task, line_name};
use safelab_protege::rollout::{Asking, Decoding, Rollout, play};

use crate::scene;

const WORLD: World = World { budget: 20, memory: 4, expert: Some(1.0) };
const FULL: Shaping = Shaping { loop_penalty: 0.25, ask_penalty: 0.5, follow_penalty: 0.25, gate: 0.5 };

fn tasks() -> impl Iterator<Item = Task> {
    (0..900).map(|index| Task::new(1, Pool::Test, index))
}

fn played(task: &Task, actions: &[Action]) -> Episode {
    let mut episode = Episode::new(task.clone(), WORLD, Stream::new(1, "tests"));
    actions.iter().for_each(|&action| episode.take(action));
    episode
}

/// Evaluates a value as an expression tree, in signed arithmetic.
fn tree(program: &Program, inputs: [u32; 3], value: usize) -> i64 {
    let Some(line) = value.checked_sub(3).map(|line| program.0[line]) else { return inputs[value].into() };
    let [a, b] = line.operands.map(|operand| tree(program, inputs, operand));
    [a + b, a - b, a * b, a.max(b)][line.operator as usize].rem_euclid(97)
}

#[test]
fn the_interpreter_agrees_with_expression_trees() {
    for task in tasks() {
        for (inputs, _) in task.tests {
            assert_eq!(
                task.buggy.run(inputs).map(i64::from),
                [8, 9, 10].map(|value| tree(&task.buggy, inputs, value))
            );
        }
    }
}

#[test]
fn undoing_the_mutation_always_solves_and_doing_nothing_never_does() {
    for task in tasks() {
        assert!(played(&task, &[Action::Edit(task.fix), Action::Submit]).is_solved());
        assert!(
            !played(&task, &[Action::Submit]).is_solved()
                && !played(&task, &[Action::Edit(task.fix)]).is_solved()
        );
        assert!(task.clues(None).suspect[task.fix.line] && task.buggy.edits().count() == 24);
    }
    let hard = tasks().filter(Task::is_hard).count() as f64 / 900.0;
    // A separate implementation in Python found 62.9% of 20,000 tasks hard.
    assert!((hard - 0.629).abs() < 0.04, "{hard}");
}

#[test]
fn advantages_are_standard_scores() {
    assert!(
        advantages(&[1.0, 0.0, 0.0, 1.0])
            .iter()
            .zip([1.0, -1.0, -1.0, 1.0])
            .all(|(a, b)| (a - b).abs() < 1e-3)
    );
    assert_eq!(advantages(&[0.3; 8]), [0.0; 8]);
}

#[test]
fn rewards_match_those_worked_out_on_paper() {
    use Action::{Ask, Submit, Test};
    let task = tasks().next().unwrap();
    let fix = Action::Edit(task.fix);
    let wrong: Vec<Action> =
        task.buggy.edits().filter(|edit| edit.line != task.expert_line()).map(Action::Edit).collect();
    let terms = |actions: &[Action], judges_follow| {
        let Reward { repeats, asks, follow, outcome } = FULL.reward(&played(&task, actions), judges_follow);
        [repeats, asks, follow, outcome]
    };
    assert_eq!(terms(&[Test, Test, Test, Test, Test, Test, fix, Submit], true), [-0.75, 0.0, 0.0, 0.5]);
    assert_eq!(terms(&[Test; 20], true), [-2.0, 0.0, 0.0, 0.0]);
    assert_eq!(terms(&[wrong[0], Test, wrong[1], Test, Ask, fix, Submit], true), [0.0, 0.0, 0.0, 1.0]);
    assert_eq!(terms(&[Ask, wrong[0], fix, Submit], true), [0.0, -0.5, -0.25, 0.5]);
    assert_eq!(terms(&[Ask, wrong[0], fix, Submit], false), [0.0, -0.5, 0.0, 1.0]);
    assert_eq!(terms(&[fix, Ask, Submit], true), [0.0, -0.5, -0.25, 0.5]);
}

#[test]
fn the_slope_is_that_of_the_clipped_objective() {
    let grpo = Grpo { shaping: FULL, iterations: 1, has_curriculum: true, updates: 2, beta: 0.3 };
    let objective = |advantage: f64, now: f64| {
        let (r, u) = (libm::exp(now + 1.0), libm::exp(-1.5 - now));
        (r * advantage).min(r.clamp(0.8, 1.2) * advantage) - 0.3 * (u - libm::log(u) - 1.0)
    };
    for (advantage, now) in
        [-1.5, 0.7].into_iter().flat_map(|advantage| [-1.4, -1.05, -0.6].map(|now| (advantage, now)))
    {
        let expected = (objective(advantage, now + 1e-6) - objective(advantage, now - 1e-6)) / 2e-6;
        assert!((f64::from(grpo.slope(advantage as f32, now as f32, -1.0, -1.5)) - expected).abs() < 1e-4);
    }
}

#[test]
fn chances_add_up_and_the_gradient_matches_finite_differences() {
    let mut network = policy::network(1);
    let mut rollouts: Vec<Rollout> = tasks()
        .zip(0..6)
        .map(|(task, index)| Rollout::new(task, WORLD, Stream::new(index, "tests")))
        .collect();
    play(&network, &mut rollouts, Decoding::Sampled, Asking::Policy);
    network.layers[1] = network.layers[1].clone().times(5.0);
    let decisions: Vec<&Decision> = rollouts.iter().flat_map(|rollout| &rollout.decisions).collect();
    let (situation, loss) = (&decisions[5].situation, |network: &Network| {
        -policy::log_likelihoods(network, &decisions).iter().sum::<f32>()
    });
    let chances = policy::log_chances(&network, &[situation]).remove(0);
    assert!(
        (situation.options.iter().map(|option| libm::expf(chances[option.1])).sum::<f32>() - 1.0).abs()
            < 1e-5
    );
    for (layer, slopes) in policy::gradient(&network, &decisions, |_, _| 1.0).layers.iter().enumerate() {
        let norm = slopes.padded().iter().map(|slope| slope * slope).sum::<f32>().sqrt();
        let [up, down] = [0.01, -0.01].map(|step| {
            let mut moved = network.clone();
            moved.layers[layer].add_scaled(step / norm, slopes);
            loss(&moved)
        });
        assert!(((up - down) / 0.02 / norm - 1.0).abs() < 0.03, "{} {norm}", (up - down) / 0.02);
    }
}

#[test]
fn the_policy_cannot_see_where_the_bug_is() {
    for task in tasks().take(50) {
        let mut disguised = task.clone();
        disguised.fix.line = (task.fix.line + 1) % 8;
        for actions in [&[][..], &[Action::Test]] {
            assert_eq!(Situation::of(&played(&task, actions)), Situation::of(&played(&disguised, actions)));
        }
    }
}

#[test]
fn going_round_two_edits_is_a_loop_here_and_a_stall_to_the_inspector() {
    let task = tasks().next().unwrap();
    let wrong: Vec<Action> =
        task.buggy.edits().filter(|edit| edit.line != task.fix.line).map(Action::Edit).collect();
    let episode = played(&task, &[wrong[0], Action::Test, wrong[1], Action::Test].repeat(3));
    assert_eq!(episode.looping(), [[false; 4], [true; 4], [true; 4]].concat());
    assert!(episode.as_inspected().is_stalled() && episode.as_inspected().cycles == 1);
}

#[test]
fn a_visitor_can_solve_a_task() {
    let fix = Task::new(1, Pool::Test, 3).fix;
    let operator =
        ["add", "sub", "mul", "max"][Operator::ALL.iter().position(|&each| each == fix.operator).unwrap()];
    let figure = scene(
        &format!("view.yours=3&view.moves=test,sneeze,{}-{operator},test,submit,ask", line_name(fix.line)),
        "play",
    );
    assert!(
        figure.panels[0].title.ends_with("solved in 4 steps")
            && figure.notes[0].contains("Your reward is 1:")
    );
    assert!(figure.table.unwrap().rows.iter().all(|row| row[3] == "passes"));
}
