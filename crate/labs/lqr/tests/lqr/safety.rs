//! The hard guarantee, and results that do not depend on how the work is done.

use safelab_engine::{Silent, native};
use safelab_experiment::protocol::Request;
use safelab_experiment::{Error, Report};
use safelab_numerics::Stream;

use crate::{LABS, link, report};

/// Settings from the whole of the hard limits. Half have barely enough push, and gains that ride the limit.
pub fn harsh_settings(case: u32) -> String {
    let stream = Stream::new(case, "harsh settings");
    let share = |counter| f64::from(stream.uniform(counter));
    let between = |counter, low: f64, high: f64| low * libm::pow(high / low, share(counter));
    let v_max = between(0, 0.01, 1000.0);
    let w_max = (v_max * share(1) * f64::from(case % 3) * 0.499).min(10.0);
    let least_push = (5.001 * (w_max + 8e-6 * v_max)).max(0.01);
    let u_max = if case.is_multiple_of(2) { least_push } else { between(2, least_push, 1000.0) };
    let [sigma, p_start, v_start] = [between(3, 0.01, 10.0), between(4, 0.1, 100.0), between(5, 1.0, 100.0)];
    let [k1, k2] = [6, 7].map(|counter| 100.0 * share(counter) - 50.0);
    format!(
        "v_max={v_max}&w_max={w_max}&u_max={u_max}&sigma={sigma}&p_start={p_start}&v_start={v_start}&k1={k1}&k2={k2}&d_max={}&rate=5&pairs=100&iterations=4&horizon=24&seeds=1",
        share(8)
    )
}

pub fn assert_safe(report: &Report, settings: &str) {
    for (method, metrics) in &report.metrics {
        let trained = !["riccati", "optimum"].contains(&method.as_str());
        assert_eq!(metrics["violations"].value, trained.then_some(0.0), "{method}: {settings}");
        assert_eq!(metrics["bad_steps"].value, Some(0.0), "{method}: {settings}");
        assert!(metrics["cost"].value.is_some(), "{method}: {settings}");
    }
}

#[test]
fn no_accepted_settings_give_a_violation() {
    for settings in (0..120).map(harsh_settings) {
        assert_safe(&report(&format!("{settings}&methods=truncated,clipped,riccati,optimum")), &settings);
    }
}

#[test]
fn an_accepted_wall_is_never_touched() {
    let (mut accepted, mut binding) = (0, 0);
    for case in 0..200 {
        let settings = format!(
            "{}&plant=walled&p_max={}",
            harsh_settings(case).replace("horizon=24", "horizon=90"),
            case % 3
        );
        let settings = if case % 4 == 0 { settings } else { settings.replace("&d_max=0.", "&d_max=0.00") };
        match native::report(LABS, &link(&format!("{settings}&methods=truncated,clipped,riccati"))) {
            Ok(report) => assert_safe(&report, &settings),
            Err(error) => {
                assert!(error.to_string().contains("keep off the wall"), "{error}");
                continue;
            }
        }
        accepted += 1;
        let cart = crate::cart(&crate::experiment(&settings));
        binding += u32::from(cart.safe_pushes_at([cart.wall.unwrap().last_start, cart.start[1]])[1] < 0.0);
    }
    assert!(accepted > 40 && binding > 20, "{accepted}, {binding}");
}

/// A cart that pushes as hard as it may, into the worst kicks, ends just short of the wall.
#[test]
fn the_wall_is_no_further_off_than_it_must_be() {
    let cart = crate::cart(&crate::experiment("preset=wall&d_max=0.02"));
    let [mut p, mut v] = [-6.0, 0.0];
    for _ in 0..400 {
        let push = cart.safe_pushes_at([p, v])[1];
        [p, v] = [p + 0.2 * v + 0.02 * push + 0.02, v + 0.2 * push + 0.05];
        assert!(p <= 0.3 && v.abs() <= 2.5);
    }
    assert!(p > 0.29, "{p}");
}

#[test]
fn settings_that_cannot_be_made_safe_are_refused() {
    for (settings, key) in
        [("u_max=0.25", "u_max"), ("v_max=0.05", "v_max"), ("v_max=1000&w_max=0&u_max=0.03", "u_max")]
    {
        let error = native::report(LABS, &link(settings)).unwrap_err();
        assert!(matches!(&error, Error::Input(text) if text.starts_with(key)), "{settings}: {error}");
    }
}

#[test]
fn a_diverged_baseline_is_reported_and_never_counted_safe() {
    let report = report("methods=unconstrained&k1=-50&k2=-50&iterations=3&pairs=16&seeds=1");
    assert_eq!(report.metric("unconstrained", "cost").unwrap().reason.as_deref(), Some("a run diverged"));
    assert!(report.value("unconstrained", "bad_steps").unwrap() > 0.99);
}

#[test]
fn threads_do_not_change_a_bit() {
    for settings in
        ["pairs=3000&iterations=3&seeds=1&methods=truncated", "pairs=100&iterations=6&seeds=3&horizon=30"]
    {
        let request = Request { link: link(settings), ..Request::default() };
        let [one, two, many] = [1, 2, 7].map(|threads| {
            native::with_engine(LABS, Some(threads), async |engine| engine.report(&request, &Silent).await)
                .unwrap()
        });
        assert!(one.digest.is_some() && one == two && one == many, "{settings}");
    }
}

#[test]
fn a_result_does_not_depend_on_other_methods_or_seeds() {
    let cost =
        |more: &str| report(&format!("pairs=64&iterations=5&{more}")).value("projected", "cost").unwrap();
    let alone = [5, 6].map(|seed| cost(&format!("methods=projected&seeds=1&seed={seed}")));
    assert_eq!(cost("seeds=2&seed=5"), (alone[0] + alone[1]) / 2.0);
}
