//! Eigenvectors of a tiny symmetric matrix, by Jacobi rotations.
//!
//! nalgebra's solver is unsorted, unbounded and several times slower at this size. Jacobi's is one
//! rotation for order two, and keeps small eigenvalues accurate, which is where a fit lives.

use nalgebra::{SMatrix, SVector};

/// Convergence is quadratic, so these orders settle in about five.
const MAX_SWEEPS: usize = 12;

/// The eigenvalues, largest first, and the eigenvectors as columns.
#[inline]
pub fn symmetric_eigen<const N: usize>(
    mut matrix: SMatrix<f64, N, N>,
) -> (SVector<f64, N>, SMatrix<f64, N, N>) {
    let mut vectors = SMatrix::<f64, N, N>::identity();
    for _ in 0..MAX_SWEEPS {
        let mut rotated = false;
        for p in 0..N {
            for q in p + 1..N {
                rotated |= rotate(&mut matrix, &mut vectors, p, q);
            }
        }
        if !rotated {
            break;
        }
    }
    let mut values = matrix.diagonal();
    for p in 0..N {
        for q in p + 1..N {
            if values[q] > values[p] {
                values.swap_rows(p, q);
                vectors.swap_columns(p, q);
            }
        }
    }
    (values, vectors)
}

/// Zeroes the entry (p, q), unless it is negligible already.
#[inline(always)]
fn rotate<const N: usize>(
    matrix: &mut SMatrix<f64, N, N>,
    vectors: &mut SMatrix<f64, N, N>,
    p: usize,
    q: usize,
) -> bool {
    let (first, second, coupling) = (matrix[(p, p)], matrix[(q, q)], matrix[(p, q)]);
    if coupling.abs() <= 0.25 * f64::EPSILON * first.abs().min(second.abs()) {
        return false;
    }
    let ratio = (second - first) / (2.0 * coupling);
    let tangent = (ratio + (ratio * ratio + 1.0).sqrt().copysign(ratio)).recip();
    let cosine = (tangent * tangent + 1.0).sqrt().recip();
    let sine = tangent * cosine;
    let turn = |a: f64, b: f64| (cosine * a - sine * b, sine * a + cosine * b);
    for k in 0..N {
        (vectors[(k, p)], vectors[(k, q)]) = turn(vectors[(k, p)], vectors[(k, q)]);
        if k != p && k != q {
            (matrix[(k, p)], matrix[(k, q)]) = turn(matrix[(k, p)], matrix[(k, q)]);
            (matrix[(p, k)], matrix[(q, k)]) = (matrix[(k, p)], matrix[(k, q)]);
        }
    }
    (matrix[(p, p)], matrix[(q, q)]) = (first - tangent * coupling, second + tangent * coupling);
    (matrix[(p, q)], matrix[(q, p)]) = (0.0, 0.0);
    true
}

#[cfg(test)]
mod tests {
    use nalgebra::Matrix4;

    use super::*;

    #[test]
    fn the_factors_rebuild_the_matrix_in_falling_order() {
        let matrix = Matrix4::from_fn(|row, column| 1.0 / (1 + row + column) as f64);
        let (values, vectors) = symmetric_eigen(matrix);
        let rebuilt = vectors * Matrix4::from_diagonal(&values) * vectors.transpose();
        assert!((rebuilt - matrix).amax() < 1e-15);
        // The smallest eigenvalue of the Hilbert matrix of order four.
        assert!((values[3] / 9.670_230_402_258_69e-5 - 1.0).abs() < 1e-11);
    }
}
