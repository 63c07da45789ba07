//! From points to a fit: the checks, the start and the loop, alike for every shape.

use super::cloud::Cloud;
use super::lattice;
use super::points::Points;
use super::result::Fit;
use super::shape::{Shape, Support};
use super::shapes::{AnyShape, ShapeKind, with_shape, with_type};
use super::spread::{Spread, VARIANCE_RESOLUTION};
use super::start;
use super::vector::Vector;
use crate::error::{Error, Result, require_weights};
use crate::runtime::simd::*;
use crate::solve::irls::{MEstimate, Options, Problem};
use crate::solve::loss::Loss;

/// Fits a shape of this `kind` to the majority of points of its dimension.
pub fn fit(
    kind: ShapeKind,
    cloud: impl Into<Cloud>,
    weights: Option<&[f64]>,
    options: Options,
) -> Result<Fit> {
    let cloud = cloud.into();
    let prior = prior_of(&cloud.points, weights)?;
    fit_with_prior(kind, cloud, prior, options)
}

/// Checks that there are points, and scales their weights so that the largest is one.
pub(super) fn prior_of(points: &Points, weights: Option<&[f64]>) -> Result<Option<Vec<f64>>> {
    if points.is_empty() {
        return Err(Error::invalid("points", "must not be empty"));
    }
    let Some(weights) = weights else { return Ok(None) };
    require_weights("weights", weights, points.len())?;
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    Ok(Some(weights.iter().map(|weight| weight / heaviest).collect()))
}

pub(super) fn fit_with_prior(
    kind: ShapeKind,
    cloud: Cloud,
    prior: Option<Vec<f64>>,
    mut options: Options,
) -> Result<Fit> {
    let (points, minimal) = (&cloud.points, with_type!(kind, F => F::MINIMAL));
    let distinct = count_distinct(points.weighing(prior.as_deref()), minimal + 2);
    if distinct < minimal {
        let shape = kind.a_name();
        let cause = format!("too few distinct points: {shape} needs {minimal}, not {distinct}");
        return Err(Error::undetermined(cause));
    }
    if options.loss != Loss::L2 && options.scale.is_none() {
        options.min_scale =
            options.min_scale.max(lattice::quantisation_noise(points, prior.as_deref()));
    }

    let check = |shape: Option<AnyShape>, weights: &[f64]| {
        let support = support(kind, points, prior.as_deref(), weights)?;
        let refuse = |cause: &str| {
            Error::undetermined(format!("the points do not determine {}{cause}", kind.a_name()))
        };
        let is_fixed = options.scale.is_some();
        let shape =
            shape.ok_or_else(|| refuse(if is_fixed { "; is `scale` too small?" } else { "" }))?;
        if options.loss == Loss::Tukey
            && distinct > minimal + 1
            && count_distinct(support.inliers(), minimal + 1) <= minimal
        {
            return Err(refuse(match is_fixed {
                true => ": `scale` is too small",
                false => ": most of them coincide",
            }));
        }
        with_shape!(shape, shape => shape.finish(&support).map(AnyShape::from))
    };
    let MEstimate { model, scale, steps, termination, .. } = vectorized!(simd => with_type!(kind, F =>
        estimate::<_, F>(simd, &cloud, prior.as_deref(), options, distinct > minimal, &check)
    ))?;
    Ok(Fit {
        shape: model,
        points: cloud.points,
        has_known_radius: cloud.radius.is_some(),
        prior,
        options,
        robust_scale: scale,
        steps,
        termination,
    })
}

/// Accepts and finishes the shape that the loop ended on, if any, given its last weights.
type Check<'a> = &'a dyn Fn(Option<AnyShape>, &[f64]) -> Result<AnyShape>;

#[simd]
fn estimate<S: Simd, F: Shape + Into<AnyShape>>(
    simd: S,
    cloud: &Cloud,
    prior: Option<&[f64]>,
    options: Options,
    has_spare_points: bool,
    check: Check<'_>,
) -> Result<MEstimate<AnyShape>> {
    let mut problem = Problem::<F>::new(cloud, prior);
    let found = start::estimate(simd, &mut problem, options, has_spare_points)?;
    let model = check(found.as_ref().map(|found| found.model.into()), problem.weights())?;
    let MEstimate { scale, first_scale, steps, termination, .. } =
        found.expect("the check refuses a missing shape");
    Ok(MEstimate { model, scale, first_scale, steps, termination })
}

/// Describes the weighted points, unless they are too thin for the shape.
pub(super) fn support<'a>(
    kind: ShapeKind,
    points: &'a Points,
    prior: Option<&[f64]>,
    weights: &'a [f64],
) -> Result<Support<'a>> {
    let (counted, span) = (points.weighing(prior), with_type!(kind, F => F::SPAN));
    let [first, last] = [counted.clone().next(), counted.clone().next_back()];
    let chord = last.unwrap_or_default() - first.unwrap_or_default();
    let Some(spread) = (span > 1).then(|| Spread::weighted(points, weights)).flatten() else {
        let centroid = Vector::repeat(f64::NAN);
        return Ok(Support { points, weights, chord, centroid, extent: f64::NAN });
    };
    let (centroid, extent) = (spread.centroid, spread.extent());
    let is_thin = |&axis: &usize| {
        let within =
            |epsilon: f64| spread.variances[axis] <= (epsilon * (centroid.amax() + extent)).powi(2);
        spread.variances[axis] <= VARIANCE_RESOLUTION * spread.variances[0]
            || (within(f32::EPSILON.into()) && within(lattice::epsilon(counted.clone())))
    };
    if let Some(axis) = (0..span).find(is_thin) {
        let (arrangement, shape) = (["identical", "collinear", "coplanar"][axis], kind.a_name());
        let cause =
            format!("the points, outliers aside, are {arrangement}: they do not determine {shape}");
        return Err(Error::undetermined(cause));
    }
    Ok(Support { points, weights, chord, centroid, extent })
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
