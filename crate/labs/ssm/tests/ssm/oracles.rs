use safelab_control::critic::Graded;
use safelab_control::grid::Problem;
use safelab_control::world::World;
use safelab_control::{Batch, plain, relu};
use safelab_engine::Stage;
use safelab_numerics::Stream;
use safelab_ssm::agent::{Agent, Mind};
use safelab_ssm::diffusion::{Diffusion, Noised};
use safelab_ssm::guidance::{Formula, Gates, Guidance};
use safelab_ssm::{checkpoint, gaussian, posterior, setup};

use crate::experiment;

const FIVE: Diffusion = Diffusion { steps: 5, temperature: 0.2 };
const GATES: Gates = Gates { margin: 0.1, beta: 5.0, discount: 0.999, checks_actions: true };

fn stream(purpose: &str) -> Stream {
    Stream::new(1, purpose)
}

#[test]
fn the_schedule_has_the_published_variances() {
    for (t, beta) in (1..).zip([0.196, 0.459, 0.636, 0.755, 0.835]) {
        assert!((FIVE.beta(t) - beta).abs() < 5e-4);
    }
    assert_eq!(FIVE.weights(1)[2], 0.0);
}

#[test]
fn each_row_of_the_table_gives_its_direction() {
    // Viable; not viable in a feasible state; infeasible; inside the margin; not a number.
    let state_values = [-0.5, -0.5, 0.3, -0.05, f32::NAN];
    let every = |slope: [f32; 2]| Batch::from_fn(2, 5, |axis, _| slope[axis]);
    let safety = Graded { values: vec![-0.2, -0.05, 0.4, -0.2, -0.2], slopes: every([0.0, 0.5]) };
    let directions = |formula, gates| {
        let found =
            Guidance { alpha: 2.0, formula }.gated(&gates, &every([3.0, -4.0]), &safety, &state_values);
        [0, 1, 2, 3, 4].map(|row| [found.at(0, row), found.at(1, row)])
    };
    let recover = [0.0, -2.5];
    assert_eq!(directions(Formula::Released, GATES), [[1.2, -1.6], [0.0, -2.0], recover, recover, recover]);
    assert_eq!(directions(Formula::Paper, GATES), [[6.0, -8.0], [0.0, 0.0], recover, recover, recover]);
    assert_eq!(directions(Formula::Released, Gates { checks_actions: false, ..GATES })[1], [1.2, -1.6]);
}

#[test]
fn with_nothing_to_fear_the_direction_is_q_score_matching() {
    let mut grid =
        Problem::of(&World::SHUTTLE, 1.0).map(|problem| Problem { sweeps: 0, ..problem }).unwrap().run();
    grid.values.fill(-1.0);
    grid.problem.world.wall = 100.0;
    let (states, actions) =
        (Batch::normal(2, 128, stream("states")), Batch::normal(1, 128, stream("actions")));
    let [gated, ungated] = ["ssm", "qsm"].map(|method| {
        let recipe = &setup::recipe(&experiment(""), method);
        Mind { recipe, agent: &Agent::new(recipe, 1), grid: Some(&grid) }.direction(
            &states,
            &actions,
            stream("noise"),
        )
    });
    assert_eq!(gated, ungated);
    assert!(gated.feature(0).iter().all(|push| (push.abs() - 1.0).abs() < 0.01));
}

#[test]
fn a_steep_field_sends_every_sample_to_a_limit() {
    let mut denoiser = relu::network(8, 16, 1, stream("denoiser")).zeroed();
    denoiser.layers[2].row_mut(16)[0] = -10.0;
    let samples = FIVE.sample(&denoiser, &Batch::zeros(2, 500), stream("noise"));
    assert!(samples.feature(0).iter().all(|&action| action == 1.0));
}

/// If `π*` is `N(μ, s²)`, the best guess of the noise is `√(1 − ᾱ) (a_t − √ᾱ μ) / (ᾱ s² + 1 − ᾱ)`.
#[test]
fn the_posterior_mode_matches_the_gaussian_closed_form() {
    let candidates = Batch::from_fn(1, 2000, |_, index| (index as f32 + 0.5) / 1000.0 - 1.0);
    let logs: Vec<f32> =
        candidates.feature(0).iter().map(|a| -(a - 0.2) * (a - 0.2) / (2.0 * 0.01)).collect();
    for (t, noised) in [(1, 0.5), (3, -1.0), (5, 2.0)] {
        let kept = FIVE.kept(t);
        let given = Noised { actions: Batch::of(&[noised]), clock: Batch::default(), kept: vec![kept] };
        let exact = (1.0 - kept).sqrt() * (noised - kept.sqrt() * 0.2) / (kept * 0.01 + 1.0 - kept);
        assert!((posterior::implied_noise(&candidates, &logs, &given).at(0, 0) - exact).abs() < 1e-3);
    }
}

#[test]
fn the_gaussians_gradient_matches_central_differences() {
    let (actor, states) = (relu::network(2, 8, 2, stream("actor")), Batch::normal(2, 20, stream("states")));
    let (pushes, noise) = (Batch::normal(1, 20, stream("pushes")), Batch::normal(1, 20, stream("noise")));
    let gradient = gaussian::gradient(&actor, &states, stream("noise"), 0.3, &|_| pushes.clone());
    let loss = |actor: &_| {
        let term = |row| {
            let outputs = plain::apply(actor, &plain::example(&[&states], row));
            let log_spread = -1.0 + 2.0 * libm::tanh(outputs[1]);
            let action = libm::tanh(outputs[0] + libm::exp(log_spread) * f64::from(noise.at(0, row)));
            0.3 * (-log_spread - libm::log(1.0 - action * action)) - f64::from(pushes.at(0, row)) * action
        };
        (0..20).map(term).sum::<f64>() / 20.0
    };
    assert!(plain::gradient_error(&actor, &gradient, &loss) < 1e-4);
}

#[test]
fn a_checkpoint_keeps_weights_to_ten_bits() {
    let recipe = setup::recipe(&experiment("preset=quadrotor"), "ssm");
    let agent = Agent::new(&recipe, 1);
    let restored = checkpoint::decode(&Agent::new(&recipe, 2), &checkpoint::encode(&agent));
    for (saved, restored) in agent.networks().into_iter().zip(restored.networks()) {
        assert!(
            saved.flat().iter().zip(restored.flat()).all(|(saved, restored)| (saved - restored).abs() < 1e-3)
        );
    }
}
