use safelab_numerics::{Floats, Level, Simd, Stream, dispatch, special, stats, vectorized};

macro_rules! apply {
    ($function:path, $x:expr) => {
        f64::from(vectorized!(simd => $function(Floats::splat(simd, $x)).lane(0)))
    };
}

#[test]
fn exp_and_ln_match_double_precision() {
    for step in -8600..8600 {
        let x = step as f32 * 0.010_07;
        assert!((apply!(special::exp, x) / libm::exp(x.into()) - 1.0).abs() < 3e-7, "exp {x}");
        let y = libm::expf(x);
        let exact = libm::log(y.into());
        assert!((apply!(special::ln, y) - exact).abs() <= 4e-7 * exact.abs(), "ln {y}");
    }
}

#[test]
fn normal_quantile_matches_scipy() {
    let table = [(1e-23, -9.973_045_6), (1e-12, -7.034_483_8), (1e-6, -4.753_424_3), (0.01, -2.326_347_9)];
    for (p, z) in table.into_iter().chain([(0.075, -1.439_531_5), (0.3, -0.524_400_5), (0.9, 1.281_551_6)]) {
        assert!((apply!(special::normal_quantile, p) / z - 1.0).abs() < 5e-7, "{p}");
    }
}

#[inline(always)]
fn fingerprint<S: Simd>(simd: S) -> u32 {
    let mut hash = 0u32;
    for first in (0..4096).step_by(Floats::<S>::WIDTH) {
        let z = Stream::new(7, "golden").normals(simd, first);
        let value = special::ln(special::exp(z * 20.0) + 1.0);
        for lane in 0..Floats::<S>::WIDTH {
            hash = hash.wrapping_mul(31).wrapping_add(value.lane(lane).to_bits());
        }
    }
    hash
}

#[test]
fn bits_are_pinned_at_every_width() {
    for level in [Level::baseline(), Level::new()] {
        assert_eq!(dispatch!(level, simd => fingerprint(simd)), 2_187_127_426);
    }
}

#[test]
fn vector_and_scalar_draws_are_equal() {
    let stream = Stream::new(3, "test");
    for first in [0, 77, u32::MAX - 1] {
        let third = vectorized!(simd => stream.uniforms(simd, first).lane(3));
        assert_eq!(third, stream.uniform(first.wrapping_add(3)));
    }
}

#[test]
fn neighbouring_counters_seeds_and_purposes_are_uncorrelated() {
    const N: usize = 1 << 18;
    let draws = Stream::new(1, "a").normal_vec(0, N);
    let moment =
        |other: &[f32]| draws.iter().zip(other).map(|(a, b)| f64::from(a * b)).sum::<f64>() / N as f64;
    let four_errors = 4.0 / (N as f64).sqrt();
    assert!((moment(&draws) - 1.0).abs() < four_errors * 2f64.sqrt());
    let others = [(Stream::new(1, "a"), 1), (Stream::new(2, "a"), 0), (Stream::new(1, "b"), 0)];
    for (stream, first) in others {
        assert!(moment(&stream.normal_vec(first, N)).abs() < four_errors);
    }
}

#[test]
fn intervals_use_students_t() {
    for (n, t) in [(2, 12.706_205), (10, 2.262_157), (11, 2.228_139), (32, 2.039_513), (1001, 1.962_339)] {
        let values: Vec<f64> = (0..n).map(f64::from).collect();
        let error = ((f64::from(n) + 1.0) / 12.0).sqrt();
        let [low, high] = stats::interval(&values).unwrap();
        assert!(((high - low) / 2.0 / error - t).abs() < 2e-5, "{n}");
    }
    assert_eq!(stats::interval(&[1.0]), None);
}
