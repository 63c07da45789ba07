//! Shapes from points.
//!
//! Distances are geometric for every shape. A point in the plane is a [`Vector`] with z = 0, so
//! the scalar code serves both dimensions. Each shape does its sums about a point of its own, which
//! keeps it accurate far from the origin and beside gross outliers.

mod batch;
mod conic;
mod covariance;
mod defects;
mod eigen;
mod ellipse;
mod figure;
mod fit;
pub mod form;
mod lanes;
mod lattice;
mod line;
mod newton;
mod plane;
mod points;
pub mod relations;
mod result;
mod round;
mod shape;
mod spread;

pub use batch::{Batch, Set};
pub use defects::Defect;
pub use ellipse::Ellipse;
pub use fit::fit;
pub use line::Line;
pub use plane::Plane;
pub use points::{MAX_POINTS, Points, Vector};
pub use result::Fit;
pub use round::{Circle, Round, Sphere};
pub use shape::{Kind, Parameters, Shape};
