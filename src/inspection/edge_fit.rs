//! The fit to an edge's points, which keeps the part's own form and sheds its burrs.
//!
//! Calipers are far more precise than parts are made. Left to estimate the noise, a robust fit would
//! discard a part's own lobes as outliers and measure the wrong diameter. So the noise level gets a
//! floor, in pixels.

use super::steps::Stretches;
use crate::error::Result;
use crate::geometry::{Fit, Points, ShapeKind, fit};
use crate::solve::irls::Options;
use crate::solve::loss::Loss;

/// Points beyond 4.685 times this, 1.9 px, are outliers.
const FLOOR: f64 = 0.4;
const RAISED_FLOOR: f64 = 0.6;
/// A slope takes at least this share of the points, and this many.
const SLOPE_SHARE: f64 = 0.04;
const SLOPE_POINTS: f64 = 8.0;

/// Fits points that lie in order along an edge, `span` of them to a caliper's width and blur.
///
/// The caller's `min_scale` replaces the floor.
pub fn fit_edge(
    kind: ShapeKind,
    points: Points,
    options: Options,
    min_scale: Option<f64>,
    (span, is_closed): (usize, bool),
) -> Result<Fit> {
    let whole = fit_floored(kind, points, options, min_scale)?;
    if options.loss != Loss::Tukey
        || options.scale.is_some()
        || min_scale.is_some_and(|floor| floor > RAISED_FLOOR)
    {
        return Ok(whole);
    }
    let residuals = whole.residuals();
    let stretches = Stretches::new(&residuals, span, is_closed);
    let Some(mut surface) = stretches.main_surface() else { return Ok(whole) };
    // What is left is continuous, so more of its departures can safely count as form.
    let options = Options { min_scale: min_scale.unwrap_or(RAISED_FLOOR), ..options };
    let screened = fit(kind, whole.points.clone(), Some(&surface), options).and_then(|main| {
        stretches.complete(&mut surface, &main.residuals());
        fit(kind, main.points, Some(&surface), options)
    });
    // Half of an edge may determine no shape, where the whole did.
    Ok(screened.map_or(whole, |fit| Fit { is_screened: true, ..fit }))
}

/// Fits under the caller's `min_scale`, or else under a floor that suits the points.
pub fn fit_floored(
    kind: ShapeKind,
    points: Points,
    options: Options,
    min_scale: Option<f64>,
) -> Result<Fit> {
    let first =
        fit(kind, points, None, Options { min_scale: min_scale.unwrap_or(FLOOR), ..options })?;
    let is_free = min_scale.is_none() && options.scale.is_none() && options.loss == Loss::Tukey;
    if is_free && first.scale() < RAISED_FLOOR && cuts_through_form(&first) {
        return fit(kind, first.points, None, Options { min_scale: RAISED_FLOOR, ..options });
    }
    Ok(first)
}

/// Whether the fit has shed a low, gentle lobe rather than a burr.
///
/// An edge steps up onto a burr, and leaves few points on the way. A lobe rises slowly, so many
/// points lie just inside the cutoff, and most of those outside lie just outside.
fn cuts_through_form(fit: &Fit) -> bool {
    let (residuals, cutoff) = (fit.residuals(), fit.cutoff());
    let beyond =
        |cutoffs: f64| residuals.iter().filter(|r| r.abs() > cutoffs * cutoff).count() as f64;
    let (outliers, far) = (beyond(1.0), beyond(1.5));
    let on_the_slope = beyond(0.5) - outliers;
    let needed = (SLOPE_SHARE * residuals.len() as f64).max(SLOPE_POINTS).max(outliers / 3.0);
    on_the_slope >= needed && far <= outliers / 2.0
}
