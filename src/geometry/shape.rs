//! Any shape, for the code that comes after a fit.

use super::ellipse::Ellipse;
use super::line::Line;
use super::plane::Plane;
use super::points::{Points, Vector};
use super::round::{Circle, Round, Sphere};
use crate::error::{Result, choose};
use crate::runtime::simd::*;
use crate::solve::irls::Model;

/// The shapes that can be asked for. A line has the dimension of its points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Line,
    Circle,
    Ellipse,
    Plane,
    Sphere,
}

impl Kind {
    const NAMES: [(&str, Self); 5] = [
        ("line", Self::Line),
        ("circle", Self::Circle),
        ("ellipse", Self::Ellipse),
        ("plane", Self::Plane),
        ("sphere", Self::Sphere),
    ];

    pub fn from_name(name: &str) -> Result<Self> {
        choose("shape", name, &Self::NAMES)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub fn dimensions(self) -> &'static [usize] {
        match self {
            Self::Line => &[2, 3],
            Self::Circle | Self::Ellipse => &[2],
            Self::Plane | Self::Sphere => &[3],
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Line(Line<2>),
    SpaceLine(Line<3>),
    Circle(Circle),
    Ellipse(Ellipse),
    Plane(Plane),
    Sphere(Sphere),
}

/// Every shape is a point, a unit vector and at most two lengths.
pub type Parameters = ([f64; 3], [f64; 3], f64, f64);

/// Evaluates one expression for whichever shape it is.
macro_rules! for_any {
    ($shape:expr, $figure:ident => $value:expr) => {
        match $shape {
            Shape::Line($figure) => $value,
            Shape::SpaceLine($figure) => $value,
            Shape::Circle($figure) => $value,
            Shape::Ellipse($figure) => $value,
            Shape::Plane($figure) => $value,
            Shape::Sphere($figure) => $value,
        }
    };
}

impl Shape {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Line(_) | Self::SpaceLine(_) => Kind::Line,
            Self::Circle(_) => Kind::Circle,
            Self::Ellipse(_) => Kind::Ellipse,
            Self::Plane(_) => Kind::Plane,
            Self::Sphere(_) => Kind::Sphere,
        }
    }

    pub fn dimension(&self) -> usize {
        if matches!(self, Self::Line(_) | Self::Circle(_) | Self::Ellipse(_)) { 2 } else { 3 }
    }

    /// The centre of a closed shape.
    pub fn center(&self) -> Option<Vector> {
        match self {
            Self::Circle(circle) => Some(circle.center()),
            Self::Sphere(sphere) => Some(sphere.center()),
            Self::Ellipse(ellipse) => Some(ellipse.center),
            _ => None,
        }
    }

    /// A point of a line and its direction.
    pub fn axis(&self) -> Option<Line<3>> {
        match *self {
            Self::Line(Line { point, direction, reach }) => Some(Line { point, direction, reach }),
            Self::SpaceLine(line) => Some(line),
            _ => None,
        }
    }

    /// The signed distance of each point, which must have the shape's dimension.
    pub fn distances(&self, points: &Points) -> Vec<f64> {
        let mut distances = vec![0.0; padded(points.len())];
        vectorized!(simd => for_any!(self, figure => figure.residuals(simd, points, &mut distances)));
        distances.truncate(points.len());
        distances
    }

    /// The nearest point of the shape to each point.
    pub fn feet(&self, points: &Points) -> Vec<Vector> {
        let radially = |center: Vector, radius: f64| {
            let outward = |at: Vector| (at - center).try_normalize(0.0).unwrap_or(Vector::x());
            points.iter().map(|at| center + radius * outward(at)).collect()
        };
        match self {
            Self::Line(line) => points.iter().map(|at| line.at(line.station(&at))).collect(),
            Self::SpaceLine(line) => points.iter().map(|at| line.at(line.station(&at))).collect(),
            Self::Circle(circle) => radially(circle.center(), circle.radius()),
            Self::Sphere(sphere) => radially(sphere.center(), sphere.radius()),
            Self::Ellipse(ellipse) => ellipse.feet(points),
            Self::Plane(Plane { point, normal, .. }) => {
                points.iter().map(|at| at - normal * normal.dot(&(at - point))).collect()
            }
        }
    }

    /// Sorts `rows` by where their `feet` lie along a curve. On a surface they keep their order.
    pub fn sort_along(&self, rows: &mut Vec<usize>, feet: &[Vector]) {
        let station: &dyn Fn(&Vector) -> f64 = match (self.axis(), self.center()) {
            (Some(line), _) => &move |foot| line.station(foot),
            (_, Some(center)) if self.dimension() == 2 => &move |foot| bearing(&(foot - center)),
            _ => return,
        };
        let mut stations: Vec<_> = rows.iter().map(|&row| (station(&feet[row]), row)).collect();
        stations.sort_by(|first, second| first.0.total_cmp(&second.0));
        rows.clear();
        rows.extend(stations.iter().map(|&(_, row)| row));
    }

    /// The fewest points that determine the shape.
    pub(super) fn minimal_points(&self, points: &Points) -> usize {
        fn of<M: Model>(_: &M, data: &M::Data) -> usize {
            M::minimal_rows(data)
        }
        for_any!(self, figure => of(figure, points))
    }

    pub(super) fn resolution(&self) -> f64 {
        for_any!(self, figure => figure.resolution())
    }

    pub fn to_parameters(&self) -> Parameters {
        let (point, unit, first, second) = match *self {
            Self::Line(Line { point, direction: unit, reach })
            | Self::SpaceLine(Line { point, direction: unit, reach })
            | Self::Plane(Plane { point, normal: unit, reach }) => (point, unit, reach, 0.0),
            Self::Circle(Round { anchor, normal, curvature, reach })
            | Self::Sphere(Round { anchor, normal, curvature, reach }) => {
                (anchor, normal, reach, curvature)
            }
            Self::Ellipse(Ellipse { center, direction, major, minor }) => {
                (center, direction, major, minor)
            }
        };
        (point.into(), unit.into(), first, second)
    }

    /// Undoes [`to_parameters`](Self::to_parameters).
    pub fn from_parameters(kind: Kind, dimension: usize, parameters: Parameters) -> Self {
        let (point, unit, first, second) = parameters;
        let (point, unit, reach, curvature) = (point.into(), unit.into(), first, second);
        match (kind, dimension) {
            (Kind::Line, 2) => Self::Line(Line { point, direction: unit, reach }),
            (Kind::Line, _) => Self::SpaceLine(Line { point, direction: unit, reach }),
            (Kind::Plane, _) => Self::Plane(Plane { point, normal: unit, reach }),
            (Kind::Circle, _) => {
                Self::Circle(Round { anchor: point, normal: unit, curvature, reach })
            }
            (Kind::Sphere, _) => {
                Self::Sphere(Round { anchor: point, normal: unit, curvature, reach })
            }
            (Kind::Ellipse, _) => Self::Ellipse(Ellipse {
                center: point,
                direction: unit,
                major: first,
                minor: second,
            }),
        }
    }
}

/// Rises with the angle of `offset` from +x, from 0 to 4, at a fraction of an arctangent's cost.
fn bearing(offset: &Vector) -> f64 {
    let cosine_like = offset.x / (offset.x.abs() + offset.y.abs());
    if offset.y >= 0.0 { 1.0 - cosine_like } else { 3.0 + cosine_like }
}
