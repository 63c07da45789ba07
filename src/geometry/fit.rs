//! From points to a fit: the checks, the start and the loop, alike for every shape.

use super::ellipse::Ellipse;
use super::figure::{Figure, MAX_MINIMAL};
use super::lattice;
use super::line::Line;
use super::plane::Plane;
use super::points::{Points, Vector};
use super::result::Fit;
use super::round::{Circle, Sphere};
use super::shape::Kind;
use super::spread::{Spread, VARIANCE_RESOLUTION};
use crate::error::{Error, Result, require_weights};
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::consensus::LeastMedian;
use crate::solve::irls::{MEstimate, Options, Problem};
use crate::solve::loss::Loss;

/// Among fewer points, the usual search has tried most subsets.
const LEAST_FOR_SECOND_LOOK: usize = 32;
const DRIFT: f64 = 1.5;

/// Fits a shape of this `kind` to points of one of its dimensions.
pub fn fit(kind: Kind, points: Points, weights: Option<&[f64]>, options: Options) -> Result<Fit> {
    if points.is_empty() {
        return Err(Error::invalid("points", "must not be empty"));
    }
    let prior = weights.map(|weights| normalised(weights, points.len())).transpose()?;
    vectorized!(simd => match (kind, points.dimension()) {
        (Kind::Line, 2) => fit_figure::<_, Line<2>>(simd, points, prior, options),
        (Kind::Line, _) => fit_figure::<_, Line<3>>(simd, points, prior, options),
        (Kind::Circle, _) => fit_figure::<_, Circle>(simd, points, prior, options),
        (Kind::Ellipse, _) => fit_figure::<_, Ellipse>(simd, points, prior, options),
        (Kind::Plane, _) => fit_figure::<_, Plane>(simd, points, prior, options),
        (Kind::Sphere, _) => fit_figure::<_, Sphere>(simd, points, prior, options),
    })
}

fn normalised(weights: &[f64], count: usize) -> Result<Vec<f64>> {
    require_weights("weights", weights, count)?;
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    Ok(weights.iter().map(|weight| weight / heaviest).collect())
}

#[simd]
fn fit_figure<S: Simd, F: Figure>(
    simd: S,
    points: Points,
    prior: Option<Vec<f64>>,
    mut options: Options,
) -> Result<Fit> {
    let counted = points.weighing(prior.as_deref());
    let distinct = count_distinct(counted.clone(), F::MINIMAL + 2);
    if distinct < F::MINIMAL {
        let (shape, needed) = (F::NAME, F::MINIMAL);
        let cause = format!("too few distinct points: {shape} needs {needed}, not {distinct}");
        return Err(Error::undetermined(cause));
    }
    if options.loss != Loss::L2 && options.scale.is_none() {
        options.min_scale =
            options.min_scale.max(lattice::quantisation_noise(&points, prior.as_deref()));
    }

    let mut problem = Problem::<F>::new(&points, prior.as_deref());
    let outcome = solve(simd, &mut problem, options, distinct > F::MINIMAL)?;
    let reach = require_spread::<S, F>(simd, &points, problem.weights(), counted.clone())?;
    let outcome = outcome.ok_or_else(|| {
        let hint = if options.scale.is_some() { "; is `scale` too small?" } else { "" };
        Error::undetermined(format!("the points do not determine {}{hint}", F::NAME))
    })?;
    let support = count_distinct(points.weighing(Some(problem.weights())), F::MINIMAL + 1);
    if support <= F::MINIMAL && distinct > F::MINIMAL + 1 {
        let cause = match options.scale {
            Some(_) => "`scale` is too small",
            None => "most of them coincide",
        };
        return Err(Error::undetermined(format!(
            "the points do not determine {}: {cause}",
            F::NAME
        )));
    }
    drop(problem);

    let ends = [counted.clone().next(), counted.clone().next_back()].map(Option::unwrap_or_default);
    drop(counted);
    let MEstimate { model, scale, steps, termination, .. } = outcome;
    let converged = termination == Termination::Converged;
    let shape = model.finish(ends, reach)?;
    Ok(Fit {
        shape,
        points,
        prior,
        is_screened: false,
        options,
        robust_scale: scale,
        steps,
        converged,
    })
}

#[inline(always)]
fn solve<S: Simd, F: Figure>(
    simd: S,
    problem: &mut Problem<F>,
    options: Options,
    has_spare_points: bool,
) -> Result<Option<MEstimate<F>>> {
    if options.loss == Loss::Tukey
        && has_spare_points
        && let Some(start) = F::SEARCH.run(simd, problem, &[])?
    {
        let first = problem.solve(simd, start, options)?;
        let rows = problem.data.len();
        // Near breakdown, few subsets are clean and the outliers may form a rival shape. From a
        // start on that rival, the fit drifts to a compromise with a far larger noise level.
        let is_doubtful = |found: &MEstimate<F>| {
            3 * problem.outlier_count() > rows || found.scale > DRIFT * found.first_scale
        };
        if first.as_ref().is_some_and(|found| rows < LEAST_FOR_SECOND_LOOK || !is_doubtful(found)) {
            return Ok(first);
        }
        let thorough = LeastMedian { subsets: 4 * F::SEARCH.subsets, finalists: 8, ..F::SEARCH };
        let rivals = first.map(|outcome| outcome.model);
        let start = thorough.run(simd, problem, rivals.as_slice())?;
        return start.map_or(Ok(None), |start| problem.solve(simd, start, options));
    }
    match direct::<S, F>(simd, problem.data, problem.weights()) {
        Some(model) if F::FLAT && options.loss == Loss::L2 => Ok(Some(MEstimate {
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
fn direct<S: Simd, F: Figure>(simd: S, points: &Points, weights: &[f64]) -> Option<F> {
    F::direct(simd, points, weights)
}

/// Returns the reach of the weighted points, unless they are too thin for the shape.
#[inline(always)]
fn require_spread<S: Simd, F: Figure>(
    simd: S,
    points: &Points,
    weights: &[f64],
    counted: impl Iterator<Item = Vector> + Clone,
) -> Result<f64> {
    let spread = (F::SPAN > 1).then(
        #[inline(always)]
        || Spread::of(simd, points, F::DIMENSION, weights),
    );
    let Some(spread) = spread.flatten() else { return Ok(f64::NAN) };
    let magnitude = spread.centroid.amax() + spread.reach();
    let is_thin = |axis: usize| {
        let within = |epsilon: f64| spread.variances[axis] <= (epsilon * magnitude).powi(2);
        spread.variances[axis] <= VARIANCE_RESOLUTION * spread.variances[0]
            || (within(f32::EPSILON.into()) && within(lattice::epsilon(counted.clone())))
    };
    let Some(axis) = (0..F::SPAN).find(|&axis| is_thin(axis)) else { return Ok(spread.reach()) };
    let arrangement = ["identical", "collinear", "coplanar"][axis];
    let cause =
        format!("the points, outliers aside, are {arrangement}: they do not determine {}", F::NAME);
    Err(Error::undetermined(cause))
}

/// The number of distinct points, counted no further than `enough`.
#[inline]
fn count_distinct(points: impl Iterator<Item = Vector>, enough: usize) -> usize {
    let mut seen = [Vector::zeros(); MAX_MINIMAL + 2];
    let mut count = 0;
    for point in points {
        if !seen[..count].contains(&point) {
            seen[count] = point;
            count += 1;
            if count == enough {
                break;
            }
        }
    }
    count
}
