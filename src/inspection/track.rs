//! The curve along which calipers are laid.

use std::f64::consts::{PI, TAU};

use super::Point;
use super::caliper::Caliper;
use crate::error::{Error, Result, require_finite, require_positive};
use crate::geometry::{AnyShape, Circle, Ellipse, Line, Points, ShapeKind};

/// No frame is this large, and a longer track would only take time.
const MAX_EXTENT: f64 = 1e6;
/// An ellipse is measured out along a polygon of this many sides.
const SIDES: usize = 128;

#[derive(Clone, Copy)]
pub enum Track {
    Segment {
        start: Point,
        end: Point,
    },
    /// From the angle `from`, by `sweep` towards +y.
    Arc {
        center: Point,
        radius: f64,
        from: f64,
        sweep: f64,
    },
    Oval(Ellipse),
}

/// A place on a track.
#[derive(Clone, Copy)]
pub struct Station {
    pub point: Point,
    /// Outward, or a segment's direction turned from +x towards +y.
    pub normal: Point,
    pub curvature: f64,
}

impl Track {
    pub fn segment(start: Point, end: Point) -> Result<Self> {
        let (start, end) = (require_place("start", start)?, require_place("end", end)?);
        if start == end {
            return Err(Error::invalid("start and end", "must differ"));
        }
        Ok(Self::Segment { start, end })
    }

    /// A whole circle, or its arc from the first angle towards +y to the second.
    pub fn arc(center: Point, radius: f64, arc: Option<[f64; 2]>) -> Result<Self> {
        let [from, to] = arc.unwrap_or([0.0, TAU]);
        require_finite("arc", &[from, to], 1)?;
        let sweep = if to > from { to - from } else { (to - from).rem_euclid(TAU) };
        if sweep == 0.0 || sweep > TAU + 1e-9 {
            return Err(Error::invalid("arc", "must span more than 0 and at most 2 pi radians"));
        }
        let (center, radius) = (require_place("center", center)?, require_size("radius", radius)?);
        Ok(Self::Arc { center, radius, from, sweep })
    }

    /// `angle` is that of the first semi-axis.
    pub fn oval(center: Point, [first, second]: [f64; 2], angle: f64) -> Result<Self> {
        require_finite("angle", &[angle], 1)?;
        let (first, second) =
            (require_size("semi_axes", first)?, require_size("semi_axes", second)?);
        let direction = heading(if first < second { angle + 0.5 * PI } else { angle }).push(0.0);
        let center = require_place("center", center)?.push(0.0);
        Ok(Self::Oval(Ellipse {
            center,
            direction,
            major: first.max(second),
            minor: first.min(second),
        }))
    }

    pub(super) fn shape(&self) -> AnyShape {
        match *self {
            Self::Segment { start, end } => {
                let direction = (end - start).normalize().push(0.0);
                AnyShape::Line(Line { point: start.push(0.0), direction, extent: self.length() })
            }
            Self::Arc { center, radius, .. } => {
                AnyShape::Circle(Circle::about(&center.push(0.0), radius))
            }
            Self::Oval(ellipse) => AnyShape::Ellipse(ellipse),
        }
    }

    pub(super) fn kind(&self) -> ShapeKind {
        self.shape().kind()
    }

    pub(super) fn is_closed(&self) -> bool {
        match *self {
            Self::Segment { .. } => false,
            Self::Arc { sweep, .. } => sweep > TAU - 1e-9,
            Self::Oval(_) => true,
        }
    }

    pub(super) fn length(&self) -> f64 {
        match self {
            Self::Segment { start, end } => (end - start).norm(),
            Self::Arc { radius, sweep, .. } => radius * sweep,
            Self::Oval(ellipse) => distances_around(ellipse)[SIDES],
        }
    }

    /// The stations at these shares of the length, which must rise from 0 to 1.
    pub(super) fn stations(&self, shares: impl Iterator<Item = f64>) -> Vec<Station> {
        match *self {
            Self::Segment { start, end } => {
                let normal = Point::new(start.y - end.y, end.x - start.x).normalize();
                shares
                    .map(|share| Station { point: start.lerp(&end, share), normal, curvature: 0.0 })
                    .collect()
            }
            Self::Arc { center, radius, from, sweep } => {
                let station = |normal| Station {
                    point: center + radius * normal,
                    normal,
                    curvature: radius.recip(),
                };
                shares.map(|share| station(heading(from + share * sweep))).collect()
            }
            Self::Oval(ellipse) => {
                let distances = distances_around(&ellipse);
                let station = |share: f64| {
                    let distance = share * distances[SIDES];
                    let side = distances[1..SIDES].partition_point(|&end| end <= distance);
                    let part =
                        (distance - distances[side]) / (distances[side + 1] - distances[side]);
                    let [cosine, sine] = heading((side as f64 + part) * TAU / SIDES as f64).into();
                    let outward = ellipse.minor * cosine * ellipse.direction
                        + ellipse.major * sine * ellipse.across();
                    let curvature = ellipse.major * ellipse.minor / outward.norm().powi(3);
                    Station {
                        point: ellipse.at(cosine, sine).xy(),
                        normal: outward.xy().normalize(),
                        curvature,
                    }
                };
                shares.map(station).collect()
            }
        }
    }

    /// A caliper at each station, reaching `search` to each side of this track.
    pub(super) fn lay(&self, stations: &[Station], search: f64) -> Vec<Caliper> {
        let offsets = self.shape().distances(&points_of(stations));
        let caliper = |(station, offset): (&Station, f64)| {
            // Beyond the centre of curvature lies the far side of the shape.
            let from = (-search - offset).max(-0.9 / station.curvature);
            Caliper {
                point: station.point,
                normal: station.normal,
                from,
                to: (search - offset).max(from),
            }
        };
        stations.iter().zip(offsets).map(caliper).collect()
    }

    /// The same stretch of a shape that was found nearby.
    pub(super) fn moved_onto(&self, shape: &AnyShape) -> Self {
        match (*self, *shape) {
            (Self::Segment { start, end }, AnyShape::Line(line)) => {
                let line = line.axis();
                let [start, end] = [start, end].map(|at| line.at(line.station(&at.push(0.0))).xy());
                Self::Segment { start, end }
            }
            (Self::Arc { center: old, radius, from, sweep }, AnyShape::Circle(circle)) => {
                let center = circle.center().xy();
                let turn_at = |angle: f64| {
                    let (before, after) = (heading(angle), old + radius * heading(angle) - center);
                    before.perp(&after).atan2(before.dot(&after))
                };
                let (first, last) = (turn_at(from), turn_at(from + sweep));
                Self::Arc {
                    center,
                    radius: circle.radius(),
                    from: from + first,
                    sweep: sweep + last - first,
                }
            }
            (_, AnyShape::Ellipse(ellipse)) => Self::Oval(ellipse),
            _ => *self,
        }
    }
}

/// Whether a shape passes within twice the `search` of all these stations.
pub(super) fn stays_near(shape: &AnyShape, stations: &[Station], search: f64) -> bool {
    shape.distances(&points_of(stations)).iter().all(|distance| distance.abs() <= 2.0 * search)
}

fn points_of(stations: &[Station]) -> Points {
    Points::from_fn(2, stations.len(), |row| stations[row].point.push(0.0))
}

fn heading(angle: f64) -> Point {
    let (sine, cosine) = angle.sin_cos();
    Point::new(cosine, sine)
}

fn distances_around(ellipse: &Ellipse) -> [f64; SIDES + 1] {
    let mut distances = [0.0; SIDES + 1];
    for side in 0..SIDES {
        let [cosine, sine] = heading((side as f64 + 0.5) * TAU / SIDES as f64).into();
        let speed = Point::new(ellipse.major * sine, ellipse.minor * cosine).norm();
        distances[side + 1] = distances[side] + speed * TAU / SIDES as f64;
    }
    distances
}

fn require_place(argument: &'static str, point: Point) -> Result<Point> {
    if point.iter().all(|coordinate| coordinate.abs() <= MAX_EXTENT) {
        return Ok(point);
    }
    let problem = format!("must lie within ±{MAX_EXTENT} px, not at ({}, {})", point.x, point.y);
    Err(Error::invalid(argument, problem))
}

pub(super) fn require_size(argument: &'static str, size: f64) -> Result<f64> {
    if require_positive(argument, size)? <= MAX_EXTENT {
        return Ok(size);
    }
    Err(Error::invalid(argument, format!("must be at most {MAX_EXTENT} px, not {size}")))
}
