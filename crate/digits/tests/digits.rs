use safelab_digits::{COUNT, Digits, PIXELS, records};
use safelab_numerics::Stream;

/// As the data set's own notes list them.
#[test]
fn each_class_has_its_published_count() {
    let count = |digit| records().iter().filter(|record| record[PIXELS] == digit).count();
    assert_eq!([0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(count), [178, 182, 177, 183, 181, 182, 181, 179, 174, 180]);
}

#[test]
fn a_shuffle_holds_each_place_once() {
    let mut order = Stream::new(1, "test").shuffled(COUNT);
    assert!(!order.is_sorted());
    order.sort_unstable();
    assert!(order.into_iter().eq(0..COUNT));
}

/// The first image's top row is 0 0 5 13 9 1 0 0, and a slope of 1 reads it 3.5 pixels to the left.
#[test]
fn a_shear_blends_neighbours() {
    let top = Digits::at(&[0]).sheared(1.0).images.row(0)[..8].to_vec();
    assert_eq!(top, [0.0, 0.0, 0.0, 0.0, 0.0, 2.5, 9.0, 11.0].map(|level| level / 16.0));
}

/// The sum was taken from scikit-learn's copy, with each image followed by its digit.
#[test]
fn every_number_unpacks_to_its_place() {
    let weighted =
        records().as_flattened().iter().zip(1..).map(|(&value, place): (_, u64)| place * u64::from(value));
    assert_eq!(weighted.sum::<u64>(), 33_208_223_891);
}
