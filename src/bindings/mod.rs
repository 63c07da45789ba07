//! The extension module `leastwise._core`: two gates, and a submodule per wing.
//!
//! Arguments enter through [`arrays`], and work runs through [`call`]. Nothing here computes, and
//! the Python package documents the functions.

mod arrays;
mod bearing;
mod call;
mod camera;
mod discriminants;
mod fields;
mod files;
mod geometry;
mod inspection;
mod regression;
mod samples;
mod subspaces;
mod unmixing;

use pyo3::prelude::*;

use crate::runtime;

/// Adds a wing's functions and classes to its submodule.
type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

const WINGS: &[(&str, Register)] = &[
    ("bearing", bearing::register),
    ("camera", camera::register),
    ("discriminants", discriminants::register),
    ("files", files::register),
    ("geometry", geometry::register),
    ("inspection", inspection::register),
    ("regression", regression::register),
    ("subspaces", subspaces::register),
    ("unmixing", unmixing::register),
];

#[pymodule]
fn _core(core: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = core.py();
    runtime::unwind_when_out_of_memory();
    core.add("__version__", env!("CARGO_PKG_VERSION"))?;
    core.add("FitError", py.get_type::<call::FitError>())?;
    core.add_function(wrap_pyfunction!(arrays::as_float_array, core)?)?;
    core.add_function(wrap_pyfunction!(get_num_threads, core)?)?;
    core.add_function(wrap_pyfunction!(set_num_threads, core)?)?;

    let imported = py.import("sys")?.getattr("modules")?;
    for (name, register) in WINGS {
        let path = format!("leastwise._core.{name}");
        let wing = PyModule::new(py, &path)?;
        register(&wing)?;
        // An extension module is no package, so `import` finds its children only if told.
        imported.set_item(path, &wing)?;
        core.setattr(*name, wing)?;
    }
    Ok(())
}

#[pyfunction]
fn get_num_threads() -> usize {
    runtime::thread_count()
}

#[pyfunction]
fn set_num_threads(n: isize) -> PyResult<()> {
    Ok(runtime::set_thread_count(n.try_into().unwrap_or(0))?)
}
