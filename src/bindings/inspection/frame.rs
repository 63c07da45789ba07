//! The gate for images. A grey one is read in place, whatever its strides: copying a frame would
//! cost more than measuring it.

use ndarray::{Array2, ArrayView3, Axis};
use numpy::prelude::*;
use numpy::{Element, PyArray2, PyArray3, PyReadonlyArray2, PyUntypedArray};
use pyo3::prelude::*;

use crate::bindings::arrays::{real_array, wrong_shape};
use crate::bindings::call::{Pace, call};
use crate::error::require_at_most;
use crate::files::MAX_PIXELS;
use crate::inspection::{Image, Pixel};
use crate::runtime::simd::*;

pub enum Frame<'py> {
    U8(PyReadonlyArray2<'py, u8>),
    U16(PyReadonlyArray2<'py, u16>),
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
}

impl<'py> Frame<'py> {
    pub fn read(image: &Bound<'py, PyAny>) -> PyResult<Self> {
        let array = real_array("image", image)?;
        if array.is_empty() || !matches!(array.shape(), [_, _] | [_, _, 1 | 3 | 4]) {
            let requirement =
                "have rows and columns of pixels, with 1, 3 or 4 channels last if any";
            return Err(wrong_shape("image", requirement, array.shape()));
        }
        require_at_most("the number of pixels", array.shape()[..2].iter().product(), MAX_PIXELS)?;
        Ok(match (array.dtype().kind(), array.dtype().itemsize()) {
            (b'u', 1) => Self::U8(borrow(&array)?),
            (b'u', 2) => Self::U16(borrow(&array)?),
            (_, ..=2) | (b'f', 4) => Self::F32(borrow(&array)?),
            _ => Self::F64(borrow(&array)?),
        })
    }

    pub fn image(&self) -> Image<'_> {
        match self {
            Self::U8(pixels) => Image::U8(pixels.as_array()),
            Self::U16(pixels) => Image::U16(pixels.as_array()),
            Self::F32(pixels) => Image::F32(pixels.as_array()),
            Self::F64(pixels) => Image::F64(pixels.as_array()),
        }
    }
}

/// The image as it is measured. It may share the argument's memory.
#[pyfunction]
pub fn grey<'py>(image: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    Ok(match Frame::read(image)? {
        Frame::U8(pixels) => pixels.as_any().clone(),
        Frame::U16(pixels) => pixels.as_any().clone(),
        Frame::F32(pixels) => pixels.as_any().clone(),
        Frame::F64(pixels) => pixels.as_any().clone(),
    })
}

/// Copies only colour, and an array whose elements cannot be read in place.
fn borrow<'py, T: Element + Pixel>(
    array: &Bound<'py, PyUntypedArray>,
) -> PyResult<PyReadonlyArray2<'py, T>> {
    let (py, is_grey) = (array.py(), array.ndim() == 2);
    let dtype = numpy::dtype::<T>(py);
    let has_whole_strides =
        array.strides().iter().all(|stride| stride % size_of::<T>() as isize == 0);
    let is_readable = array.is_aligned() && has_whole_strides && array.dtype().is_equiv_to(&dtype);
    let array = if is_readable {
        array.clone().into_any()
    } else {
        array.call_method1("astype", (dtype,))?
    };
    if is_grey {
        return Ok(array.cast_into::<PyArray2<T>>()?.try_readonly()?);
    }
    let colour = array.cast_into::<PyArray3<T>>()?.try_readonly()?;
    let colour = colour.as_array();
    let convert = || Ok(vectorized!(simd => luminance(simd, colour)));
    let grey = call(py, Pace::of(colour.len()), convert)?;
    Ok(PyArray2::from_owned_array(py, grey).try_readonly()?)
}

#[simd]
fn luminance<S: Simd, T: Pixel>(_: S, colour: ArrayView3<T>) -> Array2<T> {
    let (rows, columns, channels) = colour.dim();
    let Some(packed) = colour.as_slice().filter(|_| channels == 3) else {
        let channel = |pixel: &ndarray::ArrayView1<T>, index: usize| pixel[index.min(channels - 1)];
        return colour
            .map_axis(Axis(2), |pixel| T::grey([0, 1, 2].map(|index| channel(&pixel, index))));
    };
    let mut greys = vec![packed[0]; rows * columns];
    for (grey, pixel) in greys.iter_mut().zip(packed.as_chunks().0) {
        *grey = T::grey(*pixel);
    }
    Array2::from_shape_vec((rows, columns), greys).expect("every pixel has a grey")
}
