//! What a model of the noise tells the sandwich.

use nalgebra::SMatrix;

/// For noise of correlation matrix C, and an orthonormal basis Q of the fit's Jacobian.
pub struct Noise<const K: usize> {
    /// Qᵀ C Q.
    pub projected: SMatrix<f64, K, K>,
    /// The expected sum of squared residuals, for unit variance.
    pub expected_squares: f64,
    /// The degrees of freedom with which the result is known.
    pub freedom: f64,
}
