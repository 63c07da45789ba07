//! What the points in a shape's band look like from close by.
//!
//! About a true shape, residuals are noise, which differs from each point to its neighbour, or they
//! are form, which changes gently. A wrong shape cuts steeply through smooth structures.

use super::points::Points;
use super::shapes::AnyShape;
use super::vector::GOLDEN_SHARE;
use crate::runtime::simd::*;
use crate::solve::loss::OUTLIER_SCALES;
use crate::solve::order::middle;

/// The test looks at this many points, from this many of them, and needs this many inliers.
/// Chosen by hand.
pub const SAMPLE: usize = 512;
const PROBES: usize = 64;
pub const LEAST_INLIERS: usize = 32;
/// The sine of the steepest slope that counts as form: 45 degrees.
const STEEP: f64 = 0.7;
/// Residuals are noise if neighbours along the shape show this share of their level. Chosen by hand.
const UNRELATED: f64 = 0.6;

pub struct Texture {
    /// The noise level between neighbours.
    pub noise: f64,
    pub inliers: usize,
    /// The share of the inliers that lie on structure that crosses the shape.
    pub steep_share: f64,
    residuals: Vec<f64>,
}

impl Texture {
    /// `None` if the `sample` has too few inliers to tell.
    pub fn of(shape: &AnyShape, scale: f64, min_scale: f64, sample: &Points) -> Option<Self> {
        let (residuals, inliers) = inlier_residuals(shape, scale, sample);
        let views = (inliers >= LEAST_INLIERS).then(|| probe(sample, &residuals, scale))?;
        let noise = noise_between(&views).max(min_scale);
        let steep =
            views.iter().filter(|view| view.steepest > (6.0 * noise).max(0.5 * scale)).count();
        Some(Self { noise, inliers, steep_share: steep as f64 / views.len() as f64, residuals })
    }

    /// Noise that is wide beside the points' spacing also looks steep. But it is unrelated between
    /// points that are neighbours along the shape.
    pub fn is_noise(&self, shape: &AnyShape, scale: f64, sample: &Points) -> bool {
        noise_between(&probe(&shape.feet(sample), &self.residuals, scale)) > UNRELATED * scale
    }
}

/// Padded residuals, with NaN for each outlier, and the number of the others.
pub fn inlier_residuals(shape: &AnyShape, scale: f64, points: &Points) -> (Vec<f64>, usize) {
    let (mut residuals, mut inliers) = (shape.distances(points), 0);
    for residual in &mut residuals {
        let is_inlier = residual.abs() < OUTLIER_SCALES * scale;
        (*residual, inliers) =
            (if is_inlier { *residual } else { f64::NAN }, inliers + usize::from(is_inlier));
    }
    residuals.resize(padded(points.len()), f64::NAN);
    (residuals, inliers)
}

/// What one point sees of the others' residuals.
struct View {
    /// How its nearest neighbour's differs.
    to_nearest: f64,
    /// The greatest difference to any point that lies steeply above or below it.
    steepest: f64,
}

/// The median difference of two unit Gaussians is 0.954.
fn noise_between(views: &[View]) -> f64 {
    middle(views.iter().map(|view| view.to_nearest).collect()) / 0.954
}

/// Views from inliers all over the list. Outliers have NaN for a residual.
///
/// It stops early once the neighbours show that the residuals are just noise, as they mostly are.
fn probe(points: &Points, residuals: &[f64], scale: f64) -> Vec<View> {
    let rows: Vec<_> = (0..points.len()).filter(|&row| !residuals[row].is_nan()).collect();
    let (mut views, mut noisy) = (Vec::with_capacity(PROBES), 0);
    for index in 0..PROBES {
        let row = rows[((index as f64 * GOLDEN_SHARE).fract() * rows.len() as f64) as usize];
        let view = vectorized!(simd => view_from(simd, points, residuals, row));
        noisy += usize::from(view.to_nearest > 0.5 * scale);
        views.push(view);
        if 2 * noisy >= views.len() + 4 {
            break;
        }
    }
    views
}

#[inline(always)]
fn view_from<S: Simd>(simd: S, points: &Points, residuals: &[f64], row: usize) -> View {
    let (origin, zero) = (points.get(row), f64x8::splat(simd, 0.0));
    let (mut nearest, mut to_nearest, mut steepest) = (zero + f64::INFINITY, zero, zero);
    for (at, others) in points.lanes(simd, points.dimension()).zip(blocks(residuals)) {
        let square = at.relative_to(&origin).norm_squared();
        let rise = (f64x8::load_array_ref(simd, others) - residuals[row]).abs();
        let is_nearer = square.simd_gt(0.0) & square.simd_lt(nearest) & rise.simd_ge(0.0);
        (nearest, to_nearest) =
            (is_nearer.select(square, nearest), is_nearer.select(rise, to_nearest));
        steepest = steepest.max((rise * rise).simd_gt(square * (STEEP * STEEP)).select(rise, zero));
    }
    let to_nearest = nearest.simd_eq(nearest.reduce_min()).select(to_nearest, zero).reduce_max();
    View { to_nearest, steepest: steepest.reduce_max() }
}
