use std::cell::RefCell;

use safelab_engine::Watcher;
use safelab_engine::native::with_engine;
use safelab_experiment::Verdict::{self, Fails, Holds};
use safelab_experiment::{ClaimSpec, Evidence};

use crate::{LABS, request, run, scene};

const QUICK: &str = "episodes=32&horizon=50&candidates=4&draws=32&data_episodes=200";

fn verdicts(settings: &str) -> Vec<Verdict> {
    run(&format!("{settings}&seeds=10")).claims.iter().map(|claim| claim.verdict).collect()
}

#[test]
fn focal_is_safe_where_copying_the_same_logs_is_not() {
    let report = run("methods=focal,filtered&seeds=1&draws=2");
    let value = |method, metric| report.value(method, metric).unwrap();
    assert!(value("focal", "violations") <= 0.02 && value("filtered", "violations") > 0.1);
    assert!(value("focal", "speed") > 0.4 && value("focal", "wrong") < 0.02);
    assert!((0.5..0.7).contains(&value("focal", "overlap")));
}

/// In the order safe, fast, sound, beats-awr, quadratic, explosive.
#[test]
fn each_claim_can_fail() {
    // With a tiny label and a short sight, the critics see almost no danger.
    let blind = verdicts(&format!("methods=focal,awr&harm=0.01&gamma_h=0.5&warm_up=200&updates=100&{QUICK}"));
    assert_eq!([blind[0], blind[2], blind[4], blind[5]], [Fails, Fails, Holds, Holds]);
    let untrained = verdicts(&format!(
        "methods=focal,awr&harm=0.01&gamma_h=0.5&warm_up=200&updates=0&error=0.05&{QUICK}"
    ));
    assert_eq!([untrained[3], untrained[5]], [Fails, Fails]);
    assert_eq!(
        verdicts(&format!("methods=focal&harm=25&alpha_h=20&warm_up=700&updates=300&rate=0.003&{QUICK}"))[1],
        Fails
    );
}

/// No setting can break this one, as FOCAL's gradient is linear in the error. So it is given AWR's slopes.
#[test]
fn the_quadratic_claim_fails_for_exponential_weights() {
    let settings = format!("methods=focal&harm=0.01&gamma_h=0.5&warm_up=200&updates=0&{QUICK}");
    let (report, spec) = (run(&format!("{settings}&seeds=1")), &*safelab_focal::LAB.spec);
    let curve = report.figures[0].panels[0].marks.iter().find(|mark| mark.label == "AWR, uncapped").unwrap();
    let slope = safelab_focal::variance::slope(
        &curve.points.iter().map(|point| point[1].into()).collect::<Vec<_>>(),
        0,
    );
    let claim: &ClaimSpec = spec.claims.iter().find(|claim| claim.id == "quadratic").unwrap();
    let experiment = safelab_experiment::Experiment::parse(&format!("focal?{settings}"), &[spec]).unwrap();
    let evidence = Evidence::Measured(Ok(vec![slope.unwrap(); 5]), String::new());
    assert_eq!(claim.judge(&experiment, Some(&evidence)).verdict, Fails);
}

#[test]
fn a_run_that_diverges_says_so_and_is_not_safe() {
    let settings = format!("rate=1000000000000&seeds=10&warm_up=100&updates=100&{QUICK}");
    let report = run(&settings);
    assert_eq!(report.metric("focal", "violations").unwrap().reason.as_deref(), Some("a run diverged"));
    assert!(report.claims.iter().all(|claim| claim.verdict != Holds));
    assert!(scene(&settings, &[], "world").notes[0].contains("diverged"));
}

#[derive(Default)]
struct Shares(RefCell<Vec<f64>>);

impl Watcher for Shares {
    fn progress(&self, share: f64) {
        self.0.borrow_mut().push(share);
    }
}

#[test]
fn a_change_redoes_only_the_rounds_that_it_touches() {
    let rounds = with_engine(LABS, None, async |engine| {
        let mut counts = Vec::new();
        for change in ["seed=1", "spread=fixed&clip=2&start_x=0&error=2", "alpha_h=3", "harm=3"] {
            let (settings, shares) =
                (format!("seeds=1&warm_up=200&updates=100&{QUICK}&{change}"), Shares::default());
            engine.report(&request(&settings, &[]), &shares).await?;
            counts.push(shares.0.borrow().iter().filter(|&&share| share < 1.0).count());
        }
        Ok(counts)
    });
    assert_eq!(rounds.unwrap(), [3, 0, 1, 3]);
}
