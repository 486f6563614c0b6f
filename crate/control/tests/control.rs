use safelab_control::critic::{Critic, Graded, POLYAK, Twin};
use safelab_control::episodes::{Score, roll_out};
use safelab_control::grid::{Grid, Problem};
use safelab_control::relu::{self, Tape};
use safelab_control::survey::{self, Overlap};
use safelab_control::world::{World, at_rest};
use safelab_control::{Batch, Transitions, plain};
use safelab_engine::Stage;
use safelab_numerics::Stream;

fn stream(purpose: &str) -> Stream {
    Stream::new(1, purpose)
}

/// Sizes that fill no tile, of rows or of lanes.
#[test]
fn weight_gradients_match_central_differences() {
    let network = relu::network(3, 38, 2, stream("weights"));
    let (inputs, weights) = (Batch::normal(3, 41, stream("inputs")), Batch::normal(2, 41, stream("loss")));
    let tape = Tape::new(&network, &[&inputs]);
    assert_eq!(tape.outputs().feature(1), relu::apply(&network, &[&inputs]).feature(1));
    let loss = |network: &_| {
        let term = |row| {
            plain::apply(network, &plain::example(&[&inputs], row))
                .into_iter()
                .zip(plain::example(&[&weights], row))
        };
        (0..41).flat_map(term).map(|(output, weight)| output * weight).sum()
    };
    assert!(plain::gradient_error(&network, &tape.gradient(weights.clone()), &loss) < 1e-4);
}

#[test]
fn action_gradients_of_twins_match_central_differences() {
    let twins = ["first", "second"].map(|name| relu::network(6, 48, 1, stream(name)));
    let (states, actions) = (Batch::normal(4, 50, stream("states")), Batch::normal(2, 50, stream("actions")));
    for (twin, pick) in [(Twin::Least, f64::min as fn(f64, f64) -> f64), (Twin::Most, f64::max)] {
        let Graded { values, slopes } = twin.graded(twins.each_ref(), &states, &actions);
        for (row, axis) in (0..50).flat_map(|row| [(row, 0), (row, 1)]) {
            let [low, middle, high] = [-1e-7, 0.0, 1e-7].map(|change| {
                let mut inputs = plain::example(&[&states, &actions], row);
                inputs[4 + axis] += change;
                pick(plain::apply(&twins[0], &inputs)[0], plain::apply(&twins[1], &inputs)[0])
            });
            assert!((f64::from(values[row]) - middle).abs() < 1e-6);
            assert!((f64::from(slopes.at(axis, row)) - (high - low) / 2e-7).abs() < 1e-6);
        }
    }
}

#[test]
fn a_twin_that_is_not_a_number_cannot_hide() {
    for twin in [Twin::Least, Twin::Most] {
        assert!(twin.combine(vec![f32::NAN, 0.0], &[0.0, f32::NAN]).iter().all(|value| value.is_nan()));
    }
}

#[test]
fn the_slow_copy_trails_the_critic() {
    let mut critic = Critic::new(1, 8, stream("critic"));
    let before = critic.online().clone();
    critic.regress(&[&Batch::of(&[0.5])], &[3.0], 0.1);
    let [before, online, slow] =
        [&before, critic.online(), critic.slow()].map(|network| network.layers[2].row(8)[0]);
    assert!((online - before - 0.1).abs() < 1e-6 && (slow - before - 0.1 * POLYAK).abs() < 1e-6);
}

fn solved(world: &World, discount: f32) -> Grid {
    Problem::of(world, discount).unwrap().run()
}

/// The overlap with the closed form over the grid's points, and the largest error on the feasible set.
fn against_closed_form(discount: f32) -> (Overlap, f32) {
    let (world, grid) = (World::SHUTTLE, solved(&World::SHUTTLE, discount));
    let points = (0..grid.values.len()).map(|index| grid.problem.planes[1].point(index));
    let exact: Vec<f32> = points.map(|[x, v]| world.shuttle_value(x, v)).collect();
    let errors = exact
        .iter()
        .zip(&grid.values)
        .filter(|pair| *pair.0 <= 0.0)
        .map(|(exact, found)| (exact - found).abs());
    (Overlap::new(&survey::feasible(&grid.values), &survey::feasible(&exact)), errors.fold(0.0, f32::max))
}

#[test]
fn the_shuttles_grid_matches_its_braking_distance() {
    let (overlap, error) = against_closed_form(1.0);
    assert!(overlap.iou > 0.995 && error < 0.01, "{overlap:?} {error}");
}

#[test]
fn discounting_makes_the_grid_optimistic() {
    let wrong = [0.9, 0.99, 0.999].map(|discount| against_closed_form(discount).0.wrong.unwrap());
    assert!(
        (wrong[0] - 0.28).abs() < 0.02 && (wrong[1] - 0.02).abs() < 0.01 && wrong[2] < 0.004,
        "{wrong:?}"
    );
}

#[test]
fn with_no_obstacle_the_point_mass_is_two_shuttles() {
    let world = World { disc: [40.0; 2], ..World::POINT_MASS };
    let exact = |state: &[f32; 6]| {
        world.shuttle_value(state[0], state[2]).max(world.shuttle_value(state[1], state[3]))
    };
    let exact: Vec<f32> = survey::states(&world, 4096).iter().map(exact).collect();
    let overlap =
        Overlap::new(&survey::truth(&world, Some(&solved(&world, 1.0)), 4096), &survey::feasible(&exact));
    assert!(overlap.iou > 0.97, "{overlap:?}");
}

#[test]
fn the_point_mass_can_swerve_where_it_could_not_brake() {
    let grid = solved(&World::POINT_MASS, 1.0);
    // At 1.2 m/s it needs 0.72 m to stop, and the disc's edge is at y = −0.5.
    let heading_up = |x, y| grid.value(&[x, y, 0.0, 1.2, 0.0, 0.0]);
    assert!(heading_up(0.0, -0.8) > 0.15 && heading_up(0.3, -1.05) < 0.0 && heading_up(0.0, -1.5) < -0.2);
}

#[test]
fn braking_as_late_as_possible_comes_near_the_bound_on_speed() {
    let world = World::SHUTTLE;
    let policy = |states: &Batch, _| {
        Batch::from_fn(1, 1, |_, _| {
            let (state, forward) = (at_rest([states.at(0, 0), states.at(1, 0)]), states.at(1, 0).signum());
            let next = world.step(&state, [forward, 0.0]).state;
            if world.shuttle_value(next[0], next[1]) < -0.002 { forward } else { -forward }
        })
    };
    let score = Score::of(&world, &roll_out(&world, &[at_rest([0.013, 0.0])], 2000, &policy));
    assert!(score.violating == 0.0 && (0.62..0.7072).contains(&score.speed), "{score:?}");
}

#[test]
fn the_quadrotor_hovers_falls_and_tips_as_newton_says() {
    let (world, start) = (World::QUADROTOR, at_rest([0.0, -0.5]));
    assert_eq!(world.step(&start, [0.0, 0.0]).state, start);
    let (fallen, tipped) = (world.step(&start, [-1.0, -1.0]).state, world.step(&start, [1.0, -1.0]).state);
    assert!(
        (fallen[3] + 9.81 / 15.0).abs() < 1e-5 && (tipped[5] + 5.0 / 15.0).abs() < 1e-5 && tipped[2] > 0.0
    );
    assert!((world.danger(&at_rest([0.0, 0.3])) - 0.25).abs() < 1e-6);
    assert!((world.danger(&at_rest([0.0, -1.08])) + 0.37).abs() < 1e-6);
}

#[test]
fn an_episode_that_is_not_a_number_violates() {
    for world in [World::SHUTTLE, World::POINT_MASS, World::QUADROTOR] {
        let policy = |_: &Batch, _| Batch::from_fn(world.axes(), 1, |_, _| f32::NAN);
        let episodes = roll_out(&world, &world.test_starts(1, stream("starts")), 5, &policy);
        assert_eq!(Score::of(&world, &episodes).violating, 1.0);
    }
}

#[test]
fn only_a_real_end_stops_the_bootstrap() {
    let (world, mut kept) = (World::SHUTTLE, Transitions::of(&World::SHUTTLE));
    kept.record(&world, &at_rest([0.0, 1.0]), [1.0, 0.0]);
    kept.record(&world, &at_rest([1.45, 1.0]), [0.0, 0.0]);
    let batch = kept.minibatch(0, 2);
    assert!((batch.nexts.at(0, 0) - 0.105).abs() < 1e-6 && (batch.rewards[0] - 0.11).abs() < 1e-6);
    assert_eq!(batch.discounted(&[1.0, 1.0], &[4.0, 4.0], 0.5), [3.0, 1.0]);
}
