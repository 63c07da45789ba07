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
//! A [`fit`] finds only the coefficients. Their [`uncertainty`] costs several times as much, and is
//! found on request: from the condensed rows that the fit hands back, or else from the same data.

mod constraints;
mod design;
mod direct;
mod gradient;
mod penalty;
mod spectral;
mod standard;

use ndarray::{Array1, Array2, ArrayD, ArrayViewD, Axis, concatenate};

pub use constraints::Constraints;
pub use spectral::Criterion;

use self::constraints::Eliminated;
use self::design::{Condensed, Design};
use self::direct::Direct;
use self::penalty::Penalty;
use self::spectral::Directions;
use self::standard::{ITERATIVE_ORDER, Standard};
use super::linear::{MAX_FEATURES, Observations, require_no_overflow, scale_rows};
use crate::error::{Result, require_at_most};
use crate::linalg::centered::{Centering, Samples};
use crate::linalg::dense::{apply, product};

/// The caller's choice of `K`.
pub enum Alpha<'a> {
    /// A number, a diagonal or a matrix.
    Given(ArrayViewD<'a, f64>),
    Chosen(Criterion),
}

pub struct Fit {
    /// A column for each target.
    pub coefficients: Array2<f64>,
    pub intercepts: Array1<f64>,
    /// Each target's `K`, as a diagonal or a matrix, if a criterion chose it.
    pub chosen: Vec<ArrayD<f64>>,
    /// The weighted mean of each feature and of each target.
    pub means: [Array1<f64>; 2],
    /// For tall data: a few rows of `X` and `Y` that stand for all, centred and weighted.
    pub condensed: Option<[Array2<f64>; 2]>,
}

pub struct Uncertainty {
    pub coefficients: Array1<f64>,
    /// `C`, where the covariance is `C C'`.
    pub covariance_root: Array2<f64>,
    /// The standard deviation of the noise at unit weight, and its degrees of freedom.
    pub scale: f64,
    pub freedom: f64,
    /// Without a penalty: a column for each change of the coefficients that no row sees.
    pub null_space: Array2<f64>,
}

pub fn fit(observations: &Observations, alpha: Alpha, constraints: Constraints) -> Result<Fit> {
    with_design(observations, constraints, |design, eliminated| {
        let (rows, features) = design.dim();
        let intercepts_for =
            |all: &Array2<f64>| &design.target_means - apply(all.t(), design.means.view());
        let (mut data, mut chosen, mut refined) = (None, Vec::new(), None);
        let mut coefficients = match alpha {
            Alpha::Chosen(criterion) => {
                data = condense_unless(features > rows, design, eliminated)?;
                let standard =
                    Standard::new(design, data.as_ref(), eliminated, design.spreads.clone())?;
                standard.with_operator(|matrix| {
                    let directions = Directions::new(design, data.as_ref(), &standard, matrix)?;
                    let mut penalties =
                        Array2::zeros((directions.strengths.len(), design.targets.ncols()));
                    for (target, mut column) in penalties.columns_mut().into_iter().enumerate() {
                        let (each, penalty) = directions.choose(criterion, target)?;
                        column.assign(&each);
                        chosen.push(penalty.to_alpha(design)?);
                    }
                    directions.solve(&penalties)
                })?
            }
            Alpha::Given(alpha) => {
                let penalty = Penalty::new(alpha, design)?;
                let is_sparse = matches!(observations.samples, Samples::Sparse(_));
                let is_large =
                    is_sparse && features > ITERATIVE_ORDER && eliminated.rows.is_empty();
                if let Some(metric) = penalty.metric().filter(|_| features > rows || is_large) {
                    data = if is_large { None } else { condense_unless(true, design, eliminated)? };
                    Standard::new(design, data.as_ref(), eliminated, metric)?.solve()?
                } else {
                    require_at_most(
                        "the number of features for this alpha",
                        features,
                        MAX_FEATURES,
                    )?;
                    let data = data.insert(design.condensed()?);
                    let direct = Direct::new(design, data, eliminated, &penalty)?;
                    let mut coefficients = direct.solve(data)?;
                    // A penalty's bias dwarfs the last digits of a well-conditioned solve.
                    if !direct.is_well_conditioned || penalty.metric().is_none() {
                        let intercepts = refined.insert(intercepts_for(&coefficients));
                        refine(observations, design, &direct, data, &mut coefficients, intercepts)?;
                    }
                    coefficients
                }
            }
        };
        let intercepts = refined.unwrap_or_else(|| intercepts_for(&coefficients));
        coefficients.columns_mut().into_iter().for_each(|column| eliminated.enforce(column));
        let coefficients = scale_rows(coefficients, &design.units.recip());
        require_no_overflow(coefficients.iter().chain(&intercepts))?;
        for column in coefficients.columns() {
            constraints.require_met(eliminated, column)?;
        }
        let means = [&design.means * &design.units, design.target_means.clone()];
        let condensed = data.filter(|_| rows > features).map(|data| in_given_units(design, data));
        Ok(Fit { coefficients, intercepts, chosen, means, condensed })
    })
}

/// For one target, under `alpha`, or under no penalty at all, even on collinear features.
///
/// The observations may be condensed, and then stand for so many `free_rows`.
pub fn uncertainty(
    observations: &Observations,
    free_rows: usize,
    alpha: Option<Alpha>,
    constraints: Constraints,
) -> Result<Uncertainty> {
    with_design(observations, constraints, |design, eliminated| {
        design.free_rows = free_rows;
        let (design, (rows, features)) = (&*design, design.dim());
        let (mut metric, mut uniform, mut criterion, mut direct) =
            (design.spreads.clone(), 0.0, None, None);
        match alpha {
            None => {}
            Some(Alpha::Chosen(chosen)) => criterion = Some(chosen),
            Some(Alpha::Given(alpha)) => {
                let penalty = Penalty::new(alpha, design)?;
                match penalty.metric() {
                    Some(given) => (metric, uniform) = (given, 1.0),
                    None => direct = Some(penalty),
                }
            }
        }
        let data = condense_unless(features > rows && direct.is_none(), design, eliminated)?;
        let mut null_space = Array2::zeros((features, 0));
        let (coefficients, (root, spent, squares)) = match (direct, &data) {
            (Some(penalty), Some(data)) => {
                let direct = Direct::new(design, data, eliminated, &penalty)?;
                let (coefficients, (root, spent)) =
                    (direct.solve(data)?, direct.covariance_root(data)?);
                // With nothing to hold it back, the fit meets the condensed rows but for rounding.
                let is_free = spent == features as f64;
                let missed = if is_free && rows > features {
                    0.0
                } else {
                    reachable_squares(data, &coefficients)?[0]
                };
                let squares = data.outside[0] + missed;
                (coefficients, (root, spent, squares))
            }
            _ => {
                let standard = Standard::new(design, data.as_ref(), eliminated, metric)?;
                standard.with_operator(|matrix| -> Result<_> {
                    let directions = Directions::new(design, data.as_ref(), &standard, matrix)?;
                    let penalties = match criterion {
                        Some(criterion) => directions.choose(criterion, 0)?.0,
                        None => Array1::from_elem(directions.strengths.len(), uniform),
                    };
                    if criterion.is_none() && uniform == 0.0 && penalties.len() < free_rows {
                        null_space = directions.null_space()?;
                    }
                    let spread = directions.covariance_root(penalties.view())?;
                    Ok((directions.solve(&penalties.insert_axis(Axis(1)))?, spread))
                })?
            }
        };
        let (freedom, factors) = (free_rows as f64 - spent, design.units.recip());
        let noise = if freedom > 0.0 { (squares / freedom).sqrt() } else { f64::NAN };
        Ok(Uncertainty {
            coefficients: coefficients.remove_axis(Axis(1)) * &factors,
            covariance_root: scale_rows(root * noise, &factors),
            scale: noise * design.weight_unit.sqrt(),
            freedom,
            null_space: scale_rows(null_space, &factors),
        })
    })
}

fn with_design<T>(
    observations: &Observations,
    constraints: Constraints,
    work: impl FnOnce(&mut Design, &Eliminated) -> Result<T>,
) -> Result<T> {
    if let Samples::Dense(table) = &observations.samples {
        require_order(table.dim())?;
    }
    observations.validate()?;
    let weights = observations.weights;
    let unit = weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
    let shares = weights.map(|weights| Vec::from_iter(weights.iter().map(|weight| weight / unit)));
    let centering =
        Centering { weights: shares.as_deref(), removes_mean: observations.has_intercept };
    let centered = observations.samples.view().weighted(centering)?;
    let mut design = Design::new(&centered, observations.targets, centering, unit)?;
    let eliminated = constraints.eliminate(design.units.view())?;
    work(&mut design, &eliminated)
}

fn require_order((rows, features): (usize, usize)) -> Result<usize> {
    require_at_most("the lesser of samples and features", rows.min(features), MAX_FEATURES)
}

/// Data that `may_stay` as they are need no copy, unless there are constraints to project out.
fn condense_unless(
    may_stay: bool,
    design: &Design,
    constraints: &Eliminated,
) -> Result<Option<Condensed>> {
    require_order(design.dim())?;
    (!may_stay || !constraints.rows.is_empty()).then(|| design.condensed()).transpose()
}

/// Each target's squared error on the condensed rows.
fn reachable_squares(data: &Condensed, coefficients: &Array2<f64>) -> Result<Array1<f64>> {
    Ok((product(data.features.view(), coefficients.view())? - &data.targets)
        .pow2()
        .sum_axis(Axis(0)))
}

/// Refines the fit against dense samples, and with it the squares that lie outside.
fn refine(
    observations: &Observations,
    design: &Design,
    direct: &Direct,
    data: &mut Condensed,
    coefficients: &mut Array2<f64>,
    intercepts: &mut Array1<f64>,
) -> Result<()> {
    let Samples::Dense(table) = &observations.samples else { return Ok(()) };
    let mut squares = Array1::zeros(intercepts.len());
    for (target, mut column) in coefficients.columns_mut().into_iter().enumerate() {
        let (raw, mut own) = ((table, observations.targets.column(target)), column.to_owned());
        squares[target] = direct.refine(design, raw, &mut own, &mut intercepts[target])?;
        column.assign(&own);
    }
    data.outside = (squares - reachable_squares(data, coefficients)?).mapv(|rest| rest.max(0.0));
    Ok(())
}

/// The condensed rows, and one more that holds the squares outside.
fn in_given_units(design: &Design, data: Condensed) -> [Array2<f64>; 2] {
    let features = data.features * (&design.units * &design.varies);
    let (blank, outside) =
        (Array2::zeros((1, features.ncols())), data.outside.sqrt().insert_axis(Axis(0)));
    [concatenate![Axis(0), features, blank], concatenate![Axis(0), data.targets, outside]]
        .map(|rows| rows * design.weight_unit.sqrt())
}
