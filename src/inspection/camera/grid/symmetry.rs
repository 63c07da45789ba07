//! The centre of point symmetry of a patch, after Schöps and others (2020), by Gauss-Newton steps.
//!
//! A chessboard's corner and a dot both look the same after a half turn, whatever the tilt, blur,
//! gamma or exposure. So one estimator serves both, and those do not bias it. Light that falls
//! off across the patch would, so its slope is fitted too.

use nalgebra::{Matrix4, Vector4};
use ndarray::s;

use crate::inspection::image::{Image, level, with_pixels};
use crate::inspection::plane::Point;
use crate::runtime::simd::*;

const MAX_STEPS: usize = 30;
/// Until steps are this short, in pixels, the offset would be mistaken for a slope of the light.
const NEAR: f64 = 0.5;
/// In pixels. The step is still taken, and leaves a small part of itself.
const SETTLED: f64 = 0.01;
/// Of the patch's variance, the share that may differ between its halves. Noise alone gives 1.
const MAX_ASYMMETRY: f64 = 0.25;
/// A patch this unlike itself near the end will not improve. Giving up spares work beside the grid.
const HOPELESS: f64 = 0.7;

pub struct Center {
    pub place: Point,
    /// The standard deviation of the grey levels around it.
    pub spread: f64,
}

/// The centre of a symmetric disc of `radius` within `reach` of `start`, if there is one.
pub fn center_near(image: &Image, start: Point, radius: f64, reach: f64) -> Option<Center> {
    let mut patch = Patch::new(radius);
    let (mut place, mut last, mut gain, mut is_near) = (start, Point::zeros(), 1.0, false);
    for _ in 0..MAX_STEPS {
        let halves = vectorized!(simd => {
            patch.resample(simd, image, &place).map(|()| patch.compare_halves(simd))
        })?;
        let rough = halves.step_in_even_light()?;
        is_near |= rough.norm() < NEAR;
        let (step, asymmetry) = if is_near { halves.step()? } else { (rough, 0.0) };
        // From afar each step is only as long as an edge is wide, so stride out while they repeat.
        gain = if step.dot(&last) > 0.7 * last.norm_squared() { 2.0 * gain } else { 1.0 };
        (place, last) = (place + gain * step, step);
        if (place - start).norm() > reach || asymmetry > HOPELESS {
            return None;
        }
        if step.norm() < SETTLED {
            return (asymmetry < MAX_ASYMMETRY).then_some(Center { place, spread: halves.spread });
        }
    }
    None
}

/// The least-squares problem of making opposite pixels agree, by a shift and a slope of the light.
struct Halves {
    normal: Matrix4<f64>,
    pull: Vector4<f64>,
    /// The sum of squared differences.
    misfit: f64,
    /// The sum of squares about the mean grey.
    scatter: f64,
    spread: f64,
}

impl Halves {
    fn step_in_even_light(&self) -> Option<Point> {
        Some(-self.normal.fixed_view::<2, 2>(0, 0).into_owned().cholesky()?.solve(&self.pull.xy()))
    }

    /// The step, and the asymmetry that is left after it.
    fn step(&self) -> Option<(Point, f64)> {
        let change = self.normal.cholesky()?.solve(&self.pull);
        Some((-change.xy(), (self.misfit - change.dot(&self.pull)) / self.scatter))
    }
}

/// A square of grey levels around a point, a pixel wider than the disc, and the same turned round.
struct Patch {
    radius: f64,
    half: usize,
    source: Vec<f64>,
    upright: Vec<f64>,
    turned: Vec<f64>,
}

impl Patch {
    fn new(radius: f64) -> Self {
        let half = radius as usize + 1;
        Self { radius, half, source: Vec::new(), upright: Vec::new(), turned: Vec::new() }
    }

    /// The distance between rows.
    fn stride(&self) -> usize {
        2 * self.half + 2
    }

    /// Interpolates the patch, or fails if it leaves the image.
    #[inline(always)]
    fn resample<S: Simd>(&mut self, _: S, image: &Image, center: &Point) -> Option<()> {
        let (stride, corner) = (self.stride(), center.add_scalar(-(self.half as f64)));
        let fits = |axis: usize| {
            (0.0..image.size()[axis] as f64 - (stride - 1) as f64).contains(&corner[axis])
        };
        if !(fits(0) && fits(1)) {
            return None;
        }
        let (left, top) = (corner.x as usize, corner.y as usize);
        self.source.clear();
        with_pixels!(image, pixels => {
            for row in pixels.slice(s![top..top + stride, left..left + stride]).rows() {
                match row.as_slice() {
                    Some(row) => self.source.extend(row.iter().map(|&pixel| level(pixel))),
                    None => self.source.extend(row.iter().map(|&pixel| level(pixel))),
                }
            }
        });
        let (x, y) = (corner.x.fract(), corner.y.fract());
        let length = stride * (stride - 1) - 1;
        let [a, b, c, d] = [0, 1, stride, stride + 1].map(|at| &self.source[at..at + length]);
        // The spare lanes let the last row be read a whole vector at a time.
        self.upright.resize(length + LANES, 0.0);
        self.turned.resize(length + LANES, 0.0);
        let (upright, turned) = (&mut self.upright[..length], &mut self.turned[..length]);
        for at in 0..length {
            let (upper, lower) = (a[at] + x * (b[at] - a[at]), c[at] + x * (d[at] - c[at]));
            upright[at] = upper + y * (lower - upper);
        }
        for (turned, upright) in turned.iter_mut().zip(upright.iter().rev()) {
            *turned = *upright;
        }
        Some(())
    }

    #[inline(always)]
    fn compare_halves<S: Simd>(&self, simd: S) -> Halves {
        let (stride, half) = (self.stride(), self.half);
        let base = self.upright[half * stride + half];
        let zero = f64x8::splat(simd, 0.0);
        let lanes = Block::from_fn(|lane| lane as f64).load(simd);
        let mut products = [[zero; 5]; 5];
        let [mut count, mut total, mut squares] = [zero; 3];
        for down in 0..half {
            let y = down as f64;
            let span = (self.radius * self.radius - y * y).sqrt() as usize;
            // Each pair of opposite pixels is met once: the middle row has only its right half.
            for column in
                (if down == 0 { half + 1 } else { half - span }..=half + span).step_by(LANES)
            {
                let at = (half + down) * stride + column;
                let x = lanes + (column as f64 - half as f64);
                let inside = x.simd_le(f64x8::splat(simd, span as f64)).select(zero + 1.0, zero);
                let [here, left, right, above, below] = around(simd, &self.upright, at, stride);
                let [there, t_left, t_right, t_above, t_below] =
                    around(simd, &self.turned, at, stride);
                let (sum, half_inside) = ((here + there) * inside, inside * 0.5);
                let terms = [
                    (right - left + t_right - t_left) * half_inside,
                    (below - above + t_below - t_above) * half_inside,
                    sum * x,
                    sum * y,
                    (here - there) * inside,
                ];
                for row in 0..5 {
                    for other in 0..=row {
                        products[row][other] =
                            terms[row].mul_add(terms[other], products[row][other]);
                    }
                }
                let (here, there) = ((here - base) * inside, (there - base) * inside);
                count += inside;
                total += here + there;
                squares += here * here + there * there;
            }
        }
        let sum = |lanes: f64x8<S>| lanes.as_slice().iter().sum::<f64>();
        let pixels = 2.0 * sum(count);
        let scatter = sum(squares) - sum(total).powi(2) / pixels;
        Halves {
            normal: Matrix4::from_fn(|row, other| sum(products[row][other])),
            pull: Vector4::from_fn(|row, _| sum(products[4][row])),
            misfit: sum(products[4][4]),
            scatter,
            spread: (scatter / pixels).sqrt(),
        }
    }
}

/// A vector of pixels from `at`, and those to its left and right, above and below.
#[inline(always)]
fn around<S: Simd>(simd: S, values: &[f64], at: usize, stride: usize) -> [f64x8<S>; 5] {
    [
        f64x8::from_slice(simd, &values[at..][..LANES]),
        f64x8::from_slice(simd, &values[at - 1..][..LANES]),
        f64x8::from_slice(simd, &values[at + 1..][..LANES]),
        f64x8::from_slice(simd, &values[at - stride..][..LANES]),
        f64x8::from_slice(simd, &values[at + stride..][..LANES]),
    ]
}
