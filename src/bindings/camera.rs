//! `leastwise._core.camera`.

use nalgebra::Matrix3;
use ndarray::ArrayD;
use numpy::{IntoPyArray, PyArrayDyn};
use pyo3::prelude::*;

use super::arrays::{Array, wrong_shape};
use super::call::{Pace, call};
use crate::error::require_finite;
use crate::inspection::Point;
use crate::inspection::camera::{Camera, Distortion};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Lens>()
}

/// A camera's map between pixels and rectified pixels.
#[pyclass(frozen, module = "leastwise._core.camera")]
pub struct Lens(pub Camera);

#[pymethods]
impl Lens {
    #[new]
    fn new(
        size_px: [usize; 2],
        center_px: [f64; 2],
        aspect: f64,
        radial: [f64; 2],
        homography: [[f64; 3]; 3],
        area_px: Vec<[f64; 2]>,
    ) -> PyResult<Self> {
        let distortion = Distortion { center: center_px.into(), aspect, radial };
        let area = area_px.into_iter().map(Point::from).collect();
        Ok(Self(Camera::new(size_px, distortion, Matrix3::from(homography).transpose(), area)?))
    }

    fn rectify<'py>(&self, points: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        map_points(points, |pixel| self.0.rectify(pixel))
    }

    fn project<'py>(&self, points: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        map_points(points, |rectified| self.0.project(rectified))
    }

    fn covers<'py>(&self, points: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArrayDyn<bool>>> {
        let pixels = read_points(points)?;
        let (pairs, _) = pixels.as_slice().as_chunks();
        let inside = call(points.py(), Pace::of(100 * pairs.len()), || {
            Ok(pairs.iter().map(|&pair| self.0.covers(&pair.into())).collect())
        })?;
        let shape = &pixels.shape()[..pixels.shape().len() - 1];
        Ok(shaped(points.py(), shape, inside))
    }
}

fn read_points<'py>(points: &Bound<'py, PyAny>) -> PyResult<Array<'py, f64>> {
    let points = Array::<f64>::read("points", points)?;
    if points.shape().last() != Some(&2) {
        return Err(wrong_shape("points", "have x and y along its last axis", points.shape()));
    }
    require_finite("points", points.as_slice(), 2)?;
    Ok(points)
}

fn map_points<'py>(
    points: &Bound<'py, PyAny>,
    map: impl Fn(&Point) -> Point + Sync,
) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
    let given = read_points(points)?;
    let (pairs, _) = given.as_slice().as_chunks();
    let mapped: Vec<[f64; 2]> = call(points.py(), Pace::of(50 * pairs.len()), || {
        Ok(pairs.iter().map(|&pair| map(&pair.into()).into()).collect())
    })?;
    Ok(shaped(points.py(), given.shape(), mapped.into_flattened()))
}

fn shaped<'py, T: numpy::Element>(
    py: Python<'py>,
    shape: &[usize],
    values: Vec<T>,
) -> Bound<'py, PyArrayDyn<T>> {
    ArrayD::from_shape_vec(shape, values).expect("one value for each place").into_pyarray(py)
}
