//! The Cholesky factorisation `A = L L'`, and triangular solves. All run on this thread.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, s};

use super::product::multiply_into;
use super::storage::{as_faer, as_faer_mut};

/// The factor of a symmetric positive definite matrix.
pub struct Cholesky {
    lower: Array2<f64>,
    independence: f64,
}

impl Cholesky {
    /// Factors a symmetric matrix, given whole; `None` unless it is positive definite.
    pub fn new(matrix: Array2<f64>) -> Option<Self> {
        // Transposing a symmetric matrix changes only its layout, to the one that faer prefers.
        let mut lower = if matrix.is_standard_layout() { matrix.reversed_axes() } else { matrix };
        let diagonal = lower.diag().to_owned();
        let (serial, defaults) = (Par::Seq, Default::default());
        let mut scratch =
            MemBuffer::new(cholesky_in_place_scratch::<f64>(diagonal.len(), serial, defaults));
        let (factor, stack) = (as_faer_mut(lower.view_mut()), MemStack::new(&mut scratch));
        cholesky_in_place(factor, Default::default(), serial, stack, defaults).ok()?;

        for (index, mut column) in lower.columns_mut().into_iter().enumerate() {
            column.slice_mut(s![..index]).fill(0.0);
        }
        let shares = lower.diag().into_iter().zip(&diagonal).map(|(pivot, a)| pivot * pivot / a);
        let independence = shares.fold(1.0, f64::min);
        Some(Self { lower, independence })
    }

    /// `L`, with zeros above the diagonal.
    pub fn lower(&self) -> ArrayView2<'_, f64> {
        self.lower.view()
    }

    /// `L'`.
    pub fn into_upper(self) -> Array2<f64> {
        self.lower.reversed_axes()
    }

    /// The least `L_ii^2 / A_ii`, in (0, 1].
    ///
    /// For `A = X'X` it is the least squared sine between a column of `X` and those before it, so
    /// it ignores the columns' units. A solve loses at least `-log10` of it in digits.
    pub fn independence(&self) -> f64 {
        self.independence
    }

    /// Replaces `B` by `A^-1 B`.
    pub fn solve_in_place(&self, mut right: ArrayViewMut2<f64>) {
        solve_lower_triangular(self.lower.view(), right.view_mut());
        solve_upper_triangular(self.lower.t(), right);
    }

    /// `A^-1 b`.
    pub fn solve_vector(&self, right: ArrayView1<f64>) -> Array1<f64> {
        let mut solution = right.to_owned();
        self.solve_in_place(solution.view_mut().insert_axis(Axis(1)));
        solution
    }

    /// `L^-1`, which whitens: `L^-1 A L^-T = I`.
    pub fn inverse_lower(&self) -> Array2<f64> {
        let mut inverse = Array2::zeros(self.lower.dim());
        invert_lower_triangular(as_faer_mut(inverse.view_mut()), as_faer(self.lower()), Par::Seq);
        inverse
    }

    /// `A^-1`.
    pub fn inverse(&self) -> Array2<f64> {
        let mut inverse = self.inverse_lower();
        solve_upper_triangular(self.lower.t(), inverse.view_mut());
        inverse
    }
}

/// What Gram and Schmidt make of the rows, in order; `None` if they are dependent.
pub fn orthonormal_rows(mut rows: Array2<f64>) -> Option<Array2<f64>> {
    // The second round restores the orthogonality that the first loses by squaring.
    for _ in 0..2 {
        let mut gram = Array2::zeros((rows.nrows(), rows.nrows()));
        multiply_into(gram.view_mut(), rows.view(), rows.t());
        solve_lower_triangular(Cholesky::new(gram)?.lower(), rows.view_mut());
    }
    Some(rows)
}

/// Replaces `B` by `L^-1 B`, reading only the lower triangle of `L`.
pub fn solve_lower_triangular(lower: ArrayView2<f64>, right: ArrayViewMut2<f64>) {
    solve_lower_triangular_in_place(as_faer(lower), as_faer_mut(right), Par::Seq);
}

/// Replaces `B` by `U^-1 B`, reading only the upper triangle of `U`.
pub fn solve_upper_triangular(upper: ArrayView2<f64>, right: ArrayViewMut2<f64>) {
    solve_upper_triangular_in_place(as_faer(upper), as_faer_mut(right), Par::Seq);
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::linalg::dense::testing::{assert_close, random_matrix};

    #[test]
    fn the_factor_restores_and_inverts_the_matrix() {
        let data = random_matrix(90, 40);
        let matrix = data.t().dot(&data);
        let factor = Cholesky::new(matrix.clone()).unwrap();
        assert_close(&factor.lower().dot(&factor.lower().t()), &matrix);
        assert_close(&factor.inverse().dot(&matrix), &Array2::eye(40));
        assert!((factor.solve_vector(matrix.column(3))[3] - 1.0).abs() < 1e-12);
    }

    #[test]
    fn dependence_is_measured_or_refused() {
        let factor = Cholesky::new(array![[1.0, 60.0], [60.0, 1e4]]).unwrap();
        assert!((factor.independence() - 0.64).abs() < 1e-12);
        assert!(Cholesky::new(array![[1.0, 2.0], [2.0, 1.0]]).is_none());
        assert!(Cholesky::new(array![[f64::NAN]]).is_none());
    }
}
