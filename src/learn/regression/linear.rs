//! What both regressions take and give.

use ndarray::{Array1, Array2, ArrayView2};

use crate::error::{Error, Result, require_finite, require_weights};
use crate::linalg::centered::Samples;

/// The largest order of a features-by-features matrix.
pub const MAX_FEATURES: usize = 5000;

/// What is to be explained, and by what. The samples have not been looked at yet.
pub struct Observations<'a> {
    pub samples: Samples<'a>,
    /// A column for each target.
    pub targets: ArrayView2<'a, f64>,
    /// Inverse variances, up to a factor.
    pub weights: Option<&'a [f64]>,
    pub has_intercept: bool,
}

impl Observations<'_> {
    pub(super) fn validate(&self) -> Result<()> {
        let (rows, features) = self.samples.dim();
        if features == 0 || self.targets.is_empty() || rows != self.targets.nrows() {
            return Err(Error::invalid("X", "must have a row for each y, and not be empty"));
        }
        require_finite("y", &self.targets.flatten().to_vec(), self.targets.ncols())?;
        self.weights.map_or(Ok(()), |weights| require_weights("sample_weight", weights, rows))
    }
}

/// `diag(factors) matrix`.
pub(super) fn scale_rows(mut matrix: Array2<f64>, factors: &Array1<f64>) -> Array2<f64> {
    matrix.outer_iter_mut().zip(factors).for_each(|(mut row, &factor)| row *= factor);
    matrix
}

pub(super) fn require_no_overflow<'a>(mut values: impl Iterator<Item = &'a f64>) -> Result<()> {
    if values.all(|value| value.is_finite()) {
        return Ok(());
    }
    Err(Error::undetermined("the coefficients overflow double precision: rescale X or y"))
}
