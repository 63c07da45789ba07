//! Affine hulls of standardised samples, as spans in one dimension more.
//!
//! A large constant in that dimension makes the coefficients of a combination sum to one. With each
//! class's rows divided by the root of their number, the squared distance in ridge form is then
//! `alpha (t - mean)' (covariance + alpha I)^-1 (t - mean)`: a regularised Mahalanobis distance.

use ndarray::{Array2, ArrayView2, Axis, s};

use crate::error::Result;
use crate::linalg::centered::CenteredDense;

/// The constant, in typical lengths of a standardised sample. Coefficients then sum to within 1%.
const LIFT: f64 = 10.0;

/// A row of the features' means, and one of their inverse deviations.
pub fn frame(samples: ArrayView2<f64>) -> Result<Array2<f64>> {
    let centered = CenteredDense::new(samples)?;
    let scale = centered.inverse_lengths() * (samples.nrows() as f64).sqrt();
    Ok(ndarray::stack![Axis(0), centered.summary.mean, scale])
}

pub fn lifted(samples: ArrayView2<f64>, frame: ArrayView2<f64>) -> Array2<f64> {
    let (rows, columns) = samples.dim();
    let mut lifted = Array2::from_elem((rows, columns + 1), LIFT * (columns as f64).sqrt());
    ndarray::Zip::from(lifted.slice_mut(s![.., ..columns]))
        .and(samples)
        .and_broadcast(frame.row(0))
        .and_broadcast(frame.row(1))
        .for_each(|out, value, mean, scale| *out = (value - mean) * scale);
    lifted
}
