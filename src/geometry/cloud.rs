//! What a shape is fitted to.

use super::points::Points;

/// Points, and what is known beforehand of their shape.
#[derive(Clone, Debug)]
pub struct Cloud {
    pub points: Points,
    /// A circle, sphere or cylinder is held at this radius.
    pub radius: Option<f64>,
}

impl Cloud {
    /// A copy of these rows.
    pub fn subset(&self, rows: &[usize]) -> Self {
        Self { points: self.points.subset(rows), radius: self.radius }
    }
}

impl From<Points> for Cloud {
    fn from(points: Points) -> Self {
        Self { points, radius: None }
    }
}
