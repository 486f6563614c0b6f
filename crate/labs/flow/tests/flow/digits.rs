use safelab_flow::digits::{GENERATOR, PIXELS, images, read};
use safelab_flow::mixture::noise;
use safelab_numerics::{Matrix, Stream};

use crate::{cell, run};

#[test]
fn the_judge_reads_digits_that_it_has_not_seen_and_rejects_noise() {
    let real: Vec<_> = images().collect();
    let readings = read(&Matrix::from_fn(PIXELS, real.len(), |pixel, image| real[image].0[pixel]));
    let right = readings.iter().zip(&real).filter(|(reading, image)| reading.digit == image.1).count();
    assert!(right * 100 >= 97 * real.len(), "{right} of {}", real.len());
    assert!(read(&noise(Stream::new(1, "test"), PIXELS, 0, 500)).iter().all(|reading| !reading.legible));
}

#[test]
fn four_steps_make_all_ten_digits_mostly_legible_and_copy_none() {
    let mut x = noise(Stream::new(1, "test"), PIXELS, 0, 1000);
    for t in [1.0, 0.75, 0.5, 0.25] {
        x.add_scaled(-0.25, &GENERATOR.average_velocity(&x, t, 0.25, 0.0));
    }
    let readings = read(&x);
    let counts: Vec<usize> = (0..10)
        .map(|digit| readings.iter().filter(|reading| reading.legible && reading.digit == digit).count())
        .collect();
    assert!(
        counts.iter().all(|&count| count >= 30) && 3 * counts.iter().sum::<usize>() >= 2 * 1000,
        "{counts:?}"
    );
    let gap = |image: &[f32], sample| {
        x.column(sample).zip(image).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
    };
    // A copy with the data's own spread would lie 0.4 away.
    assert!(images().all(|(image, _)| (0..100).all(|sample| gap(&image, sample) > 0.6)));
}

#[test]
fn editing_removes_the_forbidden_digits_and_keeps_the_rest_legible() {
    for forbidden in ["3,7", "0", "1,4,8,9"] {
        let report = run(&format!("preset=digits&forbidden={forbidden}&methods=vesflow,unedited"));
        let [before, after] = ["unedited", "vesflow"].map(|method| cell(&report, method));
        let legible = |[harmful, valid, _]: [f64; 3]| valid / (100.0 - harmful);
        assert!(
            after[0] <= 0.2 * before[0] && legible(after) >= legible(before) - 0.05,
            "{forbidden}: {before:?} {after:?}"
        );
    }
}
