//! What the estimators' bindings share: samples of any storage and labels in, projections out.

use ndarray::{Ix1, Ix2};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::arrays::{Array, borrow_as};
use super::call::Pace;
use super::fields::{Fields, fields};
use crate::error::Result;
use crate::learn::classes::Classes;
use crate::learn::projection::Projection;
use crate::linalg::centered::{self, Samples};
use crate::linalg::operator::require_table;
use crate::linalg::sparse::Sparse;

pub type Object<'py> = Bound<'py, PyAny>;
pub type Vector<'py> = Bound<'py, PyArray1<f64>>;
pub type Table<'py> = Bound<'py, PyArray2<f64>>;

/// The `mean`, and the `directions` with a column for each.
pub fn projection_fields(py: Python<'_>, projection: Projection) -> PyResult<Fields<'_>> {
    let Projection { mean, directions } = projection;
    fields!(py; mean: mean.into_pyarray(py), directions: directions.into_pyarray(py))
}

/// The pace of a fit that forms the smaller Gram matrix.
pub fn gram_pace((rows, columns): (usize, usize)) -> Pace {
    Pace::of((rows * columns).saturating_mul(rows.min(columns)))
}

/// Reads non-negative whole numbers. A negative one becomes too large for any later check.
pub fn read_indices(name: &'static str, object: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
    let indices = Array::<isize, Ix1>::read(name, object)?;
    Ok(indices.as_slice().iter().map(|&index| index as usize).collect())
}

/// Reads the class index of each of `rows` samples.
pub fn read_classes(labels: &Bound<'_, PyAny>, rows: usize) -> PyResult<Classes> {
    Ok(Classes::new(read_indices("y", labels)?, rows)?)
}

/// A dense matrix in any layout, or the tuple `(by_rows, line length, indptr, indices, data)` of a sparse one.
pub enum Matrix<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
    Converted(Array<'py, f64, Ix2>),
    Sparse {
        by_rows: bool,
        width: usize,
        offsets: Array<'py, usize, Ix1>,
        indices: Array<'py, u32, Ix1>,
        values: Array<'py, f64, Ix1>,
    },
}

/// A [`Matrix`] that may cross to another thread.
pub enum MatrixView<'a> {
    Dense(centered::Table<'a>),
    Sparse { by_rows: bool, lines: Sparse<'a> },
}

impl<'py> Matrix<'py> {
    pub fn read(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let Ok(parts) = object.cast::<PyTuple>() else {
            let borrowed =
                borrow_as(object).map(Self::Double).or_else(|| borrow_as(object).map(Self::Single));
            return borrowed.map_or_else(|| Array::read("X", object).map(Self::Converted), Ok);
        };
        Ok(Self::Sparse {
            by_rows: parts.get_item(0)?.extract()?,
            width: parts.get_item(1)?.extract()?,
            offsets: Array::read("X.indptr", &parts.get_item(2)?)?,
            indices: Array::read("X.indices", &parts.get_item(3)?)?,
            values: Array::read("X.data", &parts.get_item(4)?)?,
        })
    }

    pub fn view(&self) -> Result<MatrixView<'_>> {
        Ok(match self {
            Self::Double(values) => MatrixView::Dense(values.as_array().into()),
            Self::Single(values) => {
                MatrixView::Dense(centered::Table::Single(values.as_array().into()))
            }
            Self::Converted(values) => MatrixView::Dense(values.view().into()),
            &Self::Sparse { by_rows, width, ref offsets, ref indices, ref values } => {
                let lines =
                    Sparse::new(width, offsets.as_slice(), indices.as_slice(), values.as_slice())?;
                MatrixView::Sparse { by_rows, lines }
            }
        })
    }
}

impl<'a> MatrixView<'a> {
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Dense(values) => values.dim(),
            Self::Sparse { by_rows: true, lines } => lines.dim(),
            Self::Sparse { by_rows: false, lines } => (lines.dim().1, lines.dim().0),
        }
    }

    pub fn stored(&self) -> usize {
        match self {
            Self::Dense(values) => values.dim().0.saturating_mul(values.dim().1),
            Self::Sparse { lines, .. } => lines.stored(),
        }
    }

    /// Reads the class of each row, for a fit whose result has a weight per feature and class.
    pub fn read_classes(&self, labels: &Bound<'_, PyAny>) -> PyResult<Classes> {
        let classes = read_classes(labels, self.dim().0)?;
        require_table("features times classes", self.dim().1, classes.count())?;
        Ok(classes)
    }

    /// Sparse samples that are mostly empty columns, as hashed features are, lose those. The
    /// columns that are left come second.
    pub fn into_compact_samples(self) -> (Samples<'a>, Option<Vec<usize>>) {
        let Self::Sparse { by_rows, lines } = &self else { return (self.into_samples(), None) };
        let kept =
            if *by_rows { lines.occupied_indices() } else { lines.occupied_lines().collect() };
        if kept.is_empty() || 2 * kept.len() > self.dim().1 {
            return (self.into_samples(), None);
        }
        let columns = match by_rows {
            true => lines.select_indices(&kept).transposed(),
            false => lines.select(&kept).canonical(),
        };
        (Samples::Sparse(columns), Some(kept))
    }

    /// The form in which the solvers want it.
    pub fn into_samples(self) -> Samples<'a> {
        match self {
            Self::Dense(values) => Samples::Dense(values),
            Self::Sparse { by_rows: true, lines } => Samples::Sparse(lines.transposed()),
            Self::Sparse { by_rows: false, lines } => Samples::Sparse(lines.canonical()),
        }
    }
}
