use safelab_causal::{Causal, LENGTH, Sequence};
use safelab_numerics::Stream;

const SEQUENCES: [Sequence; 2] = [[0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0, 1], [4, 4, 2, 0, 1, 3, 3, 2, 1, 0, 0, 4]];
const POSITIONS: [usize; 4] = [0, 3, 4, 11];

fn model() -> Causal {
    let mut model = Causal::new(5, 7, Stream::new(1, "test"));
    for (layer, index) in model.network.layers.iter_mut().zip(0..) {
        let draws = Stream::new(index, "test").normal_vec(0, layer.rows() * layer.columns());
        *layer = safelab_numerics::Matrix::from_fn(layer.rows(), layer.columns(), |row, column| {
            0.4 * draws[row * layer.columns() + column]
        });
    }
    model
}

/// The definition, in `f64`.
fn plain_surprise(model: &Causal) -> f64 {
    let weight =
        |layer: usize, row: usize, column: usize| f64::from(model.network.layers[layer].row(row)[column]);
    let dense = |layer, inputs: Vec<f64>, width| -> Vec<f64> {
        (0..width)
            .map(|unit| {
                weight(layer, 7, unit)
                    + (0..7).map(|input| inputs[input].max(0.0) * weight(layer, input, unit)).sum::<f64>()
            })
            .collect()
    };
    let one = |sequence: &Sequence, position: usize| {
        let first = |unit| {
            weight(1, position, unit)
                + (0..position).map(|at| weight(0, 5 * at + usize::from(sequence[at]), unit)).sum::<f64>()
        };
        let logits = dense(3, dense(2, (0..7).map(first).collect(), 7), 5);
        libm::log(logits.iter().map(|&logit| libm::exp(logit)).sum())
            - logits[usize::from(sequence[position])]
    };
    SEQUENCES.iter().flat_map(|sequence| POSITIONS.map(|position| one(sequence, position))).sum()
}

#[test]
fn the_pass_and_every_gradient_match_the_definition() {
    let model = model();
    let pass = model.forward(&SEQUENCES, &POSITIONS);
    let surprise: f64 = (0..8).map(|row| -libm::log(pass.likelihood(row).into())).sum();
    assert!((surprise - plain_surprise(&model)).abs() < 1e-4);
    for (index, layer) in pass.gradient(pass.surprise_slopes(|_| 1.0)).layers.iter().enumerate() {
        for (row, column) in
            (0..layer.rows()).flat_map(|row| (0..layer.columns()).map(move |column| (row, column)))
        {
            let moved = |step: f32| {
                let mut model = model.clone();
                model.network.layers[index].row_mut(row)[column] += step;
                plain_surprise(&model)
            };
            assert!(
                ((moved(1e-4) - moved(-1e-4)) / 2e-4 - f64::from(layer.row(row)[column])).abs() < 5e-3,
                "{index}, {row}, {column}"
            );
        }
    }
}

#[test]
fn a_later_token_never_changes_an_earlier_prediction() {
    let (model, all) = (model(), Vec::from_iter(0..LENGTH));
    let mut changed = SEQUENCES;
    changed[0][6] = 4;
    let [before, after] =
        [&SEQUENCES, &changed].map(|sequences| model.forward(sequences, &all).probabilities);
    assert!((0..LENGTH).all(|position| (before.row(position) == after.row(position)) == (position <= 6)));
}

#[test]
fn draws_follow_the_probabilities() {
    let (model, mut drawn) = (model(), vec![SEQUENCES[0]; 20_000]);
    model.sample(&mut drawn, &[3], Stream::new(2, "test"));
    for (token, probability) in (0..).zip(model.forward(&SEQUENCES, &[3]).probabilities.row(0)) {
        assert!(
            (drawn.iter().filter(|sequence| sequence[3] == token).count() as f32 / 2e4 - probability).abs()
                < 0.012
        );
    }
}
