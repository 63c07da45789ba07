//! Form errors as ISO 1101 defines them: the width of the narrowest zone that holds all points.

mod enclosing;
mod filter;
mod zone;

use self::zone::{Band, Side};
use super::fit::{fit, prior_of};
use super::points::Points;
use super::result::Fit;
use super::shapes::{AnyShape, Circle, Cylinder, Line, Plane, ShapeKind};
use super::vector::{GOLDEN_ANGLE, Vector, mostly_positive, tangents};
use crate::error::{Error, Result, choose};
use crate::solve::Termination;
use crate::solve::irls::Options;
use crate::solve::loss::Loss;

/// A zone wider than this share of the points' extent may be only locally narrowest.
/// Chosen by hand, as are the restarts.
const THIN: f64 = 0.05;
/// Such a zone is compared with those from other starts: fewer for dense points, which leave
/// less room for a second optimum.
const RESTARTS: std::ops::RangeInclusive<usize> = 3..=96;
const RESTARTED_POINTS: usize = 30_000;

/// A form error, and the shape from which it is measured.
pub struct Form {
    pub value: f64,
    pub reference: Fit,
}

/// The circle about whose centre roundness is measured (ISO 12181).
#[derive(Clone, Copy)]
pub enum Reference {
    MinimumZone,
    LeastSquares,
    Inscribed,
    Circumscribed,
}

impl Reference {
    pub fn from_name(name: &str) -> Result<Self> {
        let choices = [
            ("minimum_zone", Self::MinimumZone),
            ("least_squares", Self::LeastSquares),
            ("inscribed", Self::Inscribed),
            ("circumscribed", Self::Circumscribed),
        ];
        choose("reference", name, &choices)
    }
}

/// Between two parallel lines; in space, the diameter of a cylinder.
pub fn straightness(points: Points) -> Result<Form> {
    let kind = if points.dimension() == 2 { ShapeKind::Line } else { ShapeKind::SpaceLine };
    let plain = least_squares(kind, points)?;
    let (value, shape, termination) = match plain.shape {
        AnyShape::Line(line) => {
            let band = narrowest_slab(&plain.points, &line.point, line.normal())?;
            let direction = band.place.cross(&Vector::z());
            let direction = direction * direction.dot(&line.direction).signum();
            let point = line.point + band.middle() * band.place;
            (band.width(), Line::<2> { point, direction, ..line }.into(), band.termination)
        }
        AnyShape::SpaceLine(line) => {
            let (axis, radius, termination) = zone::cylinder(&plain.points, line)?;
            (2.0 * radius, axis.into(), termination)
        }
        _ => unreachable!("a line was fitted"),
    };
    Ok(Form { value, reference: Fit { shape, termination, ..plain } })
}

/// Between two parallel planes.
pub fn flatness(points: Points) -> Result<Form> {
    let plain = least_squares(ShapeKind::Plane, points)?;
    let AnyShape::Plane(plane) = plain.shape else { unreachable!("a plane was fitted") };
    let band = narrowest_slab(&plain.points, &plane.point, plane.normal)?;
    let point = plane.point + band.middle() * band.place;
    let normal = mostly_positive(&band.place);
    let shape = Plane { point, normal, ..plane }.into();
    Ok(Form {
        value: band.width(),
        reference: Fit { shape, termination: band.termination, ..plain },
    })
}

/// Between two circles about the centre of the `reference`, after an optional low-pass filter.
pub fn roundness(points: Points, reference: Reference, upr: Option<f64>) -> Result<Form> {
    let mut plain = least_squares(ShapeKind::Circle, points)?;
    let center_of = |fit: &Fit| match fit.shape {
        AnyShape::Circle(circle) => circle.center(),
        _ => unreachable!("a circle was fitted"),
    };
    if let Some(upr) = upr {
        plain = least_squares(
            ShapeKind::Circle,
            filter::low_pass(&plain.points, &center_of(&plain), upr)?,
        )?;
    }
    let (points, start) = (&plain.points, center_of(&plain));
    if matches!(reference, Reference::Inscribed | Reference::Circumscribed)
        && !surround(points, &start)
    {
        return Err(Error::undetermined(
            "an inscribed or circumscribed circle needs points on all sides",
        ));
    }
    let (band, radius): (Band, fn(&Band) -> f64) = match reference {
        Reference::LeastSquares => {
            return Ok(Form { value: Band::about(points, start).width(), reference: plain });
        }
        Reference::MinimumZone => (narrowest_ring(points, start)?, Band::middle),
        Reference::Inscribed => (largest_hole(points, start)?, |band| band.low),
        Reference::Circumscribed => {
            (Band::about(points, enclosing::center(points)?), |band| band.high)
        }
    };
    let shape = Circle::about(&band.place, radius(&band)).into();
    Ok(Form {
        value: band.width(),
        reference: Fit { shape, termination: band.termination, ..plain },
    })
}

/// Between two coaxial cylinders.
pub fn cylindricity(points: Points) -> Result<Form> {
    let plain = least_squares(ShapeKind::Cylinder, points)?;
    let AnyShape::Cylinder(cylinder) = plain.shape else { unreachable!("a cylinder was fitted") };
    let band = zone::tube(&plain.points, cylinder.axis)?;
    let shape = Cylinder { axis: band.place, offset: band.middle(), ..cylinder }.into();
    Ok(Form {
        value: band.width(),
        reference: Fit { shape, termination: band.termination, ..plain },
    })
}

/// The smallest circle that holds all points.
pub fn enclosing_circle(points: Points) -> Result<Fit> {
    prior_of(&points, None)?;
    let band = Band::about(&points, enclosing::center(&points)?);
    if band.high == 0.0 {
        return Err(Error::undetermined("too few distinct points: an enclosing circle needs 2"));
    }
    Ok(Fit {
        shape: Circle::about(&band.place, band.high).into(),
        points,
        has_known_radius: false,
        prior: None,
        options: Options { loss: Loss::L2, ..Options::default() },
        robust_scale: f64::NAN,
        steps: 1,
        termination: Termination::Converged,
    })
}

fn least_squares(kind: ShapeKind, points: Points) -> Result<Fit> {
    fit(kind, points, None, Options { loss: Loss::L2, ..Options::default() })
}

fn narrowest_slab(points: &Points, origin: &Vector, normal: Vector) -> Result<Band> {
    let band = zone::slab(points, origin, normal)?;
    let [first, second] = tangents(&normal);
    let width = |axis: Vector| Band::across(points, origin, axis).width();
    let in_space = points.dimension() == 3;
    let extent = if in_space { width(first).min(width(second)) } else { width(first) };
    if band.width() < THIN * extent {
        return Ok(band);
    }
    best_of(points, band, Band::width, |turn, share| {
        let sideways = if in_space { turn.cos() * first + turn.sin() * second } else { first };
        let tilt = if in_space { share.acos() } else { std::f64::consts::PI * share };
        zone::slab(points, origin, tilt.cos() * normal + tilt.sin() * sideways)
    })
}

fn narrowest_ring(points: &Points, center: Vector) -> Result<Band> {
    let band = zone::ring(points, center, Side::Both)?;
    if band.width() < THIN * band.high {
        return Ok(band);
    }
    let near = around(band);
    best_of(points, band, Band::width, |turn, share| {
        zone::ring(points, near(turn, share), Side::Both)
    })
}

/// The largest circle within the points. Even a thin zone can have several locally largest.
fn largest_hole(points: &Points, center: Vector) -> Result<Band> {
    let start = Band::about(points, center);
    let band = zone::ring(points, center, Side::Inner)?;
    // A circle that has slipped out between two points could grow for ever.
    let inside = |band: Band| if surround(points, &band.place) { band } else { start };
    if start.width() < 1e-3 * start.high {
        return Ok(inside(band));
    }
    let near = around(start);
    let restart = |turn, share| zone::ring(points, near(turn, share), Side::Inner);
    best_of(points, inside(band), |band| -band.low, |turn, share| restart(turn, share).map(inside))
}

fn surround(points: &Points, center: &Vector) -> bool {
    filter::widest_opening(points, center) < std::f64::consts::PI
}

/// The centres within a ring's width of its own.
fn around(band: Band) -> impl Fn(f64, f64) -> Vector {
    let extent = band.width().min(0.5 * band.high);
    move |turn, share| band.place + extent * share.sqrt() * Vector::new(turn.cos(), turn.sin(), 0.0)
}

/// The least costly of `first` and the restarts, which get an angle and a share in (0, 1).
fn best_of(
    points: &Points,
    first: Band,
    cost: impl Fn(&Band) -> f64,
    restart: impl Fn(f64, f64) -> Result<Band>,
) -> Result<Band> {
    let count = (RESTARTED_POINTS / points.len()).clamp(*RESTARTS.start(), *RESTARTS.end());
    (0..count).try_fold(first, |best, index| {
        let other = restart(index as f64 * GOLDEN_ANGLE, (index as f64 + 0.5) / count as f64)?;
        Ok(if cost(&other) < cost(&best) { other } else { best })
    })
}
