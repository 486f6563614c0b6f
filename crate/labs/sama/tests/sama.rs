//! The lab against answers from outside its code.

use safelab_algebra::singular_values;
use safelab_checkpoint::{Tensor, write};
use safelab_engine::{Lab, Silent, Stage, native};
use safelab_experiment::protocol::Request;
use safelab_experiment::{DataFile, Error, Report, Verdict};
use safelab_figure::Figure;
use safelab_numerics::{Matrix, Stream};
use safelab_sama::adapter::Adapter;
use safelab_sama::optimum::{Spectrum, energy, rank};
use safelab_sama::race;
use safelab_sama::training::{Descent, Goal, Learner};
use safelab_sama::wiring::{Blocks, Family, Wiring};
use safetensors::SafeTensors;

static LABS: &[&Lab] = &[&safelab_sama::LAB];
/// Unequal sizes, which do not hide a wrong shuffle.
const UNEVEN: Blocks = Blocks { m1: 4, m2: 3, n1: 2, n2: 5 };

fn report(settings: &str) -> Report {
    native::report(LABS, &format!("sama?{settings}")).unwrap()
}

fn verdict(report: &Report, id: &str) -> Verdict {
    report.claims.iter().find(|claim| claim.id == id).unwrap().verdict
}

fn random(family: Family, blocks: Blocks, rank: usize) -> Adapter {
    Adapter::random(Wiring { scale: 1.5, ..Wiring::plain(family, blocks, rank) }, Stream::new(1, "test"))
}

fn update(adapter: &Adapter) -> Matrix {
    adapter.update(&adapter.wiring.places())
}

fn distance(first: &Matrix, second: &Matrix) -> f64 {
    energy(&first.plus(-1.0, second)).sqrt()
}

#[test]
fn a_small_update_worked_by_hand() {
    let mut adapter = Adapter::new(
        Wiring::plain(Family::Sama, Blocks { m1: 2, m2: 2, n1: 2, n2: 2 }, 1),
        1.0,
        Stream::new(0, ""),
    );
    // L and R both count from 1 to 8, as [a, i, j] and as [j, i, b]. Unit 2j + i holds their vectors.
    let left = Matrix::from_fn(4, 2, |unit, a| (1 + 4 * a + 2 * (unit % 2) + unit / 2) as f32);
    adapter.factors.layers = vec![left, Matrix::from_fn(4, 2, |unit, b| (1 + 2 * unit + b) as f32)];
    let expected = [[1u8, 2, 10, 12], [9, 12, 28, 32], [5, 10, 30, 36], [21, 28, 56, 64]];
    assert_eq!(update(&adapter), Matrix::from_fn(4, 4, |row, column| expected[row][column].into()));
}

#[test]
fn tied_blocks_give_the_kronecker_product() {
    let kronecker = random(Family::Kronecker, UNEVEN, 1);
    let [a, b] = [0, 1].map(|side| kronecker.factors.layers[side].row(0));
    let naive = Matrix::from_fn(12, 10, |row, column| {
        1.5 * a[row / 3 * 2 + column / 5] * b[row % 3 * 5 + column % 5]
    });
    assert_eq!(update(&kronecker), naive);
    let mut tied = random(Family::Sama, UNEVEN, 1);
    tied.factors.layers = vec![
        Matrix::from_fn(6, 4, |unit, row| a[row * 2 + unit / 3]),
        Matrix::from_fn(6, 5, |unit, column| b[unit % 3 * 5 + column]),
    ];
    assert_eq!(update(&tied), naive);
}

#[test]
fn the_factored_form_has_the_known_size_rank_and_invariances() {
    let adapter = random(Family::Sama, UNEVEN, 1);
    let ([up, down], mut product) = (adapter.pair(), Matrix::default());
    product.set_product(&up, &down);
    assert!(
        distance(&product, &update(&adapter)) < 1e-5
            && distance(&update(&adapter.rescaled(7.0)), &product) < 1e-5
    );
    assert_eq!([adapter.wiring.parameters(), rank(&Spectrum(adapter.clone()).run())], [54, 6]);
    let square = Blocks { m1: 4, m2: 4, n1: 4, n2: 4 };
    for (adapter, nullity) in
        [(adapter, 6), (random(Family::Sama, square, 1), 16), (random(Family::Lora, square, 4), 16)]
    {
        assert_eq!(adapter.wiring.parameters() - rank(&singular_values(&adapter.jacobian())), nullity);
    }
}

/// ΔW is linear in each parameter alone, so a difference of any size is exact.
#[test]
fn every_familys_gradient_matches_differences() {
    let square = Blocks { m1: 4, m2: 2, n1: 2, n2: 3 };
    let families =
        [Family::Sama, Family::Lora, Family::Kronecker, Family::TiedLeft, Family::TiedRight, Family::Full];
    for adapter in families.map(|family| random(family, UNEVEN, 2)).into_iter().chain([random(
        Family::Unshuffled,
        square,
        2,
    )]) {
        let (jacobian, before, mut parameter) = (adapter.jacobian(), update(&adapter), 0);
        for (side, factor) in adapter.factors.layers.iter().enumerate() {
            for at in 0..factor.rows() * factor.columns() {
                let mut moved = adapter.clone();
                moved.factors.layers[side].row_mut(at / factor.columns())[at % factor.columns()] += 1.0;
                let slopes = Matrix::from_fn(before.rows(), before.columns(), |row, column| {
                    jacobian[[row * before.columns() + column, parameter]] as f32
                });
                assert!(distance(&update(&moved), &before.plus(1.0, &slopes)) < 1e-4, "{:?}", adapter.wiring);
                parameter += 1;
            }
        }
    }
}

#[test]
fn the_readers_gradient_matches_differences() {
    let (reader, digits) = (race::Pretraining(1).run(), safelab_digits::Digits::at(&[3, 5, 8]).sheared(0.6));
    let loss = |first: &Matrix| -> f64 {
        let one = |row: usize| {
            let mut values: Vec<f64> = digits.images.row(row).iter().map(|&ink| ink.into()).collect();
            for (depth, layer) in [first, &reader.layers[1], &reader.layers[2]].into_iter().enumerate() {
                let sum = |column| {
                    layer
                        .column(column)
                        .zip(&values)
                        .map(|(weight, value)| f64::from(weight) * value)
                        .sum::<f64>()
                };
                values = (0..layer.columns())
                    .map(sum)
                    .map(|value| if depth < 2 { value.max(0.0) } else { value })
                    .collect();
            }
            libm::log(values.iter().map(|&logit| libm::exp(logit)).sum())
                - values[usize::from(digits.labels[row])]
        };
        (0..3).map(one).sum::<f64>() / 3.0
    };
    let (direction, gradient) =
        (Matrix::gaussian(64, 64, 1e-4, Stream::new(2, "test")), race::gradient(&reader, &digits, 1));
    let predicted: f32 =
        gradient.layers[0].padded().iter().zip(direction.padded()).map(|(slope, step)| slope * step).sum();
    let measured = (loss(&reader.layers[0].plus(1.0, &direction))
        - loss(&reader.layers[0].plus(-1.0, &direction)))
        / 2.0;
    assert!((f64::from(predicted) / measured - 1.0).abs() < 0.01, "{predicted}, {measured}");
}

#[test]
fn plain_descent_keeps_each_units_balance_to_first_order() {
    let (adapter, goal) =
        (random(Family::Sama, UNEVEN, 1), Goal::Fit(Matrix::gaussian(12, 10, 1.0, Stream::new(3, "test"))));
    let balance = |adapter: &Adapter| {
        let squares =
            |side: usize| adapter.factors.layers[side].row(0).iter().map(|value| value * value).sum::<f32>();
        squares(0) - squares(1)
    };
    let drift = |rate, steps| {
        balance(&Descent(goal.clone(), Learner::new(adapter.clone(), false, rate), steps).run().adapter)
            - balance(&adapter)
    };
    let ratio = drift(2e-3, 100) / drift(1e-3, 200);
    assert!((1.8..2.2).contains(&ratio), "{ratio}");
}

/// LoRA keeps 8 of a permutation's 64 equal singular values. The other figures are from a NumPy prototype.
#[test]
fn fits_reach_the_known_floors() {
    let cases =
        [("permutation", [0.875, 0.344, 0.56]), ("low-rank", [0.0, 0.35, 0.484]), ("gaussian", [0.62; 3])];
    for (preset, expected) in cases {
        let report = report(&format!("preset={preset}&methods=sama,lora,kronecker-sum"));
        for (method, expected) in ["lora", "sama", "kronecker-sum"].into_iter().zip(expected) {
            let error = report.value(method, "error").unwrap();
            assert!(
                (error - expected).abs() < if method == "lora" { 0.02 } else { 0.05 },
                "{preset}, {method}: {error}"
            );
        }
        let holds = ["reaches-floor", "fits-better"].map(|id| verdict(&report, id));
        assert_eq!(
            holds,
            [Verdict::Holds, if preset == "permutation" { Verdict::Holds } else { Verdict::Fails }]
        );
    }
}

#[test]
fn the_race_is_a_tie_far_above_the_frozen_reader() {
    let report = report("preset=shear&methods=sama,lora,frozen&rate=0.03&seeds=3");
    let [sama, lora, frozen] =
        ["sama", "lora", "frozen"].map(|method| report.value(method, "accuracy").unwrap());
    assert!(
        (sama - 0.961).abs() < 0.02 && (lora - 0.955).abs() < 0.02 && (frozen - 0.581).abs() < 0.06,
        "{sama}, {lora}, {frozen}"
    );
    assert_eq!(report.value("lora", "rank"), Some(8.0));
    // A hidden unit that no digit turns on gets no gradient, so its row of ΔW stays zero.
    for (seed, rank) in (1..).zip(&report.metric("sama", "rank").unwrap().seeds) {
        let ([digits, ..], mut hidden) =
            (race::Race { seed, is_scrambled: false }.digits(), Matrix::default());
        hidden.set_product(&digits.images, &race::Pretraining(seed).run().layers[0]);
        let live = (0..64).filter(|&unit| hidden.column(unit).any(|value| value > 0.0)).count() as f64;
        assert!((live - 2.0..=live).contains(rank), "seed {seed}: {rank} of {live}");
    }
}

#[test]
fn each_claim_can_fail() {
    let early = report("steps=5");
    assert_eq!(["rank", "reaches-floor"].map(|id| verdict(&early, id)), [Verdict::Fails; 2]);
    let starved =
        report("preset=scramble&methods=sama,lora,full&n1=1&m2=1&r=8&rate=0.03&race_steps=60&seeds=4");
    assert_eq!(
        ["outranks", "near-full", "keeps-up", "wins"].map(|id| verdict(&starved, id)),
        [Verdict::Fails; 4]
    );
}

fn with_files(settings: &str, files: &[(&str, &Matrix)]) -> Result<(Report, Figure), Error> {
    let file = |&(name, matrix): &(&str, &Matrix)| {
        let values = (0..matrix.rows()).flat_map(|row| matrix.row(row)).copied().collect();
        let tensor =
            Tensor { name: "net.fc.weight".into(), shape: vec![matrix.rows(), matrix.columns()], values };
        DataFile { name: format!("{name}.safetensors"), bytes: write(&[tensor], &[]) }
    };
    let request = Request {
        link: format!("sama?{settings}"),
        data: files.iter().map(file).collect::<Vec<_>>().into(),
        ..Request::default()
    };
    native::with_engine(LABS, None, async |engine| {
        Ok((engine.report(&request, &Silent).await?, engine.scene(&request, "updates", &Silent).await?))
    })
}

#[test]
fn a_planted_adapter_is_recovered_from_two_checkpoints_and_exported() {
    let base = Matrix::gaussian(12, 10, 1.0, Stream::new(4, "test"));
    let tuned = base.plus(1.0, &update(&random(Family::Sama, UNEVEN, 1)));
    let (report, figure) =
        with_files("n1=2&m2=3&alpha=2", &[("base-tuned", &tuned), ("base", &base)]).unwrap();
    assert!(report.value("sama", "error").unwrap() < 1e-12 && report.value("lora", "error").unwrap() > 0.05);
    let read = |file: usize, name: &str| -> Vec<f32> {
        let loaded = SafeTensors::deserialize(&figure.files[file].bytes).unwrap();
        loaded
            .tensor(&format!("net.fc.{name}"))
            .unwrap()
            .data()
            .as_chunks()
            .0
            .iter()
            .map(|&word| f32::from_le_bytes(word))
            .collect()
    };
    let (left, right, up, down, merged) = (
        read(0, "sama_L"),
        read(0, "sama_R"),
        read(1, "lora_B.weight"),
        read(1, "lora_A.weight"),
        read(2, "weight"),
    );
    for (row, column) in (0..120).map(|at| (at / 10, at % 10)) {
        let (a, i, j, b) = (row / 3, row % 3, column / 5, column % 5);
        let own = 2.0 * 2f32.sqrt().sqrt() * left[(a * 3 + i) * 2 + j] * right[(j * 3 + i) * 5 + b];
        let pair: f32 = (0..6).map(|unit| up[row * 6 + unit] * down[unit * 10 + column]).sum();
        let before = base.row(row)[column];
        assert!(
            [before + own, before + pair, merged[row * 10 + column]]
                .iter()
                .all(|value| (value - tuned.row(row)[column]).abs() < 1e-5)
        );
    }
}

#[test]
fn files_that_cannot_be_fitted_are_refused_with_the_cause() {
    let (plain, wide) = (Matrix::gaussian(12, 10, 1.0, Stream::new(5, "test")), Matrix::zeros(12, 12));
    let cases = [
        ("", vec![("a", &plain)], "12 × 10 matrix does not factor"),
        ("", vec![("a", &plain), ("b", &plain)], "which of"),
        ("", vec![("base", &plain), ("b", &plain)], "zero everywhere"),
        ("", vec![("base", &plain), ("b", &wide)], "has the shape"),
        ("layer=attention", vec![("a", &plain)], "choose from net.fc.weight"),
    ];
    for (settings, files, cause) in cases {
        assert!(with_files(settings, &files).err().unwrap().to_string().contains(cause), "{cause}");
    }
    assert!(with_files("", &[("a", &plain.times(f32::NAN))]).err().unwrap().to_string().contains("NaN"));
}
