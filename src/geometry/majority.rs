//! Whether a fit's inliers are one shape, or parts of a scene that a wide band happens to hold.

use super::cloud::Cloud;
use super::fit::fit_from;
use super::result::Fit;
use super::search::{Wanted, best_shape, settle, thinned};
use super::shapes::ShapeKind;
use super::smooth_burr::shed;
use super::texture::{LEAST_INLIERS, SAMPLE, Texture, inlier_residuals};
use crate::error::{Error, Result};
use crate::solve::irls::Options;

/// A band this thin beside its extent is a shape, whatever its residuals. The thinnest wrong fit
/// among 226 laser profiles was twice as thick.
const THIN: f64 = 0.004;
/// In a scene, this share of the inliers lies on steep structure. Among 226 laser profiles and
/// 16 scans of tables and spheres, wrong fits had at least 0.2, and right ones at most 0.02.
const SCENE_SHARE: f64 = 0.08;
/// An arc is straight if it rises by less than about this many noise levels. Chosen by hand.
const STRAIGHT: f64 = 5.0;
/// A rival must have this share of the noise level. Chosen by hand.
const QUIETER: f64 = 0.6;

/// Keeps a fit to a majority, less any burr that it leans on. Otherwise gives the shape that stands
/// clear, or an error.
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
        return Ok(shed(&fit, radius)?.unwrap_or(fit));
    }
    let points = fit.points.by_weight(fit.prior.as_deref());
    let sample = thinned(&points, SAMPLE);
    let Some(texture) = Texture::of(&fit.shape, scale, min_scale, &sample) else {
        return Ok(shed(&fit, radius)?.unwrap_or(fit));
    };
    let Texture { noise, inliers, steep_share, .. } = texture;
    let is_scene = steep_share > SCENE_SHARE;

    let kind = fit.shape.kind();
    let (cloud, prior) = (|| Cloud { points: fit.points.clone(), radius }, || fit.prior.clone());
    let clear = if is_scene {
        match best_shape(
            Wanted { kinds: &[kind], radii: radius.map(|r| [r; 2]) },
            &points,
            min_scale,
        )? {
            Some(rival) if rival.estimate.scale > QUIETER * scale => return Ok(fit),
            Some(rival) => rival.fit(cloud(), prior(), fit.options)?,
            None => None,
        }
    } else if let beside @ Some(_) = shed(&fit, radius)? {
        beside
    } else if scale > 3.0 * noise && 4 * inliers < 3 * sample.len() {
        // So many outliers widen a median's noise level, which then admits the nearest of them.
        let thin = Cloud { points: thinned(&points, 8 * SAMPLE), radius };
        let tighter = settle(&thin, None, fit.shape, scale, [min_scale, scale])?.filter(|found| {
            found.scale <= QUIETER * scale
                && 2 * inlier_residuals(&found.model, found.scale, &sample).1 > sample.len()
        });
        tighter.map_or(Ok(None), |found| fit_from(found, cloud(), prior(), fit.options))?
    } else {
        None
    };
    if let Some(clear) = clear {
        return Ok(clear);
    }
    // Wide noise must leave the shape recognisable.
    let is_noise = || {
        scale < (0.75 * extent).min(0.25 * fit.shape.radius())
            && texture.is_noise(&fit.shape, scale, &sample)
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
    found.map_or(Ok(None), |found| found.fit(cloud, prior, options))
}
