//! The smallest enclosing circle, by the exchange algorithm of Elzinga and Hearn (1972).

use crate::error::Result;
use crate::geometry::points::Points;
use crate::geometry::vector::{Vector, quarter_turn};
use crate::runtime::checkpoint;

/// The centre. Each exchange takes in the farthest point and enlarges the circle, so none recurs.
pub fn center(points: &Points) -> Result<Vector> {
    let origin = points.get(0);
    let (mut center, mut radius, mut basis) = (Vector::zeros(), 0.0, [Vector::zeros(); 3]);
    loop {
        checkpoint()?;
        let by_distance = |a: &Vector, b: &Vector| {
            (a - center).norm_squared().total_cmp(&(b - center).norm_squared())
        };
        let new = points.iter().map(|at| at - origin).max_by(by_distance).unwrap_or_default();
        // The next circle passes through the new point and one or two of the old.
        let pairs = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)];
        let circles = pairs.map(|(first, second)| {
            let (a, b) = (basis[first] - new, basis[second] - new);
            let turned = quarter_turn(&(b.norm_squared() * a - a.norm_squared() * b));
            let center = new + if a == b { 0.5 * a } else { turned / (2.0 * a.cross(&b).z) };
            let radius =
                basis.iter().fold((new - center).norm(), |most, at| most.max((at - center).norm()));
            (radius, center, [new, basis[first], basis[second]])
        });
        let finite = circles.into_iter().filter(|circle| circle.0.is_finite());
        match finite.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some(next) if next.0 > radius => (radius, center, basis) = next,
            _ => return Ok(origin + center),
        }
    }
}
