//! Local two-point sizes (ISO 14405-1): distances between opposite points of a surface.

use std::f64::consts::{PI, TAU};

use super::plane::{Point, across, span};

/// The least and greatest distance through `center` between opposite points, if there are any.
///
/// No point is read across an opening of more than `spacing` twice over.
pub fn diameters(surface: &[Point], center: &Point, spacing: f64) -> Option<[f64; 2]> {
    let polar =
        |point: &Point| ((point.y - center.y).atan2(point.x - center.x), (point - center).norm());
    let mut profile: Vec<(f64, f64)> = surface.iter().map(polar).collect();
    profile.sort_by(|a, b| a.0.total_cmp(&b.0));
    let &(first, radius) = profile.first()?;
    let (front, _) = profile.split_at(profile.partition_point(|&(angle, _)| angle < 0.0));
    let ring = [&profile[..], &[(first + TAU, radius)]].concat();
    let opposite = |&(angle, here): &(f64, f64)| {
        Some(here + between(&ring, angle + PI, 2.0 * spacing / radius)?)
    };
    bounds(front.iter().filter_map(opposite))
}

/// The least and greatest distance along `normal` from `first` to where `second` faces it.
pub fn widths(first: &[Point], second: &[Point], normal: &Point, spacing: f64) -> Option<[f64; 2]> {
    let local = |point: &Point| (across(normal).dot(point), normal.dot(point));
    let mut profile: Vec<(f64, f64)> = second.iter().map(local).collect();
    profile.sort_by(|a, b| a.0.total_cmp(&b.0));
    let width = |(along, height): (f64, f64)| {
        Some((between(&profile, along, 2.0 * spacing)? - height).abs())
    };
    bounds(first.iter().map(local).filter_map(width))
}

/// Linear interpolation in a sorted profile, between points at most `widest` apart.
fn between(profile: &[(f64, f64)], at: f64, widest: f64) -> Option<f64> {
    let after = profile.partition_point(|&(place, _)| place < at).max(1);
    let ((from, low), (to, high)) = (profile[after - 1], *profile.get(after)?);
    (from <= at && from < to && to - from <= widest)
        .then(|| low + (high - low) * (at - from) / (to - from))
}

fn bounds(sizes: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    Some(span(sizes)).filter(|[low, high]| low <= high)
}
