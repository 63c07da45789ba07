//! From points to a fit: the checks, the start and the loop, alike for every shape.

use super::cloud::Cloud;
use super::lattice;
use super::points::Points;
use super::result::Fit;
use super::shape::{Shape, Support};
use super::shapes::{AnyShape, ShapeKind, Sought, with_shape, with_type};
use super::spread::{Spread, VARIANCE_RESOLUTION};
use super::start;
use super::vector::Vector;
use crate::error::{Error, Result, require_weights};
use crate::runtime::simd::*;
use crate::solve::irls::{MEstimate, Options, Problem};
use crate::solve::loss::Loss;

/// A found shape has settled when it moves by this share of its noise level: the standard error of
/// a million points.
const FOUND_TOLERANCE: f64 = 1e-3;

/// Two more than any shape needs.
const MOST_DISTINCT: usize = 8;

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
    let (points, minimal) = (&cloud.points, kind.minimal());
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

/// The least-squares fit nearest to `start`, with no search for a better one.
pub fn least_squares_from(start: AnyShape, points: Points) -> Result<Fit> {
    prior_of(&points, None)?;
    let options = Options { loss: Loss::L2, ..Options::default() };
    let fit = refine(start, points.into(), None, options)?;
    fit.ok_or_else(|| {
        Error::undetermined(format!("the points do not determine {}", start.kind().a_name()))
    })
}

/// Tukey's fit from a shape that a search has found, at that shape's own noise level.
pub(super) fn fit_from(
    found: MEstimate<AnyShape>,
    cloud: Cloud,
    prior: Option<Vec<f64>>,
    options: Options,
) -> Result<Option<Fit>> {
    let fixed = Options { scale: Some(found.scale), tolerance: Some(FOUND_TOLERANCE), ..options };
    let fit = refine(found.model, cloud, prior, fixed)?;
    Ok(fit.map(|fit| Fit { options, steps: found.steps + fit.steps, ..fit }))
}

/// Runs the loop from `start`, by least squares or at a fixed noise level.
fn refine(
    start: AnyShape,
    cloud: Cloud,
    prior: Option<Vec<f64>>,
    options: Options,
) -> Result<Option<Fit>> {
    let data = (start.kind(), cloud);
    let mut problem = Problem::<Sought>::new(&data, prior.as_deref());
    let Some(last) = vectorized!(simd => problem.solve(simd, Sought(start), options))? else {
        return Ok(None);
    };
    let shape = finished(last.model.0, &data.1.points, prior.as_deref(), problem.weights());
    drop(problem);
    Ok(shape.map(|shape| Fit {
        shape,
        points: data.1.points,
        has_known_radius: data.1.radius.is_some(),
        prior,
        options,
        robust_scale: last.scale,
        steps: last.steps,
        termination: last.termination,
    }))
}

/// The finished shape, unless the points that carry these `weights` leave it undetermined.
pub(super) fn finished(
    shape: AnyShape,
    points: &Points,
    prior: Option<&[f64]>,
    weights: &[f64],
) -> Option<AnyShape> {
    let support = support(shape.kind(), points, prior, weights).ok()?;
    with_shape!(shape, shape => shape.finish(&support).ok().map(AnyShape::from))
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
fn support<'a>(
    kind: ShapeKind,
    points: &'a Points,
    prior: Option<&[f64]>,
    weights: &'a [f64],
) -> Result<Support<'a>> {
    let (counted, span) = (points.weighing(prior), kind.span());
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
    let (mut seen, mut count) = ([Vector::zeros(); MOST_DISTINCT], 0);
    for point in points {
        if !seen[..count].contains(&point) {
            (seen[count], count) = (point, count + 1);
            if count == enough {
                break;
            }
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::shapes::Circle;

    #[test]
    fn least_squares_from_a_rough_start_equals_the_fit_without_one() {
        let wavy = |row: usize| {
            let (sine, cosine) = (0.1 * row as f64).sin_cos();
            Vector::new(cosine, sine, 0.0) * (5.0 + 0.1 * (row % 3) as f64)
        };
        let points = Points::from_fn(2, 40, wavy);
        let started = least_squares_from(Circle::about(&Vector::x(), 4.0).into(), points.clone());
        let options = Options { loss: Loss::L2, ..Options::default() };
        let direct = fit(ShapeKind::Circle, points, None, options);
        let [started, direct] = [started, direct].map(|fit| fit.unwrap().shape.radius());
        assert!((started - direct).abs() < 1e-9);
    }
}
