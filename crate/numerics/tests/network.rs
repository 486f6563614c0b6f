use safelab_numerics::network::{Adam, Network, Tape};
use safelab_numerics::{Matrix, Stream};

fn random(rows: usize, columns: usize, purpose: &str) -> Matrix {
    let draws = Stream::new(1, purpose).normal_vec(0, rows * columns);
    Matrix::from_fn(rows, columns, |row, column| draws[row * columns + column])
}

fn widened(matrix: &Matrix) -> Vec<Vec<f64>> {
    (0..matrix.rows()).map(|row| matrix.row(row).iter().map(|&value| value.into()).collect()).collect()
}

fn plain_forward(layers: &[Vec<Vec<f64>>], input: &[f64]) -> Vec<f64> {
    layers.iter().enumerate().fold(input.to_vec(), |values, (index, layer)| {
        let unit = |unit: usize| {
            let z: f64 = values.iter().chain(&[1.0]).zip(layer).map(|(value, row)| value * row[unit]).sum();
            if index + 1 == layers.len() { z } else { z / (1.0 + libm::exp(-z)) }
        };
        (0..layer[0].len()).map(unit).collect()
    })
}

/// Sizes that fill neither a vector nor a tile, and biases that are not zero.
fn awkward_network() -> Network {
    let layer = |(inputs, outputs): (usize, usize)| {
        Matrix::zeros(inputs + 1, outputs).plus(0.4, &random(inputs + 1, outputs, &format!("layer {inputs}")))
    };
    Network { layers: [(3, 21), (21, 9), (9, 2)].map(layer).into() }
}

#[test]
fn products_have_the_bits_of_a_plain_loop() {
    for (rows, terms, columns) in [(1, 1, 1), (7, 5, 2), (8, 64, 64), (13, 17, 41)] {
        let (left, right) = (random(rows, terms, "left"), random(terms + 1, columns, "right"));
        let sum = |start: f32, row: usize, column: usize| {
            left.row(row).iter().zip(right.column(column)).fold(start, |sum, (a, b)| sum + a * b)
        };
        let mut result = Matrix::default();
        result.set_product(&left, &right);
        assert_eq!(widened(&result), widened(&Matrix::from_fn(rows, columns, |i, j| sum(0.0, i, j))));
        result.set_affine(&left, &right);
        let affine = Matrix::from_fn(rows, columns, |i, j| sum(right.row(terms)[j], i, j));
        assert_eq!(widened(&result), widened(&affine));
        let top = Matrix::from_fn(terms, columns, |i, j| right.row(i)[j]);
        result.set_affine_transposed(&left.transposed(), &top);
        let entry = |i, j| if i < rows { sum(0.0, i, j) } else { top.column(j).sum() };
        assert_eq!(widened(&result), widened(&Matrix::from_fn(rows + 1, columns, entry)));
    }
}

#[test]
fn outputs_and_tangents_match_f64_differences() {
    let (network, inputs, direction) = (awkward_network(), random(7, 3, "inputs"), random(5, 3, "direction"));
    let layers: Vec<_> = network.layers.iter().map(widened).collect();
    let mut tape = Tape::default();
    network.forward(inputs.clone(), &mut tape);
    network.push_tangent(&direction, &mut tape);
    assert_eq!(tape.tangent().rows(), 5);
    for (row, (input, direction)) in widened(&inputs).iter().zip(widened(&direction)).enumerate() {
        let at = |step: f64| {
            plain_forward(
                &layers,
                &input.iter().zip(&direction).map(|(x, d)| x + step * d).collect::<Vec<_>>(),
            )
        };
        for unit in 0..2 {
            assert!((f64::from(tape.outputs().row(row)[unit]) - at(0.0)[unit]).abs() < 5e-6);
            let difference = (at(1e-6)[unit] - at(-1e-6)[unit]) / 2e-6;
            assert!((f64::from(tape.tangent().row(row)[unit]) - difference).abs() < 1e-5);
        }
    }
}

#[test]
fn every_gradient_matches_f64_differences() {
    let (network, inputs, weights) = (awkward_network(), random(7, 3, "inputs"), random(7, 2, "loss"));
    let (mut tape, mut gradient) = (Tape::default(), Network::default());
    network.forward(inputs.clone(), &mut tape);
    network.backward(&weights, &mut tape, &mut gradient);
    let loss = |layer: usize, row: usize, column: usize, step: f64| -> f64 {
        let mut layers: Vec<_> = network.layers.iter().map(widened).collect();
        layers[layer][row][column] += step;
        let outputs = widened(&inputs).into_iter().flat_map(|input| plain_forward(&layers, &input));
        outputs.zip(widened(&weights).concat()).map(|(output, weight)| output * weight).sum()
    };
    for (layer, slopes) in gradient.layers.iter().enumerate() {
        assert_eq!(slopes.rows(), network.layers[layer].rows());
        for (row, slopes) in widened(slopes).iter().enumerate() {
            for (column, slope) in slopes.iter().enumerate() {
                let difference = (loss(layer, row, column, 1e-6) - loss(layer, row, column, -1e-6)) / 2e-6;
                assert!(
                    (slope - difference).abs() < 2e-5,
                    "{layer} {row} {column}: {slope} and {difference}"
                );
            }
        }
    }
}

#[test]
fn adam_follows_the_published_recurrence() {
    let single = |value: f32| Network { layers: vec![Matrix::from_fn(1, 1, |_, _| value)] };
    let mut network = single(1.0);
    let mut adam = Adam::new(&network, [0.9, 0.99]);
    let (mut weight, mut mean, mut square) = (1.0, 0.0, 0.0);
    for (slope, step) in [0.5, -2.0, 0.01, 3.0, 3.0].into_iter().zip(1..) {
        adam.step(&mut network, &single(slope as f32), 0.1);
        (mean, square) = (0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope * slope);
        let [first, second] = [0.9, 0.99].map(|decay| 1.0 - libm::pow(decay, f64::from(step)));
        weight -= 0.1 * (mean / first) / (f64::sqrt(square / second) + 1e-8);
        assert!((f64::from(network.layers[0].row(0)[0]) - weight).abs() < 1e-5);
    }
}
