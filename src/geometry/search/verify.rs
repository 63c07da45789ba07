//! Whether a refined candidate is a shape, and not chance, clutter or the rest of another.

use super::bands::Scene;
use super::mixture::stands_clear;
use super::sample::thinned;
use crate::geometry::fit::finished;
use crate::geometry::points::Points;
use crate::geometry::shape::Element;
use crate::geometry::shapes::AnyShape;
use crate::geometry::spread::Spread;
use crate::geometry::texture::{self, Texture};
use crate::runtime::simd::padded;
use crate::solve::irls::MEstimate;

/// Above this share, a band is a slab round parts of other things if the next share of its points
/// lies on steep structure. In scans of a room and an office, slabs had at least 0.72, and a far wall
/// in layers of depth at most 0.59.
const THIN: f64 = 0.008;
const SLAB_SHARE: f64 = 0.65;

/// A shape that was set aside, and the distance within which its points were.
pub type Band = (AnyShape, f64);

pub fn is_real(
    &MEstimate { model, scale, .. }: &MEstimate<AnyShape>,
    pool: &Points,
    scene: Scene,
) -> bool {
    let (residuals, kind) = (model.distances(pool), model.kind());
    let mut weights: Vec<f64> =
        residuals.iter().map(|r| f64::from(r.abs() < 3.0 * scale)).collect();
    let share = weights.iter().sum::<f64>() / pool.len() as f64;
    weights.resize(padded(pool.len()), 0.0);
    // A plane through a line of points, or a circle along a straight stretch, is not determined.
    let Some(spread) = Spread::weighted(pool, &weights) else { return false };
    // Nor is a rectangle whose one long side holds the points, while the other crosses clutter.
    let is_lopsided = matches!(model.element(), Element::Closed { center, .. } if kind.has_short_parts()
        && (spread.centroid - center).dot(&spread.axes.column(1)).abs() > 0.4 * model.radius());
    spread.variances[kind.span() - 1] > (3.0 * scale).powi(2)
        && !is_lopsided
        && scene.admits(&model, share)
        && stands_clear(&model, &residuals, scale, scene.size)
        && finished(model, pool, None, &weights).is_some()
        && !is_slab(&model, scale, pool, scene)
}

/// Whether the band is a thick one round parts of other things.
fn is_slab(shape: &AnyShape, scale: f64, pool: &Points, scene: Scene) -> bool {
    scale > THIN * scene.size && {
        let (near, _) = texture::inlier_residuals(shape, scale, pool);
        let near =
            pool.subset(&(0..pool.len()).filter(|&row| !near[row].is_nan()).collect::<Vec<_>>());
        let sample = thinned(&near, texture::SAMPLE);
        Texture::of(shape, scale, scene.min_scale, &sample).is_some_and(|texture| {
            texture.steep_share > SLAB_SHARE && !texture.is_noise(shape, scale, &sample)
        })
    }
}

/// Whether most of its points hug the bands that were set aside. Real noise has long tails, and what
/// a band leaves of them would pass for a shape beside empty space.
pub fn is_remnant(found: &MEstimate<AnyShape>, pool: &Points, earlier: &[Band]) -> bool {
    if earlier.is_empty() {
        return false;
    }
    let (distances, reach) = (found.model.distances(pool), 3.0 * found.scale);
    let own = pool
        .subset(&(0..pool.len()).filter(|&row| distances[row].abs() < reach).collect::<Vec<_>>());
    let mut hugs = vec![false; own.len()];
    for (shape, cutoff) in earlier {
        for (hugs, distance) in hugs.iter_mut().zip(shape.distances(&own)) {
            *hugs |= (0.0..reach).contains(&(distance.abs() - cutoff));
        }
    }
    2 * hugs.iter().filter(|&&hugs| hugs).count() > own.len()
}
