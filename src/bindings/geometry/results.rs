//! What every fit has. The class is written in Rust because a dataclass costs more than a fit.

use ndarray::{Array1, Array2};
use numpy::{PyArray1, PyUntypedArrayMethods};
use pyo3::exceptions::{PyAttributeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use super::attributes::{append, short};
use super::defect::PyDefect;
use super::input::{PointRows, pace};
use crate::bindings::arrays::{Array, frozen, real_array};
use crate::bindings::call::call;
use crate::geometry::{Fit, Points, Role};
use crate::solve::Termination;

/// What calipers add to a fit: the share that found an edge, its gaps, and its defects.
pub type Survey = (f64, Vec<Stretch>, Vec<Stretch>);
/// A position, a length and a height.
pub type Stretch = ([f64; 2], f64, f64);

/// What the fit of every shape has. It is immutable, and owns a copy of its points.
///
/// Lengths are in the points' unit. Arrays are read-only, and are worked out when first used.
///
/// Examples
/// --------
/// >>> from leastwise.geometry import fit_line
/// >>> fit = fit_line([[0, 0], [1, 0], [2, 0], [3, 9], [4, 0], [5, 0]])
/// >>> fit.inliers.tolist()
/// [True, True, True, False, True, True]
#[pyclass(frozen, subclass, name = "Fit", module = "leastwise.geometry")]
pub struct FitBase {
    pub fit: Fit,
    survey: Option<Survey>,
    arrays: Arrays,
}

/// Kept once made, so that indexing one in a loop does not make it again each time.
#[derive(Default)]
struct Arrays {
    points: Lazy,
    residuals: Lazy,
    weights: Lazy,
    inliers: Lazy,
    covariance: Lazy,
}

struct Lazy(PyOnceLock<Py<PyAny>>);

impl Default for Lazy {
    fn default() -> Self {
        Self(PyOnceLock::new())
    }
}

/// The loss, the fixed scale and its floor, the last scale, the steps, whether they converged,
/// and whether its radius was known.
pub type Progress = (String, Option<f64>, f64, f64, usize, bool, bool);

impl FitBase {
    pub(super) fn new(fit: Fit, survey: Option<Survey>) -> Self {
        Self { fit, survey, arrays: Arrays::default() }
    }

    fn compute<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&Fit) -> T + Send) -> PyResult<T> {
        call(py, pace(self.fit.points.len()), || Ok(work(&self.fit)))
    }

    fn lazily<T: numpy::Element + Send, D: ndarray::Dimension>(
        &self,
        py: Python<'_>,
        slot: &Lazy,
        work: impl FnOnce(&Fit) -> ndarray::Array<T, D> + Send,
    ) -> PyResult<Py<PyAny>> {
        let make = || PyResult::Ok(frozen(py, self.compute(py, work)?).into_any().unbind());
        Ok(slot.0.get_or_try_init(py, make)?.clone_ref(py))
    }

    pub(super) fn attribute<'py>(
        &self,
        py: Python<'py>,
        name: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (kind, mut numbers) = (self.fit.shape.kind(), Vec::with_capacity(6));
        append(&self.fit, name, &mut numbers).ok_or_else(|| {
            let place = if kind.dimension() == 2 { "the plane" } else { "space" };
            PyAttributeError::new_err(format!("{} in {place} has no {name}", kind.a_name()))
        })?;
        match numbers[..] {
            [number] => Ok(number.into_pyobject(py)?.into_any()),
            [_, _] | [_, _, _] => Ok(frozen(py, Array1::from(numbers)).into_any()),
            _ => {
                let pair = Array2::from_shape_vec((2, kind.dimension()), numbers);
                Ok(frozen(py, pair.expect("more than three numbers are two points")).into_any())
            }
        }
    }

    fn survey(&self, name: &str) -> PyResult<&Survey> {
        let missing = || PyAttributeError::new_err(format!("only a fit to an image has {name}"));
        self.survey.as_ref().ok_or_else(missing)
    }
}

fn as_defects(stretches: &[Stretch]) -> Vec<PyDefect> {
    stretches
        .iter()
        .map(|&(position, length, height)| PyDefect::new(position, length, height))
        .collect()
}

#[pymethods]
impl FitBase {
    /// ndarray of shape (n, d): the points, as float64.
    #[getter]
    fn points(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.lazily(py, &self.arrays.points, |Fit { points, .. }| {
            Array2::from_shape_vec((points.len(), points.dimension()), points.to_rows())
                .expect("rows are whole")
        })
    }

    /// ndarray of shape (n,): each point's distance, signed along the normal or outward.
    #[getter]
    fn residuals(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.lazily(py, &self.arrays.residuals, |fit| Array1::from(fit.residuals()))
    }

    /// ndarray of shape (n,): each point's weight in the fit, from 0 to 1, the caller's included.
    #[getter]
    fn weights(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.lazily(py, &self.arrays.weights, |fit| Array1::from(fit.weights()))
    }

    /// ndarray of bool, shape (n,): the points within 4.685 scales that were given any weight.
    #[getter]
    fn inliers(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.lazily(py, &self.arrays.inliers, |fit| Array1::from(fit.inliers()))
    }

    /// ndarray of shape (k, k): the covariance of the parameters that the shape's class lists.
    ///
    /// It allows for noise that is correlated along the shape, and is widened so that ±1.96
    /// standard errors cover 95%. It is NaN where no point is to spare.
    #[getter]
    fn covariance(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.lazily(py, &self.arrays.covariance, |fit| {
            let covariance = fit.covariance();
            Array2::from_shape_fn(covariance.shape(), |index| covariance[index])
        })
    }

    /// float: the noise level, as the deviation of a sound point from the shape.
    #[getter]
    fn scale(&self, py: Python<'_>) -> PyResult<f64> {
        self.compute(py, Fit::scale)
    }

    /// float: the root mean square residual of the inliers; with ``loss="l2"``, of all points.
    #[getter]
    fn rms(&self, py: Python<'_>) -> PyResult<f64> {
        self.compute(py, Fit::rms)
    }

    /// int: the number of reweighted steps.
    #[getter]
    fn n_iter(&self) -> usize {
        self.fit.steps
    }

    /// bool: whether the shape had stopped moving by the last step.
    #[getter]
    fn converged(&self) -> bool {
        self.fit.termination == Termination::Converged
    }

    /// float: of a fit to an image, the share of its calipers that found an edge.
    #[getter]
    fn coverage(&self) -> PyResult<f64> {
        Ok(self.survey("coverage")?.0)
    }

    /// list of Defect: of a fit to an image, the runs of calipers that found no edge.
    ///
    /// Their ``height`` is NaN.
    #[getter]
    fn gaps(&self) -> PyResult<Vec<PyDefect>> {
        Ok(as_defects(&self.survey("gaps")?.1))
    }

    /// Return the distance of other points from the shape, signed as `residuals` are.
    ///
    /// Parameters
    /// ----------
    /// points : array_like of shape (m, d) or (d,)
    ///
    /// Returns
    /// -------
    /// ndarray of shape (m,), or float
    fn distance<'py>(&self, points: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, shape) = (points.py(), &self.fit.shape);
        let points = real_array("points", points)?;
        if points.shape() == [shape.dimension()] {
            let array = Array::<f64>::read("points", &points)?;
            let point = Points::from_rows(array.as_slice(), shape.dimension())?;
            return Ok(shape.distances(&point)[0].into_pyobject(py)?.into_any());
        }
        let rows = PointRows::read(&points, &[shape.kind()])?;
        Ok(PyArray1::from_vec(py, rows.call(|_, points| Ok(shape.distances(&points)))?).into_any())
    }

    /// Return the runs of outliers along a shape in the plane, whatever the order of its points.
    ///
    /// Returns
    /// -------
    /// list of Defect
    ///     In order along the shape.
    fn defects(&self, py: Python<'_>) -> PyResult<Vec<PyDefect>> {
        if self.fit.shape.dimension() != 2 {
            return Err(PyValueError::new_err(
                "only a shape in the plane has defects: use `inliers`",
            ));
        }
        if let Some((.., defects)) = &self.survey {
            return Ok(as_defects(defects));
        }
        Ok(self.compute(py, Fit::defects)?.into_iter().map(PyDefect).collect())
    }

    fn __repr__(fit: &Bound<'_, Self>) -> PyResult<String> {
        let this = &fit.get().fit;
        let show = |name| {
            let mut numbers = Vec::new();
            append(this, name, &mut numbers).map(|()| format!("{name}={}", short(&numbers)))
        };
        let attributes = this.shape.kind().attributes().into_iter();
        let defining = attributes.filter(|attribute| attribute.role == Role::Defining);
        let attributes: Vec<_> = defining.filter_map(|attribute| show(attribute.name)).collect();
        Ok(format!(
            "{}({}, {} points)",
            fit.get_type().name()?,
            attributes.join(", "),
            this.points.len()
        ))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<impl IntoPyObject<'py>> {
        let Fit { shape, prior, options, robust_scale, steps, .. } = &self.fit;
        let loss = options.loss.name().to_owned();
        let progress: Progress = (
            loss,
            options.scale,
            options.min_scale,
            *robust_scale,
            *steps,
            self.converged(),
            self.fit.has_known_radius,
        );
        let prior = prior.as_ref().map(|prior| PyArray1::from_slice(py, prior));
        let state = (
            shape.kind().name(),
            shape.state(),
            self.points(py)?,
            prior,
            progress,
            self.survey.clone(),
        );
        Ok((py.import("leastwise._core.geometry")?.getattr("restore")?, state))
    }
}
