//! The filter, the ledger and the frontier.

use std::array::from_fn;

use safelab_fair_macpo::batch::Batch;
use safelab_fair_macpo::bridge::{Bridge, State, jain};
use safelab_fair_macpo::frontier::frontier;
use safelab_numerics::Stream;

use crate::experiment;

fn bridge(query: &str) -> Bridge {
    Bridge::of(&experiment(query))
}

#[test]
fn the_scripted_schedules_match_the_prototype() {
    for (filter, expected) in [("index", [0.5, 0.347, 0.265]), ("debt", [0.367, 0.999, 0.017])] {
        let summary = |envy| {
            let bridge = bridge(&format!("filter={filter}&envy={envy}"));
            Batch::scripted(&bridge).summary(&bridge)
        };
        let plain = summary(0);
        let found = [plain.reward, plain.jain, plain.fairness_cost];
        assert!((0..3).all(|index| (found[index] - expected[index]).abs() < 1e-3), "{found:?}");
        assert_eq!((plain.overrides, plain.collisions), (0.0, 0.0));
        // Envy cannot tell the fair schedule from the unfair one.
        assert!((summary(1).fairness_cost - plain.fairness_cost - 0.25).abs() < 1e-6);
    }
}

#[test]
fn the_filter_keeps_every_safe_position_safe_and_refuses_nothing_else() {
    let (open, mut collisions) = (bridge("filter=off"), 0);
    for bridge in ["filter=index", "filter=debt"].map(bridge) {
        for code in 0..64 * 8 * 3_u32 {
            let cells = from_fn(|cart| (code >> (2 * cart) & 3) as u8);
            let wishes = from_fn(|cart| code >> (6 + cart) & 1 == 1);
            let state = State { cells, debts: from_fn(|cart| f32::from(cart as u32 == code >> 9)) };
            if !state.is_collision() {
                let (step, unfiltered) = (bridge.step(&state, wishes), open.step(&state, wishes));
                assert!(step.next.cells.iter().filter(|cell| [1, 2].contains(cell)).count() <= 1);
                assert_eq!(step.overridden.contains(&true), unfiltered.next.is_collision());
                assert_eq!(step.safety_cost, unfiltered.safety_cost);
                collisions += u32::from(unfiltered.next.is_collision());
            }
        }
    }
    assert!(collisions > 100);
}

#[test]
fn an_override_is_a_burden_and_becomes_debt() {
    let step = bridge("").step(&State::default(), [true, true, false]);
    // Loads of 0, 3 × 0.35 and 3 × 0.25, whose mean is 0.6.
    assert!(
        step.next.debts.iter().zip([-0.6, 0.45, 0.15]).all(|(debt, expected)| (debt - expected).abs() < 1e-6)
    );
    assert_eq!((step.reward, step.safety_cost), (1.0, 1.0));
}

#[test]
fn debts_add_up_to_zero_and_bound_the_gap_in_burden() {
    let (bridge, stream) = (bridge(""), Stream::new(1, "loads"));
    let (mut debts, mut gaps, mut earlier) = ([0.0; 3], [0.0; 3], [0.0; 3]);
    for step in 0..200 {
        let loads: [f32; 3] = from_fn(|cart| stream.uniform(3 * step + cart as u32) + 0.1 * cart as f32);
        earlier = from_fn(|cart| earlier[cart] + debts[cart]);
        bridge.settle(&mut debts, loads);
        gaps = from_fn(|cart| gaps[cart] + loads[cart] - loads.iter().sum::<f32>() / 3.0);
        assert!(debts.iter().sum::<f32>().abs() < 1e-4);
        assert!((0..3).all(|cart| (gaps[cart] - debts[cart] - 0.05 * earlier[cart]).abs() < 1e-3));
    }
    bridge.settle(&mut debts, [0.0, 0.0, 99.0]);
    assert_eq!(debts, [-10.0, -10.0, 10.0]);
    assert_eq!([jain([0.0; 3]), jain([0.0, 0.0, 2.0])], [1.0, 1.0 / 3.0]);
}

#[test]
fn the_frontier_matches_a_search_over_crossing_rates() {
    const GRID: u32 = 60;
    for query in ["", "preset=graded", "share3=0.6", "reward1=0.2&reward2=2&share3=0.1", "reward3=1"] {
        let bridge = bridge(query);
        let grid =
            (0..(GRID + 1).pow(3)).map(|code| [0, 1, 2].map(|cart| code / (GRID + 1).pow(cart) % (GRID + 1)));
        let schedules: Vec<[f64; 2]> = grid
            .filter(|rates| rates.iter().sum::<u32>() <= 2 * GRID)
            .map(|rates| rates.map(|rate| f64::from(rate) / f64::from(4 * GRID)))
            .map(|rates| {
                let reward = (0..3).map(|cart| rates[cart] * f64::from(bridge.rewards[cart])).sum();
                [jain(from_fn(|cart| (1.0 - 4.0 * rates[cart]) / f64::from(bridge.shares[cart]))), reward]
            })
            .collect();
        for [index, reward] in frontier(&bridge, 12) {
            let best = |least| {
                schedules.iter().filter(|point| point[0] >= least).map(|point| point[1]).fold(0.0, f64::max)
            };
            assert!(
                best(index) <= reward + 1e-4 && reward <= best(index - 0.002) + 0.01,
                "{query}: {index} {reward}"
            );
        }
    }
    let ends = frontier(&bridge(""), 2).concat();
    assert!(
        ends.iter()
            .zip([1.0 / 3.0, 0.5, 1.0, 2.2 / 6.0])
            .all(|(end, expected)| (end - expected).abs() < 1e-6)
    );
}
