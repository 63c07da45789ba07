//! What both regressions take and give.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::error::{Error, Result};

/// The largest order of a features-by-features matrix.
pub const MAX_FEATURES: usize = 5000;

/// What is to be explained, and by what. Every value is finite.
#[derive(Clone, Copy)]
pub struct Observations<'a> {
    /// In row-major order.
    pub samples: ArrayView2<'a, f64>,
    pub target: &'a [f64],
    pub has_intercept: bool,
}

/// A fitted plane, and its uncertainty.
pub struct Estimate {
    pub coefficients: Array1<f64>,
    pub intercept: f64,
    /// `C`, with a row per feature: the covariance of the coefficients is `C C'`.
    pub covariance_root: Array2<f64>,
    pub intercept_error: f64,
    /// The standard deviation of the noise.
    pub scale: f64,
}

impl<'a> Observations<'a> {
    pub fn new(
        samples: ArrayView2<'a, f64>,
        target: &'a [f64],
        has_intercept: bool,
    ) -> Result<Self> {
        if samples.is_empty() || samples.nrows() != target.len() {
            return Err(Error::invalid("X", "must have a row for each y, and not be empty"));
        }
        Ok(Self { samples, target, has_intercept })
    }

    #[inline(always)]
    pub(super) fn row(&self, index: usize) -> &'a [f64] {
        let width = self.samples.ncols();
        &self.samples.to_slice().expect("samples are row-major")[index * width..][..width]
    }
}

/// `diag(factors) matrix`.
pub(super) fn scale_rows(mut matrix: Array2<f64>, factors: &Array1<f64>) -> Array2<f64> {
    matrix.outer_iter_mut().zip(factors).for_each(|(mut row, &factor)| row *= factor);
    matrix
}

impl Estimate {
    /// The length of each row of the covariance's root, even where its square would overflow.
    pub fn standard_errors(&self) -> Array1<f64> {
        let length = |row: ArrayView1<f64>| match row.dot(&row) {
            squares if squares.is_normal() => squares.sqrt(),
            _ => row.fold(0.0, |length: f64, &entry| length.hypot(entry)),
        };
        self.covariance_root.outer_iter().map(length).collect()
    }

    /// Passes the estimate through, unless it has overflowed.
    pub(super) fn checked(self) -> Result<Self> {
        if self.intercept.is_finite() && self.coefficients.iter().all(|value| value.is_finite()) {
            return Ok(self);
        }
        Err(Error::undetermined("the coefficients overflow double precision: rescale X or y"))
    }
}
