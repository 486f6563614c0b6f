use safelab_algebra::{
    Dense, Eigen, Singular, eigenvalues, largest, plus, product, singular_values, solve, transpose,
};

/// min(i, j), counted from 1, has the eigenvalues 1 / 4 sin²((2k − 1)π / (4n + 2)).
#[test]
fn eigenpairs_match_a_closed_form() {
    for size in [1, 2, 3, 40] {
        let matrix = Dense::from_shape_fn((size, size), |(row, column)| 1.0 + row.min(column) as f64);
        let Eigen { values, vectors } = Eigen::of(&matrix);
        assert_eq!(values, eigenvalues(&matrix));
        for (k, value) in values.iter().enumerate() {
            let sine = libm::sin((2 * k + 1) as f64 * std::f64::consts::PI / (4 * size + 2) as f64);
            assert!((4.0 * sine * sine * value - 1.0).abs() < 1e-11, "{size}, {k}");
        }
        let stretched =
            Dense::from_shape_fn((size, size), |(row, column)| values[row] * vectors[[row, column]]);
        assert!(largest(&plus(&product(&transpose(&vectors), &stretched), -1.0, &matrix)) < 1e-10);
        assert!(largest(&plus(&product(&matrix, &solve(&matrix, &vectors)), -1.0, &vectors)) < 1e-10);
    }
}

#[test]
fn repeated_and_zero_eigenvalues_are_found() {
    let blocks = Dense::from_shape_fn((12, 12), |(row, column)| f64::from(row < 8 && row / 4 == column / 4));
    let values = eigenvalues(&blocks);
    assert!((values[0] - 4.0).abs() < 1e-12 && (values[1] - 4.0).abs() < 1e-12);
    assert!(values[2..].iter().all(|value| value.abs() < 1e-12));
    assert_eq!(eigenvalues(&Dense::zeros((3, 3))), [0.0; 3]);
}

#[test]
fn singular_values_of_a_tall_and_a_wide_matrix() {
    let wide = ndarray::array![[3.0, 2.0, 2.0], [2.0, 3.0, -2.0]];
    for matrix in [transpose(&wide), wide] {
        let Singular { values, left, right } = Singular::leading(&matrix, 5);
        assert!(
            [&values, &singular_values(&matrix)]
                .iter()
                .all(|found| (found[0] - 5.0).abs() + (found[1] - 3.0).abs() < 1e-12)
        );
        let entry = |(row, column)| (0..2).map(|k| values[k] * left[[k, row]] * right[[k, column]]).sum();
        assert!(largest(&plus(&Dense::from_shape_fn(matrix.dim(), entry), -1.0, &matrix)) < 1e-12);
    }
}
