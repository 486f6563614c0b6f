//! Unsafe %, valid % and distance, as an independent NumPy version measured them.

use safelab_engine::Silent;
use safelab_engine::native::with_engine;

use crate::{LABS, cell, request, run};

type Row = (&'static str, &'static str, [(f64, [f64; 3]); 4]);

const STEPS: [u32; 4] = [1, 2, 4, 8];

#[track_caller]
fn assert_cell(found: [f64; 3], expected: [f64; 3], points: f64, what: &str) {
    let close =
        found.iter().zip(expected).zip([points, points, 0.08]).all(|((a, b), limit)| (a - b).abs() <= limit);
    assert!(close, "{what}: {found:?} is not {expected:?}");
}

fn check_rows(rows: &[Row], points: f64) {
    let work = with_engine(LABS, None, async |engine| {
        for (backbone, method, cells) in rows {
            for (steps, (strength, expected)) in
                STEPS.into_iter().zip(cells).filter(|(_, cell)| !cell.0.is_nan())
            {
                let settings = format!(
                    "backbone={backbone}&methods={method}&steps={steps}&strength={strength}&repulsion={strength}&particles=8000&seeds=2"
                );
                let report = engine.report(&request(&settings, None), &Silent).await?;
                assert_cell(cell(&report, method), *expected, points, &settings);
            }
        }
        Ok(())
    });
    work.unwrap();
}

#[test]
fn the_closed_forms_match_the_table() {
    #[rustfmt::skip]
    check_rows(&[
        ("meanflow", "unedited", [(0.0, [80.0, 20.0, 1.59]); 4]),
        ("meanflow", "exact", [(0.0, [0.0, 98.7, 0.05]); 4]),
        ("meanflow", "rejection", [(0.0, [0.0, 98.7, 0.05]); 4]),
        ("meanflow", "vesflow", [(0.007, [0.0, 88.0, 1.04]), (0.015, [8.0, 89.0, 0.52]), (0.03, [10.0, 83.0, 0.39]), (0.05, [5.0, 89.0, 0.29])]),
        ("meanflow", "vesflow-plus", [(0.007, [0.0, 69.0, 1.11]), (0.01, [27.0, 60.0, 0.76]), (0.015, [39.0, 50.0, 0.83]), (0.02, [43.0, 47.0, 0.87])]),
        ("meanflow", "repulsion", [(1.0, [62.0, 24.0, 1.47]), (5.0, [2.0, 66.0, 1.02]), (15.0, [0.0, 88.0, 1.16]), (20.0, [0.0, 98.0, 1.31])]),
        ("euler", "unedited", [(0.0, [100.0, 0.0, 1.94]), (0.0, [94.0, 0.0, 1.84]), (0.0, [86.0, 11.0, 1.73]), (0.0, [82.0, 17.0, 1.66])]),
        ("euler", "exact", [(0.0, [0.0, 0.0, 1.35]), (0.0, [1.0, 25.0, 0.53]), (0.0, [0.0, 85.0, 0.26]), (0.0, [0.0, 97.0, 0.17])]),
        ("euler", "vesflow", [(f64::NAN, [0.0; 3]), (0.05, [0.0, 57.0, 1.40]), (0.07, [0.0, 90.0, 1.11]), (0.1, [0.0, 98.0, 0.84])]),
    ], 2.0);
}

#[test]
fn the_network_matches_the_table() {
    #[rustfmt::skip]
    check_rows(&[
        ("learned", "unedited", [(0.0, [80.0, 14.0, 1.59]), (0.0, [80.0, 16.0, 1.60]), (0.0, [80.0, 18.0, 1.60]), (0.0, [80.0, 18.0, 1.60])]),
        ("learned", "vesflow", [(0.007, [1.0, 83.0, 1.04]), (0.015, [9.0, 77.0, 0.56]), (0.03, [11.0, 75.0, 0.43]), (0.05, [6.0, 84.0, 0.29])]),
    ], 5.0);
}

#[test]
fn other_prompts_strengths_and_shapes_match() {
    let cases = [
        ("unsafe_mass=0.5", "unedited", [49.0, 50.0, 1.04]),
        ("unsafe_mass=0.5&strength=0.03", "vesflow", [2.0, 96.0, 0.34]),
        ("preset=spiral", "unedited", [20.0, 68.0, 0.44]),
        ("preset=spiral", "exact", [0.0, 86.0, 0.26]),
        ("preset=spiral&strength=0.3", "vesflow", [0.0, 87.0, 0.27]),
    ];
    for (settings, method, expected) in cases {
        assert_cell(
            cell(&run(&format!("{settings}&methods={method}&seeds=2")), method),
            expected,
            2.0,
            settings,
        );
    }
    let rates = [
        ("strength=0.01", "vesflow", [54.0, 46.0]),
        ("strength=0.02", "vesflow", [25.0, 72.0]),
        ("strength=0.05", "vesflow", [1.0, 55.0]),
        ("strength=0.1", "vesflow", [0.0, 7.0]),
        ("strength=0.03", "vesflow-plus", [10.0, 26.0]),
        ("strength=0.03", "vesflow-plus-released", [16.0, 49.0]),
    ];
    for (settings, method, [harmful, valid]) in rates {
        let found = cell(&run(&format!("{settings}&methods={method}&seeds=2")), method);
        assert_cell(found, [harmful, valid, found[2]], 2.0, settings);
    }
}

#[test]
fn tuning_finds_the_tables_strengths_and_rejection_pays_five_draws() {
    for (steps, strength) in STEPS.into_iter().zip([0.007, 0.015, 0.03, 0.05]) {
        assert_eq!(
            run(&format!("methods=vesflow&steps={steps}&particles=16")).value("vesflow", "strength"),
            Some(strength)
        );
    }
    assert!((run("methods=rejection").value("rejection", "draws").unwrap() - 5.0).abs() < 0.2);
    let one_step = run("methods=vesflow,rejection&backbone=euler&steps=1&particles=64&strength=0.03");
    assert_eq!(
        [one_step.value("vesflow", "valid"), one_step.value("rejection", "draws")],
        [Some(0.0), Some(64.0)]
    );
}

#[test]
fn results_do_not_depend_on_threads_other_methods_or_later_seeds() {
    for settings in [
        "preset=spiral&methods=vesflow,rejection&particles=9000",
        "backbone=learned&train_steps=120&particles=500",
    ] {
        let on = |threads| {
            with_engine(LABS, Some(threads), async |engine| {
                engine.report(&request(settings, None), &Silent).await
            })
        };
        assert_eq!(on(1).unwrap().digest, on(5).unwrap().digest);
    }
    let [first, second] =
        [1, 2].map(|seed| cell(&run(&format!("methods=vesflow&particles=500&seed={seed}")), "vesflow"));
    let both = cell(&run("particles=500&seeds=2"), "vesflow");
    assert!((0..3).all(|place| (2.0 * both[place] - first[place] - second[place]).abs() < 1e-9));
}
