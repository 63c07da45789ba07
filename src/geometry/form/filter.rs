//! The Gaussian roundness filter (ISO 16610-21), for points at any spacing.
//!
//! A wave of k undulations per revolution keeps the share 2^-(k / upr)² of its amplitude. That is a
//! Gaussian mean over angle, in which each point stands for the arc around it. A Gaussian is the
//! convolution of two narrower ones, so the points are spread onto an even grid with one and read
//! back with the other, in linear time and to about eight digits.

use std::f64::consts::{LN_2, TAU};

use crate::error::{Error, Result};
use crate::geometry::points::Points;
use crate::geometry::vector::Vector;

/// The grid then takes 17 MB.
const MAX_UPR: f64 = 100_000.0;
/// With the next, this sets the eight digits.
const CELLS_PER_DEVIATION: f64 = 2.0;
/// Cells to each side of a point: six deviations of the narrower Gaussian.
const HALF_WIDTH: isize = 9;

/// Moves each point along its radius onto the filtered profile.
pub fn low_pass(points: &Points, center: &Vector, upr: f64) -> Result<Points> {
    if !(1.0..=MAX_UPR).contains(&upr) {
        return Err(Error::invalid("upr", format!("must be from 1 to {MAX_UPR}, not {upr}")));
    }
    let deviation = (2.0 * LN_2).sqrt() / upr;
    let cells = (CELLS_PER_DEVIATION * TAU / deviation).ceil();
    let sharpness = (TAU / cells / deviation).powi(2);
    let (decay, count) = ((-2.0 * sharpness).exp(), cells as isize);
    // The cells near an angle, each with its weight exp(-sharpness distance²), by recurrence.
    let footprint = |angle: f64| {
        let place = angle / TAU * cells;
        let first = place.round() as isize - HALF_WIDTH;
        let distance = first as f64 - place;
        let mut weight = (-sharpness * distance * distance).exp();
        let mut ratio = (-sharpness * (2.0 * distance + 1.0)).exp();
        let mut cell = first.rem_euclid(count);
        (0..=2 * HALF_WIDTH).map(move |_| {
            let entry = (cell as usize, weight);
            cell = if cell + 1 == count { 0 } else { cell + 1 };
            (weight, ratio) = (weight * ratio, ratio * decay);
            entry
        })
    };

    let order = by_angle(points, center);
    let mut grid = vec![(0.0, 0.0); count as usize];
    for (index, &(angle, row)) in order.iter().enumerate() {
        // The last point before an opening does not stand for the opening.
        let [before, after] = [index + order.len() - 1, index].map(|from| opening(&order, from));
        let arc = (before + after).min(4.0 * before.min(after) + 4.0 * TAU / order.len() as f64)
            + f64::EPSILON;
        let radius = (points.get(row) - center).norm();
        for (cell, weight) in footprint(angle) {
            grid[cell] = (grid[cell].0 + arc * weight * radius, grid[cell].1 + arc * weight);
        }
    }
    let mut filtered = vec![Vector::zeros(); points.len()];
    for &(angle, row) in &order {
        let add = |(sum, total), (cell, weight): (usize, f64)| {
            (sum + weight * grid[cell].0, total + weight * grid[cell].1)
        };
        let (sum, total): (f64, f64) = footprint(angle).fold((0.0, 0.0), add);
        let outward = (points.get(row) - center).try_normalize(0.0).unwrap_or(Vector::x());
        filtered[row] = center + outward * (sum / total);
    }
    Ok(Points::from_fn(2, filtered.len(), |row| filtered[row]))
}

/// The largest angle about `center` that holds no point.
pub fn widest_opening(points: &Points, center: &Vector) -> f64 {
    let order = by_angle(points, center);
    (0..order.len()).map(|from| opening(&order, from)).fold(0.0, f64::max)
}

fn by_angle(points: &Points, center: &Vector) -> Vec<(f64, usize)> {
    let angles = points.iter().map(|point| (point.y - center.y).atan2(point.x - center.x));
    let mut order: Vec<_> = angles.zip(0..).collect();
    order.sort_by(|first, second| first.0.total_cmp(&second.0));
    order
}

/// The angle from one point of the ring to the next.
fn opening(order: &[(f64, usize)], from: usize) -> f64 {
    let from = from % order.len();
    order.get(from + 1).map_or(order[0].0 + TAU, |next| next.0) - order[from].0
}
