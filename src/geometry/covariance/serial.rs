//! Noise along a curve, as AR(1): the correlation matrix is C = rho^|i - j| in order along it.
//!
//! Fitting removes correlation from the residuals, so rho is the value whose *expected* lag-one
//! ratio after fitting equals the observed one.

use nalgebra::{SMatrix, SVector};

use super::noise::Noise;

/// Both bound the search for rho, and were chosen by hand.
const MAX_CORRELATION: f64 = 0.995;
const CORRELATION_STEPS: usize = 12;

/// `basis` and `influences` are in order along the curve.
pub fn noise<const K: usize>(basis: &[SVector<f64, K>], influences: &[f64]) -> Noise<K> {
    let squares: f64 = influences.iter().map(|value| value * value).sum();
    let lagged: f64 = influences.windows(2).map(|pair| pair[0] * pair[1]).sum();
    let observed = if squares > 0.0 && basis.len() > K + 2 { lagged / squares } else { -1.0 };
    let Trial { rho, projected, expected_squares, .. } = Trial::matching(basis, observed);
    // A large rho is itself uncertain. The cost of that was set by simulation.
    let effective = (basis.len() as f64 - K as f64) * (1.0 - rho) / (1.0 + rho);
    Noise { projected, expected_squares, freedom: effective / (1.0 + 3.0 * rho) }
}

/// What AR(1) noise of unit variance does to a fit.
struct Trial<const K: usize> {
    rho: f64,
    /// Qᵀ C Q.
    projected: SMatrix<f64, K, K>,
    /// The expected sum of squared residuals.
    expected_squares: f64,
    /// The expected lag-one ratio of the residuals.
    expected_ratio: f64,
}

impl<const K: usize> Trial<K> {
    fn matching(basis: &[SVector<f64, K>], observed_ratio: f64) -> Self {
        let count = basis.len() as f64;
        // Beyond this, fewer than about two independent points would remain.
        let most = (1.0 - 4.0 / count).clamp(0.0, MAX_CORRELATION);
        let mut trial = Self::new(basis, observed_ratio.clamp(0.0, most));
        for _ in 0..CORRELATION_STEPS {
            let rho = (trial.rho + observed_ratio - trial.expected_ratio).clamp(0.0, most);
            if rho.is_nan() || (rho - trial.rho).abs() < 0.01 * (1.0 - rho) {
                break;
            }
            trial = Self::new(basis, rho);
        }
        trial
    }

    /// With L the matrix that averages neighbours and M = I - Q Qᵀ, the ratio is
    /// tr(M L M C) / tr(M C). Each product with C is a running sum, so the cost is linear.
    fn new(basis: &[SVector<f64, K>], rho: f64) -> Self {
        let zero = SVector::<f64, K>::zeros();
        let (mut running, mut running_averaged) = (zero, zero);
        let (mut half_projected, mut averaged_gram) =
            (SMatrix::zeros(), SMatrix::<f64, K, K>::zeros());
        let (mut mixed, mut own) = (0.0, SMatrix::<f64, K, K>::zeros());
        for (index, row) in basis.iter().enumerate() {
            let neighbour = |index: usize| basis.get(index).unwrap_or(&zero);
            let averaged = 0.5 * (neighbour(index.wrapping_sub(1)) + neighbour(index + 1));
            running = rho * running + row;
            mixed += averaged.dot(&running) + rho * row.dot(&running_averaged);
            running_averaged = rho * running_averaged + averaged;
            half_projected += row * running.transpose();
            own += SMatrix::from_diagonal(&row.component_mul(row));
            averaged_gram += row * averaged.transpose();
        }
        let projected = half_projected + half_projected.transpose() - own;
        let count = basis.len() as f64;
        let expected_squares = count - projected.trace();
        let lagged = (count - 1.0) * rho - 2.0 * mixed + averaged_gram.dot(&projected);
        // The mean of a ratio falls short of the ratio of the means by this much.
        let expected_ratio = lagged / expected_squares - 2.0 * rho / count;
        Self { rho, projected, expected_squares, expected_ratio }
    }
}
