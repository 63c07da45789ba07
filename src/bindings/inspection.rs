//! `leastwise._core.inspection`.

use ndarray::{Array1, Array2, Ix1, Ix2};
use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray2, PyUntypedArray};
use pyo3::prelude::*;

use super::arrays::{Array, frozen, real_array, wrong_shape};
use super::call::{Pace, call};
use super::geometry::wrap;
use crate::error::{Error, require_at_most, require_finite};
use crate::inspection::locate::{self, Candidate, Mark};
use crate::inspection::{
    Gauge, Image, Measurement, Point, Polarity, Select, Settings, Track, find_crossings,
    find_feature, require_feature,
};
use crate::solve::irls::Options;

const MAX_PIXELS: usize = 1 << 29;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Search>()?;
    module.add_class::<Measured>()?;
    module.add_class::<Locator>()?;
    module.add_function(wrap_pyfunction!(find_edges, module)?)
}

/// An image in place, whatever its strides: copying a frame would cost more than measuring it.
pub(super) enum Frame<'py> {
    U8(PyReadonlyArray2<'py, u8>),
    U16(PyReadonlyArray2<'py, u16>),
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
}

impl<'py> Frame<'py> {
    pub(super) fn read(image: &Bound<'py, PyAny>) -> PyResult<Self> {
        let array = real_array("image", image)?;
        if array.ndim() != 2 || array.is_empty() {
            return Err(wrong_shape(
                "image",
                "be grey, with rows and columns of pixels",
                array.shape(),
            ));
        }
        require_at_most("the number of pixels", array.len(), MAX_PIXELS)?;
        Ok(match (array.dtype().kind(), array.dtype().itemsize()) {
            (b'u', 1) => Self::U8(borrow(&array)?),
            (b'u', 2) => Self::U16(borrow(&array)?),
            (_, ..=2) | (b'f', 4) => Self::F32(borrow(&array)?),
            _ => Self::F64(borrow(&array)?),
        })
    }

    pub(super) fn image(&self) -> Image<'_> {
        match self {
            Self::U8(pixels) => Image::U8(pixels.as_array()),
            Self::U16(pixels) => Image::U16(pixels.as_array()),
            Self::F32(pixels) => Image::F32(pixels.as_array()),
            Self::F64(pixels) => Image::F64(pixels.as_array()),
        }
    }
}

/// Copies only an array whose elements cannot be read in place.
fn borrow<'py, T: Element>(
    array: &Bound<'py, PyUntypedArray>,
) -> PyResult<PyReadonlyArray2<'py, T>> {
    let dtype = numpy::dtype::<T>(array.py());
    let has_whole_strides =
        array.strides().iter().all(|stride| stride % size_of::<T>() as isize == 0);
    let is_readable = array.is_aligned() && has_whole_strides && array.dtype().is_equiv_to(&dtype);
    let array = if is_readable {
        array.clone().into_any()
    } else {
        array.call_method1("astype", (dtype,))?
    };
    Ok(array.cast_into::<PyArray2<T>>()?.try_readonly()?)
}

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

/// A feature as it was found.
#[pyclass(frozen, generic, module = "leastwise._core.inspection")]
struct Measured {
    #[pyo3(get)]
    fit: Py<PyAny>,
    #[pyo3(get)]
    contrast: f64,
    coverage: f64,
    longest_gap: f64,
    is_cropped: bool,
    has_own_threshold: bool,
}

#[pymethods]
impl Measured {
    /// Whether it is broken. An error if it is not the feature that was taught.
    fn accept(&self, max_gap: f64, contrast: f64) -> PyResult<bool> {
        let share = if self.has_own_threshold { 1.0 } else { self.contrast / contrast };
        require_feature(self.is_cropped, self.longest_gap > max_gap, self.coverage, share)?;
        Ok(self.longest_gap > max_gap)
    }
}

/// The settings of a feature's calipers and fit.
#[pyclass(frozen, module = "leastwise._core.inspection")]
struct Search(Settings);

#[pymethods]
impl Search {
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
            gauge: Gauge::new(width, smoothing)?,
            polarity: Polarity::from_name(polarity)?,
            select: Select::from_name(select)?,
            min_contrast,
            edge_offset,
            options: Options::new(loss, scale, min_scale)?,
            min_scale,
        }))
    }

    fn line<'py>(
        &self,
        image: &Bound<'py, PyAny>,
        start: &Bound<'py, PyAny>,
        end: &Bound<'py, PyAny>,
    ) -> PyResult<Measured> {
        self.find(image, &Track::segment(point("start", start)?, point("end", end)?)?)
    }

    fn circle<'py>(
        &self,
        image: &Bound<'py, PyAny>,
        center: &Bound<'py, PyAny>,
        radius: f64,
        arc: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Measured> {
        let arc = arc.map(|arc| pair("arc", arc)).transpose()?;
        self.find(image, &Track::arc(point("center", center)?, radius, arc)?)
    }

    fn ellipse<'py>(
        &self,
        image: &Bound<'py, PyAny>,
        center: &Bound<'py, PyAny>,
        semi_axes: &Bound<'py, PyAny>,
        angle: f64,
    ) -> PyResult<Measured> {
        self.find(
            image,
            &Track::oval(point("center", center)?, pair("semi_axes", semi_axes)?, angle)?,
        )
    }
}

impl Search {
    fn find<'py>(&self, image: &Bound<'py, PyAny>, track: &Track) -> PyResult<Measured> {
        let (py, frame) = (image.py(), Frame::read(image)?);
        let (image, pace) = (frame.image(), Pace::of(self.0.pixels_read(track)?));
        let Measurement { fit, coverage, gaps, is_cropped, contrast } =
            call(py, pace, || find_feature(image, track, &self.0))?;
        let longest_gap = gaps.iter().map(|gap| gap.length).fold(0.0, f64::max);
        let gaps = gaps.iter().map(|gap| (gap.position.into(), gap.length)).collect();
        let fit = wrap(py, fit, Some((coverage, gaps)))?.unbind();
        let has_own_threshold = self.0.min_contrast.is_some();
        Ok(Measured { fit, contrast, coverage, longest_gap, is_cropped, has_own_threshold })
    }
}

/// The points and the contrasts.
type Edges<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<f64>>);

#[pyfunction]
fn find_edges<'py>(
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
    let (image, gauge, polarity) =
        (frame.image(), Gauge::new(width, smoothing)?, Polarity::from_name(polarity)?);
    let edges =
        call(py, Pace::Quick, || find_crossings(image, ends, &gauge, polarity, min_contrast))?;
    let points = Array2::from_shape_fn((edges.len(), 2), |(row, axis)| edges[row].point[axis]);
    Ok((frozen(py, points), frozen(py, Array1::from_iter(edges.iter().map(|edge| edge.contrast)))))
}

/// A taught part. It pickles as its marks, without the reference image.
#[pyclass(frozen, module = "leastwise._core.inspection")]
struct Locator(locate::Locator);

/// For each level, the x, y, normal and steepness of each mark.
type Levels = Vec<Vec<[f64; 5]>>;

#[pymethods]
impl Locator {
    #[new]
    fn new(center: [f64; 2], is_round: bool, levels: Levels) -> PyResult<Self> {
        if levels.is_empty() || levels.iter().any(Vec::is_empty) {
            return Err(Error::invalid("levels", "must each have marks").into());
        }
        let mark = |&[x, y, across, down, steepness]: &[f64; 5]| Mark {
            point: Point::new(x, y),
            normal: Point::new(across, down),
            steepness,
        };
        let levels = levels.iter().map(|marks| marks.iter().map(mark).collect()).collect();
        Ok(Self(locate::Locator { center: center.into(), is_round, levels }))
    }

    fn __getnewargs__(&self) -> ([f64; 2], bool, Levels) {
        let row = |Mark { point, normal, steepness }: &Mark| {
            [point.x, point.y, normal.x, normal.y, *steepness]
        };
        let levels = self.0.levels.iter().map(|marks| marks.iter().map(row).collect()).collect();
        (self.0.center.into(), self.0.is_round, levels)
    }

    #[staticmethod]
    fn teach(
        reference: &Bound<'_, PyAny>,
        features: Vec<Bound<'_, PyAny>>,
        region: Option<[f64; 4]>,
        concentric: bool,
    ) -> PyResult<Self> {
        let read = |points| {
            let points = Array::<f64, Ix2>::read("features", points)?;
            require_finite("features", points.as_slice(), 2)?;
            Ok(points.as_slice().as_chunks().0.iter().map(|&point| Point::from(point)).collect())
        };
        let features: Vec<Vec<Point>> = features.iter().map(read).collect::<PyResult<_>>()?;
        let region = region
            .map(|[left, top, right, bottom]| [Point::new(left, top), Point::new(right, bottom)]);
        let frame = Frame::read(reference)?;
        let image = frame.image();
        call(reference.py(), Pace::Long, || {
            locate::Locator::teach(image, &features, region, concentric)
        })
        .map(Self)
    }

    /// The shift and then the angle that take the reference to `image`, with the score; and the lighting.
    fn locate(&self, image: &Bound<'_, PyAny>, min_score: f64) -> PyResult<([f64; 4], f64)> {
        let (py, frame) = (image.py(), Frame::read(image)?);
        let image = frame.image();
        // Threads that measure a folder must not queue behind each other here.
        let Candidate { pose, score, lighting } =
            call(py, Pace::Long, || self.0.locate(image, min_score))?;
        Ok(([pose.translation.x, pose.translation.y, pose.rotation.angle(), score], lighting))
    }
}
