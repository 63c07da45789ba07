//! An image at successively halved sizes.

use ndarray::{Array2, ArrayView2};

use crate::error::{Error, Result};
use crate::inspection::Point;
use crate::inspection::image::{Image, level, with_pixels};
use crate::runtime::simd::*;

/// A level needs this many pixels each way to have a gradient.
const LEAST_SIZE: usize = 3;

pub struct Pyramid<'a> {
    full: Image<'a>,
    halves: Vec<Array2<f32>>,
}

impl<'a> Pyramid<'a> {
    /// Halves the image `depth` times.
    pub fn new(full: Image<'a>, depth: usize) -> Result<Self> {
        let [width, height] = full.size();
        if width.min(height) >> depth < LEAST_SIZE {
            return Err(Error::undetermined("the image is too small to hold the part"));
        }
        let mut pyramid = Self { full, halves: Vec::with_capacity(depth) };
        for above in 0..depth {
            let half = pyramid.level(above).halved();
            pyramid.halves.push(half);
        }
        if pyramid.halves.last().is_some_and(|smallest| !smallest.sum().is_finite()) {
            return Err(Error::invalid("image", "must be finite"));
        }
        Ok(pyramid)
    }

    pub fn depth(&self) -> usize {
        self.halves.len()
    }

    pub fn level(&self, level: usize) -> Image<'_> {
        match level {
            0 => self.full.reborrow(),
            _ => Image::F32(self.halves[level - 1].view()),
        }
    }
}

/// The same place, one level down.
pub fn finer(point: &Point) -> Point {
    (2.0 * point).add_scalar(0.5)
}

/// The place on `level` of a point of the full image.
pub fn on_level(point: &Point, level: usize) -> Point {
    (point.add_scalar(0.5) / f64::from(1 << level)).add_scalar(-0.5)
}

impl Image<'_> {
    /// The mean of each 2 x 2 pixels.
    pub(in crate::inspection) fn halved(&self) -> Array2<f32> {
        with_pixels!(*self, pixels => vectorized!(simd => halve(simd, pixels)))
    }
}

#[simd]
fn halve<S: Simd, P: Copy + Into<f64>>(_: S, pixels: ArrayView2<P>) -> Array2<f32> {
    let (height, width) = (pixels.nrows() / 2, pixels.ncols() / 2);
    let mut half = Vec::with_capacity(height * width);
    for row in 0..height {
        let rows = [pixels.row(2 * row), pixels.row(2 * row + 1)];
        let [upper, lower] = rows.each_ref().map(|row| row.as_standard_layout());
        let [upper, lower] =
            [&upper, &lower].map(|row| row.as_slice().unwrap_or_default().as_chunks().0);
        let sum = |[left, right]: &[P; 2]| level(*left) as f32 + level(*right) as f32;
        for ((mean, upper), lower) in grow(&mut half, width).iter_mut().zip(upper).zip(lower) {
            *mean = 0.25 * (sum(upper) + sum(lower));
        }
    }
    Array2::from_shape_vec((height, width), half).expect("every row was added")
}

#[inline(always)]
fn grow(values: &mut Vec<f32>, by: usize) -> &mut [f32] {
    let start = values.len();
    values.resize(start + by, 0.0);
    &mut values[start..]
}
