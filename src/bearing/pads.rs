//! The tilt at which a pad's film has no moment about its pivot.
//!
//! Newton's method would stall on a dry pad, whose moment is zero too. So the root of the moment
//! over the force is bracketed, and found by Brent's method. The steps were set by hand.

use nalgebra::DVector;

use super::bore::Pose;
use super::film::{Edge, Vector};
use super::limits::CONTACT_GAP;
use super::lubrication::Films;
use crate::error::Result;
use crate::runtime::checkpoint;
use crate::solve::roots::{Rise, Scan};

/// Brings one pad near its balance, on average over the `films` at several journal angles:
/// until the centre of pressure is within `slack` of the pivot.
pub fn tilt(
    films: &mut [(f64, Films)],
    land: usize,
    coordinates: &mut DVector<f64>,
    slack: f64,
) -> Result<()> {
    let bore = films[0].1.bore;
    let (index, tangent) = bore.lands[land].freedoms[0];
    let (start, mut trial) = (coordinates[index], coordinates.clone());
    let mut lever = |tilt: f64| {
        checkpoint()?;
        trial[index] = tilt;
        let (mut force, mut bias) = (Vector::zeros(), 0.0);
        for (angle, films) in films.iter_mut() {
            let pose = Pose::new(trial.as_slice(), &[], *angle);
            let gap = bore.gap(land, &pose);
            if gap.least() <= 0.1 * CONTACT_GAP {
                return Ok(gap.position.dot(&tangent).signum());
            }
            force += films.land_force(land, &pose, Edge::Close)?;
            bias += films.bias;
        }
        let lever = -(force.dot(&tangent) + bias) / (force.norm() + bias);
        Ok(if lever.abs() < slack { 0.0 } else { lever })
    };
    let first = lever(start)?;
    let (step, lowest, highest) = ((4.0 * first.abs()).min(0.1), start - 30.0, start + 30.0);
    let scan = Scan { start, step, widening: 3.0, lowest, highest, tolerance: 1e-7 };
    if first != 0.0
        && let Rise::At(root) =
            scan.first_rise(|tilt| if tilt == start { Ok(first) } else { lever(tilt) })?
    {
        coordinates[index] = root;
    }
    Ok(())
}
