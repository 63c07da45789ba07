//! The sandwich covariance of an M-estimate. For a Jacobian J = Q T⁻¹ with orthonormal Q, and noise
//! of correlation matrix C,
//!
//! ```text
//! covariance = variance T (Qᵀ C Q) Tᵀ
//! ```
//!
//! It is widened by Student's t, so that ±1.96 standard errors cover 95%.

use nalgebra::{DMatrix, SMatrix, SVector};

use super::noise::student_widening;
use super::{corners, serial, spatial};
use crate::geometry::result::{Fit, NO_SAY};
use crate::geometry::shape::Differentiable;
use crate::geometry::shapes::{AnyShape, with_shape};
use crate::geometry::vector::Vector;
use crate::solve::loss::Loss;

/// What the losses' tuning constants are set to give on Gaussian noise.
const ROBUST_EFFICIENCY: f64 = 0.95;

/// The points that have a say, in order along a curve.
struct Sample<'a> {
    fit: &'a Fit,
    rows: Vec<usize>,
    weights: Vec<f64>,
    /// Where they lie, on a surface.
    places: Option<Vec<Vector>>,
}

impl Fit {
    /// Of the numbers that the shape's `sensitivity` names; NaN if no point is to spare.
    pub fn covariance(&self) -> DMatrix<f64> {
        let weights = self.robust_weights(&self.residuals());
        let has_say = |&row: &usize| weights[row] * self.prior_of(row) > NO_SAY;
        let mut rows = (0..self.points.len()).filter(has_say).collect();
        let feet = self.shape.feet(&self.points);
        self.shape.sort_along(&mut rows, &feet);
        let is_surface = self.shape.dimension() - self.shape.kind().codimension() == 2;
        let places = is_surface.then(|| rows.iter().map(|&row| feet.get(row)).collect());
        let sample = Sample { fit: self, rows, weights, places };
        let mut covariance = with_shape!(&self.shape, shape => sample.covariance(shape));
        if let AnyShape::Rectangle(rectangle) = &self.shape {
            let profiled =
                corners::radius_variance(rectangle, &self.points, &self.weights(), self.scale());
            if profiled > covariance[(5, 5)] {
                covariance[(5, 5)] = profiled;
            }
        }
        covariance
    }
}

impl Sample<'_> {
    fn covariance<F: Differentiable<K>, const K: usize>(&self, shape: &F) -> DMatrix<f64> {
        let of_side = |side: usize| {
            let (offsets, mut jacobian) = self.fit.shape.linearised(&self.fit.points, side);
            if let Some(held) = F::RADIUS.filter(|_| self.fit.has_known_radius && side == 0) {
                jacobian[held].fill(0.0);
            }
            let local = self.local_covariance::<K>(&offsets, &jacobian, F::CODIMENSION);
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
        offsets: &[f64],
        jacobian: &[Vec<f64>],
        codimension: usize,
    ) -> SMatrix<f64, K, K> {
        let Self { fit, rows, weights, places } = self;
        let root_prior = |row: usize| fit.prior_of(row).sqrt();
        let derivatives =
            |&row: &usize| SVector::from_fn(|column, _| jacobian[column][row] * root_prior(row));
        let mut basis: Vec<SVector<f64, K>> = rows.iter().map(derivatives).collect();
        let to_parameters = orthonormalise(&mut basis);

        let residual = |&row: &usize| root_prior(row) * offsets[row];
        let influence = |row: &usize| weights[*row] * residual(row);
        let influences: Vec<f64> = rows.iter().map(influence).collect();
        let squares: f64 = influences.iter().map(|value| value * value).sum();
        let noise = match places {
            // Weights would roughen a smooth field, and so shorten its range.
            Some(places) => {
                spatial::noise(places, &basis, &rows.iter().map(residual).collect::<Vec<_>>())
            }
            None => serial::noise(&basis, &influences),
        };

        let loss = fit.options.loss;
        let variance = match fit.options.scale {
            Some(scale) if loss == Loss::L2 => scale * scale,
            Some(scale) => scale * scale / ROBUST_EFFICIENCY,
            None if rows.len() <= K => f64::NAN,
            None => {
                squares / noise.expected_squares
                    * (student_widening(noise.freedom) / self.mean_slope(codimension)).powi(2)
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
