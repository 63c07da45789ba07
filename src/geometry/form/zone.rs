//! Minimum-zone (Chebyshev) fits, by sequential linear programming in a trust region.
//!
//! Each point's height, across a slab or from a centre, is linearised in the zone's two degrees of
//! freedom, and the narrowest linearised zone is found exactly. A step is kept only if the true
//! zone narrows, so the result is never wider than the start. Enclosing circles and cylinders are
//! convex problems, solved by cutting planes.

use nalgebra::{Vector2, Vector4, Vector5};

use crate::error::Result;
use crate::geometry::points::Points;
use crate::geometry::shapes::Line;
use crate::geometry::vector::{Vector, tangents};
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
pub struct Band {
    /// The normal of a slab, or the centre of a ring.
    pub place: Vector,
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

    fn of(place: Vector, heights: impl Iterator<Item = f64>) -> Self {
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
    let linearise = |normal: &Vector, rows: &mut Vec<Vector>| {
        let [first, second] = tilts(normal);
        let offsets = points.iter().map(|point| point - origin);
        rows.extend(
            offsets.map(|at| Vector::new(first.dot(&at), second.dot(&at), normal.dot(&at))),
        );
    };
    let moved = |normal: &Vector, step: Vector2<f64>| {
        let [first, second] = tilts(normal);
        (normal + step.x * first + step.y * second).normalize()
    };
    descend(normal, Side::Both, linearise, moved)
}

/// The locally narrowest pair of concentric circles, or largest inner one, from this `center` on.
pub fn ring(points: &Points, center: Vector, side: Side) -> Result<Band> {
    let linearise = |center: &Vector, rows: &mut Vec<Vector>| {
        rows.extend(points.iter().map(|point| {
            let (inward, radius) = (center - point, (center - point).norm());
            (inward.xy() * radius.max(f64::MIN_POSITIVE).recip()).push(radius)
        }));
    };
    descend(center, side, linearise, |center, step| center + step.push(0.0))
}

/// `linearise` lists each point's two derivatives, then its height.
fn descend(
    start: Vector,
    side: Side,
    linearise: impl Fn(&Vector, &mut Vec<Vector>),
    moved: impl Fn(&Vector, Vector2<f64>) -> Vector,
) -> Result<Band> {
    let measure = |place: Vector, rows: &mut Vec<Vector>| {
        rows.clear();
        linearise(&place, rows);
        Band::of(place, rows.iter().map(|row| row.z))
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
        let worst = |x: &Vector4<f64>| {
            let step = Vector::new(unit * x[0], unit * x[1], 1.0);
            let ((lowest, low), (highest, high)) = extremes(rows.iter().map(|row| row.dot(&step)));
            let above =
                side == Side::Both && (high - middle) / unit - x[3] > x[2] - (low - middle) / unit;
            let (row, sign, limit) = if above { (highest, 1.0, 3) } else { (lowest, -1.0, 2) };
            let mut normal = Vector4::new(sign * rows[row].x, sign * rows[row].y, 0.0, 0.0);
            normal[limit] = -sign;
            Constraint { normal, bound: sign * (middle - rows[row].z) / unit }
        };
        let bounds = Vector4::new(trusted, trusted, 4.0 * trusted + 1.0, 4.0 * trusted + 1.0);
        // However the dual simplex ends, its cost is a lower bound, which is all that is relied on.
        let (x, _) = minimise(Vector4::new(0.0, 0.0, -1.0, outer_cost), bounds, TOLERANCE, worst)?;
        if cost(-0.5, 0.5) - cost(x[2], x[3]) <= TOLERANCE {
            return Ok(band);
        }
        let trial = measure(moved(&band.place, unit * x.xy()), &mut trial_rows);
        if cost(trial.low, trial.high) < cost(band.low, band.high) {
            band = trial;
            std::mem::swap(&mut rows, &mut trial_rows);
        } else if x.xy().amax() > 1e-6 {
            trusted = 0.25 * x.xy().amax();
        } else {
            // The trust region has shrunk to a millionth of the width.
            return Ok(band);
        }
    }
    Ok(Band { termination: Termination::Limit, ..band })
}

/// The ring whose outer circle is the smallest that holds all points.
pub fn enclosing_circle(points: &Points, center: Vector) -> Result<Band> {
    let rows: Vec<Vector> = points.iter().map(|point| point - center).collect();
    let (x, termination) = enclose(&rows)?;
    Ok(Band { termination, ..Band::about(points, center + Vector::new(x[0], x[1], 0.0)) })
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
