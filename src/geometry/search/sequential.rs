//! The best supported shape among some points, and then the next among the rest.

use super::bands::{LEAST_RADIUS, Scene, Scored};
use super::candidates::candidates;
use super::mixture::{settle, stands_clear};
use super::sample::{for_search, thinned};
use crate::error::Result;
use crate::geometry::cloud::Cloud;
use crate::geometry::fit::{finished, fit, fit_from, prior_of};
use crate::geometry::lattice::quantisation_noise;
use crate::geometry::points::Points;
use crate::geometry::result::Fit;
use crate::geometry::shape::Element;
use crate::geometry::shapes::{AnyShape, ShapeKind};
use crate::geometry::spread::{Spread, robust_radius};
use crate::geometry::usable::{NanPolicy, repeated_point, usable_rows};
use crate::runtime::checkpoint;
use crate::runtime::simd::padded;
use crate::solve::irls::{MEstimate, Options};
use crate::solve::loss::OUTLIER_SCALES;

/// The size of the sample and the number of tasks, in the plane and in space. The second effort is
/// made only if the first finds nothing. Set on the same data as the tasks' size.
const EFFORTS: [[(usize, usize); 2]; 2] = [[(1024, 3), (4096, 24)], [(2048, 8), (6144, 64)]];
/// Candidates are tested on at most this many points, and at most this many are. Chosen by hand.
const POOL: usize = 16_384;
const TESTED: usize = 6;
/// How many flat shapes may be set aside on the way to a curved one. Chosen by hand.
const MAX_DECOYS: usize = 12;
/// A noise level above this share of the cloud's size belongs to the cloud, and to no shape in it.
const THICKEST: f64 = 1.0 / 16.0;

/// What to look for.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// All of the points' dimension.
    pub kinds: &'a [ShapeKind],
    /// The least and greatest radius. If they are equal, the radius is held.
    pub radii: Option<[f64; 2]>,
}

impl Wanted<'_> {
    fn cloud(&self, points: Points) -> Cloud {
        Cloud { points, radius: self.radii.and_then(|[low, high]| (low == high).then_some(low)) }
    }
}

/// Up to `count` fits, best first. Each covers all rows, and gives no weight to earlier ones' inliers.
pub fn find_shapes(
    wanted: Wanted,
    points: Points,
    count: usize,
    nan_policy: NanPolicy,
) -> Result<Vec<Fit>> {
    prior_of(&points, None)?;
    let block = repeated_point(&points);
    let mut rows = match points.is_complete() && block.is_none() {
        true => None,
        false => Some(usable_rows(&points, None, block, nan_policy)?),
    };
    let (mut fits, mut scene) = (Vec::new(), None);
    while fits.len() < count && rows.as_ref().is_none_or(|rows| !rows.is_empty()) {
        let rest = rows.as_ref().map_or_else(|| points.clone(), |rows| points.subset(rows));
        let scene = *scene.get_or_insert_with(|| survey(wanted, &rest, 0.0));
        let Some(found) = search(wanted, &rest, scene)? else { break };
        let Some(fit) = fit_from(found, wanted.cloud(rest), None, Options::default())? else {
            break;
        };
        let inliers = if fits.len() + 1 < count { fit.inliers() } else { Vec::new() };
        let others = (0..inliers.len()).filter(|&index| !inliers[index]);
        let others = others.map(|index| rows.as_ref().map_or(index, |rows| rows[index])).collect();
        fits.push(match rows.replace(others) {
            Some(rows) => fit.spread_over(points.clone(), &rows),
            None => fit,
        });
    }
    Ok(fits)
}

/// The best supported shape that stands clear, and its noise level, which is at least `min_scale`.
pub fn best_shape(
    wanted: Wanted,
    points: &Points,
    min_scale: f64,
) -> Result<Option<MEstimate<AnyShape>>> {
    search(wanted, points, survey(wanted, points, min_scale))
}

fn survey(wanted: Wanted, points: &Points, min_scale: f64) -> Scene {
    let size = 2.0 * robust_radius(&thinned(points, 512), 0.9);
    Scene { size, radii: wanted.radii, min_scale: min_scale.max(quantisation_noise(points, None)) }
}

/// Flat shapes compete as decoys: a curved one that merely touches a table or a floor then
/// loses, and the search goes on without that clutter. But a rectangle's sides are no clutter.
fn search(wanted: Wanted, points: &Points, scene: Scene) -> Result<Option<MEstimate<AnyShape>>> {
    let flat = if points.dimension() == 2 { ShapeKind::Line } else { ShapeKind::Plane };
    let mut kinds = wanted.kinds.to_vec();
    if !kinds.contains(&flat) && !kinds.iter().any(|kind| kind.has_short_parts()) {
        kinds.push(flat);
    }
    let mut pool = thinned(points, POOL);
    let mut rest = None;
    for _ in 0..=MAX_DECOYS {
        let Some(found) = first_clear(wanted, &kinds, &pool, scene)? else { break };
        if wanted.kinds.contains(&found.model.kind()) {
            return Ok(Some(found));
        }
        let all = &rest.take().unwrap_or_else(|| thinned(points, 4 * POOL));
        let distances = found.model.distances(all);
        let is_beyond = |&row: &usize| distances[row].abs() > OUTLIER_SCALES * found.scale;
        let beyond = all.subset(&(0..all.len()).filter(is_beyond).collect::<Vec<_>>());
        pool = thinned(rest.insert(beyond), POOL);
    }
    Ok(None)
}

fn first_clear(
    wanted: Wanted,
    kinds: &[ShapeKind],
    pool: &Points,
    scene: Scene,
) -> Result<Option<MEstimate<AnyShape>>> {
    if pool.is_empty() || scene.size == 0.0 {
        return Ok(None);
    }
    let cloud = wanted.cloud(pool.clone());
    let test = |shape: AnyShape, scale: f64| -> Result<_> {
        let max_scale = (THICKEST * scene.size).min(shape.radius() / LEAST_RADIUS);
        let found = settle(&cloud, None, shape, scale, [scene.min_scale, max_scale])?;
        Ok(found.filter(|found| is_real(found, pool, scene)))
    };
    for (count, tasks) in EFFORTS[pool.dimension() - 2] {
        let sample = wanted.cloud(for_search(pool, count, scene.size));
        let mut tested = Vec::new();
        for Scored { shape, half_width, .. } in candidates(kinds, &sample, scene, tasks)? {
            // Each kind gets its turn, however many copies of a rival came before.
            tested.push(shape.kind());
            if tested.iter().filter(|&&kind| kind == shape.kind()).count() <= TESTED
                && let found @ Some(_) = test(shape, 0.7 * half_width)?
            {
                return Ok(found);
            }
        }
    }
    // A few probed points have no neighbourhoods to sample, but they may have a majority.
    for &kind in wanted.kinds {
        if let Ok(majority) = fit(kind, cloud.clone(), None, Options::default())
            && let found @ Some(_) = test(majority.shape, majority.robust_scale)?
        {
            return Ok(found);
        }
    }
    checkpoint().map(|()| None)
}

fn is_real(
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
}
