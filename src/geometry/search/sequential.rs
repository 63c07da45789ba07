//! The best supported shape among some points, and then the next among the rest.

use super::bands::{LEAST_RADIUS, Scene, Scored};
use super::candidates::candidates;
use super::found::Found;
use super::mixture::settle;
use super::sample::{for_search, thinned};
use super::verify::{Band, is_real, is_remnant};
use crate::error::Result;
use crate::geometry::cloud::Cloud;
use crate::geometry::fit::{fit, prior_of};
use crate::geometry::lattice::quantisation_noise;
use crate::geometry::points::Points;
use crate::geometry::result::Fit;
use crate::geometry::shapes::{AnyShape, ShapeKind};
use crate::geometry::spread::robust_radius;
use crate::geometry::usable::{NanPolicy, repeated_point, usable_rows};
use crate::runtime::checkpoint;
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
    let (mut fits, mut scene, mut earlier) = (Vec::new(), None, Vec::new());
    while fits.len() < count && rows.as_ref().is_none_or(|rows| !rows.is_empty()) {
        let rest = rows.as_ref().map_or_else(|| points.clone(), |rows| points.subset(rows));
        let scene = *scene.get_or_insert_with(|| survey(wanted, &rest, 0.0));
        let Some(found) = search(wanted, &rest, scene, earlier.clone())? else { break };
        let Some(fit) = found.fit(wanted.cloud(rest), None, Options::default())? else { break };
        let cutoff = fit.cutoff();
        earlier.push((fit.shape, cutoff));
        let others = |first: usize, part: &Points| {
            let distances = (first..).zip(fit.shape.distances(part));
            let others = distances.filter(|&(index, distance)| {
                distance.abs() >= cutoff || fit.prior_of(index) == 0.0
            });
            Ok(others.map(|(index, _)| rows.as_ref().map_or(index, |rows| rows[index])).collect())
        };
        let others =
            if fits.len() + 1 < count { fit.points.rows_by_part(others)? } else { Vec::new() };
        fits.push(match rows.replace(others) {
            Some(rows) => fit.spread_over(points.clone(), &rows)?,
            None => fit,
        });
    }
    Ok(fits)
}

/// The best supported shape that stands clear, and its noise level, which is at least `min_scale`.
pub fn best_shape(wanted: Wanted, points: &Points, min_scale: f64) -> Result<Option<Found>> {
    search(wanted, points, survey(wanted, points, min_scale), Vec::new())
}

fn survey(wanted: Wanted, points: &Points, min_scale: f64) -> Scene {
    let size = 2.0 * robust_radius(&thinned(points, 512), 0.9);
    Scene { size, radii: wanted.radii, min_scale: min_scale.max(quantisation_noise(points, None)) }
}

/// Flat shapes compete as decoys: a curved one that merely touches a table or a floor then
/// loses, and the search goes on without that clutter. But a rectangle's sides are no clutter.
fn search(
    wanted: Wanted,
    points: &Points,
    scene: Scene,
    mut earlier: Vec<Band>,
) -> Result<Option<Found>> {
    let flat = if points.dimension() == 2 { ShapeKind::Line } else { ShapeKind::Plane };
    let mut kinds = wanted.kinds.to_vec();
    if !kinds.contains(&flat) && !kinds.iter().any(|kind| kind.has_short_parts()) {
        kinds.push(flat);
    }
    let mut pool = thinned(points, POOL);
    let mut rest = None;
    for _ in 0..=MAX_DECOYS {
        let Some(found) = first_clear(wanted, &kinds, &pool, scene, &earlier)? else { break };
        if wanted.kinds.contains(&found.model.kind()) {
            return Ok(Some(Found::among(found, &pool)));
        }
        earlier.push((found.model, OUTLIER_SCALES * found.scale));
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
    earlier: &[Band],
) -> Result<Option<MEstimate<AnyShape>>> {
    if pool.is_empty() || scene.size == 0.0 {
        return Ok(None);
    }
    let cloud = wanted.cloud(pool.clone());
    let test = |shape: AnyShape, scale: f64| -> Result<_> {
        let max_scale = (THICKEST * scene.size).min(shape.radius() / LEAST_RADIUS);
        let found = settle(&cloud, None, shape, scale, [scene.min_scale, max_scale])?;
        Ok(found.filter(|found| is_real(found, pool, scene) && !is_remnant(found, pool, earlier)))
    };
    for (count, tasks) in EFFORTS[pool.dimension() - 2] {
        let sample = wanted.cloud(for_search(pool, count, scene.size));
        let mut tested = Vec::<(ShapeKind, f64)>::new();
        for Scored { shape, half_width, .. } in candidates(kinds, &sample, scene, tasks)? {
            // Each kind gets its turn, and so does each narrower band, however many copies of a
            // rival came before.
            let widths =
                tested.iter().filter(|&&(kind, _)| kind == shape.kind()).map(|&(_, width)| width);
            let is_due = widths.clone().count() < TESTED
                || widths.clone().all(|width| half_width < 0.9 * width);
            tested.extend(is_due.then_some((shape.kind(), half_width)));
            if is_due && let found @ Some(_) = test(shape, 0.7 * half_width)? {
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
