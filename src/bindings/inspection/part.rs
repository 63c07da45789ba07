//! What was found of one part, before it is judged.

use ndarray::Array2;
use numpy::PyArray2;
use pyo3::prelude::*;

use crate::bindings::arrays::frozen;
use crate::bindings::geometry::wrap;
use crate::inspection::sizes::{diameters, widths};
use crate::inspection::{Found, Measurement, Part, Point, Stretch, View};

/// A flaw's kind, place in the image, height, length and feature.
type FlawRow = (&'static str, (f64, f64), f64, f64, Option<usize>);

#[pyclass(frozen, name = "Part", module = "leastwise._core.inspection")]
pub struct PyPart {
    /// The shift, the turn, the score and the scale.
    #[pyo3(get)]
    pose: Option<[f64; 5]>,
    #[pyo3(get)]
    center: (f64, f64),
    /// For each feature, its `Edge`, or why it was not found.
    #[pyo3(get)]
    features: Vec<Py<PyAny>>,
    #[pyo3(get)]
    flaws: Vec<FlawRow>,
    #[pyo3(get)]
    judged: f64,
    #[pyo3(get)]
    doubt: Option<&'static str>,
    /// Whether the outline is of a part that is darker than its ground.
    #[pyo3(get)]
    is_dark: bool,
    boundary: Vec<Point>,
}

/// A feature as it was found.
#[pyclass(frozen, module = "leastwise._core.inspection")]
pub struct Edge {
    #[pyo3(get)]
    fit: Py<PyAny>,
    #[pyo3(get)]
    is_broken: bool,
    /// One if the fit's residuals are positive outside the material, or else minus one.
    #[pyo3(get)]
    outward: f64,
    /// The largest absolute residual.
    #[pyo3(get)]
    peak: f64,
    surface: Vec<Point>,
    spacing: f64,
}

/// The fit as its Python class, with what the calipers add to it.
pub fn surveyed<'py>(py: Python<'py>, measured: Measurement) -> PyResult<Bound<'py, PyAny>> {
    let rows = |all: &[Stretch]| {
        all.iter().map(|one| (one.position.into(), one.length, one.height)).collect()
    };
    let survey = (measured.coverage, rows(&measured.gaps), rows(&measured.defects()));
    wrap(py, measured.fit, Some(survey))
}

fn array<'py>(py: Python<'py>, points: &[Point]) -> Bound<'py, PyArray2<f64>> {
    frozen(py, Array2::from_shape_fn((points.len(), 2), |(row, axis)| points[row][axis]))
}

impl PyPart {
    pub fn new(py: Python<'_>, part: Part, view: View, is_dark: bool) -> PyResult<Self> {
        let feature = |found: crate::Result<Found>| match found {
            Err(cause) => Ok(cause.to_string().into_pyobject(py)?.into_any().unbind()),
            Ok(Found { mut measured, outward, is_broken, .. }) => {
                let (surface, spacing) = (std::mem::take(&mut measured.surface), measured.spacing);
                let peak = measured.fit.residuals().iter().fold(0.0, |peak, at| at.abs().max(peak));
                let fit = surveyed(py, measured)?.unbind();
                Ok(Py::new(py, Edge { fit, is_broken, outward, peak, surface, spacing })?
                    .into_any())
            }
        };
        let flaws = part.flaws.iter().map(|flaw| {
            let at = view.project(&flaw.position);
            (flaw.kind.name(), (at.x, at.y), flaw.height, flaw.length, flaw.feature)
        });
        Ok(Self {
            pose: part.pose.map(|(pose, score)| {
                [pose.shift.x, pose.shift.y, pose.angle(), score, pose.scale()]
            }),
            center: (part.center.x, part.center.y),
            flaws: flaws.collect(),
            features: part.features.into_iter().map(feature).collect::<PyResult<_>>()?,
            judged: part.judged,
            doubt: part.doubt,
            is_dark,
            boundary: part.boundary,
        })
    }
}

#[pymethods]
impl PyPart {
    #[getter]
    fn boundary<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        array(py, &self.boundary)
    }
}

#[pymethods]
impl Edge {
    /// Its points without burrs and chips.
    #[getter]
    fn surface<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        array(py, &self.surface)
    }

    /// The least and greatest two-point diameter.
    fn diameters(&self, x: f64, y: f64) -> Option<[f64; 2]> {
        diameters(&self.surface, &Point::new(x, y), self.spacing)
    }

    /// The least and greatest two-point distance to another edge, along the unit vector (x, y).
    fn widths(&self, other: &Self, x: f64, y: f64) -> Option<[f64; 2]> {
        widths(&self.surface, &other.surface, &Point::new(x, y), other.spacing)
    }

    /// The same between the sides of a closed edge, within `reach` along them of `center`.
    fn breadths(&self, center: [f64; 2], normal: [f64; 2], reach: f64) -> Option<[f64; 2]> {
        let (center, normal) = (Point::from(center), Point::from(normal));
        let straight = self.surface.iter().filter(|at| normal.perp(&(*at - center)).abs() <= reach);
        let (first, second): (Vec<Point>, Vec<Point>) =
            straight.partition(|at| normal.dot(&(*at - center)) < 0.0);
        widths(&first, &second, &normal, self.spacing)
    }
}
