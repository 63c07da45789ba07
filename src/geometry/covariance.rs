//! The sandwich covariance of a fitted shape, allowing for noise that is correlated along it.
//!
//! Neighbouring points of a real edge err together, and treating them as independent gives standard
//! errors about three times too small. The noise is taken as AR(1), with correlation matrix
//! C = rho^|i - j| in order along the shape. For a Jacobian J = Q T⁻¹ with orthonormal Q,
//!
//! ```text
//! covariance = variance T (Qᵀ C Q) Tᵀ
//! ```
//!
//! Fitting removes correlation from the residuals, so rho is the value whose *expected* lag-one
//! ratio after fitting equals the observed one. The result is widened by Student's t for the
//! effective number of points, so that ±1.96 standard errors cover 95%.

use nalgebra::{DMatrix, SMatrix, SVector};

use super::result::Fit;
use super::shape::Differentiable;
use super::shapes::with_shape;
use crate::runtime::simd::*;
use crate::solve::loss::Loss;

/// Both bound the search for rho, and were chosen by hand.
const MAX_CORRELATION: f64 = 0.995;
const CORRELATION_STEPS: usize = 12;
/// What the losses' tuning constants are set to give on Gaussian noise.
const ROBUST_EFFICIENCY: f64 = 0.95;

/// The points that have a say, in order along the shape.
struct Sample<'a> {
    fit: &'a Fit,
    rows: Vec<usize>,
    weights: Vec<f64>,
}

impl Fit {
    /// Of the numbers that the shape's `sensitivity` names; NaN if no point is to spare.
    pub fn covariance(&self) -> DMatrix<f64> {
        let weights = self.robust_weights(&self.residuals());
        let has_say = |&row: &usize| weights[row] * self.prior_of(row) > 0.0;
        let mut rows = (0..self.points.len()).filter(has_say).collect();
        self.shape.sort_along(&mut rows, &self.shape.feet(&self.points));
        let sample = Sample { fit: self, rows, weights };
        with_shape!(&self.shape, shape => sample.covariance(shape))
    }
}

impl Sample<'_> {
    fn covariance<F: Differentiable<K>, const K: usize>(&self, shape: &F) -> DMatrix<f64> {
        let of_side = |side: usize| {
            let mut linearised = Vec::with_capacity(padded(self.fit.points.len()));
            vectorized!(simd => for at in self.fit.points.lanes(simd, F::DIMENSION) {
                let (offset, row) = shape.jacobian(at, side);
                let of_lane = |lane| (offset[lane], SVector::from(row.map(|column| column[lane])));
                linearised.extend((0..LANES).map(of_lane));
            });
            if let Some(held) = F::RADIUS.filter(|_| self.fit.has_known_radius && side == 0) {
                linearised.iter_mut().for_each(|(_, row)| row[held] = 0.0);
            }
            let local = self.local_covariance::<K>(&linearised, F::CODIMENSION);
            let columns = shape.sensitivity(side);
            let effect = DMatrix::from_vec(columns[0].len(), K, columns.concat());
            &effect * DMatrix::from_column_slice(K, K, local.as_slice()) * effect.transpose()
        };
        let total = (1..F::CODIMENSION).fold(of_side(0), |total, side| total + of_side(side));
        0.5 * (total.transpose() + total)
    }

    /// For parameters by which each point has this offset and these derivatives.
    fn local_covariance<const K: usize>(
        &self,
        linearised: &[(f64, SVector<f64, K>)],
        codimension: usize,
    ) -> SMatrix<f64, K, K> {
        let Self { fit, rows, weights } = self;
        let root_prior = |row: usize| fit.prior_of(row).sqrt();
        let mut basis: Vec<_> =
            rows.iter().map(|&row| linearised[row].1 * root_prior(row)).collect();
        let to_parameters = orthonormalise(&mut basis);

        let influence = |&row: &usize| root_prior(row) * weights[row] * linearised[row].0;
        let influences: Vec<f64> = rows.iter().map(influence).collect();
        let squares: f64 = influences.iter().map(|value| value * value).sum();
        let lagged: f64 = influences.windows(2).map(|pair| pair[0] * pair[1]).sum();
        let observed = if squares > 0.0 && rows.len() > K + 2 { lagged / squares } else { -1.0 };
        let noise = Noise::matching(&basis, observed);

        let loss = fit.options.loss;
        let variance = match fit.options.scale {
            Some(scale) if loss == Loss::L2 => scale * scale,
            Some(scale) => scale * scale / ROBUST_EFFICIENCY,
            None if rows.len() <= K => f64::NAN,
            None => {
                let count = rows.len() as f64;
                // A large rho is itself uncertain. The cost of that was set by simulation.
                let effective = (count - K as f64) * (1.0 - noise.rho) / (1.0 + noise.rho);
                let freedom = effective / (1.0 + 3.0 * noise.rho);
                squares / noise.expected_squares
                    * (student_widening(freedom) / self.mean_slope(codimension)).powi(2)
            }
        };
        to_parameters * noise.projected * to_parameters.transpose() * variance
    }

    /// How strongly the fit follows a point, on average: the divisor of an M-estimator's sandwich.
    fn mean_slope(&self, codimension: usize) -> f64 {
        let slope = |&row: &usize| {
            let weight = self.weights[row];
            let radial = self.fit.options.loss.influence_slope(weight);
            // A point beside a curve in space can also move around it, at constant weight.
            if codimension == 2 { radial.midpoint(weight) } else { radial }
        };
        self.rows.iter().map(slope).sum::<f64>() / self.rows.len() as f64
    }
}

/// What AR(1) noise of unit variance does to a fit.
struct Noise<const K: usize> {
    rho: f64,
    /// Qᵀ C Q.
    projected: SMatrix<f64, K, K>,
    /// The expected sum of squared residuals.
    expected_squares: f64,
    /// The expected lag-one ratio of the residuals.
    expected_ratio: f64,
}

impl<const K: usize> Noise<K> {
    fn matching(basis: &[SVector<f64, K>], observed_ratio: f64) -> Self {
        let count = basis.len() as f64;
        // Beyond this, fewer than about two independent points would remain.
        let most = (1.0 - 4.0 / count).clamp(0.0, MAX_CORRELATION);
        let mut noise = Self::new(basis, observed_ratio.clamp(0.0, most));
        for _ in 0..CORRELATION_STEPS {
            let rho = (noise.rho + observed_ratio - noise.expected_ratio).clamp(0.0, most);
            if rho.is_nan() || (rho - noise.rho).abs() < 0.01 * (1.0 - rho) {
                break;
            }
            noise = Self::new(basis, rho);
        }
        noise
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

/// Gram-Schmidt on the columns of `rows`. Returns the matrix that was applied to them.
///
/// A short arc's columns are so nearly parallel that their normal equations would lose every digit.
fn orthonormalise<const K: usize>(rows: &mut [SVector<f64, K>]) -> SMatrix<f64, K, K> {
    let mut applied = SMatrix::<f64, K, K>::identity();
    for column in 0..K {
        let overlaps: SVector<f64, K> = rows.iter().map(|row| row * row[column]).sum();
        if overlaps[column] == 0.0 {
            // A parameter that is held, or that moves no point, has no error.
            applied.fill_column(column, 0.0);
            continue;
        }
        let mut remove = overlaps / overlaps[column];
        remove.rows_mut(0, column + 1).fill(0.0);
        let mut keep = SVector::repeat(1.0);
        keep[column] = overlaps[column].sqrt().recip();
        rows.iter_mut().for_each(|row| *row = (*row - remove * row[column]).component_mul(&keep));
        applied =
            (applied - applied.column(column) * remove.transpose()) * SMatrix::from_diagonal(&keep);
    }
    applied
}

/// Student's 97.5% point over the Gaussian one, by Fisher's expansion in 1 / `freedom`.
fn student_widening(freedom: f64) -> f64 {
    let inverse = freedom.max(1.0).recip();
    1.0 + inverse * (1.2104 + inverse * (1.4401 + inverse * (1.3040 + inverse * 0.8110)))
}
