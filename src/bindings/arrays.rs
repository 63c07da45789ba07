//! The array gate: whatever Python passes becomes an aligned, native, row-major array or an error.
//!
//! An array that is already so is borrowed, not copied. Values are not inspected here: numerical
//! preconditions belong to the code that relies on them.

use ndarray::{ArrayD, ArrayView, Dimension, Ix2, IxDyn};
use numpy::prelude::*;
use numpy::{Element, PyArray, PyReadonlyArray, PyUntypedArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyComplex, PyString};

use crate::error::Error;

/// An input that has passed the gate.
///
/// It stays out of rust-numpy's register of borrows, whose cost grows with the square of the number
/// of views into one array: a batch may be a million such views.
pub struct Array<'py, T: Element, D: Dimension = IxDyn>(Bound<'py, PyArray<T, D>>);

impl<'py, T: Element, D: Dimension> Array<'py, T, D> {
    /// Reads the argument called `name`: any array-like of real numbers with `D` dimensions.
    pub fn read(name: &'static str, object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let mut array = real_array(name, object)?;
        if let Some(wanted) = D::NDIM.filter(|&wanted| wanted != array.ndim()) {
            return Err(wrong_shape(name, &format!("be {wanted}-dimensional"), array.shape()));
        }
        let dtype = numpy::dtype::<T>(object.py());
        if !(array.is_c_contiguous() && array.is_aligned() && array.dtype().is_equiv_to(&dtype)) {
            array =
                array.call_method1(intern!(object.py(), "astype"), (dtype, "C"))?.cast_into()?;
        }
        Ok(Self(array.into_any().cast_into()?))
    }

    /// Reads an argument that may be `None`.
    pub fn read_optional(
        name: &'static str,
        object: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Option<Self>> {
        object.map(|object| Self::read(name, object)).transpose()
    }

    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    /// The elements, row by row.
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: this crate never borrows an input mutably, and the reference keeps it alive. As
        // with NumPy's own functions, other threads must not write to it during a call.
        unsafe { self.0.as_slice() }.expect("the gate admits only contiguous, aligned arrays")
    }

    pub fn view(&self) -> ArrayView<'_, T, D> {
        // SAFETY: as for `as_slice`.
        unsafe { self.0.as_array() }
    }
}

/// Borrows a matrix in whatever layout it has, if it holds aligned, native values of type `T`.
pub fn borrow_as<'py, T: Element>(
    object: &Bound<'py, PyAny>,
) -> Option<PyReadonlyArray<'py, T, Ix2>> {
    let array = object.cast::<PyArray<T, Ix2>>().ok().filter(|array| array.is_aligned())?;
    array.try_readonly().ok()
}

/// The error for an array whose `shape` fails to do what `requirement` says.
pub fn wrong_shape(name: &'static str, requirement: &str, shape: &[usize]) -> PyErr {
    let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    let shape = lengths.join(", ") + if shape.len() == 1 { "," } else { "" };
    Error::invalid(name, format!("must {requirement}, but its shape is ({shape})")).into()
}

/// Hands a result to Python as a read-only array, without a copy.
pub fn frozen<T: Element, D: Dimension>(
    py: Python<'_>,
    values: ndarray::Array<T, D>,
) -> Bound<'_, PyArray<T, D>> {
    let array = PyArray::from_owned_array(py, values);
    array.readwrite().make_nonwriteable();
    array
}

/// Gives row-major values their shape.
pub fn shaped<T>(shape: &[usize], values: Vec<T>) -> ArrayD<T> {
    ArrayD::from_shape_vec(shape, values).expect("one value for each place")
}

/// The gate for Python code: a row-major float64 array, which may share the argument's memory.
#[pyfunction]
pub fn as_float_array<'py>(name: &str, values: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let numpy = values.py().import("numpy")?;
    numpy.call_method1("require", (real_array(name, values)?, "float64", "CA"))
}

/// `object` as a plain array of booleans, integers or floats, in whatever layout it has.
pub fn real_array<'py>(
    name: &str,
    object: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyUntypedArray>> {
    let array = match object.cast_exact::<PyUntypedArray>() {
        Ok(array) => array.clone(),
        Err(_) => plain_array(name, object)?,
    };
    match array.dtype().kind() {
        b'b' | b'i' | b'u' | b'f' => Ok(array),
        b'O' | b'U' | b'S' => {
            // NumPy makes text of every number in a list that holds any, so look at the original.
            let cells = object.py().import("numpy")?.call_method1("array", (object, "object"))?;
            numbers_from_objects(name, &cells.cast_into()?)
        }
        _ => Err(PyTypeError::new_err(format!(
            "{name} must hold real numbers, not {}",
            array.dtype()
        ))),
    }
}

fn plain_array<'py>(
    name: &str,
    object: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyUntypedArray>> {
    static AS_ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    if object.cast::<PyUntypedArray>().is_ok()
        && py.import("numpy.ma")?.call_method1("is_masked", (object,))?.is_truthy()?
    {
        let remedy = "leave them out first, as numpy.ma.compress_rows does";
        return Err(PyValueError::new_err(format!("{name} has masked entries: {remedy}")));
    }
    match AS_ARRAY.import(py, "numpy", "asarray")?.call1((object,)) {
        Ok(array) => Ok(array.cast_into()?),
        Err(error) if error.is_instance_of::<PyValueError>(py) => Err(PyValueError::new_err(
            format!("{name} must be a rectangular array: {}", error.value(py)),
        )),
        Err(error) => Err(error),
    }
}

/// Converts boxed numbers, such as a data frame's nullable columns, but never parses text.
fn numbers_from_objects<'py>(
    name: &str,
    cells: &Bound<'py, PyUntypedArray>,
) -> PyResult<Bound<'py, PyUntypedArray>> {
    let columns: usize = cells.shape().iter().skip(1).product();
    for (index, cell) in cells.getattr("flat")?.try_iter()?.enumerate() {
        let cell = cell?;
        let is_text = cell.is_instance_of::<PyString>() || cell.is_instance_of::<PyBytes>();
        if is_text || cell.is_instance_of::<PyComplex>() || cell.extract::<f64>().is_err() {
            let place = match cells.ndim() {
                0 => "it is".to_owned(),
                _ => format!("row {} holds", index / columns),
            };
            let message =
                format!("{name} must hold real numbers, but {place} {:.60}", cell.repr()?);
            return Err(PyTypeError::new_err(message));
        }
    }
    Ok(cells.call_method1("astype", ("float64",))?.cast_into()?)
}
