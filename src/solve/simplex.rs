//! Linear programmes with a few variables and many constraints, by the dual simplex method.
//!
//! The problem is to minimise c·x subject to a·x <= b for every constraint and |x| <= `bounds`.
//! It starts at the best corner of that box, and each pivot takes in the constraint that is worst
//! violated. The constraints are never listed, so there may be a continuum of them.

use nalgebra::{SMatrix, SVector};

use super::Termination;
use crate::error::Result;
use crate::runtime::checkpoint;

/// Far above the usual tens. Chosen by hand, as is the next.
const MAX_PIVOTS: usize = 1000;
/// A smaller pivot would make the basis singular.
const LEAST_PIVOT: f64 = 1e-11;

/// The half-space `normal`·x <= `bound`.
pub struct Constraint<const N: usize> {
    pub normal: SVector<f64, N>,
    pub bound: f64,
}

/// Returns the last vertex: the optimum if it converged, and otherwise one whose cost is no higher.
///
/// `worst` gives the constraint that a point violates most, or comes nearest to violating. The
/// problem should be scaled so that `tolerance` is a negligible violation.
pub fn minimise<const N: usize>(
    cost: SVector<f64, N>,
    bounds: SVector<f64, N>,
    tolerance: f64,
    mut worst: impl FnMut(&SVector<f64, N>) -> Constraint<N>,
) -> Result<(SVector<f64, N>, Termination)> {
    // The rows of `active` are the normals of the constraints that meet at the vertex.
    let mut active = SMatrix::from_diagonal(&cost.map(|cost| if cost > 0.0 { -1.0 } else { 1.0 }));
    let mut active_bounds = bounds;
    let mut vertex = active * bounds;
    for _ in 0..MAX_PIVOTS {
        checkpoint()?;
        let Some(inverse) = active.try_inverse() else { return Ok((vertex, Termination::Stalled)) };
        vertex = inverse * active_bounds;
        // One refinement keeps the vertex on its constraints when they are nearly parallel.
        vertex += inverse * (active_bounds - active * vertex);

        let (axis, beyond) = (vertex.abs() - bounds).argmax();
        let entering = if beyond > tolerance {
            let mut normal = SVector::zeros();
            normal[axis] = vertex[axis].signum();
            Constraint { normal, bound: bounds[axis] }
        } else {
            worst(&vertex)
        };
        if entering.normal.dot(&vertex) - entering.bound <= tolerance {
            return Ok((vertex, Termination::Converged));
        }

        // The constraint whose multiplier would first turn negative leaves. Among equals, the one
        // with the largest pivot keeps the basis best conditioned.
        let (multipliers, pivots) = (inverse.tr_mul(&-cost), inverse.tr_mul(&entering.normal));
        let ratio = |row: usize| (multipliers[row].max(0.0) + 1e-13) / pivots[row];
        let rows = (0..N).filter(|&row| pivots[row] > LEAST_PIVOT);
        let Some(leaving) = rows.min_by(|&first, &second| ratio(first).total_cmp(&ratio(second)))
        else {
            return Ok((vertex, Termination::Stalled));
        };
        active.set_row(leaving, &entering.normal.transpose());
        active_bounds[leaving] = entering.bound;
    }
    Ok((vertex, Termination::Limit))
}

#[cfg(test)]
mod tests {
    use nalgebra::Vector2;

    use super::*;

    #[test]
    fn tangents_close_in_on_the_lowest_point_of_a_disc() {
        let tangent = |at: &Vector2<f64>| Constraint { normal: at.normalize(), bound: 1.0 };
        let cost = Vector2::new(3.0, 4.0);
        let (lowest, termination) = minimise(cost, Vector2::repeat(9.0), 1e-13, tangent).unwrap();
        assert_eq!(termination, Termination::Converged);
        assert!((cost.dot(&lowest) + 5.0).abs() < 1e-11);
    }

    #[test]
    fn constraints_that_never_end_use_up_the_pivots() {
        let higher = |at: &Vector2<f64>| Constraint { normal: -Vector2::x(), bound: -at.x - 1e-3 };
        let (_, termination) = minimise(Vector2::x(), Vector2::repeat(9.0), 1e-9, higher).unwrap();
        assert_eq!(termination, Termination::Limit);
    }
}
