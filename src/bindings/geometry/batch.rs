//! Many fits at once. The Python classes around this one document its attributes.

use std::collections::BTreeMap;

use ndarray::{ArrayD, Ix1};
use numpy::{PyArray1, PyArrayDyn};
use pyo3::exceptions::{PyAttributeError, PyIndexError, PyValueError};
use pyo3::prelude::*;

use super::attributes::{append, layouts};
use super::input::{PointRows, pace, request};
use super::results::FitBase;
use super::shapes::wrap;
use crate::bindings::arrays::{Array, frozen, wrong_shape};
use crate::bindings::call::{FitError, Pace, call};
use crate::error::{Error, Result, require_at_most};
use crate::geometry::{Fit, MAX_POINTS, Set, ShapeKind, fit_all};

#[pyclass(frozen, module = "leastwise._core.geometry")]
pub struct Batch {
    kind: ShapeKind,
    fits: Vec<Result<Fit>>,
}

#[pymethods]
impl Batch {
    /// `points` and `weights` are each one array cut at `offsets` or, without those, lists.
    #[new]
    fn new<'py>(
        shape: &str,
        points: &Bound<'py, PyAny>,
        offsets: Option<&Bound<'py, PyAny>>,
        weights: Option<&Bound<'py, PyAny>>,
        options: (String, Option<f64>, Option<f64>, Option<f64>, String),
    ) -> PyResult<Self> {
        let (loss, scale, min_scale, radius, nan_policy) = options;
        let request = request(&loss, scale, min_scale, radius, &nan_policy)?;
        let mut candidates = ShapeKind::named(shape)?;
        let fit = |kind: ShapeKind, sets: &[Set]| {
            let coordinates: usize = sets.iter().map(|(rows, _)| rows.len()).sum();
            require_at_most("the number of points", coordinates / kind.dimension(), MAX_POINTS)?;
            // Any set may turn out to be a scene, whose search takes milliseconds.
            let is_long = kind.is_costly() || sets.len() > 3;
            call(points.py(), if is_long { Pace::Long } else { pace(coordinates) }, || {
                Ok(Self { kind, fits: fit_all(kind, sets, request)? })
            })
        };

        if let Some(offsets) = offsets {
            let rows = PointRows::read(points, candidates)?;
            let (array, kind, dimension) = (rows.doubles()?, rows.kind, rows.kind.dimension());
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
            return fit(kind, &offsets.as_slice().windows(2).map(set).collect::<Vec<_>>());
        }

        let mut sets = Vec::new();
        for set in points.try_iter()? {
            let set =
                PointRows::read(&set?, candidates).map_err(in_set(points.py(), sets.len()))?;
            let array = set.doubles()?;
            if !array.as_slice().is_empty() {
                candidates =
                    candidates.chunks(1).find(|one| one[0] == set.kind).unwrap_or(candidates);
            }
            sets.push(array);
        }
        let weights = weights.map(|weights| read_each(weights, sets.len())).transpose()?;
        let weights_of = |index: usize| weights.as_ref().map(|weights| weights[index].as_slice());
        let sets: Vec<_> =
            sets.iter().enumerate().map(|(i, set)| (set.as_slice(), weights_of(i))).collect();
        fit(candidates[0], &sets)
    }

    fn __len__(&self) -> usize {
        self.fits.len()
    }

    fn item<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyAny>> {
        match self.fits.get(index) {
            Some(Ok(fit)) => wrap(py, fit.clone(), None),
            Some(Err(error)) => Err(FitError::new_err(format!("set {index}: {error}"))),
            None => Err(PyIndexError::new_err("the batch has no such set")),
        }
    }

    /// The batch of the sets at these indices.
    fn take(&self, indices: &Bound<'_, PyAny>) -> PyResult<Self> {
        let chosen = Array::<i64, Ix1>::read("indices", indices)?;
        let (py, chosen) = (indices.py(), chosen.as_slice());
        call(py, Pace::Quick, || {
            let fits = chosen.iter().filter_map(|&index| self.fits.get(index as usize).cloned());
            Ok(Self { kind: self.kind, fits: fits.collect() })
        })
    }

    fn ok<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        frozen(py, self.fits.iter().map(Result::is_ok).collect())
    }

    fn errors(&self) -> BTreeMap<usize, String> {
        let message =
            |(index, fit): (usize, &Result<Fit>)| Some((index, fit.as_ref().err()?.to_string()));
        self.fits.iter().enumerate().filter_map(message).collect()
    }

    fn attributes(&self) -> Vec<&'static str> {
        layouts(self.kind).map(|(name, _)| name).collect()
    }

    /// One attribute of every fit; NaN where the fit failed.
    fn stack<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        let missing = || PyAttributeError::new_err(format!("these fits have no {name}"));
        let (_, shape) = layouts(self.kind).find(|one| one.0 == name).ok_or_else(missing)?;
        let size: usize = shape.iter().product();
        let numbers = call(py, Pace::Quick, || {
            let mut numbers = Vec::with_capacity(self.fits.len() * size);
            for (index, fit) in self.fits.iter().enumerate() {
                fit.iter().for_each(|fit| _ = append(fit, name, &mut numbers));
                numbers.resize((index + 1) * size, f64::NAN);
            }
            Ok(numbers)
        })?;
        let stack = ArrayD::from_shape_vec([vec![self.fits.len()], shape].concat(), numbers);
        Ok(frozen(py, stack.expect("an attribute fills its shape")))
    }

    /// Rebuilds a pickled batch from its fits and its failures' messages.
    #[staticmethod]
    fn restore(shape: &str, dimension: usize, items: Vec<Bound<'_, PyAny>>) -> PyResult<Self> {
        let kinds = ShapeKind::named(shape)?;
        let kind = *kinds.iter().find(|kind| kind.dimension() == dimension).unwrap_or(&kinds[0]);
        let restore = |item: &Bound<'_, PyAny>| match item.cast::<FitBase>() {
            Ok(fit) if fit.get().fit.shape.kind() == kind => Ok(Ok(fit.get().fit.clone())),
            _ => item.extract::<String>().map(|message| Err(Error::undetermined(message))),
        };
        Ok(Self { kind, fits: items.iter().map(restore).collect::<PyResult<_>>()? })
    }

    fn __reduce__<'py>(batch: &Bound<'py, Self>) -> PyResult<impl IntoPyObject<'py>> {
        let (py, Self { kind, fits }) = (batch.py(), batch.get());
        let item = |fit: &Result<Fit>| match fit {
            Ok(fit) => wrap(py, fit.clone(), None),
            Err(error) => Ok(error.to_string().into_pyobject(py)?.into_any()),
        };
        let items = fits.iter().map(item).collect::<PyResult<Vec<_>>>()?;
        Ok((batch.get_type().getattr("restore")?, (kind.name(), kind.dimension(), items)))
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
