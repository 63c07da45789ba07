//! From a suspect fit to the one beside its burr.

use super::accounts::find_burr;
use super::basis::label_by_nearest;
use crate::error::Result;
use crate::geometry::cloud::Cloud;
use crate::geometry::fit::fit_from;
use crate::geometry::result::{Fit, NO_SAY};
use crate::geometry::search::{settle, thinned};
use crate::geometry::shapes::{AnyShape, with_shape};
use crate::geometry::structure::{BAND, is_structured};
use crate::runtime::simd::*;
use crate::solve::loss::OUTLIER_SCALES;

/// The accounts are compared on at most this many points of a curve, or of a surface, and on no
/// fewer than the next. Chosen by hand.
const SAMPLES: [usize; 2] = [104, 256];
const LEAST_POINTS: usize = 18;
/// Just under a half, so that one of a few such parts lies within any sound majority.
const SOUND_SHARE: f64 = 0.45;
/// Without the burr, the noise level must fall to this share. A depth camera's warp lifts a table's
/// corner like a burr, but left 0.87 in five Kinect scenes.
const QUIETER: f64 = 0.75;

/// The fit to the edge beside such a burr, if there is one.
#[inline]
pub fn shed(fit: &Fit, radius: Option<f64>) -> Result<Option<Fit>> {
    let (points, scale) = (&fit.points, fit.robust_scale);
    let is_suspect = fit.shape.kind().codimension() == 1
        && points.len() >= LEAST_POINTS
        && scale > fit.options.min_scale.max(fit.shape.resolution())
        && vectorized!(simd => with_shape!(&fit.shape, shape => is_structured(simd, shape, points, scale)));
    if is_suspect { beside_burr(fit, radius) } else { Ok(None) }
}

fn beside_burr(fit: &Fit, radius: Option<f64>) -> Result<Option<Fit>> {
    let (points, scale) = (&fit.points, fit.robust_scale);
    let sample = thinned(&points.by_weight(fit.prior.as_deref()), SAMPLES[points.dimension() - 2]);
    let within = |shape: &AnyShape, bar: f64| {
        let distances = shape.distances(&sample);
        (0..sample.len()).filter(|&row| distances[row].abs() < bar).collect::<Vec<_>>()
    };
    let (near, half) = (within(&fit.shape, BAND * scale), sample.len() / 2);
    if near.len() < LEAST_POINTS.max(half + 1) {
        return Ok(None);
    }
    let (near, least) = (sample.subset(&near), (SOUND_SHARE * sample.len() as f64) as usize);
    let Some(burr) = vectorized!(simd => find_burr(simd, &fit.shape, &near, least)) else {
        return Ok(None);
    };
    let sound = near.subset(&(0..near.len()).filter(|&row| burr[row] == 0.0).collect::<Vec<_>>());
    let range = [fit.options.min_scale, f64::MAX];
    let found =
        settle(&Cloud { points: sound, radius }, None, fit.shape, scale, range)?.filter(|found| {
            found.scale < QUIETER * scale
                && within(&found.model, OUTLIER_SCALES * found.scale).len() > half
        });
    let Some(found) = found else { return Ok(None) };

    // The burr's foot lies within the cutoff, and would draw the fit back up.
    let labels = vectorized!(simd => label_by_nearest(simd, points, &near, &burr));
    let weight = |(row, distance): (usize, f64)| {
        let is_foot = labels[row] > 0.0 && distance.abs() < BAND * found.scale;
        fit.prior_of(row) * if is_foot { NO_SAY } else { 1.0 }
    };
    let prior = found.model.distances(points).into_iter().enumerate().map(weight).collect();
    fit_from(found, Cloud { points: points.clone(), radius }, Some(prior), fit.options)
}
