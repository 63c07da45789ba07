//! Minimum-zone (Chebyshev) fits, by sequential linear programming in a trust region.
//!
//! Each point's height, across a slab or from a centre, is linearised in the zone's degrees of
//! freedom, and the narrowest linearised zone is found exactly. A step is kept only if the true
//! zone narrows, so the result is never wider than the start. An enclosing cylinder is a
//! convex problem, solved by cutting planes.

use nalgebra::{SVector, Vector2, Vector4, Vector5};

use crate::error::Result;
use crate::geometry::points::Points;
use crate::geometry::shapes::Line;
use crate::geometry::vector::{Axis, Vector, tangents};
use crate::solve::Termination;
use crate::solve::simplex::{Constraint, minimise};

/// Thin zones settle in about three. This and the next two were chosen by hand.
const MAX_STEPS: usize = 60;
/// As a share of the zone's width.
const TOLERANCE: f64 = 1e-11;
/// The furthest that one step may move a point, in zone widths.
const TRUSTED_WIDTHS: f64 = 16.0;

/// The range of the points' heights.
#[derive(Clone, Copy)]
pub struct Band<Place = Vector> {
    /// The normal of a slab, the centre of a ring, or the axis of a tube.
    pub place: Place,
    pub low: f64,
    pub high: f64,
    /// Of the search that found it.
    pub termination: Termination,
}

/// Which of a zone's limits are to be drawn in.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Both,
    Inner,
}

impl Band {
    pub fn about(points: &Points, center: Vector) -> Self {
        Self::of(center, points.iter().map(|point| (point - center).norm()))
    }

    pub fn across(points: &Points, origin: &Vector, normal: Vector) -> Self {
        Self::of(normal, points.iter().map(|point| (point - origin).dot(&normal)))
    }
}

impl<Place> Band<Place> {
    fn of(place: Place, heights: impl Iterator<Item = f64>) -> Self {
        let ((_, low), (_, high)) = extremes(heights);
        Self { place, low, high, termination: Termination::Converged }
    }

    pub fn width(&self) -> f64 {
        self.high - self.low
    }

    pub fn middle(&self) -> f64 {
        self.low.midpoint(self.high)
    }
}

/// The locally narrowest pair of parallel lines or planes, from this `normal` on.
pub fn slab(points: &Points, origin: &Vector, normal: Vector) -> Result<Band> {
    let per_extent = points.iter().map(|point| (point - origin).amax()).fold(0.0, f64::max).recip();
    let tilts = |normal: &Vector| {
        let [first, second] = tangents(normal);
        [
            first * per_extent,
            if points.dimension() == 3 { second * per_extent } else { Vector::zeros() },
        ]
    };
    let linearise = |normal: &Vector, rows: &mut Vec<Row<2>>| {
        let [first, second] = tilts(normal);
        let offsets = points.iter().map(|point| point - origin);
        rows.extend(
            offsets.map(|at| (Vector2::new(first.dot(&at), second.dot(&at)), normal.dot(&at))),
        );
    };
    let moved = |normal: &Vector, step: Vector2<f64>| {
        let [first, second] = tilts(normal);
        (normal + step.x * first + step.y * second).normalize()
    };
    descend::<_, 2, 4>(normal, Side::Both, linearise, moved)
}

/// The locally narrowest pair of concentric circles, or largest inner one, from this `center` on.
pub fn ring(points: &Points, center: Vector, side: Side) -> Result<Band> {
    let linearise = |center: &Vector, rows: &mut Vec<Row<2>>| {
        rows.extend(points.iter().map(|point| {
            let (inward, radius) = (center - point, (center - point).norm());
            (inward.xy() * radius.max(f64::MIN_POSITIVE).recip(), radius)
        }));
    };
    descend::<_, 2, 4>(center, side, linearise, |center, step| center + step.push(0.0))
}

/// The locally narrowest pair of coaxial cylinders, from this `axis` on.
pub fn tube(points: &Points, axis: Axis) -> Result<Band<Axis>> {
    let [low, high] = axis.range(points.iter());
    let per_extent = high.max(-low).max(f64::MIN_POSITIVE).recip();
    let linearise = |axis: &Axis, rows: &mut Vec<Row<4>>| {
        let [first, second] = tangents(&axis.direction);
        rows.extend(points.iter().map(|point| {
            let inward = axis.point - point;
            let inward = Vector2::new(first.dot(&inward), second.dot(&inward));
            let (radius, lever) = (inward.norm(), axis.station(&point) * per_extent);
            let [x, y] = (inward / radius.max(f64::MIN_POSITIVE)).into();
            (Vector4::new(x, y, x * lever, y * lever), radius)
        }));
    };
    let moved = |axis: &Axis, step: Vector4<f64>| {
        let [first, second] = tangents(&axis.direction);
        let tilt = (step[2] * first + step[3] * second) * per_extent;
        let point = axis.point + step[0] * first + step[1] * second;
        Axis { point, direction: (axis.direction + tilt).normalize() }
    };
    descend::<_, 4, 6>(axis, Side::Both, linearise, moved)
}

/// The derivatives of a point's height, and the height.
type Row<const K: usize> = (SVector<f64, K>, f64);

/// For a zone of `K` degrees of freedom. `N` is K + 2.
fn descend<Place: Copy, const K: usize, const N: usize>(
    start: Place,
    side: Side,
    linearise: impl Fn(&Place, &mut Vec<Row<K>>),
    moved: impl Fn(&Place, SVector<f64, K>) -> Place,
) -> Result<Band<Place>> {
    let step_of = |x: &SVector<f64, N>| x.fixed_rows::<K>(0).into_owned();
    let unit_vector = |axis: usize| SVector::<f64, N>::from_fn(|row, _| f64::from(row == axis));
    let measure = |place: Place, rows: &mut Vec<Row<K>>| {
        rows.clear();
        linearise(&place, rows);
        Band::of(place, rows.iter().map(|row| row.1))
    };
    let outer_cost = if side == Side::Both { 1.0 } else { 0.0 };
    let cost = |low: f64, high: f64| outer_cost * high - low;
    let (mut rows, mut trial_rows) = (Vec::new(), Vec::new());
    let mut band = measure(start, &mut rows);
    let mut trusted = if side == Side::Both { TRUSTED_WIDTHS } else { 0.25 };

    for _ in 0..MAX_STEPS {
        let (unit, middle) = (band.width(), band.middle());
        if unit <= 0.0 {
            return Ok(band);
        }
        // The variables are the step and the two limits, in widths and from the middle.
        let (inner, outer) = (K, K + 1);
        let worst = |x: &SVector<f64, N>| {
            let step = unit * step_of(x);
            let ((lowest, low), (highest, high)) =
                extremes(rows.iter().map(|(slopes, height)| slopes.dot(&step) + height));
            let above = side == Side::Both
                && (high - middle) / unit - x[outer] > x[inner] - (low - middle) / unit;
            let (row, sign, limit) =
                if above { (highest, 1.0, outer) } else { (lowest, -1.0, inner) };
            let mut normal = -sign * unit_vector(limit);
            normal.fixed_rows_mut::<K>(0).copy_from(&(sign * rows[row].0));
            Constraint { normal, bound: sign * (middle - rows[row].1) / unit }
        };
        let furthest = 2.0 * K as f64 * trusted + 1.0;
        let bounds = SVector::from_fn(|index, _| if index < K { trusted } else { furthest });
        let costs = outer_cost * unit_vector(outer) - unit_vector(inner);
        // However the dual simplex ends, its cost is a lower bound, which is all that is relied on.
        let (x, _) = minimise(costs, bounds, TOLERANCE, worst)?;
        if cost(-0.5, 0.5) - cost(x[inner], x[outer]) <= TOLERANCE {
            return Ok(band);
        }
        let trial = measure(moved(&band.place, unit * step_of(&x)), &mut trial_rows);
        if cost(trial.low, trial.high) < cost(band.low, band.high) {
            band = trial;
            std::mem::swap(&mut rows, &mut trial_rows);
        } else if step_of(&x).amax() > 1e-6 {
            trusted = 0.25 * step_of(&x).amax();
        } else {
            // The trust region has shrunk to a millionth of the width.
            return Ok(band);
        }
    }
    Ok(Band { termination: Termination::Limit, ..band })
}

/// The axis and radius of the thinnest cylinder near `axis` that holds all points.
pub fn cylinder(points: &Points, mut axis: Line<3>) -> Result<(Line<3>, f64, Termination)> {
    let radius_about = |line: &Line<3>| {
        points.iter().map(|point| line.axis().distance(&point)).fold(0.0, f64::max)
    };
    let mut radius = radius_about(&axis);
    for _ in 0..MAX_STEPS {
        let [first, second] = tangents(&axis.direction);
        let local = |at: Vector| {
            Vector::new(first.dot(&at), second.dot(&at), axis.direction.dot(&at) / axis.extent)
        };
        let rows: Vec<_> = points.iter().map(|point| local(point - axis.point)).collect();
        let (x, termination) = enclose(&rows)?;
        let direction = (axis.direction + (x[2] * first + x[3] * second) / axis.extent).normalize();
        let trial = Line { point: axis.point + x[0] * first + x[1] * second, direction, ..axis };
        let trial_radius = radius_about(&trial);
        if trial_radius.is_nan() || trial_radius >= radius * (1.0 - 1e-9) {
            return Ok((axis, radius, termination));
        }
        (axis, radius) = (trial, trial_radius);
    }
    Ok((axis, radius, Termination::Limit))
}

/// The shift, tilt and least radius for which every |(x, y) - shift - z tilt| is within it.
fn enclose(rows: &[Vector]) -> Result<(Vector5<f64>, Termination)> {
    let unit = rows.iter().map(|row| row.xy().norm()).fold(f64::MIN_POSITIVE, f64::max);
    let tangent = |x: &Vector5<f64>| {
        let (shift, tilt) = (unit * x.xy(), unit * Vector2::new(x[2], x[3]));
        let miss = |row: &Vector| row.xy() - shift - row.z * tilt;
        let (_, (farthest, _)) = extremes(rows.iter().map(|row| miss(row).norm_squared()));
        let row = rows[farthest];
        let out = miss(&row).try_normalize(0.0).unwrap_or(Vector2::x());
        let normal = -Vector5::new(out.x, out.y, row.z * out.x, row.z * out.y, 1.0);
        Constraint { normal, bound: -out.dot(&row.xy()) / unit }
    };
    let bounds = Vector5::repeat(TRUSTED_WIDTHS);
    let (x, termination) = minimise(Vector5::ith(4, 1.0), bounds, 1e-15, tangent)?;
    Ok((unit * x, termination))
}

/// The index and value of the least and of the greatest.
#[inline]
fn extremes(values: impl Iterator<Item = f64>) -> ((usize, f64), (usize, f64)) {
    let (mut least, mut greatest) = ((0, f64::INFINITY), (0, f64::NEG_INFINITY));
    for (index, value) in values.enumerate() {
        if value < least.1 {
            least = (index, value);
        }
        if value > greatest.1 {
            greatest = (index, value);
        }
    }
    (least, greatest)
}
