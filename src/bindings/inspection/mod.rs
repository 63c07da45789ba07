//! `leastwise._core.inspection`.

mod calipers;
mod frame;
mod inspector;
mod part;

use pyo3::prelude::*;

pub use self::frame::Frame;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<calipers::Calipers>()?;
    module.add_class::<calipers::PyTrack>()?;
    module.add_class::<inspector::PyInspector>()?;
    module.add_class::<part::Edge>()?;
    module.add_class::<part::PyPart>()?;
    module.add_function(wrap_pyfunction!(calipers::find_edges, module)?)?;
    module.add_function(wrap_pyfunction!(frame::grey, module)?)?;
    module.add_function(wrap_pyfunction!(inspector::sketch, module)?)
}
