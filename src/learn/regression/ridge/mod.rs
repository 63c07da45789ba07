//! Generalised ridge regression under linear constraints.
//!
//! ```text
//! minimise  sum w (y - c - X b)^2 + b'K b   subject to  R b = r
//! ```
//!
//! With `N` a basis of the null space of `R` and `M = N (N'(X'W X + K) N)^-1 N'`, one Newton step
//! from any feasible `b` solves it, and the covariance is `v M X'W X M`. The variance `v` is
//! estimated as `RSS / (n - 2 tr H + tr H^2)`, with `H` the hat matrix. The intercept `c` is free.
//!
//! The step is repeated with a gradient summed in doubled precision from the raw observations,
//! which wins back the digits that centring and factoring lose.

mod constraints;
mod design;
mod direct;
mod gradient;
mod penalty;
mod spectral;

use ndarray::{Array1, Array2, ArrayD, ArrayViewD, s};

pub use constraints::Constraints;
pub use spectral::Rule;

use self::design::Design;
use self::gradient::Gradient;
use self::penalty::Penalty;
use self::spectral::Directions;
use super::{Estimate, MAX_FEATURES, Observations, scale_rows};
use crate::error::{Result, require_at_most, require_weights};
use crate::linalg::dense::apply;

const MAX_REFINEMENTS: usize = 8;
/// After a correction this small, the next would be lost in rounding.
const REFINED: f64 = 1e-12;

/// The caller's choice of `K`.
pub enum Alpha<'a> {
    /// A number, a diagonal or a matrix.
    Given(ArrayViewD<'a, f64>),
    Chosen(Rule),
}

/// The factored problem, in working units.
struct System {
    penalty: Penalty,
    /// Feasible coefficients.
    start: Array1<f64>,
    /// `F`, with `F F' = M` wherever the gradient can point.
    inverse_root: Array2<f64>,
    /// `C`, with `C C' = M X'W X M`.
    covariance_root: Array2<f64>,
    /// `n - 2 tr H + tr H^2`.
    residual_freedom: f64,
}

/// Fits the model. Also gives `K`, as a diagonal or a matrix, if a rule chose it.
pub fn fit<'a>(
    observations: Observations<'a>,
    weights: Option<&'a [f64]>,
    alpha: Alpha,
    constraints: Constraints,
) -> Result<(Estimate, Option<ArrayD<f64>>)> {
    let (rows, features) = observations.samples.dim();
    require_at_most("the lesser of samples and features", rows.min(features), MAX_FEATURES)?;
    weights.map(|weights| require_weights("sample_weight", weights, rows)).transpose()?;
    let design = Design::new(observations, weights)?;
    let eliminated = constraints.eliminate(design.units.view())?;
    let reduced = design.reduced()?;
    let directions = |metric| Directions::new(&design, &reduced, &eliminated, metric);

    let (system, chosen) = match alpha {
        Alpha::Chosen(rule) => {
            let system = directions(design.spreads(&reduced))?.chosen_by(rule)?;
            let chosen = system.penalty.to_alpha(&design)?;
            (system, Some(chosen))
        }
        Alpha::Given(alpha) => match Penalty::new(alpha, &design)? {
            Penalty::Diagonal(diagonal) if features > rows && suits_wide_solver(&diagonal) => {
                (directions(diagonal.sqrt())?.uniform(1.0), None)
            }
            penalty => (direct::system(&design, &reduced, &eliminated, penalty)?, None),
        },
    };
    let (mut coefficients, intercept, squares) = system.solve(&design, &reduced)?;
    eliminated.enforce(&mut coefficients);
    let estimate = system.estimate(&design, coefficients, intercept, squares).checked()?;
    constraints.require_met(&eliminated, &estimate.coefficients)?;
    Ok((estimate, chosen))
}

/// The wide solver divides each column by the root of its penalty, and must still see them all.
fn suits_wide_solver(diagonal: &Array1<f64>) -> bool {
    const MAX_RANGE: f64 = 1e16;
    let least = diagonal.fold(f64::INFINITY, |least, &entry| least.min(entry));
    least > 1e-100 && diagonal.iter().all(|&entry| entry <= MAX_RANGE * least)
}

impl System {
    /// The coefficients, the intercept and the weighted sum of squared residuals.
    fn solve(&self, design: &Design, reduced: &Array2<f64>) -> Result<(Array1<f64>, f64, f64)> {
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
    fn estimate(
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
