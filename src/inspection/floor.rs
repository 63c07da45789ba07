//! How far a real edge may depart from its ideal shape and still count as that shape.
//!
//! Calipers are far more precise than parts are made. Left to estimate the noise, a robust fit would
//! discard a part's own lobes as outliers and measure the wrong diameter. So the noise level gets a
//! floor, in pixels.

use crate::error::Result;
use crate::geometry::{Fit, Kind, Points, fit};
use crate::solve::irls::Options;
use crate::solve::loss::Loss;

/// Points beyond 4.685 times this, 1.9 px, are outliers.
const FLOOR: f64 = 0.4;
const RAISED_FLOOR: f64 = 0.6;
/// A slope takes at least this share of the points, and this many.
const SLOPE_SHARE: f64 = 0.04;
const SLOPE_POINTS: f64 = 8.0;

/// Fits edge points under the caller's `min_scale`, or else under a floor that suits them.
pub fn fit_edge(
    kind: Kind,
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
