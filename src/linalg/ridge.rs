//! The direct ridge solve: the shortest `W` that minimises `|Y - X W|^2 + penalty |W|^2`.
//!
//! ```text
//! tall:  W = (X'X + penalty I)^-1 X'Y          wide:  W = X' (XX' + penalty I)^-1 Y
//! ```
//!
//! Cholesky does the work unless its pivots show dependence; then the [`Spectrum`] does.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::centered::inverse_length;
use super::dense::{add_product, thin_svd};
use super::least_squares::{null_part, trusted_factor};
use super::operator::{Operator, Targets};
use super::spectrum::Spectrum;
use crate::error::Result;

/// Solves for every column of `targets`, which must be centred if `matrix` is.
pub fn solve(matrix: &dyn Operator, targets: &dyn Targets, penalty: f64) -> Result<Array2<f64>> {
    solve_from_gram(matrix, matrix.gram()?, targets, penalty)
}

/// For a caller that already has [`Operator::gram`].
pub fn solve_from_gram(
    matrix: &dyn Operator,
    gram: Array2<f64>,
    targets: &dyn Targets,
    penalty: f64,
) -> Result<Array2<f64>> {
    let mut system = gram.clone();
    if matrix.is_tall() {
        // A constant column has no moments, so any pivot gives it no weight.
        let scale = unit_scale(matrix, gram.view());
        system.diag_mut().zip_mut_with(&scale, |pivot, &scale| *pivot += f64::from(scale == 0.0));
    } else if let Some(null) = matrix.annulled() {
        // Centring leaves this vector null. The targets have none of it, so fill it in.
        let size = gram.diag().sum() / null.len() as f64 / null.dot(&null);
        let null = null.insert_axis(Axis(1));
        add_product(system.view_mut(), size, null.view(), null.t());
    }
    system.diag_mut().mapv_inplace(|pivot| pivot + penalty);

    match trusted_factor(system) {
        Some(factor) if matrix.is_tall() => {
            let mut weights = targets.moments(matrix)?;
            factor.solve_in_place(weights.view_mut());
            Ok(weights)
        }
        Some(factor) => {
            let mut dual = targets.values();
            factor.solve_in_place(dual.view_mut());
            matrix.transposed_times(dual.view())
        }
        None if matrix.is_tall() && penalty == 0.0 => solve_collinear(matrix, gram, targets),
        None => Spectrum::from_gram(matrix, gram.view())?.solve(targets, penalty),
    }
}

/// For a tall `X = U S V'`: the small matrix `S V'`, and `U'Y`. Regression on them is the same.
pub fn condensed(
    matrix: &dyn Operator,
    gram: Array2<f64>,
    targets: &dyn Targets,
) -> Result<(Array2<f64>, Array2<f64>)> {
    let scaled = UnitColumns::new(matrix, gram);
    let spectrum = Spectrum::of(&scaled)?;
    let lengths = scaled.scale.mapv(|scale| if scale > 0.0 { scale.recip() } else { 0.0 });
    let root = (spectrum.right(spectrum.rank())? * &spectrum.values * lengths).reversed_axes();
    Ok((root, spectrum.coordinates(&scaled.adapt(targets))?))
}

/// Judges rank among columns of unit length, so that none is lost for its units.
fn solve_collinear(
    matrix: &dyn Operator,
    gram: Array2<f64>,
    targets: &dyn Targets,
) -> Result<Array2<f64>> {
    let scaled = UnitColumns::new(matrix, gram);
    let spectrum = Spectrum::of(&scaled)?;
    let unit_weights = spectrum.solve(&scaled.adapt(targets), 0.0)?;
    let mut weights = &unit_weights * &scaled.scale;

    // That solution is the shortest in the scaled units: take out its null part in the true ones,
    // unless the units differ so much that the null vectors' rounding would then spoil the fit.
    const MAX_GROWTH: f64 = 1e6;
    let null = dependencies(&spectrum, &scaled.scale)? * &scaled.scale;
    let excess = null_part(null.view(), &weights)?;
    if excess.pow2().sum().sqrt() <= MAX_GROWTH * unit_weights.pow2().sum().sqrt() {
        add_product(weights.view_mut(), -1.0, null.view(), excess.view());
    }
    Ok(weights)
}

/// An orthonormal basis of the null space, less what is owed to constant columns.
fn dependencies(spectrum: &Spectrum, scale: &Array2<f64>) -> Result<Array2<f64>> {
    let svd =
        thin_svd((&spectrum.null_space() * &scale.mapv(|scale| f64::from(scale > 0.0))).view())?;
    let count = svd.values.iter().take_while(|&&value| value > 0.5).count();
    Ok(svd.left.slice_move(s![.., ..count]))
}

fn unit_scale(matrix: &dyn Operator, gram: ArrayView2<f64>) -> Array1<f64> {
    let means = matrix.removed_means().unwrap_or_else(|| vec![0.0; gram.nrows()]);
    let scale = |(&squares, mean)| inverse_length(squares, mean, matrix.dim().0 as f64);
    gram.diag().iter().zip(means).map(scale).collect()
}

/// A tall matrix with its columns scaled to unit length, and its constant columns to none.
struct UnitColumns<'a> {
    matrix: &'a dyn Operator,
    gram: Array2<f64>,
    /// A column, with a row per column of the matrix.
    scale: Array2<f64>,
}

impl<'a> UnitColumns<'a> {
    fn new(matrix: &'a dyn Operator, gram: Array2<f64>) -> Self {
        let scale = unit_scale(matrix, gram.view()).insert_axis(Axis(1));
        Self { matrix, gram: gram * &scale * scale.t(), scale }
    }

    /// Presents targets of the original matrix as targets of this one.
    fn adapt(&'a self, targets: &'a dyn Targets) -> impl Targets {
        struct Adapted<'a>(&'a UnitColumns<'a>, &'a dyn Targets);
        impl Targets for Adapted<'_> {
            fn values(&self) -> Array2<f64> {
                self.1.values()
            }

            fn moments(&self, _: &dyn Operator) -> Result<Array2<f64>> {
                Ok(self.1.moments(self.0.matrix)? * &self.0.scale)
            }
        }
        Adapted(self, targets)
    }
}

impl Operator for UnitColumns<'_> {
    fn dim(&self) -> (usize, usize) {
        self.matrix.dim()
    }

    fn times(&self, right: ArrayView2<f64>) -> Result<Array2<f64>> {
        self.matrix.times((&right * &self.scale).view())
    }

    fn transposed_times(&self, right: ArrayView2<f64>) -> Result<Array2<f64>> {
        Ok(self.matrix.transposed_times(right)? * &self.scale)
    }

    fn unchecked_gram(&self) -> Result<Array2<f64>> {
        Ok(self.gram.clone())
    }

    fn to_dense(&self) -> Option<Array2<f64>> {
        Some(self.matrix.to_dense()? * self.scale.t())
    }

    fn removed_means(&self) -> Option<Vec<f64>> {
        Some(self.matrix.removed_means()?.iter().zip(&self.scale).map(|(m, s)| m * s).collect())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::linalg::dense::testing::{assert_close, random_matrix};

    #[test]
    fn tall_and_wide_solutions_satisfy_the_normal_equations() {
        for (rows, columns) in [(40, 6), (6, 40)] {
            let (matrix, targets) = (random_matrix(rows, columns), random_matrix(rows, 3));
            let weights = solve(&matrix.view(), &targets, 0.5).unwrap();
            assert_close(&matrix.t().dot(&(targets - matrix.dot(&weights))), &(weights * 0.5));
        }
    }

    #[test]
    fn collinear_columns_get_the_shortest_solution_whatever_the_units() {
        let matrix = array![[1.0, 2.0, 0.0], [0.0, 0.0, 1e-9], [1.0, 2.0, 0.0], [0.0, 0.0, 0.0]];
        let weights = solve(&matrix.view(), &array![[5.0], [1.0], [5.0], [0.0]], 0.0).unwrap();
        assert_close(&weights, &array![[1.0], [2.0], [1e9]]);
    }
}
