//! The fit that users call: to whatever a sensor wrote, with a second thought about the result.

use super::cloud::Cloud;
use super::fit::{fit_with_prior, prior_of};
use super::points::Points;
use super::result::Fit;
use super::shapes::ShapeKind;
use super::usable::{NanPolicy, repeated_point, usable_rows};
use super::{majority, staircase};
use crate::error::{Error, Result};
use crate::solve::irls::Options;
use crate::solve::loss::Loss;

/// What the caller asks of a fit.
#[derive(Clone, Copy)]
pub struct Request {
    pub options: Options,
    pub radius: Option<f64>,
    pub nan_policy: NanPolicy,
}

/// Fits the usable rows. The result covers all rows, and gives the others no weight.
pub fn fit_scan(
    kind: ShapeKind,
    points: Points,
    weights: Option<&[f64]>,
    Request { options, radius, nan_policy }: Request,
) -> Result<Fit> {
    let prior = prior_of(&points, weights)?;
    let block = (options.loss == Loss::Tukey).then(|| repeated_point(&points)).flatten();
    if points.is_complete() && block.is_none() {
        return fit_usable(kind, Cloud { points, radius }, prior, options);
    }
    let rows = usable_rows(&points, prior.as_deref(), block, nan_policy)?;
    let cloud = Cloud { points: points.subset(&rows), radius };
    let prior = prior.map(|prior| rows.iter().map(|&row| prior[row]).collect());
    fit_usable(kind, cloud, prior, options)?.spread_over(points, &rows)
}

/// Only Tukey's loss with a free scale claims to find a majority, so only it is questioned.
#[inline]
fn fit_usable(
    kind: ShapeKind,
    cloud: Cloud,
    prior: Option<Vec<f64>>,
    options: Options,
) -> Result<Fit> {
    if options.loss != Loss::Tukey || options.scale.is_some() {
        return fit_with_prior(kind, cloud, prior, options);
    }
    let mut fit = match fit_with_prior(kind, cloud.clone(), prior.clone(), options) {
        Err(error @ Error::Undetermined(_)) => {
            return majority::minority(kind, cloud, prior, options)?.ok_or(error);
        }
        result => result?,
    };
    if let Some(min_scale) =
        staircase::quantisation_noise(&fit.points, &fit.shape, fit.robust_scale)
    {
        let options = Options { min_scale: min_scale.max(options.min_scale), ..options };
        fit = fit_with_prior(kind, cloud.clone(), prior, options)?;
    }
    majority::confirm(fit, cloud.radius)
}
