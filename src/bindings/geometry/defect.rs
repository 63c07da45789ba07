//! The class of a burr, chip or gap.

use numpy::PyArray1;
use pyo3::prelude::*;

use super::attributes::{coordinates, short};
use crate::bindings::arrays::frozen;
use crate::geometry::Defect;

/// A stretch of an edge that is not sound: a burr, a chip or a gap.
#[pyclass(frozen, name = "Defect", module = "leastwise.geometry")]
pub struct PyDefect(pub Defect);

#[pymethods]
impl PyDefect {
    #[new]
    pub fn new(position: [f64; 2], length: f64, height: f64) -> Self {
        Self(Defect { position: [position[0], position[1], 0.0].into(), length, height })
    }

    /// ndarray of shape (2,): the point in the middle of the stretch.
    #[getter]
    fn position<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        frozen(py, coordinates(&self.0.position, 2))
    }

    /// float: its length along the shape.
    #[getter]
    fn length(&self) -> f64 {
        self.0.length
    }

    /// float: its largest residual, with its sign.
    #[getter]
    fn height(&self) -> f64 {
        self.0.height
    }

    fn __getnewargs__(&self) -> ([f64; 2], f64, f64) {
        (self.0.position.xy().into(), self.0.length, self.0.height)
    }

    fn __repr__(&self) -> String {
        let (position, length, height) = self.__getnewargs__();
        let (position, length, height) = (short(&position), short(&[length]), short(&[height]));
        format!("Defect(position={position}, length={length}, height={height})")
    }
}
