//! `leastwise._core.unmixing`.

use ndarray::Ix2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use super::arrays::{Array, wrong_shape};
use super::call::{Pace, call};
use super::discriminants::{Object, Table, Vector};
use crate::unmixing::{self, Standards, Verdict};

type Flags<'py> = Bound<'py, PyArray2<bool>>;
/// Profiles, amounts and the fractions' errors; interferents and depleted peaks; the unexplained
/// fraction, the scatter and whether each sample fits; and the failures by row.
type UnmixedArrays<'py> = (
    (Table<'py>, Table<'py>, Table<'py>),
    (Flags<'py>, Flags<'py>),
    (Vector<'py>, Vector<'py>, Bound<'py, PyArray1<bool>>),
    Vec<(usize, String)>,
);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(unmix, module)?)
}

#[pyfunction]
fn unmix<'py>(
    samples: &Object<'py>,
    standards: &Object<'py>,
    limits: &Object<'py>,
    robust: bool,
) -> PyResult<UnmixedArrays<'py>> {
    /// About as many steps as a sample takes.
    const STEPS: usize = 30;
    let py = samples.py();
    let samples = Array::<f64, Ix2>::read("samples", samples)?;
    let standards = Array::<f64, Ix2>::read("standards", standards)?;
    let limits = Array::<f64, Ix2>::read("detection_limits", limits)?;
    let (samples, standards, limits) = (samples.view(), standards.view(), limits.view());
    let Some(limits) = limits.broadcast(samples.dim()) else {
        return Err(wrong_shape("detection_limits", "match the samples", limits.shape()));
    };
    let pace = Pace::of((samples.len() * STEPS).saturating_mul((standards.nrows() + 4).pow(2)));
    let (standards, unmixed) = call(py, pace, || {
        let standards = Standards::new(standards, samples.ncols())?;
        unmixing::unmix(samples, &standards, limits, robust).map(|unmixed| (standards, unmixed))
    })?;

    let flags = |wanted| unmixed.verdicts.mapv(|verdict| verdict == wanted).into_pyarray(py);
    let flags = (flags(Verdict::Interferent), flags(Verdict::Depleted));
    let tables = [standards.profiles().to_owned(), unmixed.amounts, unmixed.fraction_errors];
    let by_sample = (
        unmixed.unexplained_fraction.into_pyarray(py),
        unmixed.relative_scatter.into_pyarray(py),
        unmixed.fits_standards.into_pyarray(py),
    );
    let failures = unmixed.failures.iter().map(|(row, error)| (*row, error.to_string())).collect();
    Ok((tables.map(|table| table.into_pyarray(py)).into(), flags, by_sample, failures))
}
