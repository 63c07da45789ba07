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

/// Student's 97.5% point over the Gaussian one, by Fisher's expansion in 1 / `freedom`.
pub fn student_widening(freedom: f64) -> f64 {
    let inverse = freedom.max(1.0).recip();
    1.0 + inverse * (1.2104 + inverse * (1.4401 + inverse * (1.3040 + inverse * 0.8110)))
}
