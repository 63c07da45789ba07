//! An image pyramid by box filters, with only the levels that matching reads.

use std::ops::RangeInclusive;

use ndarray::{Array2, ArrayView2, Axis};

use crate::error::{Error, Result};
use crate::inspection::image::{Image, Pixel, with_pixels};
use crate::inspection::plane::Point;
use crate::inspection::view::View;
use crate::runtime::simd::*;

/// A level needs this many pixels each way to have a gradient.
const LEAST_SIZE: usize = 3;

pub struct Pyramid<'a> {
    full: Image<'a>,
    /// From the finest level that was asked for; never level 0.
    reduced: Vec<(usize, Array2<f32>)>,
}

/// One level, addressed by points of the plane.
#[derive(Clone, Copy)]
pub struct Level<'a, 'view> {
    pub image: Image<'a>,
    pub view: View<'view>,
    /// The size of its pixels, in those of the full image.
    pub pitch: f64,
}

impl<'a> Pyramid<'a> {
    pub fn new(full: Image<'a>, levels: RangeInclusive<usize>) -> Result<Self> {
        let [width, height] = full.size();
        if width.min(height) >> levels.end() < LEAST_SIZE {
            return Err(Error::undetermined("the image is too small to hold the part"));
        }
        let mut reduced: Vec<(usize, Array2<f32>)> = Vec::new();
        for level in levels.filter(|&level| level > 0) {
            let smaller = match reduced.last() {
                Some((_, above)) => vectorized!(simd => reduce(simd, above.view(), 1)),
                None => {
                    with_pixels!(full, pixels => vectorized!(simd => reduce(simd, pixels, level)))
                }
            };
            reduced.push((level, smaller));
        }
        if reduced.last().is_some_and(|(_, smallest)| !smallest.sum().is_finite()) {
            return Err(Error::invalid("image", "must be finite"));
        }
        Ok(Self { full, reduced })
    }

    /// Level 0, or one that was asked for.
    pub fn level<'view>(&self, level: usize, view: View<'view>) -> Level<'_, 'view> {
        let reduced = self.reduced.iter().find(|(held, _)| *held == level);
        let image = reduced.map_or(self.full.reborrow(), |(_, grey)| Image::F32(grey.view()));
        Level { image, view, pitch: f64::from(1 << level) }
    }
}

impl Image<'_> {
    /// The mean of each 2 x 2 pixels.
    pub(in crate::inspection) fn halved(&self) -> Array2<f32> {
        with_pixels!(*self, pixels => vectorized!(simd => reduce(simd, pixels, 1)))
    }
}

impl Level<'_, '_> {
    /// Where a pixel of the full image lies on this level.
    #[inline(always)]
    pub fn place(&self, pixel: &Point) -> Point {
        (pixel.add_scalar(0.5) / self.pitch).add_scalar(-0.5)
    }

    #[inline]
    pub fn sample(&self, point: &Point) -> f64 {
        self.image.sample(&self.place(&self.view.project(point)))
    }

    /// The change of grey level over one of its pixels, in the plane's directions.
    pub fn gradient(&self, point: &Point) -> Point {
        let change =
            |step: Point| 0.5 * (self.sample(&(point + step)) - self.sample(&(point - step)));
        Point::new(change(Point::x() * self.pitch), change(Point::y() * self.pitch))
    }
}

/// The means of squares whose side is two to the power `halvings`.
#[simd]
fn reduce<S: Simd, P: Pixel>(_: S, pixels: ArrayView2<P>, halvings: usize) -> Array2<f32> {
    let (height, width) = (pixels.nrows() >> halvings, pixels.ncols() >> halvings);
    let share = 0.25f32.powi(halvings as i32);
    let mut means = Vec::with_capacity(height * width);
    let (mut sums, mut spare) = (vec![0.0; width << halvings], vec![0.0; width << halvings]);
    for band in pixels.axis_chunks_iter(Axis(0), 1 << halvings).take(height) {
        sums.fill(0.0);
        for pair in band.axis_chunks_iter(Axis(0), 2) {
            let rows = [pair.row(0), pair.row(1)];
            let [upper, lower] = rows.each_ref().map(|row| row.as_standard_layout());
            let [upper, lower] = [&upper, &lower].map(|row| row.as_slice().unwrap_or_default());
            for ((sum, upper), lower) in sums.iter_mut().zip(upper).zip(lower) {
                *sum += upper.plus(*lower);
            }
        }
        for left in (0..halvings).rev() {
            for (half, [first, second]) in
                spare.iter_mut().zip(sums[..width << (left + 1)].as_chunks().0)
            {
                *half = first + second;
            }
            std::mem::swap(&mut sums, &mut spare);
        }
        let start = means.len();
        means.extend_from_slice(&sums[..width]);
        for mean in &mut means[start..] {
            *mean *= share;
        }
    }
    Array2::from_shape_vec((height, width), means).expect("every row was added")
}
