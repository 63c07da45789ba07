//! Intersections, angles and distances between fitted shapes.

use std::f64::consts::PI;

use super::line::Line;
use super::plane::Plane;
use super::points::Vector;
use super::result::Fit;
use super::round::Circle;
use super::shape::Shape;
use crate::error::{Error, Result};

/// Directions closer than this, in radians, are parallel to within rounding.
const PARALLEL: f64 = 1e-12;

/// Where two shapes meet.
pub enum Meeting {
    /// Flat shapes meet once.
    Point(Vector),
    /// A closed shape is met twice or not at all.
    Points(Vec<Vector>),
    /// Two planes meet in a line.
    Line(Line<3>),
}

/// Reduces an angle to [0, pi).
pub fn half_turn(angle: f64) -> f64 {
    let reduced = angle.rem_euclid(PI);
    if reduced < PI { reduced + 0.0 } else { 0.0 }
}

/// Skew lines meet, as on a measuring machine, midway between their nearest points.
pub fn intersection(a: &Shape, b: &Shape) -> Result<Meeting> {
    require_same_dimension(a, b)?;
    match (a.axis(), b.axis(), a, b) {
        (Some(first), Some(second), ..) => {
            let common = first.direction.cross(&second.direction);
            require_crossing(common.norm())?;
            let nearest = |line: &Line<3>, other: &Line<3>| {
                let normal = common.cross(&other.direction);
                line.at(normal.dot(&(other.point - line.point)) / normal.dot(&line.direction))
            };
            Ok(Meeting::Point(0.5 * (nearest(&first, &second) + nearest(&second, &first))))
        }
        (Some(line), None, _, other) | (None, Some(line), other, _) => line_with(&line, other),
        (.., Shape::Circle(first), Shape::Circle(second)) => circle_with_circle(first, second),
        (.., Shape::Plane(first), Shape::Plane(second)) => plane_with_plane(first, second),
        _ => Err(unsupported("intersection", a, b)),
    }
}

/// In the plane, from the first axis to the second in [0, pi); in space, the acute angle.
pub fn angle_between(a: &Shape, b: &Shape) -> Result<f64> {
    require_same_dimension(a, b)?;
    let orientation = |shape: &Shape| match shape {
        Shape::Plane(plane) => Some(plane.normal),
        Shape::Ellipse(ellipse) => Some(ellipse.direction),
        _ => shape.axis().map(|line| line.direction),
    };
    let (first, second) =
        orientation(a).zip(orientation(b)).ok_or_else(|| unsupported("angle", a, b))?;
    let (sine, cosine) = (first.cross(&second), first.dot(&second));
    Ok(match (a, b) {
        _ if a.dimension() == 2 => half_turn(sine.z.atan2(cosine)),
        _ if a.kind() == b.kind() => sine.norm().atan2(cosine.abs()),
        _ => cosine.abs().atan2(sine.norm()),
    })
}

/// Between centres; from a centre to a line or plane; else from the middle of `a` to `b`.
pub fn distance_between(a: &Fit, b: &Fit) -> Result<f64> {
    require_same_dimension(&a.shape, &b.shape)?;
    let is_flatter = b.shape.center().is_some()
        || matches!((a.shape, b.shape), (Shape::Plane(_), Shape::SpaceLine(_)));
    let (from, to) = if is_flatter { (b, a) } else { (a, b) };
    let origin = middle(from);
    Ok(match to.shape {
        Shape::Line(Line { point, direction, .. })
        | Shape::SpaceLine(Line { point, direction, .. }) => {
            (origin - point).cross(&direction).norm()
        }
        Shape::Plane(plane) => (origin - plane.point).dot(&plane.normal).abs(),
        _ => (origin - middle(to)).norm(),
    })
}

fn middle(fit: &Fit) -> Vector {
    match (fit.shape, fit.endpoints()) {
        (Shape::Plane(plane), _) => plane.point,
        (_, Some([start, end])) => 0.5 * (start + end),
        (closed, None) => closed.center().unwrap_or_default(),
    }
}

fn line_with(line: &Line<3>, other: &Shape) -> Result<Meeting> {
    // In coordinates that make the closed shape a unit sphere.
    let chord = |origin: Vector, heading: Vector| {
        let nearest = -origin.dot(&heading) / heading.norm_squared();
        let half_squared =
            (1.0 - (origin + nearest * heading).norm_squared()) / heading.norm_squared();
        let half = half_squared.sqrt();
        let ends =
            (half_squared >= 0.0).then(|| vec![line.at(nearest - half), line.at(nearest + half)]);
        Meeting::Points(ends.unwrap_or_default())
    };
    let round = |center: Vector, radius: f64| {
        chord((line.point - center) / radius, line.direction / radius)
    };
    match other {
        Shape::Circle(circle) => Ok(round(circle.center(), circle.radius())),
        Shape::Sphere(sphere) => Ok(round(sphere.center(), sphere.radius())),
        Shape::Ellipse(ellipse) => {
            let unit = |offset: Vector| {
                let (x, y) = (offset.dot(&ellipse.direction), offset.dot(&ellipse.across()));
                Vector::new(x / ellipse.major, y / ellipse.minor, 0.0)
            };
            Ok(chord(unit(line.point - ellipse.center), unit(line.direction)))
        }
        Shape::Plane(Plane { point, normal, .. }) => {
            let approach = require_crossing(normal.dot(&line.direction))?;
            Ok(Meeting::Point(line.at(normal.dot(&(point - line.point)) / approach)))
        }
        Shape::Line(_) | Shape::SpaceLine(_) => intersection(&Shape::SpaceLine(*line), other),
    }
}

fn circle_with_circle(first: &Circle, second: &Circle) -> Result<Meeting> {
    let between = second.center() - first.center();
    let (near, far, apart) = (first.radius(), second.radius(), between.norm());
    if apart + (near - far).abs() <= PARALLEL * near {
        return Err(Error::undetermined("the circles coincide, so they meet everywhere"));
    }
    // Both points lie on the radical line, which crosses the line of centres here.
    let share = 0.5 + 0.5 * (near - far) * (near + far) / (apart * apart);
    let direction = Vector::z().cross(&between) / apart;
    let radical = Line { point: first.center() + share * between, direction, reach: near };
    line_with(&radical, &Shape::Circle(*first))
}

fn plane_with_plane(first: &Plane, second: &Plane) -> Result<Meeting> {
    let common = first.normal.cross(&second.normal);
    let direction = common / require_crossing(common.norm())?;
    let inward = direction.cross(&first.normal);
    let run = second.normal.dot(&(second.point - first.point)) / second.normal.dot(&inward);
    Ok(Meeting::Line(Line { point: first.point + run * inward, direction, reach: first.reach }))
}

fn require_crossing(sine: f64) -> Result<f64> {
    if sine.abs() < PARALLEL {
        return Err(Error::undetermined("the shapes are parallel, so they have no intersection"));
    }
    Ok(sine)
}

fn require_same_dimension(a: &Shape, b: &Shape) -> Result<()> {
    if a.dimension() != b.dimension() {
        return Err(Error::invalid("a and b", "must both lie in the plane, or both in space"));
    }
    Ok(())
}

fn unsupported(relation: &str, a: &Shape, b: &Shape) -> Error {
    let (a, b) = (a.kind().name(), b.kind().name());
    Error::invalid("a and b", format!("are of kinds with no {relation} defined: {a} and {b}"))
}
