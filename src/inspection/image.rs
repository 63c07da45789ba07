//! A borrowed grey image of any supported pixel type and any strides.

use ndarray::{Array2, ArrayView2, Zip, s};

use super::Point;
use crate::runtime::simd::*;

#[derive(Clone, Copy)]
pub enum Image<'a> {
    U8(ArrayView2<'a, u8>),
    U16(ArrayView2<'a, u16>),
    F32(ArrayView2<'a, f32>),
    F64(ArrayView2<'a, f64>),
}

/// Evaluates one expression for whichever pixel type it is.
macro_rules! with_pixels {
    ($image:expr, $pixels:ident => $value:expr) => {
        match $image {
            Image::U8($pixels) => $value,
            Image::U16($pixels) => $value,
            Image::F32($pixels) => $value,
            Image::F64($pixels) => $value,
        }
    };
}
pub(super) use with_pixels;

/// Parallel lines of pixels along one axis, each shifted along it by a whole number.
pub(super) struct Strip<'a> {
    /// 0 for lines along x, 1 for lines along y.
    pub axis: usize,
    /// The other coordinate of the first line.
    pub first_line: usize,
    /// Where along the axis each line starts.
    pub starts: &'a [isize],
}

impl Image<'_> {
    /// The width and height.
    pub fn size(&self) -> [usize; 2] {
        with_pixels!(self, pixels => [pixels.ncols(), pixels.nrows()])
    }

    /// The same image for a shorter time: array views do not shorten by themselves.
    pub(super) fn reborrow(&self) -> Image<'_> {
        match self {
            Self::U8(pixels) => Image::U8(pixels.view()),
            Self::U16(pixels) => Image::U16(pixels.view()),
            Self::F32(pixels) => Image::F32(pixels.view()),
            Self::F64(pixels) => Image::F64(pixels.view()),
        }
    }

    /// Sobel's gradient at every pixel, as x and y; zero on the border.
    pub(super) fn gradients(&self) -> [Array2<f32>; 2] {
        let grey = with_pixels!(self, pixels => pixels.mapv(|pixel| level(pixel) as f32));
        let (bottom, right) = (grey.nrows() - 1, grey.ncols() - 1);
        let [mut x, mut y] = [(); 2].map(|()| Array2::zeros(grey.dim()));
        let across = &grey.slice(s![.., 2..]) - &grey.slice(s![.., ..-2]);
        let down = &grey.slice(s![2.., ..]) - &grey.slice(s![..-2, ..]);
        let smooth = |out: &mut f32, a: &f32, b: &f32, c: &f32| *out = 0.125 * (a + 2.0 * b + c);
        Zip::from(x.slice_mut(s![1..bottom, 1..right]))
            .and(across.slice(s![..-2, ..]))
            .and(across.slice(s![1..bottom, ..]))
            .and(across.slice(s![2.., ..]))
            .for_each(smooth);
        Zip::from(y.slice_mut(s![1..bottom, 1..right]))
            .and(down.slice(s![.., ..-2]))
            .and(down.slice(s![.., 1..right]))
            .and(down.slice(s![.., 2..]))
            .for_each(smooth);
        [x, y]
    }

    pub(super) fn is_integer(&self) -> bool {
        matches!(self, Self::U8(_) | Self::U16(_))
    }

    pub(super) fn contains(&self, point: &Point) -> bool {
        (0..2).all(|axis| (-0.5..=self.size()[axis] as f64 - 0.5).contains(&point[axis]))
    }

    /// The 2 x 2 pixels around a point, as rows, and the point's place among them.
    ///
    /// The border extends outward.
    #[inline]
    pub(super) fn cell(&self, point: &Point) -> ([[f64; 2]; 2], Point) {
        let [(left, right, x), (top, bottom, y)] = [0, 1].map(|axis| {
            let last = self.size()[axis] - 1;
            let place = point[axis].clamp(0.0, last as f64);
            (place as usize, (place as usize + 1).min(last), place - place as usize as f64)
        });
        let values = with_pixels!(self, pixels => {
            [top, bottom].map(|row| [left, right].map(|column| level(pixels[[row, column]])))
        });
        (values, Point::new(x, y))
    }

    /// Bilinear interpolation.
    #[inline]
    pub(super) fn sample(&self, point: &Point) -> f64 {
        let (rows, place) = self.cell(point);
        let [top, bottom] = rows.map(|[left, right]| left + place.x * (right - left));
        top + place.y * (bottom - top)
    }

    /// Starts to fetch the rows of a box, at its left and right. A new frame is in no cache.
    #[inline]
    pub(super) fn prefetch(&self, low: &Point, high: &Point) {
        let [left, right] = [low.x, high.x].map(|x| x as isize);
        let rows = (low.y as isize).max(0)..(high.y as isize).min(self.size()[1] as isize);
        with_pixels!(self, pixels => for row in rows {
            let start = pixels.as_ptr().wrapping_offset(row * pixels.strides()[0]);
            prefetch(start.wrapping_offset(left.wrapping_mul(pixels.strides()[1])));
            prefetch(start.wrapping_offset(right.wrapping_mul(pixels.strides()[1])));
        });
    }

    /// Writes the sum of the strip's lines, which must exist. Along them the border extends outward.
    #[inline(always)]
    pub(super) fn sum_strip<S: Simd>(&self, simd: S, strip: &Strip, sums: &mut [f64]) {
        with_pixels!(*self, pixels => sum_strip(simd, pixels, strip, sums));
    }
}

#[inline(always)]
pub(super) fn level(pixel: impl Into<f64>) -> f64 {
    pixel.into()
}

#[simd]
fn sum_strip<S: Simd, P: Copy + Into<f64>>(
    _: S,
    pixels: ArrayView2<P>,
    strip: &Strip,
    sums: &mut [f64],
) {
    let pixels = if strip.axis == 0 { pixels } else { pixels.reversed_axes() };
    let (lines, length) = (strip.starts.len(), pixels.ncols() as isize);
    assert!(strip.first_line + lines <= pixels.nrows());
    sums.fill(0.0);

    if strip.starts.iter().any(|&start| start < 0 || start + sums.len() as isize > length) {
        for (line, &start) in
            pixels.slice(s![strip.first_line.., ..]).rows().into_iter().zip(strip.starts)
        {
            for (sum, place) in sums.iter_mut().zip(start..) {
                *sum += line[place.clamp(0, length - 1) as usize].into();
            }
        }
        return;
    }
    let (across, along) = (pixels.strides()[0], pixels.strides()[1]);
    let read = |line: usize, place: isize| -> f64 {
        // SAFETY: the assertion bounds `line`, and the branch above every `place` on it.
        unsafe {
            *pixels.as_ptr().offset((strip.first_line + line) as isize * across + place * along)
        }
        .into()
    };
    if along == 1 {
        for (line, &start) in strip.starts.iter().enumerate() {
            for (step, sum) in sums.iter_mut().enumerate() {
                *sum += read(line, start + step as isize);
            }
        }
    } else {
        // Down the columns, a few rows at a time: rows a power of two apart evict each other.
        for (block, sums) in blocks_mut(sums).iter_mut().enumerate() {
            for (line, &start) in strip.starts.iter().enumerate() {
                for (lane, sum) in sums.iter_mut().enumerate() {
                    *sum += read(line, start + (block * LANES + lane) as isize);
                }
            }
        }
    }
}
