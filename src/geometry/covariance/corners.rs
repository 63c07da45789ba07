//! The error of a rectangle's corner radius, by its profile likelihood.
//!
//! Derivatives tell nothing where few points lie on the corners, or none: any radius then does that
//! stops short of the sides' last points.

use crate::geometry::points::Points;
use crate::geometry::shapes::{AnyShape, Rectangle};

const NORMAL_QUANTILE: f64 = 1.96;
const BISECTIONS: usize = 16;

/// The variance for which the 95% interval holds every radius that the weighted points allow.
pub fn radius_variance(fitted: &Rectangle, points: &Points, weights: &[f64], scale: f64) -> f64 {
    let cost = |roundness: f64| {
        let distances = AnyShape::from(Rectangle { roundness, ..*fitted }).distances(points);
        let counted = distances.iter().zip(weights).filter(|&(_, &weight)| weight > 0.0);
        counted.map(|(distance, weight)| weight * distance * distance).sum::<f64>()
    };
    let bar = cost(fitted.roundness) + (NORMAL_QUANTILE * scale).powi(2);
    let reach = |mut refused: f64| {
        let mut allowed = fitted.roundness;
        for _ in 0..BISECTIONS {
            let middle = allowed.midpoint(refused);
            *(if cost(middle) <= bar { &mut allowed } else { &mut refused }) = middle;
        }
        (refused - fitted.roundness).abs()
    };
    (reach(0.0).max(reach(1.0)) * fitted.minor / NORMAL_QUANTILE).powi(2)
}
