//! Calipers, and the tracks along which they are laid.

use ndarray::{Array1, Array2, Ix1};
use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;

use super::frame::Frame;
use super::part::surveyed;
use crate::bindings::arrays::{Array, frozen, wrong_shape};
use crate::bindings::call::{Pace, call};
use crate::inspection::{
    EdgeFilter, Point, Polarity, Search, Select, Settings, Track, View, find_crossings,
};
use crate::solve::irls::Options;

fn pair(name: &'static str, object: &Bound<'_, PyAny>) -> PyResult<[f64; 2]> {
    if let Ok((first, second)) = object.extract() {
        return Ok([first, second]);
    }
    let array = Array::<f64, Ix1>::read(name, object)?;
    array
        .as_slice()
        .try_into()
        .map_err(|_| wrong_shape(name, "be a pair of numbers", array.shape()))
}

fn point(name: &'static str, object: &Bound<'_, PyAny>) -> PyResult<Point> {
    pair(name, object).map(Point::from)
}

#[pyclass(frozen, generic, name = "Track", module = "leastwise._core.inspection")]
pub struct PyTrack(pub Track);

#[pymethods]
impl PyTrack {
    #[staticmethod]
    fn line(start: &Bound<'_, PyAny>, end: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(Track::segment(point("start", start)?, point("end", end)?)?))
    }

    #[staticmethod]
    fn circle(
        center: &Bound<'_, PyAny>,
        radius: f64,
        arc: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let arc = arc.map(|arc| pair("arc", arc)).transpose()?;
        Ok(Self(Track::arc(point("center", center)?, radius, arc)?))
    }

    #[staticmethod]
    fn ellipse(
        center: &Bound<'_, PyAny>,
        semi_axes: &Bound<'_, PyAny>,
        angle: f64,
    ) -> PyResult<Self> {
        Ok(Self(Track::oval(point("center", center)?, pair("semi_axes", semi_axes)?, angle)?))
    }

    #[staticmethod]
    fn rectangle(
        center: [f64; 2],
        size: [f64; 2],
        angle: f64,
        corner_radius: f64,
    ) -> PyResult<Self> {
        Ok(Self(Track::rectangle(center.into(), size, angle, corner_radius)?))
    }
}

/// The settings of a feature's calipers and fit.
#[pyclass(frozen, module = "leastwise._core.inspection")]
pub struct Calipers(pub Settings);

#[pymethods]
impl Calipers {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "these are the keywords of the Python functions")]
    #[pyo3(signature = (search, calipers, width, smoothing, select, min_contrast, polarity, loss, scale, min_scale, overlap=1.0, edge_offset=0.0))]
    fn new(
        search: f64,
        calipers: Option<isize>,
        width: isize,
        smoothing: f64,
        select: &str,
        min_contrast: Option<f64>,
        polarity: &str,
        loss: &str,
        scale: Option<f64>,
        min_scale: Option<f64>,
        overlap: f64,
        edge_offset: f64,
    ) -> PyResult<Self> {
        Ok(Self(Settings {
            search,
            calipers,
            overlap,
            filter: EdgeFilter::new(width, smoothing)?,
            polarity: Polarity::from_name(polarity)?,
            select: Select::from_name(select)?,
            min_contrast,
            edge_offset,
            options: Options::new(loss, scale, min_scale)?,
            min_scale,
        }))
    }

    fn resolving(&self, track: &PyTrack, count: usize) -> PyResult<Self> {
        Ok(Self(self.0.resolving(&track.0, count)?))
    }

    fn find<'py>(&self, image: &Bound<'py, PyAny>, track: &PyTrack) -> PyResult<Bound<'py, PyAny>> {
        let (py, frame) = (image.py(), Frame::read(image)?);
        let (image, pace) = (frame.image(), Pace::of(self.0.pixels_read(&track.0)?));
        surveyed(py, call(py, pace, || Search::plain(View(None), track.0, &self.0).find(image))?)
    }
}

/// The points and the contrasts.
type Edges<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<f64>>);

#[pyfunction]
pub fn find_edges<'py>(
    image: &Bound<'py, PyAny>,
    start: &Bound<'py, PyAny>,
    end: &Bound<'py, PyAny>,
    width: isize,
    smoothing: f64,
    min_contrast: Option<f64>,
    polarity: &str,
) -> PyResult<Edges<'py>> {
    let (py, frame, ends) =
        (image.py(), Frame::read(image)?, [point("start", start)?, point("end", end)?]);
    let (image, filter, polarity) =
        (frame.image(), EdgeFilter::new(width, smoothing)?, Polarity::from_name(polarity)?);
    let edges =
        call(py, Pace::Quick, || find_crossings(image, ends, &filter, polarity, min_contrast))?;
    let points = Array2::from_shape_fn((edges.len(), 2), |(row, axis)| edges[row].point[axis]);
    Ok((frozen(py, points), frozen(py, Array1::from_iter(edges.iter().map(|edge| edge.contrast)))))
}
