//! The attributes of a fit by their Python names, for single results and batches alike.

use ndarray::{Array1, Array2};

use crate::geometry::{Fit, Shape, Vector};

/// A number, a vector or a pair of vectors.
pub struct Attribute {
    values: [f64; 6],
    /// Only the first `axes` entries count.
    lengths: [usize; 2],
    axes: usize,
}

impl Attribute {
    /// `None` if this fit has no such attribute.
    pub fn of(fit: &Fit, name: &str) -> Option<Self> {
        let dimension = fit.shape.dimension();
        let vector = |vector: Vector| Self::new(&vector.as_slice()[..dimension], &[dimension]);
        let number = |number: f64| Self::new(&[number], &[]);
        Some(match (name, fit.shape) {
            ("center", shape) => vector(shape.center()?),
            ("radius", Shape::Circle(circle)) => number(circle.radius()),
            ("radius", Shape::Sphere(sphere)) => number(sphere.radius()),
            ("diameter", _) => number(2.0 * Self::of(fit, "radius")?.values[0]),
            ("semi_axes", Shape::Ellipse(ellipse)) => {
                Self::new(&[ellipse.major, ellipse.minor], &[2])
            }
            ("angle", Shape::Ellipse(ellipse)) => number(ellipse.angle()),
            ("angle", Shape::Line(line)) => number(line.direction.y.atan2(line.direction.x)),
            ("point", Shape::Plane(plane)) => vector(plane.point),
            ("point", shape) => vector(shape.axis()?.point),
            ("direction", shape) => vector(shape.axis()?.direction),
            ("normal", Shape::Plane(plane)) => vector(plane.normal),
            ("normal", Shape::Line(line)) => vector(line.normal()),
            ("coefficients", Shape::Line(line)) => {
                let normal = line.normal();
                Self::new(&[normal.x, normal.y, -normal.dot(&line.point)], &[3])
            }
            ("endpoints", _) => {
                let ends = rows_of(&fit.endpoints()?, dimension);
                Self::new(ends.as_slice()?, ends.shape())
            }
            ("scale", _) => number(fit.scale()),
            ("rms", _) => number(fit.rms()),
            _ => return None,
        })
    }

    /// Whether the attribute depends on more than the shape.
    pub fn needs_points(name: &str) -> bool {
        matches!(name, "endpoints" | "scale" | "rms")
    }

    fn new(values: &[f64], shape: &[usize]) -> Self {
        let mut attribute = Self { values: [0.0; 6], lengths: [1; 2], axes: shape.len() };
        attribute.values[..values.len()].copy_from_slice(values);
        attribute.lengths[..shape.len()].copy_from_slice(shape);
        attribute
    }

    pub fn shape(&self) -> &[usize] {
        &self.lengths[..self.axes]
    }

    pub fn values(&self) -> &[f64] {
        &self.values[..self.lengths[0] * self.lengths[1]]
    }
}

pub fn coordinates(point: &Vector, dimension: usize) -> Array1<f64> {
    Array1::from(point.as_slice()[..dimension].to_vec())
}

pub fn rows_of(points: &[Vector], dimension: usize) -> Array2<f64> {
    Array2::from_shape_fn((points.len(), dimension), |(row, axis)| points[row][axis])
}

/// A number or a tuple, to six significant digits.
pub fn short(values: &[f64]) -> String {
    let round =
        |value: &f64| format!("{:?}", format!("{value:.5e}").parse().unwrap_or(*value) + 0.0);
    let listed = values.iter().map(round).collect::<Vec<_>>().join(", ");
    if values.len() == 1 { listed } else { format!("({listed})") }
}
