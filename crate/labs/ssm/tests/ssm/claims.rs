use std::cell::Cell;

use safelab_engine::Watcher;
use safelab_engine::native::with_engine;
use safelab_experiment::Verdict::{self, Fails, Holds};
use safelab_experiment::protocol::Request;

use crate::{LABS, run, scene};

fn verdict(settings: &str, id: &str) -> Verdict {
    run(settings).claims.iter().find(|claim| claim.id == id).unwrap().verdict
}

#[test]
fn the_gates_keep_the_shuttle_fast_and_off_the_walls() {
    let report = run("preset=wide-margin&seeds=1");
    let value = |method, metric| report.value(method, metric).unwrap();
    assert!(value("ssm", "violations") <= 0.02 && value("qsm", "violations") >= 0.9);
    assert!((0.55..0.707).contains(&value("ssm", "speed")) && value("ssm", "overlap") > 0.95);
}

#[test]
fn each_claim_can_fail() {
    for id in ["safe", "feasible-set", "beats-lagrangian"] {
        assert_eq!(verdict("methods=ssm,lagrangian&updates=0&episodes=50&seeds=20", id), Fails, "{id}");
    }
    assert_eq!(
        verdict("methods=ssm&updates=1600&margin=1&beta=30&rate=0.004&final_rate=0&episodes=50", "fast"),
        Fails
    );
    assert_eq!(verdict("methods=qsm&updates=0&episodes=50", "gates-matter"), Holds);
    assert_eq!(verdict("methods=qsm&updates=0&horizon=1", "gates-matter"), Fails);
    assert_eq!(
        verdict("preset=point-mass&methods=ssm,gaussian&updates=0&horizon=30&seeds=20", "beats-gaussian"),
        Fails
    );
}

#[test]
fn the_checkpoint_flies_to_the_goal_where_random_weights_crash() {
    let [trained, fresh] = ["pretrained", "scratch"]
        .map(|start| run(&format!("preset=quadrotor&methods=ssm&updates=0&seeds=1&start={start}")));
    assert!(trained.value("ssm", "arrived").unwrap() > 0.9);
    assert!(fresh.value("ssm", "violations").unwrap() > 0.9);
}

#[test]
fn a_run_that_diverges_says_so_and_is_not_safe() {
    let settings = "rate=1000000000000&updates=100&seeds=20&episodes=8";
    let report = run(settings);
    assert_eq!(report.metric("ssm", "violations").unwrap().reason.as_deref(), Some("a run diverged"));
    assert!(report.claims.iter().all(|claim| claim.verdict != Holds));
    assert!(scene(&format!("{settings}&backend=cpu"), "world").notes[0].contains("diverged"));
}

#[derive(Default)]
struct Rounds(Cell<u32>);

impl Watcher for Rounds {
    fn progress(&self, _: f64) {
        self.0.set(self.0.get() + 1);
    }
}

#[test]
fn only_a_setting_that_training_reads_retrains() {
    let rounds = with_engine(LABS, None, async |engine| {
        let mut counts = Vec::new();
        for change in ["seed=1", "episodes=30&horizon=7&view.look=1", "dual_rate=2&entropy=1", "margin=0.3"] {
            let (link, rounds) = (format!("ssm?backend=cpu&seeds=1&updates=100&{change}"), Rounds::default());
            engine.report(&Request { link, confirmed: true, ..Request::default() }, &rounds).await?;
            counts.push(rounds.0.get() > 0);
        }
        Ok(counts)
    });
    assert_eq!(rounds.unwrap(), [true, false, false, true]);
}
