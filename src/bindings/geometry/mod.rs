//! `leastwise._core.geometry`.

mod attributes;
mod batch;
mod defect;
mod functions;
mod input;
mod results;
mod shapes;

use pyo3::prelude::*;

pub use self::shapes::wrap;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<batch::Batch>()?;
    module.add_class::<defect::PyDefect>()?;
    module.add_class::<results::FitBase>()?;
    functions::register(module)?;
    shapes::register(module)
}
