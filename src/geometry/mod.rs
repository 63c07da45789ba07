//! Shapes from points, by orthogonal distance regression.
//!
//! A point in the plane is a [`Vector`] with z = 0, so the scalar code serves both dimensions. Each
//! shape does its sums about a point of its own, which keeps it accurate far from the origin and
//! beside gross outliers.

mod attributes;
mod batch;
mod cloud;
mod covariance;
mod defects;
mod eigen;
mod fit;
pub mod form;
mod lanes;
mod lattice;
mod majority;
mod newton;
mod normals;
mod points;
pub mod relations;
mod result;
mod scan;
mod search;
mod shape;
mod shapes;
mod smooth_burr;
mod spread;
mod staircase;
mod start;
mod structure;
mod texture;
mod usable;
mod vector;

pub use attributes::{Attribute, Quantity, Role};
pub use batch::{Set, fit_all};
pub use cloud::Cloud;
pub use defects::Defect;
pub use fit::{fit, least_squares_from};
pub use points::{MAX_POINTS, Points};
pub use result::Fit;
pub use scan::{Request, fit_scan};
pub use search::{Wanted, find_shapes};
pub use shapes::{AnyShape, Circle, Ellipse, Line, Rectangle, ShapeKind};
pub use usable::NanPolicy;
pub use vector::Vector;
