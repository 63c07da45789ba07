//! The normal of a surface at one of its points, by a robust plane through its nearest neighbours.
//!
//! A search asks for few normals, each among at most a few thousand points. One vector pass over
//! those is quicker than building a tree.

use super::eigen::symmetric_eigen;
use super::points::Points;
use super::vector::Vector;
use crate::runtime::simd::*;

/// Two from each lane: the nearest in every eighth row are about the nearest of all.
const NEIGHBOURS: usize = 2 * LANES;

/// A unit vector, of either sign.
pub fn normal_at(points: &Points, row: usize) -> Vector {
    let origin = points.get(row);
    let rows = vectorized!(simd => neighbours(simd, points, &origin));
    let offsets = rows.map(|row| points.get(row.min(points.len() - 1)) - origin);

    // Clutter would tilt a least-squares plane, so it is left out by a plane through three points.
    let roughness = |normal: &Vector| offsets.iter().map(|at| normal.dot(at).abs()).sum::<f64>();
    let pairs = (0..NEIGHBOURS).map(|index| (index, (7 * index + 3) % NEIGHBOURS));
    let planes = pairs.filter_map(|(a, b)| offsets[a].cross(&offsets[b]).try_normalize(0.0));
    let scored = planes.map(|normal| (roughness(&normal), normal));
    let Some((total, rough)) = scored.min_by(|a, b| a.0.total_cmp(&b.0)) else {
        return Vector::z();
    };
    let is_near = |at: &&Vector| rough.dot(at).abs() <= 1.5 * total / NEIGHBOURS as f64;
    let near = offsets.iter().filter(is_near);
    let mean = near.clone().sum::<Vector>() / (1 + near.clone().count()) as f64;
    let scatter =
        near.fold(mean * mean.transpose(), |sum, at| sum + (at - mean) * (at - mean).transpose());
    symmetric_eigen(scatter).1.column(2).into()
}

/// In each lane, the rows of the two points nearest to `origin`, not counting itself.
#[inline(always)]
fn neighbours<S: Simd>(simd: S, points: &Points, origin: &Vector) -> [usize; NEIGHBOURS] {
    let far = f64x8::splat(simd, f64::INFINITY);
    let mut rows = f64x8::from_fn(simd, |lane| lane as f64);
    let (mut first, mut second) = ((far, rows), (far, rows));
    for at in points.lanes(simd, 3) {
        let square = at.relative_to(origin).norm_squared();
        let square = square.simd_gt(0.0).select(square, far);
        let (is_first, is_second) = (square.simd_lt(first.0), square.simd_lt(second.0));
        second.0 = is_first.select(first.0, is_second.select(square, second.0));
        second.1 = is_first.select(first.1, is_second.select(rows, second.1));
        first = (is_first.select(square, first.0), is_first.select(rows, first.1));
        rows += LANES as f64;
    }
    std::array::from_fn(|index| [first.1, second.1][index / LANES][index % LANES] as usize)
}
