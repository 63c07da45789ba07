//! Robust linear regression: an M-estimate, by the shared reweighting loop.
//!
//! Huber's loss is convex, and starts from least squares. A loss that rejects rows outright has
//! many minima, and starts from a high-breakdown fit.
//!
//! The covariance is Huber's first form, `k^2 sum(psi^2) / (n - p) / mean(psi')^2 (X'X)^-1` with
//! `k = 1 + p var(psi') / (n mean(psi')^2)`. A loss that rejects rows has `X'W X / mean(w)` in place
//! of `X'X`, or a rejected row far out in `X` would still shrink the errors.

mod design;
mod levels;
mod plane;
mod start;

use ndarray::{Array1, Array2, Axis, s};

use self::design::Design;
use self::plane::{Columns, Plane};
use super::{Estimate, MAX_FEATURES, Observations};
use crate::error::{Error, Result, require_at_most};
use crate::linalg::dense::{apply, product};
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::irls::{Model, Options, Outcome, Problem};
use crate::solve::loss::{Loss, OUTLIER_SCALES};

/// Rounds in which lost levels may be recovered: one can hide another.
const LEVEL_ROUNDS: usize = 4;

pub struct Fit {
    pub estimate: Estimate,
    pub weights: Vec<f64>,
    pub outliers: Vec<bool>,
    /// The number of independent columns, the intercept's among them.
    pub rank: usize,
    pub steps: usize,
    pub converged: bool,
}

/// Where the loop stopped, with padded residuals and weights there.
struct Solution {
    outcome: Outcome<Plane>,
    residuals: Vec<f64>,
    weights: Vec<f64>,
}

pub fn fit(observations: Observations, options: Options) -> Result<Fit> {
    let (rows, features) = observations.samples.dim();
    require_at_most("the number of features", features, MAX_FEATURES)?;
    let too_few = |coefficients: usize| {
        Error::undetermined(format!(
            "{rows} sample(s) cannot show outliers from {coefficients} coefficients: \
             give more samples than coefficients, or use ConstrainedRidge"
        ))
    };
    let sample = start::sample_rows(rows, features);
    let design = Design::new(observations, &sample)?;
    if design.rank() == 0 {
        return Err(Error::undetermined("X is all zeros, and there is no intercept to fit"));
    } else if rows <= design.rank() {
        return Err(too_few(features + usize::from(observations.has_intercept)));
    }
    let data = design.columns()?;
    let solution = vectorized!(simd => solve(simd, &design, &data, &sample, options))?;
    // A refit that was cancelled looks like one that failed.
    checkpoint()?;
    let solution = solution
        .ok_or_else(|| Error::undetermined("the fit overflows double precision: rescale X or y"))?;
    solution.into_fit(&design, &data, options.loss)
}

fn rejects(loss: Loss) -> bool {
    matches!(loss, Loss::Tukey | Loss::HuberSquared)
}

#[simd]
fn solve<S: Simd>(
    simd: S,
    design: &Design,
    data: &Columns,
    sample: &[usize],
    options: Options,
) -> Result<Option<Solution>> {
    let mut problem = Problem::<Plane>::new(data, None);
    let start = match rejects(options.loss) {
        true => start::find(simd, design, data, sample)?,
        false => Plane::level(data).refit(simd, data, problem.weights()),
    };
    let mut solve_from = |start: Option<Plane>| -> Result<Option<Solution>> {
        let Some(start) = start else { return Ok(None) };
        let outcome = problem.solve(simd, start, options)?;
        Ok(outcome.map(|outcome| Solution::new(simd, data, outcome, options.loss)))
    };
    let Some(mut best) = solve_from(start)? else { return Ok(None) };

    let levels = if rejects(options.loss) { levels::find(design) } else { Vec::new() };
    for _ in 0..if levels.is_empty() { 0 } else { LEVEL_ROUNDS } {
        let (mut weights, scale) = (best.weights.clone(), best.outcome.scale);
        if !levels::reassign(&levels, &best.residuals, scale, &mut weights) {
            break;
        }
        match solve_from(best.outcome.model.refit(simd, data, &weights))? {
            Some(rival) if rival.tukey_loss(scale) < best.tukey_loss(scale) => best = rival,
            _ => break,
        }
    }
    Ok(Some(best))
}

impl Solution {
    fn new<S: Simd>(simd: S, data: &Columns, outcome: Outcome<Plane>, loss: Loss) -> Self {
        let rows = Plane::rows(data);
        let (mut residuals, mut weights) = (vec![0.0; padded(rows)], vec![0.0; padded(rows)]);
        outcome.model.residuals(simd, data, &mut residuals);
        residuals[rows..].fill(f64::INFINITY);
        loss.weigh(simd, &residuals, outcome.scale, &mut weights);
        Self { outcome, residuals, weights }
    }

    fn tukey_loss(&self, scale: f64) -> f64 {
        let share = |residual: &f64| (residual / (OUTLIER_SCALES * scale)).powi(2).min(1.0);
        self.residuals.iter().map(|residual| 1.0 - (1.0 - share(residual)).powi(3)).sum()
    }

    /// `C`, with `C C'` the covariance of the working coefficients.
    fn covariance_root(&self, data: &Columns, loss: Loss) -> Result<Array2<f64>> {
        let (rows, rank) = (Plane::rows(data) as f64, data.rank() as f64);
        let (mut influence, mut slope, mut slope_squares, mut weight_sum) = (0.0, 0.0, 0.0, 0.0);
        for (residual, &weight) in self.residuals[..Plane::rows(data)].iter().zip(&self.weights) {
            influence += (weight * residual).powi(2);
            slope += loss.influence_slope(weight) / rows;
            slope_squares += loss.influence_slope(weight).powi(2) / rows;
            weight_sum += weight;
        }
        let correction = 1.0 + rank / rows * (slope_squares / (slope * slope) - 1.0);
        let noise = correction * (influence / (rows - rank)).sqrt() / slope.abs();
        Ok(match rejects(loss) {
            true => data.inverse_root(&self.weights)? * (noise * (weight_sum / rows).sqrt()),
            false => data.inverse_root(&vec![1.0; Plane::rows(data)])? * noise,
        })
    }

    fn into_fit(mut self, design: &Design, data: &Columns, loss: Loss) -> Result<Fit> {
        let (map, features) = (design.to_coefficients()?, design.locations.len());
        let root = product(map.view(), self.covariance_root(data, loss)?.view())?;
        let Outcome { model, scale, steps, converged } = self.outcome;
        let all: Array1<f64> = apply(map.view(), model.coefficients.view());
        let estimate = Estimate {
            intercept: all[features] + design.target_origin(),
            coefficients: all.slice_move(s![..-1]),
            intercept_error: root
                .index_axis(Axis(0), features)
                .fold(0.0, |sum: f64, x| sum.hypot(*x)),
            covariance_root: root.slice_move(s![..-1, ..]),
            scale: scale * design.target_unit(),
        };
        self.weights.truncate(Plane::rows(data));
        let residuals = &self.residuals[..Plane::rows(data)];
        let outliers = residuals.iter().map(|r| r.abs() > OUTLIER_SCALES * scale).collect();
        let (weights, rank) = (self.weights, design.rank());
        Ok(Fit { estimate: estimate.checked()?, weights, outliers, rank, steps, converged })
    }
}
