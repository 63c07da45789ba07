//! `leastwise._core.regression`.

use ndarray::{Ix1, Ix2, IxDyn};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::arrays::Array;
use super::call::{Pace, call};
use super::fields::{Fields, fields};
use super::samples::*;
use crate::error::Result;
use crate::learn::regression::linear::Observations;
use crate::learn::regression::ridge::{self, Alpha, Constraints, Criterion};
use crate::learn::regression::robust::{self, Ties};
use crate::solve::Termination;
use crate::solve::irls::Options;
use crate::solve::loss::Loss;

/// The samples, a column for each target, the weights, and whether there is an intercept.
type Data<'py> = (Object<'py>, Object<'py>, Option<Object<'py>>, bool);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_ridge, module)?)?;
    module.add_function(wrap_pyfunction!(ridge_uncertainty, module)?)?;
    module.add_function(wrap_pyfunction!(fit_robust, module)?)
}

/// Runs `work`, which costs about as much as so many Gram matrices.
fn on_observations<T: Send>(
    (samples, targets, weights, has_intercept): &Data,
    grams: usize,
    work: impl FnOnce(&Observations) -> Result<T> + Send,
) -> PyResult<T> {
    let (py, matrix) = (samples.py(), Matrix::read(samples)?);
    let targets = Array::<f64, Ix2>::read("y", targets)?;
    let weights = Array::<f64, Ix1>::read_optional("sample_weight", weights.as_ref())?;
    let (samples, targets, weights) =
        (matrix.view()?, targets.view(), weights.as_ref().map(Array::as_slice));
    let ((rows, features), has_intercept) = (samples.dim(), *has_intercept);
    let width = features + targets.ncols() + 1;
    let pace = Pace::of((rows.max(features) * grams).saturating_mul(width.saturating_mul(width)));
    call(py, pace, || {
        let samples = samples.into_samples();
        work(&Observations {
            samples: samples.view(),
            targets: targets.view(),
            weights,
            has_intercept,
        })
    })
}

/// Reads `alpha` and the constraints' matrix and values, for `work`.
fn with_settings<'py, T>(
    alpha: Option<&Object<'py>>,
    (matrix, values): &(Object<'py>, Object<'py>),
    work: impl FnOnce(Option<Alpha>, Constraints) -> PyResult<T>,
) -> PyResult<T> {
    let matrix = Array::<f64, Ix2>::read("constraints", matrix)?;
    let values = Array::<f64, Ix1>::read("constraint_values", values)?;
    let given;
    let alpha = match alpha.map(|alpha| (alpha, alpha.extract::<&str>())) {
        None => None,
        Some((_, Ok(name))) => Some(Alpha::Chosen(Criterion::from_name(name)?)),
        Some((alpha, _)) => {
            given = Array::<f64, IxDyn>::read("alpha", alpha)?;
            Some(Alpha::Given(given.view()))
        }
    };
    work(alpha, Constraints { matrix: matrix.view(), values: values.view() })
}

#[pyfunction]
fn fit_ridge<'py>(
    data: Data<'py>,
    alpha: &Object<'py>,
    constraints: (Object<'py>, Object<'py>),
) -> PyResult<Fields<'py>> {
    let py = alpha.py();
    let fit = with_settings(Some(alpha), &constraints, |alpha, constraints| {
        let (alpha, grams) = (alpha.expect("it was given"), 1 + constraints.values.len());
        on_observations(&data, grams, |observations| ridge::fit(observations, alpha, constraints))
    })?;
    fields!(py;
        coefficients: fit.coefficients.into_pyarray(py),
        intercepts: fit.intercepts.into_pyarray(py),
        chosen: Vec::from_iter(fit.chosen.into_iter().map(|alpha| alpha.into_pyarray(py))),
        means: fit.means.map(|means| means.into_pyarray(py)),
        condensed: fit.condensed.map(|rows| rows.map(|rows| rows.into_pyarray(py))),
    )
}

#[pyfunction]
fn ridge_uncertainty<'py>(
    data: Data<'py>,
    free_rows: usize,
    alpha: Option<&Object<'py>>,
    constraints: (Object<'py>, Object<'py>),
) -> PyResult<Fields<'py>> {
    /// About as many Gram matrices as a decomposition costs.
    const GRAMS: usize = 20;
    let py = data.0.py();
    let found = with_settings(alpha, &constraints, |alpha, constraints| {
        on_observations(&data, GRAMS, |rows| {
            ridge::uncertainty(rows, free_rows, alpha, constraints)
        })
    })?;
    fields!(py;
        coefficients: found.coefficients.into_pyarray(py),
        covariance_root: found.covariance_root.into_pyarray(py),
        scale: found.scale,
        freedom: found.freedom,
        null_space: found.null_space.into_pyarray(py),
    )
}

#[pyfunction]
fn fit_robust<'py>(
    data: Data<'py>,
    loss: &str,
    max_steps: usize,
    tolerance: f64,
) -> PyResult<Fields<'py>> {
    /// About as many Gram matrices as a fit forms.
    const GRAMS: usize = 100;
    let py = data.0.py();
    let (loss, max_steps, tolerance) = (Loss::from_name(loss)?, Some(max_steps), Some(tolerance));
    let options = Options { loss, max_steps, tolerance, ..Options::default() };
    let fit = on_observations(&data, GRAMS, |observations| robust::fit(observations, options))?;
    fields!(py;
        coefficients: fit.coefficients.into_pyarray(py),
        covariance_root: fit.covariance_root.into_pyarray(py),
        scale: fit.scale,
        misses: fit.misses.into_pyarray(py),
        weights: fit.weights.into_pyarray(py),
        outliers: fit.outliers.into_pyarray(py),
        rank: fit.rank,
        is_tied: fit.ties != Ties::Few,
        steps: fit.steps,
        converged: fit.termination == Termination::Converged,
    )
}
