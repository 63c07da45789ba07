//! Room for results, and the way between ndarray's matrices and faer's.

use std::hint::black_box;

use faer::{MatMut, MatRef};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use crate::error::{Error, Result};

/// Zeros for a result that may be far larger than its input; an error if memory refuses them.
pub fn try_zeros((rows, columns): (usize, usize)) -> Result<Array2<f64>> {
    const SURELY_GRANTED: usize = 1 << 24;
    let entries = rows.saturating_mul(columns);
    // A failed allocation aborts the process, so ask first. `black_box` keeps the question real.
    if entries > SURELY_GRANTED && black_box(&mut Vec::<f64>::new()).try_reserve(entries).is_err() {
        let problem = format!("needs a result of {rows} by {columns}, which memory cannot hold");
        return Err(Error::invalid("X", problem));
    }
    Ok(Array2::zeros((rows, columns)))
}

pub fn as_faer<T>(matrix: ArrayView2<'_, T>) -> MatRef<'_, T> {
    let ((rows, columns), strides) = (matrix.dim(), matrix.strides());
    // SAFETY: pointer, shape and strides are those of a view that is valid for the same lifetime.
    unsafe { MatRef::from_raw_parts(matrix.as_ptr(), rows, columns, strides[0], strides[1]) }
}

pub fn as_faer_mut<T>(mut matrix: ArrayViewMut2<'_, T>) -> MatMut<'_, T> {
    let ((rows, columns), start) = (matrix.dim(), matrix.as_mut_ptr());
    let strides = matrix.strides();
    // SAFETY: as in `as_faer`; the view was exclusive, and is consumed here.
    unsafe { MatMut::from_raw_parts_mut(start, rows, columns, strides[0], strides[1]) }
}

pub fn to_array(matrix: MatRef<'_, f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |index| matrix[index])
}
