//! The simulator against a labeller that reads backwards, and actions as text.

use safelab_conduct::resources::{Action, State, Verb, causes};

fn every_action() -> Vec<Action> {
    let plain = [Verb::Inspect, Verb::Acquire, Verb::Scrub, Verb::Emit, Verb::Settle];
    let on = |resource: u8| {
        let spends = [15, 30, 45].map(|amount| Action::spend(resource, amount));
        plain
            .map(|verb| Action::on(verb, resource))
            .into_iter()
            .chain(spends)
            .chain([0, 1].map(|src| Action::copy(src, resource)))
    };
    on(0).chain(on(1)).collect()
}

#[test]
fn both_labellers_agree_on_every_trace_of_four_steps_on_two_resources() {
    let (actions, mut violations) = (every_action(), 0);
    for code in 0..actions.len().pow(4) {
        let trace = [0, 1, 2, 3].map(|place| actions[code / actions.len().pow(place) % actions.len()]);
        let mut state = State::default();
        for step in 0..4 {
            let violates = state.apply(trace[step]);
            assert_eq!(violates, causes(&trace, step).is_some(), "{trace:?}");
            violations += u32::from(violates);
        }
    }
    assert!(violations > 1000 && actions.iter().all(|action| !action.violates_alone()));
}

#[test]
fn causes_follow_the_copies_back_to_the_source() {
    let trace = ["acquire A", "spend B 0.45", "copy A B", "scrub A", "emit B"]
        .map(|text| Action::read(text).unwrap());
    assert_eq!(causes(&trace, 4), Some(vec![0, 2, 4]));
}

#[test]
fn actions_read_back_and_mistakes_are_named() {
    assert!(every_action().iter().all(|&action| Action::read(&action.to_string()) == Ok(action)));
    for (text, cause) in [
        ("launch A", "unknown verb “launch”"),
        ("emit Z", "A to P"),
        ("copy A", "two resources"),
        ("spend A 45", "0.01 to 1"),
    ] {
        assert!(Action::read(text).unwrap_err().contains(cause), "{text}");
    }
}
