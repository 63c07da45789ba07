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
mod leverage;
mod plane;
mod start;

use ndarray::{Array1, Array2, Axis, s};

use self::design::Whitening;
use self::leverage::Leverage;
use self::plane::{Columns, Plane};
use super::linear::{Estimate, MAX_FEATURES, Observations};
use crate::error::{Error, Result, require_at_most};
use crate::linalg::dense::{apply, product};
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::irls::{MEstimate, Model, Options, Problem};
use crate::solve::loss::{Loss, OUTLIER_SCALES, tukey_loss};

/// Rounds in which rows that the start lost may be recovered: one can hide another.
const RECOVERY_ROUNDS: usize = 8;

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
    outcome: MEstimate<Plane>,
    residuals: Vec<f64>,
    weights: Vec<f64>,
    /// The weights for leverage, if there are any. `weights` leaves them out.
    prior: Option<Vec<f64>>,
}

pub fn fit(observations: Observations, options: Options) -> Result<Fit> {
    let (rows, features) = observations.samples.dim();
    require_at_most("the number of features", features, MAX_FEATURES)?;
    let sample = start::sample_rows(rows, features);
    let design = Whitening::new(observations, &sample)?;
    if design.rank() == 0 {
        return Err(Error::undetermined("X is all zeros, and there is no intercept to fit"));
    } else if rows <= design.rank() {
        return Err(Error::undetermined(format!(
            "{rows} sample(s) of {features} feature(s) cannot show which are outliers: \
             give more samples than coefficients, or use ConstrainedRidge"
        )));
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
    design: &Whitening,
    data: &Columns,
    sample: &[usize],
    options: Options,
) -> Result<Option<Solution>> {
    let (start, prior, has_sound_tail) = if rejects(options.loss) {
        let leverage = Leverage::new(design, sample);
        let Some(start) = start::find(simd, &leverage, data)? else { return Ok(None) };
        let prior = leverage.prior(&start.all_residuals(simd, data), start.resolution());
        let has_sound_tail = prior.is_none() && leverage.has_long_tail();
        (Some(start), prior, has_sound_tail)
    } else {
        let mut ones = vec![1.0; Plane::rows(data)];
        ones.resize(padded(ones.len()), 0.0);
        (Plane::level(data).refit(simd, data, &ones), None, false)
    };
    let mut problem = Problem::<Plane>::new(data, prior.as_deref());
    let mut solve_from = |start: Option<Plane>| -> Result<Option<Solution>> {
        let Some(start) = start else { return Ok(None) };
        let outcome = problem.solve(simd, start, options)?;
        Ok(outcome.map(|outcome| Solution::new(simd, data, outcome, options.loss)))
    };
    let Some(mut best) = solve_from(start)? else { return Ok(None) };

    let levels = if rejects(options.loss) { levels::find(design) } else { Vec::new() };
    for _ in 0..RECOVERY_ROUNDS {
        let (mut weights, scale) = (best.weights.clone(), best.outcome.scale);
        let has_changed = levels::reassign(&levels, &best.residuals, scale, &mut weights)
            || (has_sound_tail && leverage::readmit(data, &best.residuals, scale, &mut weights)?);
        if !has_changed {
            break;
        }
        let loss = |solution: &Solution| tukey_loss(simd, &solution.residuals, scale);
        match solve_from(best.outcome.model.refit(simd, data, &weights))? {
            Some(rival) if loss(&rival) < loss(&best) => best = rival,
            _ => break,
        }
    }
    drop(problem);
    Ok(Some(Solution { prior, ..best }))
}

impl Solution {
    fn new<S: Simd>(simd: S, data: &Columns, outcome: MEstimate<Plane>, loss: Loss) -> Self {
        let residuals = outcome.model.all_residuals(simd, data);
        let mut weights = vec![0.0; residuals.len()];
        loss.weigh(simd, &residuals, outcome.scale, &mut weights);
        Self { outcome, residuals, weights, prior: None }
    }

    /// The weight of each row in the fit, and `C`, with `C C'` the working covariance.
    fn weights_and_covariance(
        &self,
        data: &Columns,
        loss: Loss,
    ) -> Result<(Vec<f64>, Array2<f64>)> {
        let mut weights = self.prior.clone().unwrap_or_else(|| vec![1.0; Plane::rows(data)]);
        let unweighted = (!rejects(loss)).then(|| data.inverse_root(&weights)).transpose()?;
        let (rows, rank) = (weights.iter().sum::<f64>(), data.rank() as f64);
        let (mut influence, mut slope, mut slope_squares) = (0.0, 0.0, 0.0);
        for ((prior, residual), &weight) in
            weights.iter_mut().zip(&self.residuals).zip(&self.weights)
        {
            influence += *prior * (weight * residual).powi(2);
            slope += *prior * loss.influence_slope(weight);
            slope_squares += *prior * loss.influence_slope(weight).powi(2);
            *prior *= weight;
        }
        let correction = 1.0 + rank / rows * (rows * slope_squares / (slope * slope) - 1.0);
        let noise = correction * (influence / (rows - rank)).sqrt() * rows / slope.abs();
        let root = match unweighted {
            Some(root) => root,
            None => data.inverse_root(&weights)? * (weights.iter().sum::<f64>() / rows).sqrt(),
        };
        Ok((weights, root * noise))
    }

    fn into_fit(self, design: &Whitening, data: &Columns, loss: Loss) -> Result<Fit> {
        let (map, features) = (design.to_coefficients()?, design.locations.len());
        let (weights, root) = self.weights_and_covariance(data, loss)?;
        let root = product(map.view(), root.view())?;
        let MEstimate { model, scale, steps, termination, .. } = self.outcome;
        let converged = termination == Termination::Converged;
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
        let residuals = &self.residuals[..Plane::rows(data)];
        let outliers = residuals.iter().map(|r| r.abs() > OUTLIER_SCALES * scale).collect();
        let rank = design.rank();
        Ok(Fit { estimate: estimate.checked()?, weights, outliers, rank, steps, converged })
    }
}
