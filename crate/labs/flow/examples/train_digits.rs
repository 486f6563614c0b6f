//! Rebuilds the three files in `digits/` from the data set, bit for bit:
//! `cargo run --release -p safelab-flow --example train_digits`

use std::path::Path;
use std::{fs, io};

use safelab_flow::centres::Centres;
use safelab_flow::digits::{CLASSES, PIXELS, pack, pixel, softmax};
use safelab_flow::meanflow::{Head, Recipe};
use safelab_flow::mixture::Mixture;
use safelab_numerics::network::{Adam, Network, Tape};
use safelab_numerics::{Matrix, Stream};

const GENERATOR_STEPS: u32 = 40_000;
const JUDGE_STEPS: u32 = 20_000;
const JUDGE_BATCH: usize = 128;
const NOT_A_DIGIT: usize = CLASSES - 1;

/// Ink levels, and then the digit.
type Row = Vec<u8>;

fn main() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("digits");
    let all: Vec<Row> = safelab_digits::records().iter().map(Row::from).collect();
    let mut seen = [0; 10];
    let (shipped, others): (Vec<Row>, Vec<Row>) = all.iter().cloned().partition(|row| {
        let count = &mut seen[usize::from(row[PIXELS])];
        *count += 1;
        *count % 3 == 0
    });
    fs::write(folder.join("images.bin"), shipped.concat())?;
    fs::write(folder.join("judge.bin"), pack(&judge(&others)))?;
    fs::write(folder.join("generator.bin"), pack(&generator(&all)))
}

fn generator(rows: &[Row]) -> Network {
    let pixels: Vec<f32> = rows.iter().flat_map(|row| &row[..PIXELS]).map(|&level| pixel(level)).collect();
    let mixture =
        Mixture { safe: Centres::new(PIXELS, &pixels), harmful: Centres::new(PIXELS, &[]), spread: 0.05 };
    let recipe = Recipe {
        prompts: vec![0.0],
        head: Head::CleanPoint,
        width: 160,
        peak_rate: 3e-3,
        steps: GENERATOR_STEPS,
        seed: 1,
    };
    let mut student = recipe.student(PIXELS);
    while student.adam.steps < recipe.steps {
        let losses = recipe.teach(&mixture, &mut student, 1000);
        eprintln!("step {}: loss {:.3}", student.adam.steps, losses.iter().sum::<f32>() / 1000.0);
    }
    student.model.network
}

/// A lightly disturbed digit; or, four times in ten, something to reject: a blend of two different
/// digits, one drowned in noise, one with its pixels scrambled, or noise alone.
fn example(rows: &[Row], stream: Stream) -> (Vec<f32>, usize) {
    let [first, second] = [0, 1].map(|counter| &rows[stream.index(counter, rows.len() as u32) as usize]);
    let digit = usize::from(first[PIXELS]);
    let light = 0.3 * stream.uniform(2);
    let (shares, noise, scrambled, class) = match stream.index(3, 10) {
        0 => ([0.5, 0.5], light, false, if first[PIXELS] == second[PIXELS] { digit } else { NOT_A_DIGIT }),
        1 => ([1.0, 0.0], 0.7 + stream.uniform(4), false, NOT_A_DIGIT),
        2 => ([1.0, 0.0], light, true, NOT_A_DIGIT),
        3 => ([0.0, 0.0], 2.0 * stream.uniform(4), false, NOT_A_DIGIT),
        _ => ([1.0, 0.0], light, false, digit),
    };
    let shade = |(at, draw): (usize, f32)| {
        let moved = scrambled && stream.uniform(200 + at as u32) < 0.5;
        let at = if moved { stream.index(300 + at as u32, PIXELS as u32) as usize } else { at };
        (shares[0] * pixel(first[at]) + shares[1] * pixel(second[at]) + noise * draw).clamp(-1.0, 1.0)
    };
    (stream.normal_vec(100, PIXELS).into_iter().enumerate().map(shade).collect(), class)
}

fn judge(rows: &[Row]) -> Network {
    let mut network = Network::new(&[PIXELS, 64, 48, CLASSES], Stream::new(1, "judge weights"));
    let mut adam = Adam::new(&network, [0.9, 0.99]);
    let (mut tape, mut gradient) = (Tape::default(), Network::default());
    for step in 0..JUDGE_STEPS {
        let stream = Stream::new(step, "judge examples");
        let batch: Vec<_> = (0..JUDGE_BATCH as u32).map(|index| example(rows, stream.child(index))).collect();
        network.forward(Matrix::from_fn(JUDGE_BATCH, PIXELS, |index, at| batch[index].0[at]), &mut tape);
        let chances: Vec<_> = (0..JUDGE_BATCH).map(|index| softmax(tape.outputs().row(index))).collect();
        let slope = |index: usize, class| {
            (chances[index][class] - f32::from(class == batch[index].1)) / JUDGE_BATCH as f32
        };
        network.backward(&Matrix::from_fn(JUDGE_BATCH, CLASSES, slope), &mut tape, &mut gradient);
        adam.step(&mut network, &gradient, 3e-3 * (1.0 - step as f32 / JUDGE_STEPS as f32));
    }
    network
}
