//! From points to a fit: the checks, the start and the loop, alike for every shape.

use super::lattice;
use super::points::Points;
use super::result::Fit;
use super::shape::{Shape, Support};
use super::shapes::{AnyShape, ShapeKind, with_type};
use super::spread::{Spread, VARIANCE_RESOLUTION};
use super::vector::Vector;
use crate::error::{Error, Result, require_weights};
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::consensus::{LeastMedian, subsets_needed};
use crate::solve::irls::{MEstimate, Options, Problem};
use crate::solve::loss::Loss;

/// The least share of inliers that a median allows. The number of subsets follows from it.
const BREAKDOWN_SHARE: f64 = 0.5;
/// The accepted chance that no subset is free of outliers. Near breakdown it must be far smaller,
/// because few clean subsets are also well spread. These were set by simulating burrs.
const USUAL_RISK: f64 = 3e-6;
const BREAKDOWN_RISK: f64 = 1e-24;
const BREAKDOWN_FINALISTS: usize = 8;
/// Hypotheses are scored on at most this many points. Chosen by hand, as are the next two.
const SAMPLE: usize = 1024;
/// Among fewer points, the first search has tried most subsets.
const LEAST_TO_SEARCH_AGAIN: usize = 32;
/// A fit whose noise level grows by this factor has drifted from one structure towards another.
const DRIFT: f64 = 1.5;

/// Fits a shape of this `kind` to points of its dimension.
pub fn fit(
    kind: ShapeKind,
    points: Points,
    weights: Option<&[f64]>,
    options: Options,
) -> Result<Fit> {
    if points.is_empty() {
        return Err(Error::invalid("points", "must not be empty"));
    }
    let prior = weights.map(|weights| normalised(weights, points.len())).transpose()?;
    vectorized!(simd => with_type!(kind, F => fit_shape::<_, F>(simd, kind, points, prior, options)))
}

fn normalised(weights: &[f64], count: usize) -> Result<Vec<f64>> {
    require_weights("weights", weights, count)?;
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    Ok(weights.iter().map(|weight| weight / heaviest).collect())
}

#[simd]
fn fit_shape<S: Simd, F: Shape + Into<AnyShape>>(
    simd: S,
    kind: ShapeKind,
    points: Points,
    prior: Option<Vec<f64>>,
    mut options: Options,
) -> Result<Fit> {
    let counted = points.weighing(prior.as_deref());
    let distinct = count_distinct(counted.clone(), F::MINIMAL + 2);
    if distinct < F::MINIMAL {
        let (shape, needed) = (kind.a_name(), F::MINIMAL);
        let cause = format!("too few distinct points: {shape} needs {needed}, not {distinct}");
        return Err(Error::undetermined(cause));
    }
    if options.loss != Loss::L2 && options.scale.is_none() {
        options.min_scale =
            options.min_scale.max(lattice::quantisation_noise(&points, prior.as_deref()));
    }

    let mut problem = Problem::<F>::new(&points, prior.as_deref());
    let estimate = solve(simd, &mut problem, options, distinct > F::MINIMAL)?;
    let extent = require_spread::<S, F>(simd, kind, &points, problem.weights(), counted.clone())?;
    let estimate = estimate.ok_or_else(|| {
        let hint = if options.scale.is_some() { "; is `scale` too small?" } else { "" };
        Error::undetermined(format!("the points do not determine {}{hint}", kind.a_name()))
    })?;
    let support = || count_distinct(points.weighing(Some(problem.weights())), F::MINIMAL + 1);
    if options.loss == Loss::Tukey && distinct > F::MINIMAL + 1 && support() <= F::MINIMAL {
        let cause = match options.scale {
            Some(_) => "`scale` is too small",
            None => "most of them coincide",
        };
        return Err(Error::undetermined(format!(
            "the points do not determine {}: {cause}",
            kind.a_name()
        )));
    }
    drop(problem);

    let [first, last] = [counted.clone().next(), counted.clone().next_back()];
    let chord = last.unwrap_or_default() - first.unwrap_or_default();
    drop(counted);
    let MEstimate { model, scale, steps, termination, .. } = estimate;
    let shape = model.finish(&Support { chord, extent })?.into();
    Ok(Fit {
        shape,
        points,
        prior,
        is_screened: false,
        options,
        robust_scale: scale,
        steps,
        termination,
    })
}

#[inline(always)]
fn search<F: Shape>(risk: f64, finalists: usize) -> LeastMedian {
    let subsets = subsets_needed(BREAKDOWN_SHARE, F::MINIMAL, risk);
    LeastMedian { subsets, finalists, concentration_steps: 2, sample: SAMPLE }
}

#[inline(always)]
fn solve<S: Simd, F: Shape>(
    simd: S,
    problem: &mut Problem<F>,
    options: Options,
    has_spare_points: bool,
) -> Result<Option<MEstimate<F>>> {
    if options.loss == Loss::Tukey
        && has_spare_points
        && let Some(start) = search::<F>(USUAL_RISK, F::FINALISTS).run(simd, problem, &[])?
    {
        let first = problem.solve(simd, start, options)?;
        let rows = problem.data.len();
        let is_near_breakdown = |found: &MEstimate<F>| {
            3 * problem.outlier_count() > rows || found.scale > DRIFT * found.first_scale
        };
        if first
            .as_ref()
            .is_some_and(|found| rows < LEAST_TO_SEARCH_AGAIN || !is_near_breakdown(found))
        {
            return Ok(first);
        }
        let thorough = search::<F>(BREAKDOWN_RISK, BREAKDOWN_FINALISTS);
        let rivals = first.map(|estimate| estimate.model);
        let start = thorough.run(simd, problem, rivals.as_slice())?;
        return start.map_or(Ok(None), |start| problem.solve(simd, start, options));
    }
    match direct::<S, F>(simd, problem.data, problem.weights()) {
        Some(model) if F::IS_FLAT && options.loss == Loss::L2 => Ok(Some(MEstimate {
            model,
            scale: f64::NAN,
            first_scale: f64::NAN,
            steps: 1,
            termination: Termination::Converged,
        })),
        Some(start) => problem.solve(simd, start, options),
        None => Ok(None),
    }
}

#[simd]
fn direct<S: Simd, F: Shape>(simd: S, points: &Points, weights: &[f64]) -> Option<F> {
    F::direct(simd, points, weights)
}

/// Returns the extent of the weighted points, unless they are too thin for the shape.
#[inline(always)]
fn require_spread<S: Simd, F: Shape>(
    simd: S,
    kind: ShapeKind,
    points: &Points,
    weights: &[f64],
    counted: impl Iterator<Item = Vector> + Clone,
) -> Result<f64> {
    let spread = (F::SPAN > 1).then(
        #[inline(always)]
        || Spread::of(simd, points, F::DIMENSION, weights),
    );
    let Some(spread) = spread.flatten() else { return Ok(f64::NAN) };
    let magnitude = spread.centroid.amax() + spread.extent();
    let is_thin = |axis: usize| {
        let within = |epsilon: f64| spread.variances[axis] <= (epsilon * magnitude).powi(2);
        spread.variances[axis] <= VARIANCE_RESOLUTION * spread.variances[0]
            || (within(f32::EPSILON.into()) && within(lattice::epsilon(counted.clone())))
    };
    let Some(axis) = (0..F::SPAN).find(|&axis| is_thin(axis)) else { return Ok(spread.extent()) };
    let arrangement = ["identical", "collinear", "coplanar"][axis];
    let cause = format!(
        "the points, outliers aside, are {arrangement}: they do not determine {}",
        kind.a_name()
    );
    Err(Error::undetermined(cause))
}

/// The number of distinct points, counted no further than `enough`.
#[inline]
fn count_distinct(points: impl Iterator<Item = Vector>, enough: usize) -> usize {
    let mut seen = Vec::with_capacity(enough);
    for point in points {
        if !seen.contains(&point) {
            seen.push(point);
            if seen.len() == enough {
                break;
            }
        }
    }
    seen.len()
}
