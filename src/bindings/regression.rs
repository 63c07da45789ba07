//! `leastwise._core.regression`.

use ndarray::{Ix1, Ix2, IxDyn};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::arrays::Array;
use super::call::{Pace, call};
use super::samples::*;
use crate::learn::regression::linear::{Estimate, Observations};
use crate::learn::regression::ridge::{self, Alpha, Constraints, Criterion};
use crate::learn::regression::robust;
use crate::solve::irls::Options;
use crate::solve::loss::Loss;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_ridge, module)?)?;
    module.add_function(wrap_pyfunction!(fit_robust, module)?)
}

fn estimate_fields(py: Python<'_>, estimate: Estimate) -> PyResult<Fields<'_>> {
    fields!(py;
        errors: estimate.standard_errors().into_pyarray(py),
        coefficients: estimate.coefficients.into_pyarray(py),
        intercept: estimate.intercept,
        covariance_root: estimate.covariance_root.into_pyarray(py),
        intercept_error: estimate.intercept_error,
        scale: estimate.scale,
    )
}

#[pyfunction]
fn fit_ridge<'py>(
    samples: &Object<'py>,
    target: &Object<'py>,
    weights: Option<&Object<'py>>,
    alpha: &Object<'py>,
    constraints: &Object<'py>,
    constraint_values: &Object<'py>,
    fit_intercept: bool,
) -> PyResult<Fields<'py>> {
    let py = samples.py();
    let samples = Array::<f64, Ix2>::read("X", samples)?;
    let target = Array::<f64, Ix1>::read("y", target)?;
    let weights = Array::<f64, Ix1>::read_optional("sample_weight", weights)?;
    let matrix = Array::<f64, Ix2>::read("constraints", constraints)?;
    let values = Array::<f64, Ix1>::read("constraint_values", constraint_values)?;
    let given;
    let alpha = match alpha.extract::<&str>() {
        Ok(name) => Alpha::Chosen(Criterion::from_name(name)?),
        Err(_) => {
            given = Array::<f64, IxDyn>::read("alpha", alpha)?;
            Alpha::Given(given.view())
        }
    };
    let observations = Observations::new(samples.view(), target.as_slice(), fit_intercept)?;
    let constraints = Constraints { matrix: matrix.view(), values: values.view() };
    let weights = weights.as_ref().map(Array::as_slice);
    let (rows, features) = observations.samples.dim();
    let pace = gram_pace((rows.max(features) + values.as_slice().len(), features));
    let (estimate, chosen) =
        call(py, pace, || ridge::fit(observations, weights, alpha, constraints))?;
    fields!(in estimate_fields(py, estimate)?; alpha: chosen.map(|alpha| alpha.into_pyarray(py)))
}

#[pyfunction]
fn fit_robust<'py>(
    samples: &Object<'py>,
    target: &Object<'py>,
    loss: &str,
    fit_intercept: bool,
    max_steps: usize,
    tolerance: f64,
) -> PyResult<Fields<'py>> {
    /// About as many Gram matrices as a fit forms.
    const REFITS: usize = 20;
    let py = samples.py();
    let samples = Array::<f64, Ix2>::read("X", samples)?;
    let target = Array::<f64, Ix1>::read("y", target)?;
    let observations = Observations::new(samples.view(), target.as_slice(), fit_intercept)?;
    let (loss, max_steps, tolerance) = (Loss::from_name(loss)?, Some(max_steps), Some(tolerance));
    let options = Options { loss, max_steps, tolerance, ..Options::default() };
    let (rows, features) = observations.samples.dim();
    let pace = Pace::of((rows.max(features) * REFITS).saturating_mul((features + 2).pow(2)));
    let fit = call(py, pace, || robust::fit(observations, options))?;
    fields!(in estimate_fields(py, fit.estimate)?;
        weights: fit.weights.into_pyarray(py),
        outliers: fit.outliers.into_pyarray(py),
        rank: fit.rank,
        steps: fit.steps,
        converged: fit.converged,
    )
}
