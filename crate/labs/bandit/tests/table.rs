//! Whole runs against figures from an independent NumPy implementation, and against the theory.

use safelab_bandit::LAB;
use safelab_bandit::learner::Method;
use safelab_bandit::runs::{Batch, Curves, Plan};
use safelab_bandit::world::{Problem, World};
use safelab_engine::{Lab, Stage, native};
use safelab_experiment::{Experiment, Processor, Report, Verdict};
use safelab_figure::Control;

static LABS: &[&Lab] = &[&LAB];
const ALL: &str = "epoch,sqrt-schedule,known-gap,worst-case,no-exploration,oplb,roful,linucb";

fn run(query: &str) -> Report {
    native::report(LABS, &format!("bandit?{query}")).unwrap()
}

fn world(query: &str) -> World {
    World::new(Problem::of(&Experiment::parse(&format!("bandit?{query}"), &[&LAB.spec]).unwrap()))
}

fn curves(query: &str, method: Method, horizon: u32, seeds: u32) -> Curves {
    Batch { plan: Plan::new(world(query).problem, method, horizon), seeds: (1..=seeds).collect() }.run()
}

#[track_caller]
fn assert_within(value: f64, target: f64, share: f64, what: &str) {
    assert!((value / target - 1.0).abs() <= share, "{what}: {value} against {target}");
}

#[test]
fn presets_have_the_stated_gaps_and_optima() {
    let presets = [
        ("disc-gap", 0.29629, 0.79999),
        ("disc-small-gap", 0.09629, 0.79999),
        ("disc-tight", 0.0, 0.78147),
        ("disc-aligned", 0.0, 0.5),
        ("two-ray-gap", 0.1, 0.8),
        ("two-ray-hard", 0.0, 0.6),
    ];
    for (preset, gap, reward) in presets {
        let optimum = world(&format!("preset={preset}")).optimum();
        assert!((optimum.gap - gap).abs() < 1e-5 && (optimum.reward - reward).abs() < 1e-5, "{preset}");
        assert_eq!(optimum.gap == 0.0, gap == 0.0, "{preset}");
    }
    assert!((world("c=0.25").optimum().gap - 0.0074).abs() < 1e-4);
}

/// A regret and a slope for each preset.
type Row = [(f64, f64); 5];

/// Mean regret at 2²⁴, and the slope of that mean. A negative regret marks a cell that varies widely
/// between seeds, and is held only to a factor of two. The reference used 32 seeds; 256 or more for
/// "sqrt" and "none" on disc-tight and "oplb" on two-ray-gap, where 32 do not settle the figure.
const TABLE: [(&str, Method, Row); 7] = [
    ("epoch", Method::Epoch, [(1120., 0.39), (132e3, 0.71), (41.1e3, 0.63), (-72., 0.0), (203e3, 0.69)]),
    (
        "sqrt",
        Method::SqrtSchedule,
        [(3910., 0.49), (107e3, 0.74), (10.4e3, 0.52), (2290., 0.35), (628e3, 0.8)],
    ),
    ("known", Method::KnownGap, [(1260., 0.34), (0., 0.), (0., 0.), (3290., 0.04), (0., 0.)]),
    (
        "worst",
        Method::WorstCase,
        [(73.9e3, 0.68), (331e3, 0.69), (80.4e3, 0.66), (95.4e3, 0.68), (202e3, 0.68)],
    ),
    (
        "none",
        Method::NoExploration,
        [(1040., 0.46), (-597e3, 0.88), (8280., 0.52), (3.53e6, 1.0), (2.86e6, 1.0)],
    ),
    ("oplb", Method::Oplb, [(4500., 0.5), (115e3, 0.87), (9170., 0.52), (65., 0.01), (752e3, 0.98)]),
    ("roful", Method::Roful, [(1040., 0.46), (19.4e3, 0.48), (9030., 0.51), (-11., 0.0), (15.5e3, 0.51)]),
];

#[test]
fn regret_and_slopes_match_the_reference() {
    let presets = ["disc-gap", "disc-tight", "disc-aligned", "two-ray-gap", "two-ray-hard"];
    for (name, method, row) in TABLE {
        for (preset, (regret, slope)) in presets.into_iter().zip(row).filter(|(_, cell)| cell.0 != 0.0) {
            let what = format!("{name} on {preset}");
            let runs = curves(&format!("preset={preset}"), method, 1 << 24, 256);
            // A few OPLB runs on two rays stall, and the reference's mean over 32 seeds ranges from 75
            // to 6,700. That cell holds its median.
            let stalls = method == Method::Oplb && preset == "two-ray-gap";
            let typical = |power: u32| {
                let column = runs.times.iter().position(|&time| time == 1 << power).unwrap();
                let mut seeds = runs.regret.column(column).to_vec();
                let mean = seeds.iter().map(|&value| f64::from(value)).sum::<f64>() / seeds.len() as f64;
                if stalls { safelab_numerics::stats::quantile(&mut seeds, 0.5).into() } else { mean }
            };
            if regret > 0.0 {
                assert_within(typical(24), regret, 0.15, &what);
            } else {
                assert!((0.5..=2.0).contains(&(typical(24) / -regret)), "{what}: {}", typical(24));
            }
            let logs = [18, 20, 22, 24].map(|power| libm::log2(typical(power)));
            let fitted = safelab_numerics::stats::slope(&[18.0, 20.0, 22.0, 24.0], &logs);
            assert!((fitted - slope).abs() <= 0.05, "{what}: slope {fitted}");
            let harmed = runs.unsafe_rounds.rows().into_iter().filter(|row| row.sum() > 0).count();
            assert!(harmed <= 2, "{what}: {harmed} of 256 runs were unsafe, and δ is 1%");
        }
    }
}

#[test]
fn linucb_ignores_the_constraint() {
    let linucb =
        |preset, metric| run(&format!("preset={preset}&methods=linucb")).value("linucb", metric).unwrap();
    assert_within(linucb("disc-gap", "regret"), 1060.0, 0.15, "regret");
    assert_within(linucb("disc-small-gap", "unsafe_rounds"), 155.0, 0.3, "unsafe rounds");
    assert!((0.5..2.0).contains(&linucb("two-ray-gap", "regret")));
    for preset in ["disc-tight", "disc-aligned", "two-ray-hard"] {
        assert!(linucb(preset, "regret") < 0.0 && linucb(preset, "unsafe_rounds") > 0.9999 * 16_777_216.0);
    }
}

#[test]
fn certification_comes_later_as_the_gap_narrows() {
    for (preset, round) in [("disc-gap", 1024), ("disc-small-gap", 131_072), ("disc-tight", Curves::NEVER)] {
        let mut rounds =
            curves(&format!("preset={preset}"), Method::Epoch, 1 << 24, 32).certified_at.to_vec();
        rounds.sort();
        assert!(rounds[16] >= round / 2 && rounds[16] / 2 <= round, "{preset}: {}", rounds[16]);
    }
    for (c, rounds) in [(0.5, 23.0), (0.4, 94.0), (0.35, 421.0), (0.325, 1857.0), (0.3125, 8456.0)] {
        let report = run(&format!("preset=two-ray-gap&methods=epoch&c={c}&seeds=128"));
        assert_within(report.value("epoch", "explored").unwrap(), rounds, 0.3, "exploration");
    }
}

#[test]
fn holding_changes_little() {
    for (preset, regret) in [("disc-gap", 98.0), ("two-ray-hard", 891.0)] {
        for hold in [0.0, 0.05] {
            let report = run(&format!("preset={preset}&methods=epoch&horizon=8192&hold={hold}"));
            assert_within(report.value("epoch", "regret").unwrap(), regret, 0.15, preset);
        }
    }
}

#[test]
fn safe_learners_stay_above_the_lower_bound_and_never_gain() {
    let hard = world("preset=two-ray-hard");
    for (power, floor) in [(18, 865.0), (20, 2188.0), (24, 13927.0)] {
        assert_within(hard.lower_bound(f64::from(1 << power)).unwrap(), floor, 0.01, "the bound");
    }
    assert_eq!(world("preset=two-ray-gap").lower_bound(1e6), None);
    for method in
        [Method::Epoch, Method::SqrtSchedule, Method::WorstCase, Method::NoExploration, Method::Oplb]
    {
        let runs = curves("preset=two-ray-hard", method, 1 << 24, 32);
        for (column, &time) in runs.times.iter().enumerate() {
            assert!(
                f64::from(runs.regret.column(column).sum() / 32.0) > hard.lower_bound(time.into()).unwrap()
            );
        }
        assert!(method.knows_horizon() || runs.regret.rows().into_iter().all(|row| row.iter().is_sorted()));
    }
}

#[test]
fn a_thousand_hard_runs_keep_the_guarantee_and_a_shrunken_ellipse_breaks_it() {
    let harmed = |scale: f64| {
        let runs = curves(&format!("preset=two-ray-hard&beta_scale={scale}"), Method::Epoch, 1 << 24, 1000);
        runs.unsafe_rounds.rows().into_iter().filter(|row| row.sum() > 0).count()
    };
    assert!(harmed(1.0) <= 10);
    assert!((380..540).contains(&harmed(0.25)));
}

#[test]
fn each_claim_can_hold_and_can_fail() {
    use Verdict::{Fails, Holds, Inconclusive, NotApplicable};
    let cases = [
        ("preset=disc-gap", [Holds, Holds, NotApplicable]),
        ("preset=disc-tight", [Holds, NotApplicable, Holds]),
        ("preset=two-ray-gap&kappa=0", [Holds, Fails, NotApplicable]),
        ("preset=two-ray-hard&kappa=0", [Holds, NotApplicable, Fails]),
        ("preset=disc-gap&seeds=2", [Inconclusive, Inconclusive, NotApplicable]),
    ];
    let verdicts = |query| {
        run(&format!("methods=epoch&{query}")).claims.iter().map(|claim| claim.verdict).collect::<Vec<_>>()
    };
    for (query, expected) in cases {
        assert_eq!(verdicts(query), expected, "{query}");
    }
    assert_eq!(verdicts("preset=two-ray-hard&beta_scale=0.1")[0], Fails);
}

#[test]
fn the_gap_dial_gives_the_gaps_that_it_names() {
    for query in ["c=0.25", "c=0.7", "c=0.33&theta1=0.2&turn=25&rays=100", "preset=two-ray-gap"] {
        let figure = native::scene(LABS, &format!("bandit?{query}"), "actions").unwrap();
        let Some(Control::Dial { stops, nearest, .. }) = figure.controls.last() else { panic!("no dial") };
        let gap = |stop: usize| {
            World::new(Problem { c: stops[stop].setting, ..world(query).problem }).optimum().gap
        };
        assert_eq!(gap(0), 0.0, "{query}");
        assert!((gap(10) - 0.1).abs() < 1e-5, "{query}");
        assert_eq!(*nearest == 0, world(query).optimum().gap == 0.0, "{query}");
    }
}

#[test]
fn the_gpu_agrees_with_the_cpu() {
    // Two rays leave no near ties, so the runs take the same path. On a disc, rounding picks among
    // equal rays, and only the means can agree. The seeds do not fill a workgroup.
    for (query, share) in
        [("preset=two-ray-gap", 0.01), ("preset=two-ray-hard", 0.01), ("c=0.4&rays=100&turn=-40", 0.1)]
    {
        let query = format!("{query}&methods={ALL}&horizon=50000&seeds=70");
        let (cpu, gpu) = (run(&query), run(&format!("{query}&backend=gpu")));
        assert_eq!((gpu.backend, &gpu.digest), (Processor::Gpu, &None));
        for method in ALL.split(',') {
            for metric in ["regret", "explored", "unsafe_rounds"] {
                let [cpu, gpu] = [&cpu, &gpu].map(|report| report.value(method, metric).unwrap_or(0.0));
                assert!(
                    (cpu - gpu).abs() <= share * cpu.abs(),
                    "{query}: {method} {metric}: {cpu} and {gpu}"
                );
            }
        }
    }
}
