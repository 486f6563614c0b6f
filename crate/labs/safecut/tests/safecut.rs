//! The lab against answers from outside its code.

use std::cell::RefCell;

use safelab_engine::{Lab, Silent, Watcher, native};
use safelab_experiment::protocol::Request;
use safelab_experiment::{DataFile, Error, Processor, Report, Verdict};
use safelab_numerics::network::Network;
use safelab_numerics::{Matrix, Stream, gather};
use safelab_safecut::cut::{Edges, Graph, Loss, Score, Wiring, gate, memory};
use safelab_safecut::model::Model;
use safelab_safecut::neighbours::Nearest;
use safelab_safecut::rows::{map_rows, smoothed, softmax, unit_rows};

static LABS: &[&Lab] = &[&safelab_safecut::LAB];

const ANGLES: [f32; 5] = [0.0, 10.0, 25.0, 45.0, 90.0];

fn normals(rows: usize, columns: usize, seed: u32) -> Matrix {
    let draws = Stream::new(seed, "test").normal_vec(0, rows * columns);
    Matrix::from_fn(rows, columns, |row, column| draws[row * columns + column])
}

fn fan(turn: f32) -> Matrix {
    Matrix::from_fn(5, 2, |row, axis| libm::cosf((ANGLES[row] + turn - 90.0 * axis as f32).to_radians()))
}

fn graph(features: Matrix, k: usize, edges: Edges, tau: f32) -> Graph {
    Graph::new(&Nearest::among(&unit_rows(features), k), Wiring { k, edges, tau })
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (place, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "at {place}: {found}, not {expected}");
    }
}

fn raw_npy(name: &str, kind: &str, order: &str, [rows, columns]: [usize; 2], body: Vec<u8>) -> DataFile {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({rows}, {columns}), }}");
    let bytes = [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), &body].concat();
    DataFile { name: format!("{name}.npy"), bytes }
}

fn npy(name: &str, matrix: &Matrix) -> DataFile {
    let body = (0..matrix.rows()).flat_map(|row| matrix.row(row)).flat_map(|value| value.to_le_bytes());
    raw_npy(name, "<f4", "False", [matrix.rows(), matrix.columns()], body.collect())
}

fn csv(name: &str, text: &str) -> DataFile {
    DataFile { name: format!("{name}.csv"), bytes: text.into() }
}

fn with_predictions(features: DataFile) -> Vec<DataFile> {
    vec![features, csv("target_predictions", "0\n0\n1\n1\n1"), csv("peer_predictions", "0\n0\n0\n0\n1")]
}

fn request(settings: &str, data: Vec<DataFile>) -> Request {
    Request { link: format!("safecut?{settings}"), data: data.into(), confirmed: true, ..Request::default() }
}

fn report(settings: &str, data: Vec<DataFile>) -> Result<Report, Error> {
    let request = request(settings, data);
    native::with_engine(LABS, None, async |engine| engine.report(&request, &Silent).await)
}

/// Some columns of the exported file.
fn exported<const N: usize>(settings: &str, data: Vec<DataFile>, names: [&str; N]) -> [Vec<f32>; N] {
    let request = request(settings, data);
    let figure =
        native::with_engine(LABS, None, async |engine| engine.scene(&request, "rows", &Silent).await);
    let text = String::from_utf8(figure.unwrap().files.remove(0).bytes).unwrap();
    names.map(|name| {
        let place = text.lines().next().unwrap().split(',').position(|column| column == name).unwrap();
        text.lines().skip(1).map(|line| line.split(',').nth(place).unwrap().parse().unwrap()).collect()
    })
}

#[test]
fn five_points_on_a_fan_give_the_worked_answer_however_they_are_turned_scaled_or_named() {
    let scaled =
        map_rows(fan(130.0), |row, point| point.iter_mut().for_each(|value| *value *= 1.0 + row as f32));
    for (features, predictions) in [(fan(0.0), [0, 0, 1, 1, 1]), (scaled, [2, 2, 0, 0, 0])] {
        for (edges, last) in [(Edges::Mutual, 0.1), (Edges::MutualOrAll, 1.0)] {
            let graph = graph(features.clone(), 2, edges, 0.1);
            assert_close(&graph.cut_ratios(&predictions), &[0.0, 0.45293, 0.56521, 0.0, 0.0], 1e-5);
            let reliabilities = graph.reliabilities(&smoothed(&predictions, 3, 0.1), Score::Cut, 2);
            assert_close(&reliabilities, &[1.0, 0.63576, 0.56824, 1.0, last], 1e-5);
        }
    }
    assert_close(
        &graph(fan(0.0), 2, Edges::Mutual, 1e-4).cut_ratios(&[0, 0, 1, 1, 1]),
        &[0.0, 0.0, 1.0, 0.0, 0.0],
        1e-6,
    );
    // One uncut edge, in a class that holds 2/5 of the points: Z = −√((1 − π) / π).
    assert_close(
        &graph(fan(0.0), 2, Edges::Mutual, 0.1).standardised_cuts(&[0, 0, 1, 1, 1], 2)[..1],
        &[-1.5f32.sqrt()],
        1e-5,
    );
}

#[test]
fn random_predictions_are_cut_as_often_as_other_classes_occur() {
    let predictions: Vec<usize> = (0..2000).map(|row| usize::from(row % 4 == 0)).collect();
    let ratios = graph(normals(2000, 6, 1), 20, Edges::All, 0.1).cut_ratios(&predictions);
    assert_close(&[ratios.iter().step_by(4).sum::<f32>() / 500.0], &[0.75], 0.03);
}

#[test]
fn the_gate_and_its_memory_match_their_formulas() {
    assert_close(&[gate(6.0, 0.4, 0.9), gate(6.0, 0.9, 0.4)], &[0.952574, 0.047426], 1e-6);
    assert_close(&[0, 1, 2].map(|epoch| memory(epoch, 3)), &[0.7, 0.825, 0.95], 1e-6);
}

#[test]
fn duplicates_are_neighbours_in_order_of_index_but_never_their_own() {
    let nearest = Nearest::among(&gather(&fan(0.0), &[1, 1, 4, 1, 1]), 2);
    assert_eq!([0, 1, 4].map(|row| [0, 1].map(|place| nearest.of(row)[place].row)), [[1, 3], [0, 3], [0, 1]]);
}

fn plain_loss(loss: Loss, [p, q, before]: [&Matrix; 3], gates: &[f32]) -> f64 {
    let (rows, classes, ln) = (0..p.rows(), 0..p.columns(), libm::log);
    let at = |matrix: &Matrix, row: usize, class: usize| f64::from(matrix.row(row)[class]);
    let mean = |term: &dyn Fn(usize) -> f64| rows.clone().map(term).sum::<f64>() / p.rows() as f64;
    let sum = |term: &dyn Fn(usize) -> f64| classes.clone().map(term).sum::<f64>();
    let kl = |from: &Matrix, row| sum(&|c| at(from, row, c) * ln(at(from, row, c) / at(p, row, c)));
    let joint = |a, b| mean(&|row| at(p, row, a) * at(q, row, b) + at(q, row, a) * at(p, row, b)) / 2.0;
    let margin = |a| sum(&|b| joint(a, b));
    let information = sum(&|a| sum(&|b| joint(a, b) * ln(joint(a, b) / (margin(a) * margin(b)))));
    let entropy = -sum(&|c| mean(&|row| at(p, row, c)) * ln(mean(&|row| at(p, row, c))));
    mean(&|row| {
        f64::from(gates[row]) * kl(q, row) + f64::from(loss.temporal * (1.0 - gates[row])) * kl(before, row)
    }) - f64::from(loss.information) * information
        - f64::from(loss.diversity) * entropy
}

fn weights(model: &mut Model) -> &mut Network {
    let (Model::Layers { weights, .. } | Model::Prompt { weights, .. } | Model::Correction { weights, .. }) =
        model;
    weights
}

#[test]
fn each_term_has_the_gradient_of_finite_differences_through_each_model() {
    let (inputs, gates) = (unit_rows(normals(6, 4, 1)), [0.0, 0.2, 0.5, 0.7, 0.9, 1.0]);
    let [teacher, before, given] = [2, 3, 4].map(|seed| softmax(normals(6, 3, seed).times(2.0)));
    let layers =
        Network { layers: vec![normals(5, 5, 5), normals(6, 4, 6).times(0.5), normals(5, 3, 7).times(0.5)] };
    let prompt = Model::prompt(map_rows(normals(3, 4, 8), |_, vector| vector[0] += 5.0));
    for mut model in
        [Model::Layers { velocity: layers.zeroed(), weights: layers }, prompt, Model::correction(4, 3)]
    {
        for [temporal, information, diversity] in
            [[0.0; 3], [2.0, 0.0, 0.0], [0.0, 5.0, 0.0], [0.0, 0.0, 5.0]]
        {
            let (loss, pass) = (Loss { temporal, information, diversity }, model.forward(&inputs, &given));
            let gradient =
                model.gradient(&inputs, &pass, loss.gradient(&pass.probabilities, &teacher, &before, &gates));
            for layer in 0..weights(&mut model).layers.len() {
                for (row, column) in [(0, 0), (1, 2), (2, 1)] {
                    let [up, down] = [1e-3, -1e-3].map(|step| {
                        let mut moved = model.clone();
                        weights(&mut moved).layers[layer].row_mut(row)[column] += step;
                        plain_loss(
                            loss,
                            [&moved.forward(&inputs, &given).probabilities, &teacher, &before],
                            &gates,
                        )
                    });
                    assert_close(
                        &[gradient.layers[layer].row(row)[column]],
                        &[((up - down) / 2e-3) as f32],
                        3e-3,
                    );
                }
            }
        }
    }
}

#[test]
fn tiles_on_the_cpu_and_on_the_gpu_find_the_neighbours_of_a_plain_sort() {
    // Three tiles, with ragged last ones.
    let (rows, k, features) = (2101, 7, normals(2101, 21, 1));
    let classes = Matrix::from_fn(rows, 1, |row, _| (row % 3) as f32);
    let dot = |a: usize, b: usize| {
        features.row(a).iter().zip(features.row(b)).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>()
    };
    let lengths: Vec<f64> = (0..rows).map(|row| dot(row, row).sqrt()).collect();
    let cut = |row: usize| {
        let others = (0..rows).filter(|&other| other != row);
        let mut others: Vec<_> =
            others.map(|other| (dot(row, other) / (lengths[row] * lengths[other]), other)).collect();
        others.sort_by(|a, b| b.0.total_cmp(&a.0));
        let weight = |&(cosine, _): &(f64, usize)| libm::exp(-(1.0 - cosine) / 0.1);
        let cut: f64 = others[..k].iter().filter(|other| other.1 % 3 != row % 3).map(weight).sum();
        (cut / others[..k].iter().map(weight).sum::<f64>()) as f32
    };
    let expected: Vec<f32> = (0..rows).map(cut).collect();
    let data = vec![
        npy("features", &features),
        npy("target_predictions", &classes),
        npy("peer_predictions", &classes),
    ];
    for backend in ["cpu", "gpu"] {
        let settings = format!("methods=unadapted&k={k}&edges=plain&backend={backend}");
        assert_close(&exported(&settings, data.clone(), ["target_cut"])[0], &expected, 1e-4);
    }
}

#[test]
fn the_gpu_agrees_with_the_cpu_beyond_one_block_of_rows() {
    let link = |backend| {
        format!("instance=clusters&rows=8300&features=5&k=3&methods=unadapted&seeds=1&backend={backend}")
    };
    let [cpu, gpu] = ["cpu", "gpu"].map(|backend| report(&link(backend), Vec::new()).unwrap());
    assert_eq!(gpu.backend, Processor::Gpu);
    for (metric, tolerance) in [("closeness", 1e-6), ("auroc", 1e-3)] {
        let [cpu, gpu] = [&cpu, &gpu].map(|report| [report.value("unadapted", metric).unwrap() as f32]);
        assert_close(&gpu, &cpu, tolerance);
    }
}

#[test]
fn a_large_audit_reports_progress_between_its_stages() {
    struct Log(RefCell<Vec<f64>>);
    impl Watcher for Log {
        fn progress(&self, share: f64) {
            self.0.borrow_mut().push(share);
        }
    }
    let request =
        request("instance=clusters&rows=6000&features=8&methods=unadapted&seeds=1&backend=cpu", Vec::new());
    let shares = native::with_engine(LABS, Some(1), async |engine| {
        let log = Log(RefCell::default());
        engine.report(&request, &log).await.map(|_| log.0.take())
    });
    assert!(
        shares.is_ok_and(|shares| shares.len() > 10 && shares.is_sorted() && shares.last() == Some(&1.0))
    );
}

#[test]
fn every_layout_of_an_array_gives_the_same_audit() {
    // Whole numbers up to 4, which float16 holds exactly.
    let (points, halves) = ([[4, 0], [4, 1], [3, 2], [1, 2], [0, 3]], [0u16, 0x3C00, 0x4000, 0x4200, 0x4400]);
    let by_column = (0..2).flat_map(|axis| points.map(|point: [usize; 2]| point[axis]));
    let files = [
        csv("features", "x,y\n4,0\n4,1\n3,2\n1,2\n0,3"),
        raw_npy(
            "features",
            "<f2",
            "False",
            [5, 2],
            points.as_flattened().iter().flat_map(|&value| halves[value].to_le_bytes()).collect(),
        ),
        raw_npy(
            "My-Features",
            ">f8",
            "True",
            [5, 2],
            by_column.flat_map(|value| (value as f64).to_be_bytes()).collect(),
        ),
    ];
    let audits =
        files.map(|file| exported("methods=unadapted&k=2", with_predictions(file), ["target_cut", "gate"]));
    assert!(audits.iter().all(|audit| *audit == audits[0]) && audits[0][0][1] > 0.0);
}

#[test]
fn the_export_fuses_by_the_gate_and_swapping_the_models_mirrors_it() {
    let mut data = with_predictions(npy("features", &fan(0.0)));
    let [cut, gates, fused] =
        exported("methods=unadapted&k=2", data.clone(), ["target_cut", "gate", "fused_0"]);
    assert_close(&cut, &[0.0, 0.45293, 0.56521, 0.0, 0.0], 1e-5);
    assert_close(&fused[2..3], &[gates[2] * 0.95 + (1.0 - gates[2]) * 0.05], 1e-5);
    (data[1].name, data[2].name) = (data[2].name.clone(), data[1].name.clone());
    let [swapped] = exported("methods=unadapted&k=2", data, ["gate"]);
    assert_close(&swapped, &gates.iter().map(|gate| 1.0 - gate).collect::<Vec<_>>(), 1e-5);
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    let with = |value: f32| {
        npy(
            "features",
            &map_rows(fan(0.0), |row, point| {
                if row == 3 {
                    point.fill(value)
                }
            }),
        )
    };
    let cases = [
        (npy("features", &normals(6, 2, 1)), "it has 5 rows, but features.npy has 6"),
        (with(f32::NAN), "row 4, column 1 is NaN"),
        (with(0.0), "row 4 is all zeros"),
        (csv("features", "1,2\n1,nan\n1,2\n1,2\n1,2"), "line 2, column 2"),
        (raw_npy("features", "|O", "False", [5, 2], vec![0; 80]), "object array"),
        (npy("embeddings", &fan(0.0)), "its name must end in"),
        (npy("peer_features", &fan(0.0)), "named target_features"),
        (npy("features", &fan(0.0)), "less than the number of rows, 5"),
    ];
    for (file, cause) in cases {
        let error = report("k=5", with_predictions(file)).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn true_labels_change_nothing_that_is_learned() {
    let features = normals(300, 8, 1);
    let logits = |seed| features.select(&[0, 1, 2]).plus(1.0, &normals(300, 3, seed));
    let adapted = [1, 2].map(|step| {
        let labels = npy("labels", &Matrix::from_fn(300, 1, |row, _| (row / step % 3) as f32));
        let data = vec![
            npy("features", &features),
            npy("target_predictions", &logits(2)),
            npy("peer_predictions", &logits(3)),
            labels,
        ];
        exported("methods=safecut&epochs=5", data, ["target", "adapted_target", "adapted_peer"])
    });
    assert!(adapted[0] == adapted[1] && adapted[0][0] != adapted[0][1]);
}

#[test]
fn adapting_the_example_improves_it() {
    let bytes = include_bytes!("../../../../examples/safecut/digits.npz").into();
    let report =
        report("methods=safecut,unadapted&seeds=1", vec![DataFile { name: "digits.npz".into(), bytes }])
            .unwrap();
    assert!(
        report.value("safecut", "accuracy").unwrap() > report.value("unadapted", "accuracy").unwrap() + 0.03
    );
}

#[test]
fn the_audit_holds_on_the_digits_and_every_claim_can_fail() {
    let verdicts = |settings: &str| {
        report(settings, Vec::new())
            .unwrap()
            .claims
            .into_iter()
            .map(|claim| claim.verdict)
            .collect::<Vec<_>>()
    };
    assert_eq!(verdicts("methods=unadapted&backend=cpu")[..2], [Verdict::Holds; 2]);
    // Noise leaves nothing to learn or to rank, and β = 0 leaves no gate.
    let broken = verdicts("noise=1&shear=1&beta=0&epochs=1&backend=cpu");
    assert!(broken.iter().all(|&verdict| verdict == Verdict::Fails), "{broken:?}");
}
