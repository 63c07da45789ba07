//! `leastwise._core.geometry`.

mod attributes;
mod batch;
mod defect;
mod results;
mod shapes;

use ndarray::Ix1;
use numpy::prelude::*;
use pyo3::prelude::*;

use self::attributes::{coordinates, rows_of};
use self::results::FitBase;
pub use self::shapes::wrap;
use super::arrays::{Array, frozen, real_array, wrong_shape};
use super::call::{Pace, call};
use crate::error::{Error, require_at_most};
use crate::geometry::form::{Form, Reference, flatness, roundness, straightness};
use crate::geometry::relations::{self, Meeting};
use crate::geometry::{self, Kind, MAX_POINTS, Points};
use crate::solve::irls::Options;
use crate::solve::loss::Loss;

/// Roughly what a robust fit spends on a point.
const OPERATIONS_PER_POINT: usize = 50;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit, module)?)?;
    module.add_function(wrap_pyfunction!(form, module)?)?;
    module.add_function(wrap_pyfunction!(intersection, module)?)?;
    module.add_function(wrap_pyfunction!(angle_between, module)?)?;
    module.add_function(wrap_pyfunction!(distance_between, module)?)?;
    module.add_class::<batch::Batch>()?;
    module.add_class::<defect::PyDefect>()?;
    shapes::register(module)
}

/// Points as rows, or as OpenCV's contours of shape (n, 1, d).
struct PointRows<'py> {
    array: Array<'py, f64>,
    dimension: usize,
}

impl<'py> PointRows<'py> {
    fn read(points: &Bound<'py, PyAny>, dimensions: &[usize]) -> PyResult<Self> {
        let array = real_array("points", points)?;
        // Before the gate copies it.
        require_at_most(
            "the number of points",
            array.shape().first().map_or(0, |&rows| rows),
            MAX_POINTS,
        )?;
        Self::from_array(Array::read("points", &array)?, dimensions)
    }

    fn from_array(array: Array<'py, f64>, dimensions: &[usize]) -> PyResult<Self> {
        let dimension = match *array.shape() {
            [0] => dimensions[0],
            [_, dimension] | [_, 1, dimension] if dimensions.contains(&dimension) => dimension,
            _ => {
                let shapes: Vec<_> = dimensions.iter().map(|d| format!("(n, {d})")).collect();
                let requirement = format!("have shape {}", shapes.join(" or "));
                return Err(wrong_shape("points", &requirement, array.shape()));
            }
        };
        Ok(Self { array, dimension })
    }

    /// Runs `work` on a copy of the points.
    fn call<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Points) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let (rows, dimension) = (self.array.as_slice(), self.dimension);
        call(py, pace(rows.len() / dimension), || work(Points::from_rows(rows, dimension)?))
    }
}

fn pace(points: usize) -> Pace {
    Pace::of(points * OPERATIONS_PER_POINT)
}

#[pyfunction]
fn fit<'py>(
    kind: &str,
    points: &Bound<'py, PyAny>,
    loss: &str,
    weights: Option<&Bound<'py, PyAny>>,
    scale: Option<f64>,
    min_scale: Option<f64>,
) -> PyResult<Bound<'py, PyAny>> {
    let (kind, options) = (Kind::from_name(kind)?, Options::new(loss, scale, min_scale)?);
    let rows = PointRows::read(points, kind.dimensions())?;
    let weights = Array::<f64, Ix1>::read_optional("weights", weights)?;
    let weights = weights.as_ref().map(Array::as_slice);
    let fit = rows.call(points.py(), |points| geometry::fit(kind, points, weights, options))?;
    wrap(points.py(), fit, None)
}

#[pyfunction]
fn form<'py>(
    kind: &str,
    points: &Bound<'py, PyAny>,
    reference: &str,
    upr: Option<f64>,
) -> PyResult<(f64, Bound<'py, PyAny>)> {
    let (kind, reference) = (Kind::from_name(kind)?, Reference::from_name(reference)?);
    let rows = PointRows::read(points, kind.dimensions())?;
    let Form { value, reference } = rows.call(points.py(), |points| match kind {
        Kind::Line => straightness(points),
        Kind::Plane => flatness(points),
        Kind::Circle => roundness(points, reference, upr),
        _ => Err(Error::invalid("shape", "has no form error defined")),
    })?;
    Ok((value, wrap(points.py(), reference, None)?))
}

#[pyfunction]
fn intersection<'py>(py: Python<'py>, a: &FitBase, b: &FitBase) -> PyResult<Bound<'py, PyAny>> {
    let dimension = a.fit.shape.dimension();
    match relations::intersection(&a.fit.shape, &b.fit.shape)? {
        Meeting::Point(point) => Ok(frozen(py, coordinates(&point, dimension)).into_any()),
        Meeting::Points(points) => Ok(frozen(py, rows_of(&points, dimension)).into_any()),
        Meeting::Line(line) => {
            let ends = Points::from_fn(3, 2, |row| line.at([-line.reach, line.reach][row]));
            let options = Options { loss: Loss::L2, ..Options::default() };
            wrap(py, geometry::fit(Kind::Line, ends, None, options)?, None)
        }
    }
}

#[pyfunction]
fn angle_between(a: &FitBase, b: &FitBase) -> PyResult<f64> {
    Ok(relations::angle_between(&a.fit.shape, &b.fit.shape)?)
}

#[pyfunction]
fn distance_between(a: &FitBase, b: &FitBase) -> PyResult<f64> {
    Ok(relations::distance_between(&a.fit, &b.fit)?)
}
