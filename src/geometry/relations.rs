//! Intersections, angles and distances between the ideal elements of fitted shapes.

use super::result::Fit;
use super::shape::Element::{Closed, Line, Plane};
use super::shapes::{AnyShape, Circle};
use super::vector::{Axis, Vector, half_turn, quarter_turn};
use crate::error::{Error, Result};

/// Directions closer than this, in radians, are parallel to within rounding.
const PARALLEL: f64 = 1e-12;

/// Where two shapes meet.
pub enum Intersection {
    /// Flat shapes meet once.
    Point(Vector),
    /// A closed shape is met twice or not at all.
    Points(Vec<Vector>),
    /// Two planes meet in the line through these points.
    Line([Vector; 2]),
}

/// Skew lines meet, as on a measuring machine, midway between their nearest points.
pub fn intersection(a: &AnyShape, b: &AnyShape) -> Result<Intersection> {
    require_same_dimension(a, b)?;
    match (a.element(), b.element()) {
        (Line(first), Line(second)) => {
            let common = first.direction.cross(&second.direction);
            require_crossing(common.norm())?;
            let nearest = |line: &Axis, other: &Axis| {
                pierce(line, &Axis { direction: common.cross(&other.direction), ..*other })
            };
            Ok(Intersection::Point(0.5 * (nearest(&first, &second) + nearest(&second, &first))))
        }
        (Line(line), Plane(plane)) | (Plane(plane), Line(line)) => {
            require_crossing(plane.direction.dot(&line.direction))?;
            Ok(Intersection::Point(pierce(&line, &plane)))
        }
        (Plane(first), Plane(second)) => {
            let common = first.direction.cross(&second.direction);
            let direction = common / require_crossing(common.norm())?;
            let inward = Axis { direction: direction.cross(&first.direction), ..first };
            let extent = if let AnyShape::Plane(plane) = a { plane.extent } else { 1.0 };
            let line = Axis { point: pierce(&inward, &second), direction };
            Ok(Intersection::Line([line.at(-extent), line.at(extent)]))
        }
        (Line(line), Closed { center, orientation, semi_axes })
        | (Closed { center, orientation, semi_axes }, Line(line)) => {
            let semi_axes = semi_axes.ok_or_else(|| unsupported("intersection", a, b))?;
            Ok(chord(&line, &center, orientation.unwrap_or_default(), semi_axes))
        }
        (Closed { .. }, Closed { .. } | Plane(_)) | (Plane(_), Closed { .. }) => match (a, b) {
            (AnyShape::Circle(first), AnyShape::Circle(second)) => two_circles(first, second),
            _ => Err(unsupported("intersection", a, b)),
        },
    }
}

/// In the plane, from the first axis to the second in [0, pi); in space, the acute angle.
pub fn angle_between(a: &AnyShape, b: &AnyShape) -> Result<f64> {
    require_same_dimension(a, b)?;
    // With whether it is a normal, in space.
    let orientation = |shape: &AnyShape| match shape.element() {
        Line(line) => Some((line.direction, false)),
        Plane(plane) => Some((plane.direction, true)),
        Closed { orientation, .. } => orientation.zip(Some(true)),
    };
    let ((first, first_is_normal), (second, second_is_normal)) =
        orientation(a).zip(orientation(b)).ok_or_else(|| unsupported("angle", a, b))?;
    let (sine, cosine) = (first.cross(&second), first.dot(&second));
    Ok(if a.dimension() == 2 {
        half_turn(sine.z.atan2(cosine))
    } else if first_is_normal == second_is_normal {
        sine.norm().atan2(cosine.abs())
    } else {
        cosine.abs().atan2(sine.norm())
    })
}

/// From the middle of the lesser element (a centre, a line, a plane; or else `a`) to the other.
pub fn distance_between(a: &Fit, b: &Fit) -> Result<f64> {
    require_same_dimension(&a.shape, &b.shape)?;
    let rank = |fit: &Fit| match fit.shape.element() {
        Closed { .. } => 0,
        Line(_) => 1,
        Plane(_) => 2,
    };
    let (from, to) = if rank(b) < rank(a) { (b, a) } else { (a, b) };
    let middle = match from.shape.element() {
        Closed { center, .. } => center,
        Line(line) => from.endpoints().map_or(line.point, |[start, end]| 0.5 * (start + end)),
        Plane(plane) => plane.point,
    };
    Ok(match to.shape.element() {
        Closed { center, .. } => (middle - center).norm(),
        Line(line) => line.distance(&middle),
        Plane(plane) => plane.station(&middle).abs(),
    })
}

/// Where a line passes through a plane.
fn pierce(line: &Axis, plane: &Axis) -> Vector {
    line.at(-plane.station(&line.point) / plane.direction.dot(&line.direction))
}

/// Where a line meets an ellipse or sphere, found in coordinates that make that a unit sphere.
fn chord(line: &Axis, center: &Vector, axis: Vector, [along, across]: [f64; 2]) -> Intersection {
    let unit =
        |offset: Vector| (offset + axis * axis.dot(&offset) * (across / along - 1.0)) / across;
    let (origin, heading) = (unit(line.point - center), unit(line.direction));
    let nearest = -origin.dot(&heading) / heading.norm_squared();
    let half =
        ((1.0 - (origin + nearest * heading).norm_squared()) / heading.norm_squared()).sqrt();
    let ends = (half >= 0.0).then(|| vec![line.at(nearest - half), line.at(nearest + half)]);
    Intersection::Points(ends.unwrap_or_default())
}

fn two_circles(first: &Circle, second: &Circle) -> Result<Intersection> {
    let between = second.center() - first.center();
    let (near, far, apart) = (first.radius(), second.radius(), between.norm());
    if apart + (near - far).abs() <= PARALLEL * near {
        return Err(Error::undetermined("the circles coincide, so they meet everywhere"));
    }
    // Both points lie on the radical line, which crosses the line of centres here.
    let share = 0.5 + 0.5 * (near - far) * (near + far) / (apart * apart);
    let radical =
        Axis { point: first.center() + share * between, direction: quarter_turn(&between) / apart };
    Ok(chord(&radical, &first.center(), Vector::zeros(), [near; 2]))
}

fn require_crossing(sine: f64) -> Result<f64> {
    if sine.abs() < PARALLEL {
        return Err(Error::undetermined("the shapes are parallel, so they have no intersection"));
    }
    Ok(sine)
}

fn require_same_dimension(a: &AnyShape, b: &AnyShape) -> Result<()> {
    if a.dimension() != b.dimension() {
        return Err(Error::invalid("a and b", "must both lie in the plane, or both in space"));
    }
    Ok(())
}

fn unsupported(relation: &str, a: &AnyShape, b: &AnyShape) -> Error {
    let (a, b) = (a.kind().name(), b.kind().name());
    Error::invalid("a and b", format!("are of kinds with no {relation} defined: {a} and {b}"))
}
