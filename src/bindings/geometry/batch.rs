//! Many fits at once. The Python classes around this one name its attributes.

use std::collections::BTreeMap;

use ndarray::{ArrayD, Ix1};
use numpy::{PyArray1, PyArrayDyn};
use pyo3::exceptions::{PyAttributeError, PyIndexError, PyValueError};
use pyo3::prelude::*;

use super::attributes::Attribute;
use super::shapes::wrap;
use super::{PointRows, pace};
use crate::bindings::arrays::{Array, frozen, wrong_shape};
use crate::bindings::call::{FitError, call};
use crate::error::{Error, Result, require_at_most};
use crate::geometry::{self, Fit, Kind, MAX_POINTS, Set};
use crate::solve::irls::Options;

#[pyclass(frozen, module = "leastwise._core.geometry")]
pub struct Batch(geometry::Batch);

#[pymethods]
impl Batch {
    /// `points` and `weights` are each one array cut at `offsets` or, without those, lists.
    #[new]
    fn new<'py>(
        kind: &str,
        points: &Bound<'py, PyAny>,
        offsets: Option<&Bound<'py, PyAny>>,
        weights: Option<&Bound<'py, PyAny>>,
        options: (String, Option<f64>, Option<f64>),
    ) -> PyResult<Self> {
        let (kind, options) =
            (Kind::from_name(kind)?, Options::new(&options.0, options.1, options.2)?);
        let fit = |dimension: usize, sets: &[Set]| {
            let coordinates: usize = sets.iter().map(|(rows, _)| rows.len()).sum();
            require_at_most("the number of points", coordinates / dimension, MAX_POINTS)?;
            call(points.py(), pace(coordinates + 500 * sets.len()), || {
                geometry::Batch::fit(kind, dimension, sets, options)
            })
            .map(Self)
        };

        if let Some(offsets) = offsets {
            let PointRows { array, dimension } = PointRows::read(points, kind.dimensions())?;
            let offsets = Array::<i64, Ix1>::read("offsets", offsets)?;
            let weights = Array::<f64, Ix1>::read_optional("weights", weights)?;
            let (rows, weights) = (array.as_slice(), weights.as_ref().map(Array::as_slice));
            let count = rows.len() / dimension;
            require_partition(offsets.as_slice(), count)?;
            if let Some(weights) = weights.filter(|weights| weights.len() != count) {
                return Err(wrong_shape("weights", "have one entry per point", &[weights.len()]));
            }
            let set = |ends: &[i64]| {
                let (start, end) = (ends[0] as usize, ends[1] as usize);
                (&rows[start * dimension..end * dimension], weights.map(|all| &all[start..end]))
            };
            return fit(dimension, &offsets.as_slice().windows(2).map(set).collect::<Vec<_>>());
        }

        let (mut dimensions, mut sets) = (kind.dimensions(), Vec::new());
        for set in points.try_iter()? {
            let set =
                PointRows::read(&set?, dimensions).map_err(in_set(points.py(), sets.len()))?;
            if !set.array.as_slice().is_empty() {
                dimensions = if set.dimension == 2 { &[2] } else { &[3] };
            }
            sets.push(set.array);
        }
        let weights = weights.map(|weights| read_each(weights, sets.len())).transpose()?;
        let weights_of = |index: usize| weights.as_ref().map(|weights| weights[index].as_slice());
        let sets: Vec<_> =
            sets.iter().enumerate().map(|(i, set)| (set.as_slice(), weights_of(i))).collect();
        fit(dimensions[0], &sets)
    }

    #[getter]
    fn dimension(&self) -> usize {
        self.0.dimension
    }

    fn __len__(&self) -> usize {
        self.0.count()
    }

    fn item<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyAny>> {
        if index >= self.0.count() {
            return Err(PyIndexError::new_err("the batch has no such set"));
        }
        let fit = self
            .0
            .get(index)
            .map_err(|error| FitError::new_err(format!("set {index}: {error}")))?;
        wrap(py, fit, None)
    }

    fn ok<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        frozen(py, self.0.outcomes().map(Result::is_ok).collect())
    }

    fn errors(&self) -> BTreeMap<usize, String> {
        let message =
            |(index, fit): (usize, &Result<Fit>)| Some((index, fit.as_ref().err()?.to_string()));
        self.0.outcomes().enumerate().filter_map(message).collect()
    }

    /// One attribute of every fit, each of this `shape`; NaN where the fit failed.
    fn stack<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        shape: Vec<usize>,
    ) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        let mut stack = ArrayD::from_elem([&[self.0.count()], &shape[..]].concat(), f64::NAN);
        let slots = stack
            .as_slice_mut()
            .unwrap_or_default()
            .chunks_mut(shape.iter().product::<usize>().max(1));
        for (index, (outcome, slot)) in self.0.outcomes().zip(slots).enumerate() {
            let Ok(fit) = outcome else { continue };
            let whole = Attribute::needs_points(name).then(|| self.0.get(index)).transpose()?;
            let attribute = Attribute::of(whole.as_ref().unwrap_or(fit), name)
                .filter(|found| found.shape() == shape);
            let missing = || PyAttributeError::new_err(format!("these fits have no {name}"));
            slot.copy_from_slice(attribute.ok_or_else(missing)?.values());
        }
        Ok(frozen(py, stack))
    }

    /// Rebuilds a pickled batch from its fits and its failures' messages.
    #[staticmethod]
    fn restore(dimension: usize, items: Vec<Bound<'_, PyAny>>) -> PyResult<Self> {
        let restore = |item: &Bound<'_, PyAny>| match item.cast::<super::FitBase>() {
            Ok(fit) => Ok(Ok(fit.get().fit.clone())),
            Err(_) => item.extract::<String>().map(|message| Err(Error::undetermined(message))),
        };
        Ok(Self(geometry::Batch::of(
            dimension,
            items.iter().map(restore).collect::<PyResult<_>>()?,
        )))
    }

    fn __reduce__<'py>(batch: &Bound<'py, Self>) -> PyResult<impl IntoPyObject<'py>> {
        let (py, Self(fits)) = (batch.py(), batch.get());
        let item = |index| match fits.get(index) {
            Ok(fit) => wrap(py, fit, None),
            Err(error) => Ok(error.to_string().into_pyobject(py)?.into_any()),
        };
        let items = (0..fits.count()).map(item).collect::<PyResult<Vec<_>>>()?;
        Ok((batch.get_type().getattr("restore")?, (fits.dimension, items)))
    }
}

fn require_partition(offsets: &[i64], count: usize) -> Result<()> {
    if offsets.first() == Some(&0) && offsets.last() == Some(&(count as i64)) && offsets.is_sorted()
    {
        return Ok(());
    }
    Err(Error::invalid("offsets", format!("must rise from 0 to the number of points ({count})")))
}

fn read_each<'py>(
    weights: &Bound<'py, PyAny>,
    count: usize,
) -> PyResult<Vec<Array<'py, f64, Ix1>>> {
    let read = |(index, set): (usize, PyResult<Bound<'py, PyAny>>)| {
        Array::read("weights", &set?).map_err(in_set(weights.py(), index))
    };
    let sets = weights.try_iter()?.enumerate().map(read).collect::<PyResult<Vec<_>>>()?;
    if sets.len() != count {
        let message = format!("weights must have one array per set ({count}), not {}", sets.len());
        return Err(PyValueError::new_err(message));
    }
    Ok(sets)
}

fn in_set(py: Python<'_>, index: usize) -> impl Fn(PyErr) -> PyErr {
    move |error| PyErr::from_type(error.get_type(py), format!("set {index}: {}", error.value(py)))
}
