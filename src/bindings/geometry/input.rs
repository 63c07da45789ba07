//! Points as Python passes them.

use numpy::PyUntypedArray;
use numpy::prelude::*;
use pyo3::prelude::*;

use crate::bindings::arrays::{Array, real_array, wrong_shape};
use crate::bindings::call::{Pace, call};
use crate::error::{Result, require_at_most, require_positive};
use crate::geometry::{MAX_POINTS, NanPolicy, Points, Request, ShapeKind};
use crate::solve::irls::Options;

/// Roughly what a robust fit spends on a point.
const OPERATIONS_PER_POINT: usize = 50;

/// Points as rows: of shape (n, d), a depth camera's (h, w, d), or OpenCV's contours (n, 1, d).
pub struct PointRows<'py> {
    array: Bound<'py, PyUntypedArray>,
    /// The one of the candidates that has their dimension.
    pub kind: ShapeKind,
}

impl<'py> PointRows<'py> {
    pub fn read(points: &Bound<'py, PyAny>, candidates: &[ShapeKind]) -> PyResult<Self> {
        let array = real_array("points", points)?;
        let (count, dimension) = match *array.shape() {
            [0] => (0, candidates[0].dimension()),
            [count, dimension] => (count, dimension),
            [height, width, dimension] => (height.saturating_mul(width), dimension),
            _ => (0, 0),
        };
        let Some(&kind) = candidates.iter().find(|kind| kind.dimension() == dimension) else {
            let mut shapes: Vec<_> =
                candidates.iter().map(|kind| format!("(n, {})", kind.dimension())).collect();
            shapes.dedup();
            let requirement = format!("have shape {}", shapes.join(" or "));
            return Err(wrong_shape("points", &requirement, array.shape()));
        };
        require_at_most("the number of points", count, MAX_POINTS)?;
        Ok(Self { array, kind })
    }

    pub fn doubles(&self) -> PyResult<Array<'py, f64>> {
        Array::read("points", &self.array)
    }

    /// Runs `work` on a copy of the points, some of which may be missing.
    pub fn call_on_scan<T: Send>(
        &self,
        work: impl FnOnce(ShapeKind, Points) -> Result<T> + Send,
    ) -> PyResult<T> {
        let count = self.array.len() / self.kind.dimension();
        self.call_at(if self.kind.is_costly() { Pace::Long } else { pace(count) }, work)
    }

    /// The same, for work whose time the number of points does not tell.
    pub fn call_at<T: Send>(
        &self,
        pace: Pace,
        work: impl FnOnce(ShapeKind, Points) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (py, kind, dimension) = (self.array.py(), self.kind, self.kind.dimension());
        // Sensors and OpenCV write single floats. Widening them in NumPy would cost a second copy.
        let dtype = self.array.dtype();
        if dtype.itemsize() == 4 && dtype.kind() == b'f' {
            let array = Array::<f32>::read("points", &self.array)?;
            let rows = array.as_slice();
            return call(py, pace, || work(kind, Points::from_scan(rows, dimension)));
        }
        let array = self.doubles()?;
        let rows = array.as_slice();
        call(py, pace, || work(kind, Points::from_scan(rows, dimension)))
    }

    /// As `call_on_scan`, but all must be finite.
    pub fn call<T: Send>(
        &self,
        work: impl FnOnce(ShapeKind, Points) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.call_on_scan(|kind, points| work(kind, points.complete()?))
    }
}

pub fn pace(points: usize) -> Pace {
    Pace::of(points * OPERATIONS_PER_POINT)
}

pub fn request(
    loss: &str,
    scale: Option<f64>,
    min_scale: Option<f64>,
    radius: Option<f64>,
    nan_policy: &str,
) -> Result<Request> {
    Ok(Request {
        options: Options::new(loss, scale, min_scale)?,
        radius: radius.map(|radius| require_positive("radius", radius)).transpose()?,
        nan_policy: NanPolicy::from_name(nan_policy)?,
    })
}
