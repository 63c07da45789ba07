//! Eigenvalues and singular values, on this thread.
//!
//! Values come largest first. Each vector's entry of largest magnitude is positive, so that results
//! do not flip sign from one machine to the next.

use faer::Side;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::cholesky::orthonormal_rows;
use super::product::product;
use super::storage::{as_faer, to_array};
use crate::error::{Error, Result};

/// `A = vectors diag(values) vectors'`.
pub struct Eigen {
    pub values: Array1<f64>,
    /// One per column.
    pub vectors: Array2<f64>,
}

/// `A = left diag(values) right'`, with as many values as the shorter side of `A`.
pub struct Svd {
    pub left: Array2<f64>,
    pub values: Array1<f64>,
    /// One vector per column; these fix the signs.
    pub right: Array2<f64>,
}

/// Decomposes a symmetric matrix, reading only its lower triangle.
pub fn symmetric_eigen(matrix: ArrayView2<f64>) -> Result<Eigen> {
    let (scaled, scale) = near_unity(matrix)?;
    if scaled.is_empty() {
        return Ok(Eigen { values: Array1::zeros(0), vectors: scaled });
    }
    let eigen = as_faer(scaled.view())
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::undetermined("an eigendecomposition did not converge"))?;
    let values = eigen.S().column_vector().iter().rev().map(|value| value * scale).collect();
    let vectors = to_array(eigen.U().reverse_cols());
    let signs = vectors.map_axis(Axis(0), sign_of_largest);
    Ok(Eigen { values, vectors: vectors * signs })
}

/// The `count` leading eigenpairs of a positive semidefinite matrix, or else all of them.
///
/// A few are found by subspace iteration, for as long as that promises to be the cheaper way.
pub fn leading_eigen(matrix: ArrayView2<f64>, count: usize) -> Result<Eigen> {
    const TOLERANCE: f64 = 1e-11;
    let (order, width) = (matrix.nrows(), count.saturating_mul(2).saturating_add(12));
    if width > order / 4 {
        return symmetric_eigen(matrix);
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut images =
        Array2::from_shape_simple_fn((width, order), || random.random_range(-1.0..1.0));
    let rounds = 2 * order / width;
    for remaining in (0..rounds).rev() {
        let Some(basis) = orthonormal_rows(images) else { break };
        let unrotated = product(basis.view(), matrix)?;
        let Eigen { values, vectors } =
            symmetric_eigen(product(unrotated.view(), basis.t())?.view())?;
        images = product(vectors.t(), unrotated.view())? / values[0];
        let vectors = product(basis.t(), vectors.slice(s![.., ..count]))?;
        let shrinkage = values[width - 1] / values[count - 1];
        let values = values.slice_move(s![..count]);
        let residuals = &vectors * &(&values / values[0]) - images.slice(s![..count, ..]).t();
        let (error, goal) =
            (residuals.pow2().sum().sqrt(), TOLERANCE * values[count - 1] / values[0]);
        if error <= goal {
            let signs = vectors.map_axis(Axis(0), sign_of_largest);
            return Ok(Eigen { values, vectors: vectors * signs });
        }
        // The first round sees only the random start, which tells nothing of the rate.
        if remaining + 1 < rounds && error * shrinkage.powi(remaining as i32) > goal {
            break;
        }
    }
    symmetric_eigen(matrix)
}

/// The thin singular value decomposition.
pub fn thin_svd(matrix: ArrayView2<f64>) -> Result<Svd> {
    let (scaled, scale) = near_unity(matrix)?;
    if scaled.is_empty() {
        let [left, right] = [matrix.nrows(), matrix.ncols()].map(|rows| Array2::zeros((rows, 0)));
        return Ok(Svd { left, values: Array1::zeros(0), right });
    }
    let svd = as_faer(scaled.view())
        .thin_svd()
        .map_err(|_| Error::undetermined("a singular value decomposition did not converge"))?;
    let values = svd.S().column_vector().iter().map(|value| value * scale).collect();
    let right = to_array(svd.V());
    let signs = right.map_axis(Axis(0), sign_of_largest);
    Ok(Svd { left: to_array(svd.U()) * &signs, values, right: right * signs })
}

/// The sign, 1 or -1, of the first entry of largest magnitude.
pub fn sign_of_largest(vector: ArrayView1<f64>) -> f64 {
    let largest = vector.fold(0.0, |top, entry| if entry.abs() > top { entry.abs() } else { top });
    vector.iter().find(|entry| entry.abs() == largest && largest > 0.0).map_or(1.0, |e| e.signum())
}

/// Divides by a power of two, which is exact, so that no iteration overflows or underflows.
fn near_unity(matrix: ArrayView2<f64>) -> Result<(Array2<f64>, f64)> {
    if !matrix.iter().all(|entry| entry.is_finite()) {
        return Err(Error::undetermined("the data overflow double precision: rescale them"));
    }
    let largest = matrix.fold(f64::MIN_POSITIVE, |largest, entry| largest.max(entry.abs()));
    let scale = largest.log2().floor().min(1023.0).exp2();
    Ok((&matrix / scale, scale))
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::linalg::dense::testing::{assert_close, random_matrix};

    #[test]
    fn eigenvalues_descend_and_signs_are_fixed() {
        let eigen = symmetric_eigen(array![[5.0, -2.0], [-2.0, 2.0]].view()).unwrap();
        assert_close(&Array2::from_diag(&eigen.values), &array![[6.0, 0.0], [0.0, 1.0]]);
        assert_close(&(eigen.vectors * 5f64.sqrt()), &array![[2.0, 1.0], [-1.0, 2.0]]);
    }

    #[test]
    fn iteration_finds_the_leading_pairs() {
        let data = random_matrix(150, 120) * Array1::geomspace(1.0, 1e-6, 120).unwrap();
        let matrix = data.t().dot(&data);
        let (few, all) = (leading_eigen(matrix.view(), 3).unwrap(), symmetric_eigen(matrix.view()));
        assert_close(&few.vectors, &all.unwrap().vectors.slice_move(s![.., ..3]));
    }

    #[test]
    fn the_svd_restores_tall_wide_and_tiny_matrices() {
        for (rows, columns, scale) in [(30, 7, 1.0), (7, 30, 1e-200), (0, 3, 1.0)] {
            let matrix = random_matrix(rows, columns);
            let svd = thin_svd((&matrix * scale).view()).unwrap();
            assert_close(&(&svd.left * &(&svd.values / scale)).dot(&svd.right.t()), &matrix);
        }
    }

    #[test]
    fn overflow_is_an_error() {
        assert!(symmetric_eigen(array![[f64::INFINITY]].view()).is_err());
        assert!(thin_svd(array![[f64::NAN]].view()).is_err());
    }
}
