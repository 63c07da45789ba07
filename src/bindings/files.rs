//! `leastwise._core.files`.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use numpy::prelude::*;
use numpy::{Element, PyArray1, PyReadonlyArray3};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::call::{Pace, call};
use crate::files::{self, Cell, Layout, MAX_PIXELS, Sample, Samples};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_PIXELS", MAX_PIXELS)?;
    module.add_function(wrap_pyfunction!(decode_image, module)?)?;
    module.add_function(wrap_pyfunction!(luma, module)?)?;
    module.add_function(wrap_pyfunction!(read_plain, module)?)?;
    module.add_class::<Workbook>()
}

#[pyfunction]
fn decode_image<'py>(py: Python<'py>, file: &[u8]) -> PyResult<(Bound<'py, PyAny>, u8)> {
    let image = call(py, Pace::Long, || files::decode_image(file))?;
    let pixels = match image.samples {
        Samples::U8(samples) => PyArray1::from_vec(py, samples).reshape(image.shape)?.into_any(),
        Samples::U16(samples) => PyArray1::from_vec(py, samples).reshape(image.shape)?.into_any(),
    };
    Ok((pixels, image.orientation))
}

#[derive(FromPyObject)]
enum Colour<'py> {
    U8(PyReadonlyArray3<'py, u8>),
    U16(PyReadonlyArray3<'py, u16>),
}

#[pyfunction]
fn luma(colour: Colour<'_>) -> PyResult<Bound<'_, PyAny>> {
    fn of<T: Sample + Element>(colour: PyReadonlyArray3<'_, T>) -> PyResult<Bound<'_, PyAny>> {
        let (py, samples, shape) = (colour.py(), colour.as_slice()?, colour.shape());
        let weigh = if shape[2] == 3 { files::luma::<T, 3> } else { files::luma::<T, 4> };
        let greys = call(py, Pace::Long, || Ok(weigh(samples)))?;
        Ok(PyArray1::from_vec(py, greys).reshape([shape[0], shape[1]])?.into_any())
    }
    match colour {
        Colour::U8(colour) => of(colour),
        Colour::U16(colour) => of(colour),
    }
}

#[pyfunction]
fn read_plain<'py>(
    text: &Bound<'py, PyBytes>,
    skipped: usize,
    delimiter: u8,
    width: usize,
    columns: Vec<usize>,
    label: Option<usize>,
    missing: Vec<String>,
) -> PyResult<Option<Plain<'py>>> {
    let (py, text) = (text.py(), text.as_bytes());
    let layout = Layout { delimiter, width, columns, label, missing };
    let rows = call(py, Pace::Long, || files::read_plain(text, skipped, &layout))?;
    Ok(rows.map(|rows| (PyArray1::from_vec(py, rows.numbers), rows.runs)))
}

type Plain<'py> = (Bound<'py, PyArray1<f64>>, Vec<(usize, String)>);

#[pyclass(frozen, module = "leastwise._core.files")]
struct Workbook(Mutex<files::Workbook>);

#[pymethods]
impl Workbook {
    #[new]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        call(py, Pace::Long, || Ok(Self(Mutex::new(files::Workbook::open(&path)?))))
    }

    fn sheets(&self) -> Vec<(String, bool)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).sheets()
    }

    /// Rows, columns and values. `fault` makes the value of an error, or of an uncalculated formula.
    fn read<'py>(&self, name: &str, fault: &Bound<'py, PyAny>) -> PyResult<Filled<'py>> {
        let py = fault.py();
        let read = || self.0.lock().unwrap_or_else(PoisonError::into_inner).read(name);
        let sheet = call(py, Pace::Long, read)?;
        let (rows, columns) = sheet.iter().map(|&(place, _)| place).unzip();
        let values = sheet.into_iter().map(|(_, cell)| match cell {
            Cell::Number(number) => number.into_bound_py_any(py),
            Cell::Text(text) => text.into_bound_py_any(py),
            Cell::Fault(error) => fault.call1((error,)),
            Cell::Uncalculated => fault.call1((py.None(),)),
        });
        let values = values.collect::<PyResult<_>>()?;
        Ok((PyArray1::from_vec(py, rows), PyArray1::from_vec(py, columns), values))
    }
}

type Places<'py> = Bound<'py, PyArray1<u32>>;
type Filled<'py> = (Places<'py>, Places<'py>, Vec<Bound<'py, PyAny>>);
