//! `leastwise._core.unmixing`.

use ndarray::Ix2;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::arrays::{Array, wrong_shape};
use super::call::{Pace, call};
use super::fields::{Fields, fields};
use super::samples::Object;
use crate::unmixing::{self, Standards, Verdict};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(unmix, module)?)
}

#[pyfunction]
fn unmix<'py>(
    samples: &Object<'py>,
    standards: &Object<'py>,
    whole: &Object<'py>,
    groups: Vec<usize>,
    limits: &Object<'py>,
    robust: bool,
) -> PyResult<Fields<'py>> {
    /// About as many steps as a sample takes.
    const STEPS: usize = 30;
    let py = samples.py();
    let samples = Array::<f64, Ix2>::read("samples", samples)?;
    let standards = Array::<f64, Ix2>::read("standards", standards)?;
    let whole = Array::<f64, Ix2>::read("standards", whole)?;
    let whole = whole.view();
    let limits = Array::<f64, Ix2>::read("detection_limits", limits)?;
    let (samples, standards, limits) = (samples.view(), standards.view(), limits.view());
    let Some(limits) = limits.broadcast(samples.dim()) else {
        return Err(wrong_shape("detection_limits", "match the samples", limits.shape()));
    };
    let pace = Pace::of((samples.len() * STEPS).saturating_mul((standards.nrows() + 4).pow(2)));
    let (standards, unmixed) = call(py, pace, || {
        let standards = Standards::new(standards, whole, groups)?;
        unmixing::unmix(samples, &standards, limits, robust).map(|unmixed| (standards, unmixed))
    })?;

    let flags = |wanted| unmixed.verdicts.mapv(|verdict| verdict == wanted).into_pyarray(py);
    let failures = unmixed.failures.iter().map(|(row, error)| (*row, error.to_string()));
    fields!(py;
        standard_amounts: unmixed.amounts.into_pyarray(py),
        fraction_standard_errors: unmixed.fraction_errors.into_pyarray(py),
        interferents: flags(Verdict::Interferent),
        depleted: flags(Verdict::Depleted),
        unexplained_fraction: unmixed.unexplained_fraction.into_pyarray(py),
        relative_scatter: unmixed.relative_scatter.into_pyarray(py),
        fits_standards: unmixed.fits_standards.into_pyarray(py),
        standards: standards.profiles().to_owned().into_pyarray(py),
        _failures: pyo3::types::PyTuple::new(py, failures)?,
    )
}
