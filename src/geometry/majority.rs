//! Whether a fit's inliers are one shape, or parts of a scene that a wide band happens to hold.
//!
//! About a true shape, residuals are noise, which differs from each point to its neighbour, or they
//! are form, which changes gently. A wrong shape cuts steeply through smooth structures.

use super::cloud::Cloud;
use super::fit::fit_from;
use super::points::Points;
use super::result::Fit;
use super::search::{Wanted, best_shape, settle, thinned};
use super::shapes::{AnyShape, ShapeKind};
use super::vector::GOLDEN_SHARE;
use crate::error::{Error, Result};
use crate::runtime::simd::*;
use crate::solve::irls::Options;
use crate::solve::loss::OUTLIER_SCALES;
use crate::solve::order::middle;

/// A band this thin beside its extent is a shape, whatever its residuals. The thinnest wrong fit
/// among 226 laser profiles was twice as thick.
const THIN: f64 = 0.004;
/// The test looks at this many points, from this many of them, and needs this many inliers.
/// Chosen by hand.
const SAMPLE: usize = 512;
const PROBES: usize = 64;
const LEAST_INLIERS: usize = 32;
/// The sine of the steepest slope that counts as form: 45 degrees.
const STEEP: f64 = 0.7;
/// In a scene, this share of the inliers lies on steeper structure. Among 226 laser profiles and
/// 16 scans of tables and spheres, wrong fits had at least 0.2, and right ones at most 0.02.
const SCENE_SHARE: f64 = 0.08;
/// An arc is straight if it rises by less than about this many noise levels. Chosen by hand.
const STRAIGHT: f64 = 5.0;
/// A rival must have this share of the noise level. Chosen by hand.
const QUIETER: f64 = 0.6;

/// Passes a fit to a majority through. Otherwise gives the shape that stands clear, or an error.
pub fn confirm(fit: Fit, radius: Option<f64>) -> Result<Fit> {
    let (scale, extent, min_scale) = (fit.robust_scale, fit.shape.extent(), fit.options.min_scale);
    // A vast circle along a floor has its majority, but shows no curvature.
    let is_straight = extent * extent < STRAIGHT * scale * fit.shape.radius();
    if is_straight
        && !fit.shape.kind().is_flat()
        && radius.is_none()
        && fit.inliers().contains(&false)
    {
        let cloud = Cloud::from(fit.points.clone());
        if let Some(clear) = minority(fit.shape.kind(), cloud, fit.prior.clone(), fit.options)? {
            return Ok(clear);
        }
    }
    if scale <= (THIN * extent).max(min_scale) || fit.points.len() < LEAST_INLIERS {
        return Ok(fit);
    }
    let points = fit.points.by_weight(fit.prior.as_deref());
    let sample = thinned(&points, SAMPLE);
    let (residuals, inliers) = inlier_residuals(&fit.shape, scale, &sample);
    if inliers < LEAST_INLIERS {
        return Ok(fit);
    }
    let views = probe(&sample, &residuals, scale);
    let noise = noise_between(&views).max(min_scale);
    let steep = views.iter().filter(|view| view.steepest > (6.0 * noise).max(0.5 * scale)).count();
    let is_scene = steep as f64 > SCENE_SHARE * views.len() as f64;

    let kind = fit.shape.kind();
    let rival = if is_scene {
        best_shape(Wanted { kinds: &[kind], radii: radius.map(|r| [r; 2]) }, &points, min_scale)?
    } else if scale > 3.0 * noise && 4 * inliers < 3 * sample.len() {
        // So many outliers widen a median's noise level, which then admits the nearest of them.
        let cloud = Cloud { points: thinned(&points, 8 * SAMPLE), radius };
        let tighter = settle(&cloud, None, fit.shape, scale, [min_scale, scale])?;
        tighter.filter(|found| {
            2 * inlier_residuals(&found.model, found.scale, &sample).1 > sample.len()
        })
    } else {
        None
    };
    if let Some(rival) = rival {
        if rival.scale > QUIETER * scale {
            return Ok(fit);
        }
        let cloud = Cloud { points: fit.points.clone(), radius };
        if let Some(clear) = fit_from(rival, cloud, fit.prior.clone(), fit.options)? {
            return Ok(clear);
        }
    }
    // Noise that is wide beside the points' spacing also looks steep. But it is unrelated between
    // points that are neighbours along the shape, and leaves the shape recognisable.
    let is_noise = || {
        scale < (0.75 * extent).min(0.25 * fit.shape.radius())
            && noise_between(&probe(&fit.shape.feet(&sample), &residuals, scale)) > QUIETER * scale
    };
    if !is_scene || is_noise() {
        return Ok(fit);
    }
    Err(Error::undetermined(format!(
        "no {} holds a majority of the points, and none stands clear of the rest: crop the points, \
         or give their noise level as `scale`",
        kind.name()
    )))
}

/// The shape that stands clear, where the majority determines none: an exact floor, for a circle.
pub fn minority(
    kind: ShapeKind,
    cloud: Cloud,
    prior: Option<Vec<f64>>,
    options: Options,
) -> Result<Option<Fit>> {
    let points = cloud.points.by_weight(prior.as_deref());
    if points.len() < LEAST_INLIERS {
        return Ok(None);
    }
    let wanted = Wanted { kinds: &[kind], radii: cloud.radius.map(|radius| [radius; 2]) };
    let found = best_shape(wanted, &points, options.min_scale)?;
    found.map_or(Ok(None), |found| fit_from(found, cloud, prior, options))
}

/// Padded residuals, with NaN for each outlier, and the number of the others.
fn inlier_residuals(shape: &AnyShape, scale: f64, points: &Points) -> (Vec<f64>, usize) {
    let (mut residuals, mut inliers) = (shape.distances(points), 0);
    for residual in &mut residuals {
        let is_inlier = residual.abs() < OUTLIER_SCALES * scale;
        (*residual, inliers) =
            (if is_inlier { *residual } else { f64::NAN }, inliers + usize::from(is_inlier));
    }
    residuals.resize(padded(points.len()), f64::NAN);
    (residuals, inliers)
}

/// What one point sees of the others' residuals.
struct View {
    /// How its nearest neighbour's differs.
    to_nearest: f64,
    /// The greatest difference to any point that lies steeply above or below it.
    steepest: f64,
}

/// The median difference of two unit Gaussians is 0.954.
fn noise_between(views: &[View]) -> f64 {
    middle(views.iter().map(|view| view.to_nearest).collect()) / 0.954
}

/// Views from inliers all over the list. Outliers have NaN for a residual.
///
/// It stops early once the neighbours show that the residuals are just noise, as they mostly are.
fn probe(points: &Points, residuals: &[f64], scale: f64) -> Vec<View> {
    let rows: Vec<_> = (0..points.len()).filter(|&row| !residuals[row].is_nan()).collect();
    let (mut views, mut noisy) = (Vec::with_capacity(PROBES), 0);
    for index in 0..PROBES {
        let row = rows[((index as f64 * GOLDEN_SHARE).fract() * rows.len() as f64) as usize];
        let view = vectorized!(simd => view_from(simd, points, residuals, row));
        noisy += usize::from(view.to_nearest > 0.5 * scale);
        views.push(view);
        if 2 * noisy >= views.len() + 4 {
            break;
        }
    }
    views
}

#[inline(always)]
fn view_from<S: Simd>(simd: S, points: &Points, residuals: &[f64], row: usize) -> View {
    let (origin, zero) = (points.get(row), f64x8::splat(simd, 0.0));
    let (mut nearest, mut to_nearest, mut steepest) = (zero + f64::INFINITY, zero, zero);
    for (at, others) in points.lanes(simd, points.dimension()).zip(blocks(residuals)) {
        let square = at.relative_to(&origin).norm_squared();
        let rise = (f64x8::load_array_ref(simd, others) - residuals[row]).abs();
        let is_nearer = square.simd_gt(0.0) & square.simd_lt(nearest) & rise.simd_ge(0.0);
        (nearest, to_nearest) =
            (is_nearer.select(square, nearest), is_nearer.select(rise, to_nearest));
        steepest = steepest.max((rise * rise).simd_gt(square * (STEEP * STEEP)).select(rise, zero));
    }
    let to_nearest = nearest.simd_eq(nearest.reduce_min()).select(to_nearest, zero).reduce_max();
    View { to_nearest, steepest: steepest.reduce_max() }
}
