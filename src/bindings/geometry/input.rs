//! Points as Python passes them.

use numpy::prelude::*;
use pyo3::prelude::*;

use crate::bindings::arrays::{Array, real_array, wrong_shape};
use crate::bindings::call::{Pace, call};
use crate::error::require_at_most;
use crate::geometry::{MAX_POINTS, Points, ShapeKind};

/// Roughly what a robust fit spends on a point.
const OPERATIONS_PER_POINT: usize = 50;

/// Points as rows, or as OpenCV's contours of shape (n, 1, d).
pub struct PointRows<'py> {
    pub array: Array<'py, f64>,
    /// The one of the candidates that has their dimension.
    pub kind: ShapeKind,
}

impl<'py> PointRows<'py> {
    pub fn read(points: &Bound<'py, PyAny>, candidates: &[ShapeKind]) -> PyResult<Self> {
        let array = real_array("points", points)?;
        let (count, dimension) = match *array.shape() {
            [0] => (0, candidates[0].dimension()),
            [count, dimension] | [count, 1, dimension] => (count, dimension),
            _ => (0, 0),
        };
        let Some(&kind) = candidates.iter().find(|kind| kind.dimension() == dimension) else {
            let shapes = candidates.iter().map(|kind| format!("(n, {})", kind.dimension()));
            let requirement = format!("have shape {}", shapes.collect::<Vec<_>>().join(" or "));
            return Err(wrong_shape("points", &requirement, array.shape()));
        };
        // Before the gate copies them.
        require_at_most("the number of points", count, MAX_POINTS)?;
        Ok(Self { array: Array::read("points", &array)?, kind })
    }

    /// Runs `work` on a copy of the points.
    pub fn call<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(ShapeKind, Points) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let (rows, kind, dimension) = (self.array.as_slice(), self.kind, self.kind.dimension());
        call(py, pace(rows.len() / dimension), || work(kind, Points::from_rows(rows, dimension)?))
    }
}

pub fn pace(points: usize) -> Pace {
    Pace::of(points * OPERATIONS_PER_POINT)
}
