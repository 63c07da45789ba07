//! The singular value decomposition `X = U S V'`, by the cheapest route that is accurate.
//!
//! The smaller Gram matrix gives `S` and one set of vectors, and a product gives as many of the
//! others as are wanted. But it squares the condition number. So the directions that it finds
//! faint are tried on `X` itself, and unless they are truly null, a dense `X` is decomposed
//! directly, and a sparse one gets a second Gram matrix, in a basis that magnifies them.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::dense::{self, Cholesky, Eigen, leading_eigen, product, symmetric_eigen, thin_svd};
use super::operator::{Operator, Targets, require_table};
use super::vector::squared_norm;
use crate::error::Result;

/// An eigenvalue of a Gram matrix keeps six digits down to this share of the largest.
const FAINT: f64 = 1e-10;
/// Below this share it is all rounding.
const NOISE: f64 = 1e-15;
/// A faint direction is null if `X` shrinks it to this share of the largest singular value.
const NULL: f64 = 1e-11;
/// Vectors taken to the long side of `X` together, which bounds the memory.
const COLUMNS_AT_ONCE: usize = 32;

pub struct Spectrum<'a> {
    matrix: &'a dyn Operator,
    /// The singular values that are not zero, largest first.
    pub values: Array1<f64>,
    /// All of `V` if `X` is tall, else all of `U`.
    short: Array2<f64>,
    /// The other vectors, if they were computed along with those.
    long: Option<Array2<f64>>,
    /// How often a solution is corrected, to win back what a product with faint vectors loses.
    corrections: usize,
}

impl<'a> Spectrum<'a> {
    pub fn of(matrix: &'a dyn Operator) -> Result<Self> {
        Self::from_gram(matrix, matrix.gram()?.view())
    }

    /// For a caller that already has [`Operator::gram`].
    pub fn from_gram(matrix: &'a dyn Operator, gram: ArrayView2<f64>) -> Result<Self> {
        Self::down_to(FAINT, matrix, symmetric_eigen(gram)?).completed()
    }

    /// Leaves out singular values below 1e-5 of the largest, for callers that want the strong ones.
    pub fn without_faint(matrix: &'a dyn Operator) -> Result<Self> {
        Ok(Self::down_to(FAINT, matrix, symmetric_eigen(matrix.gram()?.view())?))
    }

    /// The `count` largest singular values, or as many as there are, and perhaps more.
    pub fn leading(matrix: &'a dyn Operator, count: usize) -> Result<Self> {
        let gram = matrix.gram()?;
        let spectrum = Self::down_to(FAINT, matrix, leading_eigen(gram.view(), count)?);
        if spectrum.rank() >= count { Ok(spectrum) } else { spectrum.completed() }
    }

    /// A spectrum fit for a ridge regression, and the penalty that `choose` derives from it.
    ///
    /// A penalty far above the Gram matrix's rounding drowns that rounding, however faint some
    /// directions are.
    pub fn with_penalty(
        matrix: &'a dyn Operator,
        choose: impl Fn(&Self) -> Result<f64>,
    ) -> Result<(Self, f64)> {
        let (eigen, reach) = graded_eigen(matrix.gram()?, matrix.is_tall())?;
        let mut spectrum = Self::down_to(NOISE * reach, matrix, eigen);
        let (penalty, floor) = (choose(&spectrum)?, FAINT * reach * spectrum.largest().powi(2));
        if penalty >= 0.1 * floor {
            return Ok((spectrum, penalty));
        }
        spectrum.values =
            spectrum.values.into_iter().filter(|value| value * value > floor).collect();
        let spectrum = spectrum.completed()?;
        choose(&spectrum).map(|penalty| (spectrum, penalty))
    }

    fn down_to(share: f64, matrix: &'a dyn Operator, Eigen { values, vectors }: Eigen) -> Self {
        let floor = (share * values.first().unwrap_or(&0.0)).max(rounding(matrix).powi(2));
        let values = values.iter().take_while(|&&value| value > floor).map(|v| v.sqrt()).collect();
        Self { matrix, values, short: vectors, long: None, corrections: 0 }
    }

    fn largest(&self) -> f64 {
        self.values.first().copied().unwrap_or(0.0)
    }

    fn completed(self) -> Result<Self> {
        if self.is_complete()? {
            return Ok(self);
        }
        match self.matrix.to_dense() {
            Some(dense) => Self::direct(self.matrix, dense.view()),
            None => self.magnified(),
        }
    }

    fn null_limit(&self) -> f64 {
        NULL * self.largest() + rounding(self.matrix)
    }

    fn is_complete(&self) -> Result<bool> {
        let limit = self.null_limit();
        for faint in self.null_space().axis_chunks_iter(Axis(1), COLUMNS_AT_ONCE) {
            if self.across(faint)?.pow2().sum_axis(Axis(0)).iter().any(|&sum| sum.sqrt() > limit) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn direct(matrix: &'a dyn Operator, dense: ArrayView2<f64>) -> Result<Self> {
        let svd = thin_svd(if matrix.is_tall() { dense.view() } else { dense.t() })?;
        let floor = f64::EPSILON * svd.left.nrows() as f64 * svd.values[0] + rounding(matrix);
        let values = svd.values.iter().copied().take_while(|&value| value > floor).collect();
        Ok(Self { matrix, values, short: svd.right, long: Some(svd.left), corrections: 0 })
    }

    /// Resolves the faint directions by products with `X` alone. For a tall `X`, with `D` the
    /// values known so far, `X V D^-1` is far better conditioned. If its Gram matrix is `E L E'`,
    /// `X V` has the singular values and right vectors of the small matrix `sqrt(L) E' D`.
    fn magnified(self) -> Result<Self> {
        let (order, faint) =
            (self.short.ncols(), FAINT.sqrt() * self.largest() + self.null_limit());
        let known = Array1::from_shape_fn(order, |index| *self.values.get(index).unwrap_or(&faint));
        let basis = &self.short / &known;
        let mut images = Array2::zeros(basis.dim());
        let parts = basis.axis_chunks_iter(Axis(1), COLUMNS_AT_ONCE);
        for (part, out) in parts.zip(images.axis_chunks_iter_mut(Axis(1), COLUMNS_AT_ONCE)) {
            self.back(self.across(part)?.view())?.assign_to(out);
        }
        let Eigen { values, vectors } = symmetric_eigen(product(basis.t(), images.view())?.view())?;
        let root = (vectors * values.mapv(|value| value.max(0.0).sqrt())).reversed_axes() * known;
        let (svd, limit) = (thin_svd(root.view())?, self.null_limit());
        Ok(Self {
            values: svd.values.into_iter().take_while(|&value| value > limit).collect(),
            short: product(self.short.view(), svd.right.view())?,
            corrections: 2,
            ..self
        })
    }

    pub fn rank(&self) -> usize {
        self.values.len()
    }

    /// The columns of `V`, or of `U` if `X` is not tall, that have no singular value.
    pub fn null_space(&self) -> ArrayView2<'_, f64> {
        self.short.slice(s![.., self.rank()..])
    }

    /// The first `count` columns of `U`.
    pub fn left(&self, count: usize) -> Result<Array2<f64>> {
        self.vectors(!self.matrix.is_tall(), count)
    }

    /// The first `count` columns of `V`.
    pub fn right(&self, count: usize) -> Result<Array2<f64>> {
        self.vectors(self.matrix.is_tall(), count)
    }

    /// `V coordinates`, which have a row per singular value.
    pub fn combine_right(&self, coordinates: ArrayView2<f64>) -> Result<Array2<f64>> {
        if self.matrix.is_tall() || self.long.is_some() {
            return product(self.right(self.rank())?.view(), coordinates);
        }
        let shrunk = &coordinates / &self.values.view().insert_axis(Axis(1));
        self.across(product(self.short.slice(s![.., ..self.rank()]), shrunk.view())?.view())
    }

    /// `rows V`.
    pub fn scores(&self, rows: ArrayView2<f64>) -> Result<Array2<f64>> {
        if self.matrix.is_tall() || self.long.is_some() {
            return product(rows, self.right(self.rank())?.view());
        }
        Ok(product(self.matrix.times(rows.t())?.t(), self.left(self.rank())?.view())?
            / &self.values)
    }

    /// `U'Y`.
    pub fn coordinates(&self, targets: &dyn Targets) -> Result<Array2<f64>> {
        if !self.matrix.is_tall() || self.long.is_some() {
            return product(self.left(self.rank())?.t(), targets.values().view());
        }
        let along = product(self.right(self.rank())?.t(), targets.moments(self.matrix)?.view())?;
        Ok(along / self.values.view().insert_axis(Axis(1)))
    }

    /// The column `S / (S^2 + penalty)`, which turns `U'Y` into `V'W` for a ridge regression.
    pub fn ridge_filter(&self, penalty: f64) -> Array2<f64> {
        self.values.mapv(|value| value / (value * value + penalty)).insert_axis(Axis(1))
    }

    /// The shortest `W` that minimises `|Y - X W|^2 + penalty |W|^2`.
    pub fn solve(&self, targets: &dyn Targets, penalty: f64) -> Result<Array2<f64>> {
        let (filter, values) =
            (self.ridge_filter(penalty), self.values.view().insert_axis(Axis(1)));
        let mut along = self.coordinates(targets)? * &filter;
        let mut weights = self.combine_right(along.view())?;
        for _ in 0..self.corrections {
            require_table("samples times targets", self.matrix.dim().0, weights.ncols())?;
            let residuals = targets.values() - self.matrix.times(weights.view())?;
            let step = (self.coordinates(&residuals)? - penalty * &along / values) * &filter;
            weights += &self.combine_right(step.view())?;
            along += &step;
        }
        Ok(weights)
    }

    fn vectors(&self, short_side: bool, count: usize) -> Result<Array2<f64>> {
        let short = self.short.slice(s![.., ..count]);
        match &self.long {
            _ if short_side => Ok(short.to_owned()),
            Some(long) => Ok(long.slice(s![.., ..count]).to_owned()),
            None => self.across((&short / &self.values.slice(s![..count])).view()),
        }
    }

    /// Maps vectors from the short side of `X` to the long.
    fn across(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>> {
        if self.matrix.is_tall() {
            self.matrix.times(vectors)
        } else {
            self.matrix.transposed_times(vectors)
        }
    }

    /// The transpose of [`Spectrum::across`].
    fn back(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>> {
        if self.matrix.is_tall() {
            self.matrix.transposed_times(vectors)
        } else {
            self.matrix.times(vectors)
        }
    }
}

/// Decomposes a Gram matrix, and gives the factor by which its faint values reach deeper than usual.
///
/// Columns of very different lengths make faint values that are no rounding. Cholesky's factor does
/// not mind lengths, so the inverse of the matrix, shifted to the middle of its range, shows both ends.
fn graded_eigen(gram: Array2<f64>, is_of_columns: bool) -> Result<(Eigen, f64)> {
    /// Of the trace. It leaves the strongest values eight digits.
    const SHIFT: f64 = 1e-8;
    let shift = SHIFT * gram.diag().sum();
    if is_of_columns && gram.diag().iter().any(|&squares| 0.0 < squares && squares < shift) {
        let shifted = &gram / shift + Array2::<f64>::eye(gram.nrows());
        if let Some(factor) = Cholesky::new(shifted) {
            let inverse = dense::gram(factor.inverse_lower().view())?;
            let Eigen { values, vectors } = symmetric_eigen(inverse.view())?;
            let values =
                values.slice(s![..;-1]).iter().map(|value| (value.recip() - 1.0) * shift).collect();
            let eigen = Eigen {
                values,
                vectors: vectors.slice(s![.., ..;-1]).as_standard_layout().into_owned(),
            };
            let reach = (shift / factor.independence() / eigen.values[0]).min(1.0);
            return Ok((eigen, reach));
        }
    }
    Ok((symmetric_eigen(gram.view())?, 1.0))
}

/// The singular value that rounding alone can give to data that lay far from the origin.
fn rounding(matrix: &dyn Operator) -> f64 {
    let offset = matrix.removed_means().map_or(0.0, |means| squared_norm(&means));
    f64::EPSILON * (offset * matrix.dim().0 as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::testing::{assert_close, random_matrix};

    #[test]
    fn faint_directions_are_kept_and_null_ones_dropped() {
        let svd = thin_svd(random_matrix(30, 4).view()).unwrap();
        for (values, rank) in [([3.0, 2.0, 1.0, 0.0], 3), ([1.0, 1e-4, 1e-9, 0.0], 3)] {
            let tall = (&svd.left * &ndarray::aview1(&values)).dot(&svd.right.t());
            for matrix in [tall.view(), tall.t()] {
                let spectrum = Spectrum::of(&matrix).unwrap();
                assert_eq!(spectrum.rank(), rank);
                assert!((spectrum.values[2] / values[2] - 1.0).abs() < 1e-6);
                let left = spectrum.left(rank).unwrap() * &spectrum.values;
                assert_close(&left.dot(&spectrum.right(rank).unwrap().t()), &matrix.to_owned());
            }
        }
    }
}
