//! The shapes, a file each, and their list.

mod axis_search;
mod conic;
mod ellipse;
mod line;
mod list;
mod plane;
mod rectangle;
mod revolved;
mod round;
mod sought;
mod space_circle;
#[cfg(test)]
mod tests;

pub use ellipse::Ellipse;
pub use line::Line;
pub use list::{AnyShape, ShapeKind};
pub(super) use list::{types, with_shape, with_type};
pub use plane::Plane;
pub use rectangle::Rectangle;
pub use revolved::Cylinder;
pub use round::Circle;
pub use sought::Sought;
