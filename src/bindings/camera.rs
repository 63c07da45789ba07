//! `leastwise._core.camera`.

use nalgebra::Matrix3;
use numpy::{IntoPyArray, PyArrayDyn};
use pyo3::prelude::*;

use super::arrays::{Array, shaped, wrong_shape};
use super::call::{Pace, call};
use super::fields::{Fields, fields};
use super::inspection::Frame;
use crate::error::{Error, require_finite};
use crate::inspection::Point;
use crate::inspection::camera::{self, Camera, Distortion, Mark};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Lens>()?;
    module.add_class::<Calibration>()?;
    module.add_function(wrap_pyfunction!(find_grid, module)?)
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
        radial: [f64; 3],
        homography: [[f64; 3]; 3],
        area_px: Vec<[f64; 2]>,
        decentering: [f64; 2],
    ) -> PyResult<Self> {
        let distortion = Distortion {
            center: center_px.into(),
            aspect,
            radial,
            decentering: decentering.into(),
        };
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
        Ok(shaped(shape, inside).into_pyarray(points.py()))
    }
}

type Points<'py> = Bound<'py, PyArrayDyn<f64>>;

/// The pixels of a grid's marks, and their columns and rows.
#[pyfunction]
fn find_grid<'py>(image: &Bound<'py, PyAny>) -> PyResult<(Points<'py>, Points<'py>)> {
    let (py, frame) = (image.py(), Frame::read(image)?);
    let image = frame.image();
    let marks = call(py, Pace::Long, || camera::find_grid(image))?;
    Ok((
        rows(py, marks.iter().map(|mark| mark.pixel)),
        rows(py, marks.iter().map(|mark| mark.site)),
    ))
}

/// A camera fitted to a grid's marks.
#[pyclass(frozen, module = "leastwise._core.camera")]
struct Calibration(camera::Calibration);

#[pymethods]
impl Calibration {
    #[new]
    fn new(
        pixels: &Bound<'_, PyAny>,
        sites: &Bound<'_, PyAny>,
        size_px: [usize; 2],
    ) -> PyResult<Self> {
        let (py, pixels, sites) = (pixels.py(), read_points(pixels)?, read_points(sites)?);
        if pixels.shape() != sites.shape() {
            return Err(Error::invalid("sites", "must have the shape of pixels").into());
        }
        let pairs = pixels.as_slice().as_chunks().0.iter().zip(sites.as_slice().as_chunks().0);
        let marks: Vec<_> =
            pairs.map(|(&pixel, &site)| Mark { pixel: pixel.into(), site: site.into() }).collect();
        call(py, Pace::Long, || camera::calibrate(&marks, size_px)).map(Self)
    }

    /// The arguments that make its `Lens`.
    fn terms<'py>(&self, py: Python<'py>) -> PyResult<Fields<'py>> {
        let camera = &self.0.camera;
        let (distortion, pair) = (camera.distortion(), |point: &Point| [point.x, point.y]);
        fields!(py;
            size_px: camera.size,
            center_px: pair(&distortion.center),
            aspect: distortion.aspect,
            radial: distortion.radial,
            homography: camera.homography().transpose().data.0,
            area_px: camera.area().iter().map(pair).collect::<Vec<_>>(),
            decentering: pair(&distortion.decentering),
        )
    }

    #[getter]
    fn pitch_px(&self) -> f64 {
        self.0.pitch_px
    }

    #[getter]
    fn rms_px(&self) -> f64 {
        self.0.rms_px
    }

    #[getter]
    fn nearness(&self) -> Option<f64> {
        self.0.nearness
    }

    #[getter]
    fn residuals<'py>(&self, py: Python<'py>) -> Points<'py> {
        rows(py, self.0.residuals.iter().copied())
    }

    #[getter]
    fn inliers<'py>(&self, py: Python<'py>) -> Bound<'py, PyArrayDyn<bool>> {
        shaped(&[self.0.inliers.len()], self.0.inliers.clone()).into_pyarray(py)
    }
}

fn rows(py: Python<'_>, points: impl ExactSizeIterator<Item = Point>) -> Points<'_> {
    shaped(&[points.len(), 2], points.flat_map(<[f64; 2]>::from).collect()).into_pyarray(py)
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
    Ok(shaped(given.shape(), mapped.into_flattened()).into_pyarray(points.py()))
}
