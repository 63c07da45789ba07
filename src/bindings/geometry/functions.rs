//! Fits, form errors and relations, and the table of shapes.

use ndarray::Ix1;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use super::attributes::{coordinates, rows_of};
use super::input::{PointRows, request};
use super::results::{FitBase, Progress, Survey};
use super::shapes::wrap;
use crate::bindings::arrays::{Array, frozen};
use crate::bindings::call::Pace;
use crate::error::{Error, require_weights};
use crate::geometry::form::{Form, Reference, cylindricity, flatness, roundness, straightness};
use crate::geometry::relations::{self, Intersection};
use crate::geometry::{
    self, AnyShape, Fit, NanPolicy, Points, Quantity, Role, ShapeKind, Wanted, find_shapes,
    fit_scan,
};
use crate::solve::Termination;
use crate::solve::irls::Options;
use crate::solve::loss::Loss;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit, module)?)?;
    module.add_function(wrap_pyfunction!(find, module)?)?;
    module.add_function(wrap_pyfunction!(restore, module)?)?;
    module.add_function(wrap_pyfunction!(form, module)?)?;
    module.add_function(wrap_pyfunction!(enclosing_circle, module)?)?;
    module.add_function(wrap_pyfunction!(intersection, module)?)?;
    module.add_function(wrap_pyfunction!(angle_between, module)?)?;
    module.add_function(wrap_pyfunction!(distance_between, module)?)?;
    module.add_function(wrap_pyfunction!(shapes, module)?)
}

#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "a tuple would show in the time of a small fit")]
fn fit<'py>(
    shape: &str,
    points: &Bound<'py, PyAny>,
    loss: &str,
    weights: Option<&Bound<'py, PyAny>>,
    scale: Option<f64>,
    min_scale: Option<f64>,
    radius: Option<f64>,
    nan_policy: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let request = request(loss, scale, min_scale, radius, nan_policy)?;
    let rows = PointRows::read(points, ShapeKind::named(shape)?)?;
    let weights = Array::<f64, Ix1>::read_optional("weights", weights)?;
    let weights = weights.as_ref().map(Array::as_slice);
    let fit = rows.call_on_scan(|kind, points| fit_scan(kind, points, weights, request))?;
    wrap(points.py(), fit, None)
}

#[pyfunction]
fn find<'py>(
    shapes: Vec<String>,
    points: &Bound<'py, PyAny>,
    count: usize,
    radii: Option<[f64; 2]>,
    nan_policy: &str,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let nan_policy = NanPolicy::from_name(nan_policy)?;
    let read = |shape: &String| PointRows::read(points, ShapeKind::named(shape)?);
    let readings = shapes.iter().map(read).collect::<PyResult<Vec<_>>>()?;
    let rows = readings.first().ok_or_else(|| Error::invalid("shapes", "must not be empty"))?;
    let wanted =
        Wanted { kinds: &readings.iter().map(|rows| rows.kind).collect::<Vec<_>>(), radii };
    let fits =
        rows.call_at(Pace::Long, |_, points| find_shapes(wanted, points, count, nan_policy))?;
    fits.into_iter().map(|fit| wrap(points.py(), fit, None)).collect()
}

/// Undoes `Fit.__reduce__`.
#[pyfunction]
fn restore<'py>(
    shape: &str,
    state: Vec<f64>,
    points: &Bound<'py, PyAny>,
    prior: Option<Vec<f64>>,
    progress: Progress,
    survey: Option<Survey>,
) -> PyResult<Bound<'py, PyAny>> {
    let (loss, scale, min_scale, robust_scale, steps, converged, has_known_radius) = progress;
    let options = Options::new(&loss, scale, Some(min_scale))?;
    let termination = if converged { Termination::Converged } else { Termination::Limit };
    let rows = PointRows::read(points, ShapeKind::named(shape)?)?;
    let fit = rows.call_on_scan(|kind, points| {
        prior.iter().try_for_each(|prior| require_weights("weights", prior, points.len()))?;
        let shape = AnyShape::from_state(kind, &state);
        Ok(Fit {
            shape,
            points,
            has_known_radius,
            prior,
            options,
            robust_scale,
            steps,
            termination,
        })
    })?;
    wrap(points.py(), fit, survey)
}

#[pyfunction]
fn form<'py>(
    shape: &str,
    points: &Bound<'py, PyAny>,
    reference: &str,
    upr: Option<f64>,
) -> PyResult<(f64, Bound<'py, PyAny>)> {
    let reference = Reference::from_name(reference)?;
    let kinds = if shape == "circle" { &[ShapeKind::Circle] } else { ShapeKind::named(shape)? };
    let rows = PointRows::read(points, kinds)?;
    let Form { value, reference } = rows.call(|kind, points| match kind {
        ShapeKind::Line | ShapeKind::SpaceLine => straightness(points),
        ShapeKind::Plane => flatness(points),
        ShapeKind::Circle => roundness(points, reference, upr),
        ShapeKind::Cylinder => cylindricity(points),
        _ => Err(Error::invalid("shape", "has no form error defined")),
    })?;
    Ok((value, wrap(points.py(), reference, None)?))
}

#[pyfunction]
fn enclosing_circle<'py>(points: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let rows = PointRows::read(points, &[ShapeKind::Circle])?;
    wrap(points.py(), rows.call(|_, points| geometry::form::enclosing_circle(points))?, None)
}

#[pyfunction]
fn intersection<'py>(py: Python<'py>, a: &FitBase, b: &FitBase) -> PyResult<Bound<'py, PyAny>> {
    let dimension = a.fit.shape.dimension();
    match relations::intersection(&a.fit.shape, &b.fit.shape)? {
        Intersection::Point(point) => Ok(frozen(py, coordinates(&point, dimension)).into_any()),
        Intersection::Points(points) => Ok(frozen(py, rows_of(&points, dimension)).into_any()),
        Intersection::Line(ends) => {
            let ends = Points::from_fn(3, 2, |row| ends[row]);
            let options = Options { loss: Loss::L2, ..Options::default() };
            wrap(py, geometry::fit(ShapeKind::SpaceLine, ends, None, options)?, None)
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

/// For each shape's name and dimension, the attributes to tabulate: the name of each, the names of
/// its components, and whether it is an angle.
#[pyfunction]
fn shapes(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let entry = |kind: &ShapeKind| {
        let shown = kind.attributes().into_iter().filter(|one| one.role != Role::Derived);
        let columns = shown
            .map(|one| (one.name, one.parts(kind.dimension()), one.quantity == Quantity::Angle));
        ((kind.name(), kind.dimension()), columns.collect::<Vec<_>>())
    };
    ShapeKind::ALL.iter().map(entry).into_py_dict(py)
}
