//! The curve along which calipers are laid.

use std::f64::consts::{PI, TAU};

use super::caliper::Caliper;
use super::form::TERMS;
use super::plane::{Point, Pose, across, heading};
use super::view::View;
use crate::error::{Error, Result, require_finite, require_positive};
use crate::geometry::{AnyShape, Circle, Ellipse, Line, Points, Rectangle, ShapeKind};
use crate::runtime::simd::Block;

/// No frame is this large, and a longer track would only take time.
const MAX_EXTENT: f64 = 1e6;
/// An ellipse is measured out along a polygon of this many sides.
const SIDES: usize = 128;
/// Within this many pixels of a tighter corner, the blur leaves no edge to measure.
const CORNER: f64 = 4.0;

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
    /// With four equal corners. The first `size` lies along `direction`, and is no less than the second.
    Rectangle {
        center: Point,
        direction: Point,
        size: [f64; 2],
        corner_radius: f64,
    },
}

/// A place on a track.
#[derive(Clone, Copy)]
pub struct Station {
    pub point: Point,
    /// Outward, or a segment's direction turned from +x towards +y.
    pub normal: Point,
    pub curvature: f64,
}

impl Station {
    /// Square to the edge as the image shows it.
    #[inline]
    pub fn caliper(&self, from: f64, to: f64, view: View) -> Caliper {
        let (point, along) = view.project_step(&self.point, &across(&self.normal));
        let normal = if view.0.is_some() { -across(&along).normalize() } else { self.normal };
        Caliper { point, normal, from, to }
    }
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

    /// `angle` is that of the first side. Corners that are rounder than can be make a slot.
    pub fn rectangle(
        center: Point,
        size: [f64; 2],
        angle: f64,
        corner_radius: f64,
    ) -> Result<Self> {
        require_finite("angle", &[angle], 1)?;
        let [first, second] = [require_size("size", size[0])?, require_size("size", size[1])?];
        Ok(Self::Rectangle {
            center: require_place("center", center)?,
            direction: heading(if first < second { angle + 0.5 * PI } else { angle }),
            size: [first.max(second), first.min(second)],
            corner_radius: corner_radius.max(0.0).min(0.5 * first.min(second)),
        })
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
            Self::Rectangle { center, direction, size, corner_radius } => {
                AnyShape::Rectangle(Rectangle {
                    center: center.push(0.0),
                    direction: direction.push(0.0),
                    major: 0.5 * size[0],
                    minor: 0.5 * size[1],
                    roundness: 2.0 * corner_radius / size[1],
                })
            }
        }
    }

    pub(super) fn kind(&self) -> ShapeKind {
        self.shape().kind()
    }

    pub fn is_closed(&self) -> bool {
        match *self {
            Self::Segment { .. } => false,
            Self::Arc { sweep, .. } => sweep > TAU - 1e-9,
            Self::Oval(_) | Self::Rectangle { .. } => true,
        }
    }

    pub(super) fn length(&self) -> f64 {
        match self {
            Self::Segment { start, end } => (end - start).norm(),
            Self::Arc { radius, sweep, .. } => radius * sweep,
            Self::Oval(ellipse) => distances_around(ellipse)[SIDES],
            Self::Rectangle { size, corner_radius, .. } => {
                2.0 * (size[0] + size[1]) - (8.0 - TAU) * corner_radius
            }
        }
    }

    /// The stations at these shares of the length, which must rise from 0 to 1. None lies at a
    /// sharp corner.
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
            Self::Rectangle { center, direction, size, corner_radius: radius } => {
                let (length, corner) = (self.length(), 0.25 * TAU * radius);
                let clear = if radius < CORNER { CORNER - radius } else { 0.0 };
                let station = |share: f64| {
                    let (mut left, mut along) = (share * length, direction);
                    for side in 0..4 {
                        let (straight, out) = (size[side % 2] - 2.0 * radius, -across(&along));
                        let core = center + (0.5 * size[1 - side % 2] - radius) * out;
                        if left < straight {
                            let point = core + (left - 0.5 * straight) * along + radius * out;
                            let is_clear = (clear..=straight - clear).contains(&left);
                            return is_clear.then_some(Station {
                                point,
                                normal: out,
                                curvature: 0.0,
                            });
                        } else if left < straight + corner {
                            let normal = Pose { axis: out, ..Pose::IDENTITY }
                                .turn(&heading((left - straight) / radius));
                            let point = core + 0.5 * straight * along + radius * normal;
                            return (clear == 0.0).then_some(Station {
                                point,
                                normal,
                                curvature: radius.recip(),
                            });
                        }
                        (left, along) = (left - straight - corner, across(&along));
                    }
                    None
                };
                shares.filter_map(station).collect()
            }
        }
    }

    /// This many stations, evenly spread.
    pub(super) fn even_stations(&self, count: usize) -> Vec<Station> {
        self.stations((0..count).map(|index| (index as f64 + 0.5) / count as f64))
    }

    /// The centre of a closed track, or the middle of an open one.
    pub(super) fn middle(&self) -> Point {
        match *self {
            Self::Segment { start, end } => 0.5 * (start + end),
            Self::Arc { center, radius, from, sweep } if !self.is_closed() => {
                center + radius * heading(from + 0.5 * sweep)
            }
            Self::Arc { center, .. } | Self::Rectangle { center, .. } => center,
            Self::Oval(ellipse) => ellipse.center.xy(),
        }
    }

    /// How a station moves along its normal with each term of the edge's form: the shape's own
    /// parameters, and a bow on a line or ovality on a circle. On less than half a circle, ovality
    /// cannot be told from size.
    pub(super) fn form_terms(&self, count: usize) -> impl Fn(&Station) -> Block {
        let (middle, per_size) = (self.middle(), 4.0 / self.length());
        let is_line = matches!(self, Self::Segment { .. });
        let terms = match *self {
            Self::Segment { .. } => {
                if count < 8 {
                    2
                } else {
                    3
                }
            }
            Self::Arc { sweep, .. } => {
                if sweep < PI || count < 12 {
                    3
                } else {
                    5
                }
            }
            Self::Oval(_) => 6,
            Self::Rectangle { .. } => TERMS,
        };
        let is_circle = matches!(self, Self::Arc { .. });
        move |&Station { point, normal: n, .. }| {
            let arm = if is_circle { n } else { (point - middle) * per_size };
            let turn = arm.perp(&n);
            let all = match is_line {
                true => [1.0, turn, turn * turn, 0.0, 0.0, 0.0, 0.0],
                false => [
                    1.0,
                    n.x,
                    n.y,
                    n.x * arm.x - n.y * arm.y,
                    n.x * arm.y + n.y * arm.x,
                    n.dot(&arm),
                    turn,
                ],
            };
            Block::from_fn(|term| if term < terms { all[term] } else { 0.0 })
        }
    }

    pub fn posed(&self, pose: &Pose) -> Self {
        let (scale, unit) = (pose.scale(), |direction: &Point| pose.turn(direction).normalize());
        match *self {
            Self::Segment { start, end } => {
                Self::Segment { start: pose.apply(&start), end: pose.apply(&end) }
            }
            Self::Arc { center, radius, from, sweep } => Self::Arc {
                center: pose.apply(&center),
                radius: scale * radius,
                from: from + pose.angle(),
                sweep,
            },
            Self::Oval(ellipse) => Self::Oval(Ellipse {
                center: pose.apply(&ellipse.center.xy()).push(0.0),
                direction: unit(&ellipse.direction.xy()).push(0.0),
                major: scale * ellipse.major,
                minor: scale * ellipse.minor,
            }),
            Self::Rectangle { center, direction, size, corner_radius } => Self::Rectangle {
                center: pose.apply(&center),
                direction: unit(&direction),
                size: size.map(|size| scale * size),
                corner_radius: scale * corner_radius,
            },
        }
    }

    /// The track under a smooth map: a line by its ends, and others by the similarity that is
    /// nearest to the map at their middle.
    pub fn mapped(&self, map: impl Fn(&Point) -> Point) -> Self {
        if let Self::Segment { start, end } = self {
            return Self::Segment { start: map(start), end: map(end) };
        }
        let middle = self.middle();
        let [x, y] = [Point::x(), Point::y()]
            .map(|step| 0.5 * (map(&(middle + step)) - map(&(middle - step))));
        self.posed(&Pose::taking(
            &middle,
            &map(&middle),
            (x - across(&y)).normalize() * x.perp(&y).sqrt(),
        ))
    }

    /// A caliper at each station, reaching `search` to each side of this track, in the image.
    pub(super) fn lay(&self, stations: &[Station], search: f64, view: View) -> Vec<Caliper> {
        let offsets = self.shape().distances(&points_of(stations));
        let caliper = |(station, offset): (&Station, f64)| {
            // Beyond the centre of curvature lies the far side of the shape.
            let from = (-search - offset).max(-0.9 / station.curvature);
            station.caliper(from, (search - offset).max(from), view)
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
                // A whole circle keeps its seam, wherever the search began.
                let [first, last] =
                    if self.is_closed() { [0.0; 2] } else { [from, from + sweep].map(turn_at) };
                Self::Arc {
                    center,
                    radius: circle.radius(),
                    from: from + first,
                    sweep: sweep + last - first,
                }
            }
            (_, AnyShape::Ellipse(ellipse)) => Self::Oval(ellipse),
            (_, AnyShape::Rectangle(found)) => Self::Rectangle {
                center: found.center.xy(),
                direction: found.direction.xy(),
                size: [2.0 * found.major, 2.0 * found.minor],
                corner_radius: found.corner_radius(),
            },
            _ => *self,
        }
    }
}

/// The greatest distance of the stations from a shape.
pub(super) fn farthest(shape: &AnyShape, stations: &[Station]) -> f64 {
    let distances = shape.distances(&points_of(stations));
    distances.iter().map(|distance| distance.abs()).fold(0.0, f64::max)
}

fn points_of(stations: &[Station]) -> Points {
    Points::from_fn(2, stations.len(), |row| stations[row].point.push(0.0))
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
