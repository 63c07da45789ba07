//! Booker's impedance method: the force of a round bore without grooves, from a table.
//!
//! Seen from the line of centres, that force is `|v| T(ε, ψ)`, where `v = (X' + Y/2, Y' - X/2)` is
//! the pure-squeeze velocity and `ψ` its direction. A run solves only the entries of `T` that it
//! comes near, and interpolates them by quintics. `T` is smooth up to contact in these variables:
//!
//! ```text
//! atanh ε        the direction of (v radial, s v tangential)        s⁴ T        s² = 1 - ε²
//! ```
//!
//! Near the equilibrium the table's small error is taken out, so that small motions keep the very
//! rest and modes that the film has.

use std::f64::consts::PI;

use nalgebra::Matrix2;

use super::bore::{Bore, Pose};
use super::film::{Edge, Film, Vector};
use super::precision::Precision;
use crate::error::Result;

/// The entries that one interpolation spans each way, and how many of them lie below the point.
const SPAN: usize = 6;
const BELOW: usize = 2;
/// The spacing in `atanh ε`, and the steps in half a turn. With the fine ones, orbits stay within
/// 0.001 clearances of those without a table, which is the error of the default grid.
const FINE: (f64, usize) = (0.2, 16);
const ROUGH: (f64, usize) = (0.5, 8);
const COLUMNS: usize = FINE.1 + 1;
/// They reach beyond the thinnest film that is ever solved.
const ROWS: usize = 28;

pub struct Impedance {
    rise: f64,
    directions: usize,
    /// NaN until solved. The other half turn is the mirror image.
    entries: Vec<Vector>,
    /// Where each entry's film ruptured, from which its neighbours start.
    edges: Vec<Vec<u8>>,
    centre: Vector,
    /// What the table lacks at the centre: of the force, the stiffness and the damping.
    pub defect: (Vector, Matrix2<f64>, Matrix2<f64>),
    /// The distance over which the correction for that fades.
    range: f64,
}

impl Impedance {
    /// `None` for a bore whose force depends on more.
    pub fn of(bore: &Bore, rest: &Pose, precision: Precision) -> Option<Self> {
        let (rise, directions) = if precision == Precision::Fine { FINE } else { ROUGH };
        let is_round = bore.lobes.is_empty() && !bore.lands[0].grid.mesh.is_edge(0);
        is_round.then(|| Self {
            rise,
            directions,
            entries: vec![Vector::repeat(f64::NAN); ROWS * COLUMNS],
            edges: vec![Vec::new(); ROWS * COLUMNS],
            centre: rest.position,
            defect: Default::default(),
            range: 0.3 * bore.linear_range(rest),
        })
    }

    /// The force on a journal that is clear of the bore.
    pub fn force(&mut self, bore: &Bore, film: &mut Film, pose: &Pose) -> Result<Vector> {
        let ((force, stiffness, damping), moved) = (self.defect, pose.position - self.centre);
        let distance = (moved.norm_squared() + pose.velocity.norm_squared()) / self.range.powi(2);
        let correction =
            (force - stiffness * moved - damping * pose.velocity) / (1.0 + distance * distance);
        Ok(self.interpolate(bore, film, pose)? + correction)
    }

    fn interpolate(&mut self, bore: &Bore, film: &mut Film, pose: &Pose) -> Result<Vector> {
        let eccentricity = pose.position.norm();
        let radial = if eccentricity > 0.0 { pose.position / eccentricity } else { Vector::x() };
        let squeeze = pose.velocity + 0.5 * Vector::new(pose.position.y, -pose.position.x);
        let narrowing = 1.0 - eccentricity * eccentricity;
        let squeeze = Vector::new(radial.dot(&squeeze), narrowing.sqrt() * radial.perp(&squeeze));

        let (first_row, by_row) =
            lagrange(0.5 * ((1.0 + eccentricity) / (1.0 - eccentricity)).ln() / self.rise);
        let (first_column, by_column) =
            lagrange(squeeze.y.abs().atan2(squeeze.x) * self.directions as f64 / PI);
        let mut sum = Vector::zeros();
        for (column, weight) in (first_column..).zip(by_column) {
            let mirrored = column.abs().min(2 * self.directions as isize - column);
            let mut along = Vector::zeros();
            for (row, weight) in (first_row..).zip(by_row) {
                let at = (row + BELOW as isize) as usize * COLUMNS + mirrored as usize;
                if self.entries[at].x.is_nan() {
                    self.solve(bore, film, at)?;
                }
                along += weight * self.entries[at];
            }
            sum +=
                weight * Vector::new(along.x, if mirrored == column { along.y } else { -along.y });
        }
        let tangent = Vector::new(-radial.y, radial.x) * squeeze.y.signum();
        Ok((sum.x * radial + sum.y * tangent) * (squeeze.norm() / (narrowing * narrowing)))
    }

    #[cold]
    fn solve(&mut self, bore: &Bore, film: &mut Film, at: usize) -> Result<()> {
        let (row, column) = (at / COLUMNS, at % COLUMNS);
        // Beyond the centre the film is the mirror image of one before it.
        if row < BELOW {
            let image = (2 * BELOW - row) * COLUMNS + self.directions - column;
            if self.entries[image].x.is_nan() {
                self.solve(bore, film, image)?;
            }
            self.entries[at] = Vector::new(-self.entries[image].x, self.entries[image].y);
            return Ok(());
        }
        let neighbours = [at + COLUMNS, at.wrapping_sub(COLUMNS), at + 1, at.wrapping_sub(1)];
        if let Some(edge) =
            neighbours.iter().flat_map(|&at| self.edges.get(at)).find(|edge| !edge.is_empty())
        {
            film.start_from(edge);
        }
        let stretched = self.rise * (row - BELOW) as f64;
        let (sin, cos) = (PI * column as f64 / self.directions as f64).sin_cos();
        let position = [stretched.tanh(), 0.0];
        let velocity = [cos, sin * stretched.cosh() + 0.5 * position[0]];
        let force = film.solve(&bore.gap(0, &Pose::new(&position, &velocity, 0.0)), Edge::Close)?;
        (self.entries[at], self.edges[at]) = (force / stretched.cosh().powi(4), film.wetness());
        Ok(())
    }
}

/// The first of the whole numbers around `place`, and Lagrange's weight of each.
fn lagrange(place: f64) -> (isize, [f64; SPAN]) {
    const SCALES: [f64; SPAN] =
        [-1.0 / 120.0, 1.0 / 24.0, -1.0 / 12.0, 1.0 / 12.0, -1.0 / 24.0, 1.0 / 120.0];
    let first = place as isize - BELOW as isize;
    let distance = |node: usize| place - first as f64 - node as f64;
    let (mut weights, mut before, mut after) = (SCALES, 1.0, 1.0);
    for node in 0..SPAN {
        weights[node] *= before;
        weights[SPAN - 1 - node] *= after;
        (before, after) = (before * distance(node), after * distance(SPAN - 1 - node));
    }
    (first, weights)
}
