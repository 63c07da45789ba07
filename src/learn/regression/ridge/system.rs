//! The solution of a factored problem, with iterative refinement.
//!
//! The Newton step is repeated with a gradient summed in doubled precision from the raw
//! observations, which wins back the digits that centring and factoring lose.

use ndarray::{Array1, Array2, s};

use super::design::Design;
use super::gradient::Gradient;
use super::penalty::Penalty;
use crate::error::Result;
use crate::learn::regression::linear::{Estimate, scale_rows};
use crate::linalg::dense::apply;

/// Each refinement gains as many digits as the first solve kept, so this many are never needed.
const MAX_REFINEMENTS: usize = 8;
/// After a correction this small, the next would be lost in rounding.
const REFINED: f64 = 1e-12;

/// The factored problem, in working units.
pub struct System {
    pub penalty: Penalty,
    /// Feasible coefficients.
    pub start: Array1<f64>,
    /// `F`, with `F F' = M` wherever the gradient can point.
    pub inverse_root: Array2<f64>,
    /// `C`, with `C C' = M X'W X M`.
    pub covariance_root: Array2<f64>,
    /// `n - 2 tr H + tr H^2`.
    pub residual_freedom: f64,
}

impl System {
    /// The coefficients, the intercept and the weighted sum of squared residuals.
    pub fn solve(&self, design: &Design, reduced: &Array2<f64>) -> Result<(Array1<f64>, f64, f64)> {
        let (features, target) = (reduced.slice(s![.., ..-1]), reduced.slice(s![.., -1]));
        let residual = &target - apply(features, self.start.view());
        let first = self.step(&self.start, apply(features.t(), residual.view()));
        let mut coefficients = first + &self.start;
        let means = design.means.slice(s![..-1]);
        let mut intercept = design.means[design.features()] - means.dot(&coefficients);

        let (mut squares, mut last_size) = (f64::NAN, f64::INFINITY);
        for _ in 0..MAX_REFINEMENTS {
            let gradient = Gradient::at(design, coefficients.view(), intercept)?;
            let step = self.step(&coefficients, gradient.features);
            let size = step.dot(&step).sqrt();
            squares = gradient.squares;
            coefficients += &step;
            if design.observations.has_intercept {
                intercept += gradient.intercept / design.total_weight - means.dot(&step);
            }
            if size <= REFINED * coefficients.dot(&coefficients).sqrt() || size > last_size / 2.0 {
                break;
            }
            last_size = size;
        }
        Ok((coefficients, intercept, squares))
    }

    /// The Newton step from `coefficients`, at which the residuals have these `moments`.
    fn step(&self, coefficients: &Array1<f64>, moments: Array1<f64>) -> Array1<f64> {
        let gradient = moments - self.penalty.times(coefficients.view());
        apply(self.inverse_root.view(), apply(self.inverse_root.t(), gradient.view()).view())
    }

    /// Returns to the caller's units.
    pub fn estimate(
        self,
        design: &Design,
        coefficients: Array1<f64>,
        intercept: f64,
        squares: f64,
    ) -> Estimate {
        let target_unit = design.units[design.features()];
        let units = target_unit / &design.units.slice(s![..-1]);
        let freedom = if self.residual_freedom > 0.0 { self.residual_freedom } else { f64::NAN };
        let noise = (squares / freedom).sqrt();
        let tilt = apply(self.covariance_root.t(), design.means.slice(s![..-1]));
        let level = f64::from(design.observations.has_intercept) / design.total_weight;
        Estimate {
            coefficients: coefficients * &units,
            intercept: intercept * target_unit,
            covariance_root: scale_rows(self.covariance_root, &(units * noise)),
            intercept_error: noise * target_unit * (level + tilt.dot(&tilt)).sqrt(),
            scale: noise * target_unit * design.weight_unit.sqrt(),
        }
    }
}
