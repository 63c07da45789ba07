//! A borrowed grey image of any supported pixel type and any strides.

use ndarray::{Array2, ArrayView2, Zip, s};

use super::plane::{Point, Region};
use crate::runtime::simd::*;

#[derive(Clone, Copy)]
pub enum Image<'a> {
    U8(ArrayView2<'a, u8>),
    U16(ArrayView2<'a, u16>),
    F32(ArrayView2<'a, f32>),
    F64(ArrayView2<'a, f64>),
}

pub trait Pixel: Copy + PartialOrd + Into<f64> {
    /// The greatest value that does not exceed `level`, as far as the type reaches.
    fn at_most(level: f64) -> Self;
    fn plus(self, other: Self) -> f32;
    /// The grey of a colour. Red and blue count alike, so that RGB and BGR give the same.
    fn grey(colour: [Self; 3]) -> Self;
}

macro_rules! pixels {
    ($($type:ty, summed as $sum:ty, rounded by $half:literal;)*) => {$(
        impl Pixel for $type {
            #[inline(always)]
            fn at_most(level: f64) -> Self {
                level as Self
            }

            #[inline(always)]
            fn plus(self, other: Self) -> f32 {
                (self as $sum + other as $sum) as f32
            }

            #[inline(always)]
            fn grey(colour: [Self; 3]) -> Self {
                let [red, green, blue] = colour.map(|channel| channel as $sum);
                ((red + blue + (green + green) + $half) / 4 as $sum) as Self
            }
        }
    )*};
}
pixels! {
    u8, summed as i32, rounded by 2;
    u16, summed as i32, rounded by 2;
    f32, summed as f32, rounded by 0.0;
    f64, summed as f64, rounded by 0.0;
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

    /// Its pixels, to their outer edges.
    pub(super) fn bounds(&self) -> Region {
        let high = Point::from(self.size().map(|size| size as f64 - 0.5));
        Region { low: Point::repeat(-0.5), high }
    }

    pub(super) fn to_f32(self) -> Array2<f32> {
        with_pixels!(self, pixels => pixels.mapv(|pixel| level(pixel) as f32))
    }

    #[inline(always)]
    pub(super) fn pixel(&self, [column, row]: [usize; 2]) -> f64 {
        with_pixels!(self, pixels => level(pixels[[row, column]]))
    }

    /// Sobel's gradient at every pixel, as x and y; zero on the border.
    pub(super) fn gradients(&self) -> [Array2<f32>; 2] {
        let grey = self.to_f32();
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

    #[inline]
    pub(super) fn contains(&self, point: &Point) -> bool {
        self.bounds().contains(point)
    }

    /// The 2 x 2 pixels around a point, as rows. The border extends outward.
    #[inline]
    pub(super) fn cell(&self, point: &Point) -> [[f64; 2]; 2] {
        with_pixels!(self, pixels => cell(pixels, point).0)
    }

    /// Bilinear interpolation.
    #[inline]
    pub(super) fn sample(&self, point: &Point) -> f64 {
        self.sample_line::<1>(point, point)[0]
    }

    /// The same at even steps from `start`.
    #[inline(always)]
    pub(super) fn sample_line<const N: usize>(&self, start: &Point, step: &Point) -> [f64; N] {
        let (mut samples, mut point) = ([0.0; N], *start);
        with_pixels!(self, pixels => for sample in &mut samples {
            let (rows, [x, y]) = cell(pixels, &point);
            let [top, bottom] = rows.map(|[left, right]| left + x * (right - left));
            *sample = top + y * (bottom - top);
            point += step;
        });
        samples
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

/// The 2 x 2 pixels around a point, and the point's place among them.
#[inline(always)]
fn cell<P: Pixel>(pixels: &ArrayView2<P>, point: &Point) -> ([[f64; 2]; 2], [f64; 2]) {
    assert!(!pixels.is_empty());
    let split = |at: f64, size: usize| {
        let last = size - 1;
        // Comparisons, where `clamp` would let NaN through.
        let at = if at > 0.0 { at } else { 0.0 };
        let at = if at < last as f64 { at } else { last as f64 };
        // SAFETY: `at` is finite, and within the range of an index.
        let whole: isize = unsafe { at.to_int_unchecked() };
        ([whole as usize, (whole as usize + 1).min(last)], at - whole as f64)
    };
    let ((columns, x), (rows, y)) =
        (split(point.x, pixels.ncols()), split(point.y, pixels.nrows()));
    // SAFETY: `split` gives no index past the last.
    let read = |row: usize, column: usize| level(unsafe { *pixels.uget([row, column]) });
    let [[top, bottom], [left, right]] = [rows, columns];
    ([[read(top, left), read(top, right)], [read(bottom, left), read(bottom, right)]], [x, y])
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
