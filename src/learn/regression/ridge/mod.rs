//! Generalised ridge regression under linear constraints.
//!
//! ```text
//! minimise  sum w (y - c - X b)^2 + b'K b   subject to  R b = r
//! ```
//!
//! With `N` a basis of the null space of `R` and `M = N (N'(X'W X + K) N)^-1 N'`, one Newton step
//! from any feasible `b` solves it, and the covariance is `v M X'W X M`. The variance `v` is
//! estimated as `RSS / (n - 2 tr H + tr H^2)`, with `H` the hat matrix. The intercept `c` is free.

mod constraints;
mod design;
mod direct;
mod gradient;
mod penalty;
mod spectral;
mod system;

use ndarray::{Array1, ArrayD, ArrayViewD};

pub use constraints::Constraints;
pub use spectral::Criterion;

use self::design::Design;
use self::penalty::Penalty;
use self::spectral::Directions;
use super::linear::{Estimate, MAX_FEATURES, Observations};
use crate::error::{Result, require_at_most, require_weights};

/// The caller's choice of `K`.
pub enum Alpha<'a> {
    /// A number, a diagonal or a matrix.
    Given(ArrayViewD<'a, f64>),
    Chosen(Criterion),
}

/// Fits the model. Also gives `K`, as a diagonal or a matrix, if a rule chose it.
pub fn fit(
    observations: Observations,
    weights: Option<&[f64]>,
    alpha: Alpha,
    constraints: Constraints,
) -> Result<(Estimate, Option<ArrayD<f64>>)> {
    let (rows, features) = observations.samples.dim();
    require_at_most("the lesser of samples and features", rows.min(features), MAX_FEATURES)?;
    weights.map(|weights| require_weights("sample_weight", weights, rows)).transpose()?;
    let weight_unit = weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
    let shares = weights.map(|weights| Vec::from_iter(weights.iter().map(|w| w / weight_unit)));
    let Observations { samples, target, has_intercept } = observations;
    let observations = Observations { samples: samples.view(), target, has_intercept };
    let design = Design::new(observations, shares.as_deref(), weight_unit)?;
    let eliminated = constraints.eliminate(design.units.view())?;
    let reduced = design.reduced()?;
    let directions = |metric| Directions::new(&design, &reduced, &eliminated, metric);

    let (system, chosen) = match alpha {
        Alpha::Chosen(rule) => {
            let system = directions(design.spreads.clone())?.chosen_by(rule)?;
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
