//! A long burr on a line that fades into the edge, with no step.
//!
//! Its foot widens the median's noise level, and the fit then tilts onto it. The straightest run of
//! the points shows the true noise. Closed shapes are left alone: a lobe looks just like such a burr.

use nalgebra::{Matrix3, Vector3};

use super::cloud::Cloud;
use super::fit::fit_from;
use super::points::Points;
use super::result::Fit;
use super::search::{settle, thinned};
use super::shapes::{AnyShape, Line};
use super::spread::Spread;
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::loss::OUTLIER_SCALES;

/// A burr is suspected if a bow and an S-bend explain this share of the residuals, or this many
/// points' worth if that is more. These and the rest were set by simulating half sines and ramps
/// against clean, wavy, bowed and correlated edges.
const SUSPECT_SHARE: f64 = 0.06;
const SUSPECT_POINTS: f64 = 9.0;
const SAMPLE: usize = 256;
/// The runs wrap round the ends. One of them lies within any sound 53% of the line.
const RUNS: usize = 8;
const RUN_SHARE: f64 = 0.4;
/// The new noise level must be this share of the old one, and of what a parabola leaves.
const QUIETER: f64 = 0.5;
const QUIETER_THAN_BEND: f64 = 0.85;
/// This share of the outliers must lie to one side, and this share well beyond the cutoff.
const ONE_SIDE: f64 = 0.95;
const HIGH: f64 = 0.4;

/// The line along the edge beside such a burr, if there is one; otherwise the same fit.
pub fn shed(fit: Fit) -> Result<Fit> {
    let AnyShape::Line(line) = fit.shape else { return Ok(fit) };
    let is_floored = fit.robust_scale <= fit.options.min_scale.max(fit.shape.resolution());
    if is_floored || !vectorized!(simd => is_bent(simd, &fit, &line)) {
        return Ok(fit);
    }
    let sample = thinned(&fit.points.by_weight(fit.prior.as_deref()), SAMPLE);
    let Some((start, scale)) = straightest_run(&sample, &line) else { return Ok(fit) };
    let bend = scatter_about_parabola(&sample, &line, fit.cutoff());
    let bar = (QUIETER * fit.robust_scale).min(QUIETER_THAN_BEND * bend);
    let range = [fit.options.min_scale, bar];
    if scale > bar {
        return Ok(fit);
    }
    let Some(found) = settle(&sample.clone().into(), None, start.into(), scale, range)? else {
        return Ok(fit);
    };
    let (residuals, cutoff) = (found.model.distances(&sample), OUTLIER_SCALES * found.scale);
    let [above, below] =
        [1.0, -1.0].map(|side| residuals.iter().filter(|&r| side * r > cutoff).count() as f64);
    let share = (above + below) / sample.len() as f64;
    let high = residuals.iter().filter(|r| r.abs() > 1.5 * cutoff).count() as f64;
    if !(0.1..0.5).contains(&share)
        || above.max(below) < ONE_SIDE * (above + below)
        || high < HIGH * (above + below)
    {
        return Ok(fit);
    }
    let cloud = Cloud::from(fit.points.clone());
    Ok(fit_from(found, cloud, fit.prior.clone(), fit.options)?.unwrap_or(fit))
}

/// One pass, over a thousand points at most, spares nearly every fit the rest.
#[inline(always)]
fn is_bent<S: Simd>(simd: S, fit: &Fit, line: &Line<2>) -> bool {
    let (along, stride) = (line.direction / line.extent, 1 + fit.points.len() / 1024);
    let (normal, zero) = (line.normal(), f64x8::splat(simd, 0.0));
    let (mut squares, mut bends) = (zero, [(zero, zero); 2]);
    for at in fit.points.lanes(simd, 2).step_by(stride) {
        let offset = at.relative_to(&line.point);
        let (station, residual) = (offset.dot(&along), offset.dot(&normal));
        let is_inlier = residual.abs().simd_lt(OUTLIER_SCALES * fit.robust_scale);
        let (residual, bow) = (is_inlier.select(residual, zero), station * station - 1.0);
        squares = residual.mul_add(residual, squares);
        // Legendre's polynomials, for stations of unit deviation.
        for ((overlap, norm), bend) in bends.iter_mut().zip([bow, station * (bow - 0.8)]) {
            let bend = is_inlier.select(bend, zero);
            (*overlap, *norm) = (bend.mul_add(residual, *overlap), bend.mul_add(bend, *norm));
        }
    }
    let [(bow, bow_norm), (bend, bend_norm)] = bends;
    let explained = bow.reduce_sum().powi(2) / bow_norm.reduce_sum()
        + bend.reduce_sum().powi(2) / bend_norm.reduce_sum();
    explained > squares.reduce_sum() * SUSPECT_SHARE.max(SUSPECT_POINTS / fit.points.len() as f64)
}

/// The least-squares line of the run that most points lie near, and the least scatter of any run.
fn straightest_run(points: &Points, line: &Line<2>) -> Option<(Line<2>, f64)> {
    let mut rows: Vec<usize> = (0..points.len()).collect();
    AnyShape::from(*line).sort_along(&mut rows, points);
    let run = |index: usize| {
        let mut weights = vec![0.0; padded(rows.len())];
        let members = rows.iter().cycle().skip(index * rows.len() / RUNS);
        members.take((RUN_SHARE * rows.len() as f64) as usize).for_each(|&row| weights[row] = 1.0);
        Spread::weighted(points, &weights)
    };
    let runs: Vec<_> = (0..RUNS).filter_map(run).collect();
    let least = runs.iter().map(|run| run.variances.y).fold(f64::INFINITY, f64::min).max(0.0);
    // A ramp is as straight as the edge, but shorter.
    let along =
        |run: &Spread| Line { point: run.centroid, direction: run.axes.column(0).into(), ..*line };
    let cost = |line: &Line<2>| {
        let distances = AnyShape::from(*line).distances(points);
        distances.iter().map(|distance| (distance * distance).min(9.0 * least)).sum::<f64>()
    };
    let (_, best) = runs
        .iter()
        .map(along)
        .map(|line| (cost(&line), line))
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some((best, least.sqrt().max(AnyShape::from(best).resolution())))
}

/// A bowed edge also has a straight half with all the rest to one side. But a parabola describes it.
fn scatter_about_parabola(points: &Points, line: &Line<2>, cutoff: f64) -> f64 {
    let (mut gram, mut overlaps, mut squares) = (Matrix3::zeros(), Vector3::zeros(), 0.0);
    for offset in points.iter().map(|at| at - line.point) {
        let (station, residual) =
            (offset.dot(&line.direction) / line.extent, offset.dot(&line.normal()));
        if residual.abs() < cutoff {
            let powers = Vector3::new(1.0, station, station * station);
            (gram, overlaps) = (gram + powers * powers.transpose(), overlaps + powers * residual);
            squares += residual * residual;
        }
    }
    let explained =
        gram.cholesky().map_or(squares, |factor| factor.solve(&overlaps).dot(&overlaps));
    ((squares - explained).max(0.0) / gram.m11).sqrt()
}
