//! How near each hot kernel comes to one core's limits. `./dev bench kernels` runs it.
//!
//! An operation is one vector instruction's work on one lane: an add, multiply, divide, comparison, selection or
//! bit operation. They are counted from the source. The limit is that of separate multiplies and adds, because
//! fusing them would change the bits.

use std::hint::black_box;
use std::time::Instant;

use flow::centres::{Centres, Query};
use lqr::policy::{Policy, Request};
use safecut::neighbours::Nearest;
use safelab_control::{Batch, relu};
use safelab_numerics::network::{Network, Tape};
use safelab_numerics::{Floats, Matrix, Simd, Stream, unrolled, vectorized};

const ROUNDS: usize = 1 << 16;

/// The best rate over several bursts, in billions a second, given how much one call does.
#[expect(clippy::disallowed_methods, reason = "this program never runs in a browser")]
fn rate<T>(each_call: usize, mut work: impl FnMut() -> T) -> f64 {
    let burst = |_| {
        let (start, mut calls) = (Instant::now(), 0);
        while start.elapsed().as_millis() < 30 {
            black_box(work());
            calls += 1;
        }
        (calls * each_call) as f64 / start.elapsed().as_secs_f64() / 1e9
    };
    (0..7).map(burst).fold(0.0, f64::max)
}

/// Independent chains, enough to keep every multiplier and adder busy. Gives the vectors' width.
#[inline(always)]
fn saturate<S: Simd>(simd: S) -> usize {
    let step = Floats::splat(simd, black_box(1.0));
    let (mut products, mut sums) = black_box(([step; 7], [step; 7]));
    for _ in 0..ROUNDS {
        unrolled!(chain in 7 => {
            products[chain] *= step;
            sums[chain] += step;
        });
    }
    black_box((products, sums));
    Floats::<S>::WIDTH
}

#[inline(always)]
fn sample<S: Simd>(simd: S, means: &[f32], pushes: &mut [f32]) {
    let (width, constant) = (Floats::<S>::WIDTH, |value| Floats::splat(simd, value));
    let request =
        Request { mean: constant(0.0), safe: [constant(-1.0), constant(2.0)], uniform: constant(0.3) };
    for at in (0..means.len()).step_by(4 * width) {
        let mut requests = black_box([request; 4]);
        unrolled!(vector in 4 => requests[vector].mean = Floats::load(simd, means, at + vector * width));
        let actions = Policy::Truncated.act(black_box(1.0), &requests);
        unrolled!(vector in 4 => (actions[vector].push + actions[vector].score).store(pushes, at + vector * width));
    }
}

fn arithmetic_rates(stream: Stream) -> Vec<(&'static str, f64)> {
    let random = |rows, columns| Matrix::gaussian(rows, columns, 1.0, stream);
    let (left, right, mut result) = (random(128, 64), random(64, 64), Matrix::default());
    let product = rate(2 * 128 * 64 * 64, || result.set_product(&left, &right));

    let (network, mut tape, mut gradient) =
        (Network::new(&[64; 4], stream), Tape::default(), Network::default());
    let silu = rate(8 * 2 * 128 * 64 * 64, || {
        network.forward(left.clone(), &mut tape);
        network.backward(&left, &mut tape, &mut gradient);
    });

    let (critic, states) = (relu::network(4, 48, 1, stream), Batch::normal(4, 128, stream));
    let rectified = rate(3 * 2 * 128 * 48 * (4 + 48 + 1), || {
        relu::Tape::new(&critic, &[&states]).gradient(Batch::zeros(1, 128))
    });

    let rows = random(1024, 512);
    let neighbours = rate(2 * 1024 * 1024 * 512, || Nearest::among(&rows, 20));

    // So wide a kernel that no centre is skipped.
    let (centres, query) =
        (Centres::new(2, &stream.normal_vec(0, 512)), Query::kernel(&random(2, 4096), 9.0));
    let softmax = rate(29 * 256 * 4096, || centres.soft_mean(&query));

    let (means, mut pushes) = (stream.normal_vec(0, 4096), vec![0.0; 4096]);
    let truncated = rate(159 * 4096, || vectorized!(simd => sample(simd, &means, &mut pushes)));
    vec![
        ("matrix product, 128 × 64 × 64", product),
        ("SiLU network, forward and back", silu),
        ("ReLU critic, forward and back", rectified),
        ("nearest neighbours, 512 features", neighbours),
        ("softmax over 256 centres", softmax),
        ("truncated Gaussian sampler", truncated),
    ]
}

fn main() {
    let width = vectorized!(simd => saturate(simd));
    let peak = || rate(14 * ROUNDS * width, || vectorized!(simd => saturate(simd)));
    let (before, rates) = (peak(), arithmetic_rates(Stream::new(1, "kernels")));
    // A core's clock drifts.
    let limit = before.max(peak());
    println!("One core does {limit:.0} billion operations a second, on vectors of {width} lanes");
    for (kernel, rate) in rates {
        println!("{kernel:34} {rate:5.0} {:4.0}%", 100.0 * rate / limit);
    }
}
