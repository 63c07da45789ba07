//! `leastwise._core.subspaces`.

use ndarray::{ArrayView2, Ix1, Ix2};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::arrays::{Array, borrow_as, wrong_shape};
use super::call::{Pace, call};
use super::fields::{Fields, fields};
use super::samples::*;
use crate::error::{Result, choose};
use crate::learn::subspaces::classifier::{self, Decision, Model};
use crate::learn::subspaces::nmf::{self, Iterate, features};
use crate::learn::subspaces::smooth::graph::Graph;
use crate::learn::subspaces::smooth::{self, Grid};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_subspaces, module)?)?;
    module.add_function(wrap_pyfunction!(subspace_scores, module)?)?;
    module.add_class::<Factorization>()?;
    module.add_function(wrap_pyfunction!(parts_encoder, module)?)?;
    module.add_function(wrap_pyfunction!(parts_discriminant, module)?)?;
    module.add_function(wrap_pyfunction!(smooth_regression, module)?)?;
    module.add_function(wrap_pyfunction!(smooth_discriminant, module)?)?;
    module.add_function(wrap_pyfunction!(smooth_components, module)?)?;
    module.add_function(wrap_pyfunction!(smooth_embedding, module)?)
}

#[pyfunction]
fn fit_subspaces<'py>(
    samples: &Object<'py>,
    labels: &Object<'py>,
    rule: &str,
    alpha: Option<f64>,
    rank: Option<usize>,
    affine: Option<bool>,
) -> PyResult<Fields<'py>> {
    let settings = classifier::Settings { rule: Decision::named(rule, None)?, alpha, rank };
    let (py, samples) = (samples.py(), Array::<f64, Ix2>::read("X", samples)?);
    let samples = samples.view();
    let classes = read_classes(labels, samples.nrows())?;
    let fit = call(py, gram_pace(samples.dim()), || {
        classifier::fit(samples, &classes, settings, affine)
    })?;
    let forms = [fit.shared, fit.factors, fit.terms].map(|array| array.into_pyarray(py));
    fields!(py;
        forms: <(_, _, _)>::from(forms),
        hull: fit.hull.map(|frame| frame.into_pyarray(py)),
        alpha: fit.alpha,
    )
}

#[pyfunction]
fn subspace_scores<'py>(
    samples: &Object<'py>,
    forms: (Object<'py>, Object<'py>, Object<'py>),
    hull: Option<&Object<'py>>,
    rule: &str,
    weight: Option<f64>,
) -> PyResult<Table<'py>> {
    let (py, samples) = (samples.py(), Array::<f64, Ix2>::read("X", samples)?);
    let read = |array| Array::<f64, Ix2>::read("the fitted state", array);
    let (shared, factors, terms) = (read(&forms.0)?, read(&forms.1)?, read(&forms.2)?);
    let (samples, terms) = (samples.view(), terms.as_slice().as_chunks().0);
    let hull = hull.map(read).transpose()?;
    let model = Model::new(
        (shared.view(), factors.view(), terms),
        hull.as_ref().map(Array::view),
        Decision::named(rule, weight)?,
    )?;
    let pace = Pace::of(model.cost() * samples.nrows());
    Ok(call(py, pace, || model.scores(samples, &[]))?.into_pyarray(py))
}

/// A factorisation that Python advances a little at a time, to show its progress.
#[pyclass(module = "leastwise._core.subspaces")]
struct Factorization(Box<dyn Iterate>);

#[pymethods]
impl Factorization {
    /// Works in single precision if the samples come in it.
    #[new]
    fn new(samples: &Object, codes: &Object, parts: &Object, local: bool) -> PyResult<Self> {
        let py = samples.py();
        let (codes, parts) =
            (Array::<f64, Ix2>::read("codes", codes)?, Array::read("parts", parts)?);
        let (codes, parts) = (codes.view(), parts.view());
        Ok(Self(if let Some(samples) = borrow_as::<f32>(samples) {
            let samples = samples.as_array();
            Box::new(call(py, Pace::Long, || {
                nmf::Factorization::new(samples, codes, parts, local)
            })?)
        } else {
            let samples = Array::<f64, Ix2>::read("X", samples)?;
            let samples = samples.view();
            Box::new(call(py, Pace::Long, || {
                nmf::Factorization::new(samples, codes, parts, local)
            })?)
        }))
    }

    fn advance(&mut self, py: Python, count: usize, tolerance: f64) -> PyResult<Option<usize>> {
        call(py, Pace::Long, || self.0.advance(count, tolerance))
    }

    fn parts<'py>(&self, py: Python<'py>) -> Table<'py> {
        self.0.parts().into_pyarray(py)
    }
}

#[pyfunction]
fn parts_encoder<'py>(parts: &Object<'py>) -> PyResult<Table<'py>> {
    let (py, parts) = (parts.py(), Array::<f64, Ix2>::read("parts", parts)?);
    let parts = parts.view();
    Ok(call(py, gram_pace(parts.dim()), || features::encoder(parts))?.into_pyarray(py))
}

#[pyfunction]
fn parts_discriminant<'py>(
    samples: &Object<'py>,
    labels: &Object<'py>,
    parts: &Object<'py>,
    orthogonalize: bool,
) -> PyResult<Fields<'py>> {
    let (py, samples) = (samples.py(), Array::<f64, Ix2>::read("X", samples)?);
    let parts = Array::<f64, Ix2>::read("parts", parts)?;
    let (samples, parts) = (samples.view(), parts.view());
    let classes = read_classes(labels, samples.nrows())?;
    let fit = || features::discriminate(samples, &classes, parts, orthogonalize);
    projection_fields(py, call(py, Pace::Long, fit)?)
}

fn on_grid<'py>(
    py: Python<'py>,
    samples: ArrayView2<f64>,
    shape: Vec<usize>,
    fit: impl FnOnce(&Grid) -> Result<smooth::Fit> + Send,
) -> PyResult<Fields<'py>> {
    let (fit, seems_transposed) = call(py, Pace::Long, || {
        let grid = Grid::new(shape, samples.dim())?;
        Ok((fit(&grid)?, grid.seems_transposed(samples)))
    })?;
    fields!(in projection_fields(py, fit.projection)?; alpha: fit.alpha, seems_transposed: seems_transposed)
}

#[pyfunction]
fn smooth_regression<'py>(
    samples: &Object<'py>,
    target: &Object<'py>,
    shape: Vec<usize>,
    alpha: Option<f64>,
) -> PyResult<Fields<'py>> {
    let (py, samples) = (samples.py(), Array::<f64, Ix2>::read("X", samples)?);
    let target = Array::<f64, Ix1>::read("y", target)?;
    let (samples, target) = (samples.view(), target.view());
    if target.len() != samples.nrows() {
        return Err(wrong_shape("y", "have one entry per sample", target.shape()));
    }
    on_grid(py, samples, shape, |grid| smooth::regression(samples, target, grid, alpha))
}

#[pyfunction]
fn smooth_discriminant<'py>(
    samples: &Object<'py>,
    labels: &Object<'py>,
    shape: Vec<usize>,
    alpha: Option<f64>,
    components: Option<usize>,
) -> PyResult<Fields<'py>> {
    let (py, samples) = (samples.py(), Array::<f64, Ix2>::read("X", samples)?);
    let (samples, settings) = (samples.view(), smooth::Settings { components, alpha });
    let classes = read_classes(labels, samples.nrows())?;
    on_grid(py, samples, shape, |grid| smooth::discriminant(samples, &classes, grid, settings))
}

#[pyfunction]
fn smooth_components<'py>(
    samples: &Object<'py>,
    shape: Vec<usize>,
    alpha: Option<f64>,
    components: Option<usize>,
) -> PyResult<Fields<'py>> {
    let (py, samples) = (samples.py(), Array::<f64, Ix2>::read("X", samples)?);
    let (samples, settings) = (samples.view(), smooth::Settings { components, alpha });
    let mut back = None;
    let fields = on_grid(py, samples, shape, |grid| {
        let (fit, reconstruction) = smooth::principal_components(samples, grid, settings)?;
        back = Some(reconstruction);
        Ok(fit)
    })?;
    let smooth::Reconstruction { loadings, shares } = back.expect("the fit has succeeded");
    fields!(in fields; loadings: loadings.into_pyarray(py), shares: shares.into_pyarray(py))
}

/// `graph` is its kind, and the number of neighbours.
#[pyfunction]
fn smooth_embedding<'py>(
    samples: &Object<'py>,
    labels: Option<&Object<'py>>,
    graph: (String, usize),
    shape: Vec<usize>,
    alpha: Option<f64>,
    components: Option<usize>,
) -> PyResult<Fields<'py>> {
    let is_local = choose("graph", &graph.0, &[("affinities", true), ("reconstruction", false)])?;
    let connect = if is_local { Graph::affinities } else { Graph::reconstruction };
    let (py, samples) = (samples.py(), Array::<f64, Ix2>::read("X", samples)?);
    let (samples, settings) = (samples.view(), smooth::Settings { components, alpha });
    let classes = labels.map(|labels| read_classes(labels, samples.nrows())).transpose()?;
    on_grid(py, samples, shape, |grid| {
        let graph = connect(samples, classes.as_ref(), graph.1)?;
        let natural = classes.as_ref().map(|classes| classes.count() - 1);
        smooth::embedding(samples, &graph, natural, grid, settings)
    })
}
