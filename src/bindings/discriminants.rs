//! `leastwise._core.discriminants`.

use ndarray::{Array1, Ix1, Ix2};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::{Array, wrong_shape};
use super::call::{Pace, call};
use super::fields::{Fields, fields};
use super::samples::*;
use crate::learn::discriminants::cross_validation::{self, Fold};
use crate::learn::discriminants::side_information::{self, Knowledge};
use crate::learn::discriminants::thresholds::{RULES, Scoring};
use crate::learn::discriminants::{fisher, lasso, least_squares, uncorrelated, wide_folds};
use crate::linalg::conjugate_gradients::Stopping;
use crate::linalg::operator;
use crate::linalg::projection::{project_sparse, project_sparse_columns, project_table};
use crate::linalg::sparse::Sparse;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("THRESHOLD_RULES", RULES.to_vec())?;
    module.add_function(wrap_pyfunction!(require_gram_order, module)?)?;
    module.add_function(wrap_pyfunction!(project, module)?)?;
    module.add_function(wrap_pyfunction!(fit_fisher, module)?)?;
    module.add_function(wrap_pyfunction!(fit_uncorrelated, module)?)?;
    module.add_function(wrap_pyfunction!(fit_least_squares, module)?)?;
    module.add_function(wrap_pyfunction!(default_alphas, module)?)?;
    module.add_function(wrap_pyfunction!(fit_wide_folds, module)?)?;
    module.add_function(wrap_pyfunction!(held_out_errors, module)?)?;
    module.add_function(wrap_pyfunction!(fit_side_information, module)?)
}

#[pyfunction]
fn require_gram_order(shape: (usize, usize)) -> PyResult<()> {
    Ok(operator::require_gram_order(shape)?)
}

/// With `columns`, the weights are those of these columns of sparse samples alone.
#[pyfunction]
#[pyo3(signature = (samples, weights, offset, columns=None))]
fn project<'py>(
    samples: &Object<'py>,
    weights: &Object<'py>,
    offset: &Object<'py>,
    columns: Option<&Object<'py>>,
) -> PyResult<Table<'py>> {
    let (py, matrix) = (samples.py(), Matrix::read(samples)?);
    let weights = Array::<f64, Ix2>::read("components_", weights)?;
    let offset = Array::<f64, Ix1>::read("the offset", offset)?;
    let columns = Array::<usize, Ix1>::read_optional("the columns", columns)?;
    let (mut samples, weights, offset) = (matrix.view()?, weights.view(), offset.as_slice());
    if let (Some(columns), MatrixView::Sparse { by_rows, lines }) = (columns, &mut samples) {
        lines.require_finite(*by_rows)?;
        let select = if *by_rows { Sparse::select_indices } else { Sparse::select };
        *lines = select(lines, columns.as_slice());
    }
    if offset.is_empty() || weights.dim() != (samples.dim().1, offset.len()) {
        return Err(wrong_shape("components_", "match X and the offset", weights.t().shape()));
    }
    let projected =
        call(py, Pace::of(samples.stored().saturating_mul(offset.len())), || match samples {
            MatrixView::Dense(samples) => project_table(&samples, weights, offset),
            MatrixView::Sparse { by_rows: true, lines } => project_sparse(&lines, weights, offset),
            MatrixView::Sparse { lines, .. } => project_sparse_columns(&lines, weights, offset),
        });
    Ok(projected?.into_pyarray(py))
}

#[pyfunction]
fn fit_fisher<'py>(
    samples: &Object<'py>,
    labels: &Object<'py>,
    scoring: &str,
    sweep: bool,
    shrinkage: Option<f64>,
) -> PyResult<Fields<'py>> {
    let (py, scoring) = (samples.py(), Scoring::named(scoring)?);
    let matrix = Matrix::read(samples)?;
    let MatrixView::Dense(samples) = matrix.view()? else {
        return Err(crate::Error::invalid("X", "must be dense").into());
    };
    let classes = read_classes(labels, samples.dim().0)?;
    let (fit, cuts) = call(py, gram_pace(samples.dim()), || {
        let mut fit = fisher::fit(samples, &classes, shrinkage)?;
        let mut cuts = fit.scores.candidates().to_vec();
        cuts.extend(fit.scores.best(&cuts, scoring));
        cuts.extend(sweep.then(|| fit.scores.sweep(scoring)));
        Ok((fit, cuts))
    })?;
    fields!(py;
        shrinkage: fit.shrinkage,
        direction: fit.direction.into_pyarray(py),
        cuts: Vec::from_iter(cuts.iter().map(|cut| cut + fit.origin)),
        means: PyArray1::from_iter(py, fit.scores.means.map(|mean| mean + fit.origin)),
        deviations: PyArray1::from_slice(py, &fit.scores.deviations),
    )
}

#[pyfunction]
fn fit_uncorrelated<'py>(
    samples: &Object<'py>,
    labels: &Object<'py>,
    components: Option<usize>,
    tolerance: f64,
    max_iterations: usize,
) -> PyResult<Fields<'py>> {
    let (py, matrix) = (samples.py(), Matrix::read(samples)?);
    let samples = matrix.view()?;
    let classes = samples.read_classes(labels)?;
    let stopping = Stopping { tolerance, max_iterations };
    let (fit, columns) = call(py, gram_pace(samples.dim()), || {
        let (samples, columns) = samples.into_compact_samples();
        Ok((uncorrelated::fit(samples, &classes, components, stopping)?, columns))
    })?;
    fields!(in projection_fields(py, fit.projection)?;
        separations: fit.separations.into_pyarray(py),
        columns: columns.map(|columns| columns.into_pyarray(py)),
        iterations: fit.convergence.iterations,
        converged: fit.convergence.converged,
    )
}

fn least_squares_settings(
    (l1_ratio, tolerance, max_iterations): (f64, f64, usize),
) -> lasso::Settings {
    lasso::Settings { l1_ratio, stopping: Stopping { tolerance, max_iterations } }
}

#[pyfunction]
fn fit_least_squares<'py>(
    samples: &Object<'py>,
    labels: &Object<'py>,
    alpha: Option<f64>,
    settings: (f64, f64, usize),
) -> PyResult<Fields<'py>> {
    let (py, matrix) = (samples.py(), Matrix::read(samples)?);
    let (samples, settings) = (matrix.view()?, least_squares_settings(settings));
    let classes = samples.read_classes(labels)?;
    let pace = if settings.l1_ratio > 0.0 { Pace::Long } else { gram_pace(samples.dim()) };
    let (fit, columns) = call(py, pace, || {
        let (samples, columns) = samples.into_compact_samples();
        Ok((least_squares::fit(samples, &classes, alpha, settings)?, columns))
    })?;
    fields!(in least_squares_fields(py, fit)?;
        columns: columns.map(|columns| columns.into_pyarray(py)),
    )
}

fn least_squares_fields(py: Python<'_>, fit: least_squares::Fit) -> PyResult<Fields<'_>> {
    fields!(in projection_fields(py, fit.projection)?;
        mixing: fit.decision.mixing.into_pyarray(py),
        bias: fit.decision.bias.into_pyarray(py),
        alpha: fit.alpha,
        gaps: fit.gaps.into_pyarray(py),
        iterations: fit.convergence.iterations,
        converged: fit.convergence.converged,
    )
}

#[pyfunction]
fn default_alphas<'py>(
    samples: &Object<'py>,
    labels: &Object<'py>,
    l1_ratio: f64,
    count: usize,
) -> PyResult<Vector<'py>> {
    let (py, matrix) = (samples.py(), Matrix::read(samples)?);
    let samples = matrix.view()?;
    let classes = samples.read_classes(labels)?;
    let alphas = call(py, gram_pace(samples.dim()), || {
        cross_validation::default_alphas(
            samples.into_compact_samples().0,
            &classes,
            l1_ratio,
            count,
        )
    })?;
    Ok(alphas.into_pyarray(py))
}

/// The whole of a cross-validated fit, if the samples and folds allow its shortcut.
#[pyfunction]
fn fit_wide_folds<'py>(
    samples: &Object<'py>,
    labels: &Object<'py>,
    folds: Vec<(Object<'py>, Object<'py>)>,
    alphas: (Option<Vec<f64>>, usize),
    settings: (f64, f64, usize),
) -> PyResult<Option<Fields<'py>>> {
    let (py, matrix) = (samples.py(), Matrix::read(samples)?);
    let (samples, settings) = (matrix.view()?, least_squares_settings(settings));
    let (classes, folds) = (samples.read_classes(labels)?, read_folds(&folds)?);
    let (MatrixView::Dense(samples), 0.0) = (samples, settings.l1_ratio) else { return Ok(None) };
    let alphas = (alphas.0.map(Array1::from), alphas.1);
    let path = call(py, Pace::Long, || {
        wide_folds::path(samples, &classes, &folds, alphas, settings.stopping)
    })?;
    let to_fields = |path: wide_folds::Path| {
        fields!(in least_squares_fields(py, path.fit)?;
            alphas: path.alphas.into_pyarray(py),
            errors: path.errors.into_pyarray(py),
        )
    };
    path.map(to_fields).transpose()
}

fn read_folds(folds: &[(Object, Object)]) -> PyResult<Vec<Fold>> {
    let read = |(training, held_out): &(Object, Object)| {
        Ok(Fold {
            training: read_indices("cv", training)?,
            held_out: read_indices("cv", held_out)?,
        })
    };
    folds.iter().map(read).collect()
}

#[pyfunction]
fn held_out_errors<'py>(
    samples: &Object<'py>,
    labels: &Object<'py>,
    folds: Vec<(Object<'py>, Object<'py>)>,
    alphas: Vec<f64>,
    settings: (f64, f64, usize),
) -> PyResult<Vec<(Vector<'py>, bool)>> {
    let (py, matrix) = (samples.py(), Matrix::read(samples)?);
    let (samples, settings) = (matrix.view()?, least_squares_settings(settings));
    let classes = samples.read_classes(labels)?;
    let folds = read_folds(&folds)?;
    let results = call(py, Pace::Long, || {
        cross_validation::held_out_errors(
            samples.into_compact_samples().0,
            &classes,
            &folds,
            &alphas,
            settings,
        )
    })?;
    Ok(results.into_iter().map(|(errors, end)| (errors.into_pyarray(py), end.converged)).collect())
}

/// `known` is the class of each sample, or a tuple of the same and the different pairs, flattened.
#[pyfunction]
fn fit_side_information<'py>(
    samples: &Object<'py>,
    known: &Object<'py>,
    settings: (Option<usize>, bool, f64, f64),
) -> PyResult<Fields<'py>> {
    let (components, weighted, pca_energy, within_energy) = settings;
    let settings = side_information::Settings { components, weighted, pca_energy, within_energy };
    let (py, samples) = (samples.py(), Array::<f64, Ix2>::read("X", samples)?);
    let samples = samples.view();
    let fit = |known| call(py, Pace::Long, || side_information::fit(samples, known, settings));
    let (pairs, classes);
    let projection = if let Ok((same, different)) = known.extract::<(Object, Object)>() {
        pairs = [read_indices("pairs", &same)?, read_indices("pairs", &different)?];
        fit(Knowledge::Pairs { same: pairs[0].as_chunks().0, different: pairs[1].as_chunks().0 })?
    } else {
        classes = read_classes(known, samples.nrows())?;
        fit(Knowledge::Classes(&classes))?
    };
    projection_fields(py, projection)
}
