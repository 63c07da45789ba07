//! Where the film carries a steady load, and how its force changes about that place.
//!
//! A lobed journal has no true rest. Its force is averaged over a revolution, which gives the mean
//! position of a rotor too heavy to follow the lobes.

use std::f64::consts::{PI, TAU};

use nalgebra::{Matrix2, Rotation2};

use super::film::{Edge, Film, Geometry, Journal};
use super::{CONTACT_GAP, Vector};
use crate::error::Result;

/// Journal angles per lobe, for the average.
const ANGLES_PER_LOBE: usize = 12;
/// The step of finite differences, as a share of the reach.
pub const DIFFERENCE_STEP: f64 = 1e-6;

/// A journal at rest. The film's force changes by `-K dx - C dv`, in units of the load.
#[derive(Clone, Copy, Debug)]
pub struct Equilibrium {
    pub position: Vector,
    /// The least thickness of the film.
    pub gap: f64,
    pub stiffness: Matrix2<f64>,
    pub damping: Matrix2<f64>,
}

/// Finds equilibria of one bearing, each from the one before.
pub struct Balance<'a> {
    geometry: &'a Geometry,
    /// Each journal angle, with its film.
    films: Vec<(f64, Film<'a>)>,
    last: Option<Vector>,
}

impl<'a> Balance<'a> {
    pub fn new(geometry: &'a Geometry) -> Self {
        let symmetry = geometry.journal_symmetry().unwrap_or(1);
        let lobes = geometry.journal_lobes().map(|lobes| lobes.order / symmetry).max();
        let count = lobes.map_or(1, |lobes| ANGLES_PER_LOBE * lobes.min(4));
        let angles = (0..count).map(|index| TAU * index as f64 / (count * symmetry) as f64);
        let films = angles.map(|angle| (angle, Film::new(geometry, 0.0))).collect();
        Self { geometry, films, last: None }
    }

    /// The films as last solved.
    pub fn films(&self) -> impl ExactSizeIterator<Item = &Film<'a>> {
        self.films.iter().map(|(_, film)| film)
    }

    /// Where the film carries `load`, or `None` if it would be too thin.
    pub fn position(&mut self, load: f64, reynolds: f64) -> Result<Option<Vector>> {
        for (_, film) in &mut self.films {
            film.reynolds = reynolds;
        }
        // A groove under the load can leave Newton's method without a slope, so it has other starts.
        let guess = self.short_bearing_guess(load);
        let room = 0.7 * (1.0 - self.geometry.form_error());
        let others = (0..8).map(|eighth| {
            Rotation2::new(f64::from(eighth * 3) * TAU / 8.0) * Vector::new(0.0, -room)
        });
        for start in self.last.into_iter().chain([guess]).chain(others) {
            if let Some(position) = self.newton(start, load)? {
                self.last = Some(position);
                return Ok(self.last);
            }
        }
        Ok(None)
    }

    /// The same, with the coefficients there.
    pub fn equilibrium(&mut self, load: f64, reynolds: f64) -> Result<Option<Equilibrium>> {
        let Some(position) = self.position(load, reynolds)? else { return Ok(None) };
        let step = 10.0 * DIFFERENCE_STEP * self.reach(position);
        let (mut stiffness, mut damping) = (Matrix2::zeros(), Matrix2::zeros());
        let still = Vector::zeros();
        for axis in 0..2 {
            let nudge = Vector::ith(axis, step);
            let displaced = self.force(position - nudge, still, Edge::Kept)?
                - self.force(position + nudge, still, Edge::Kept)?;
            let moving = self.force(position, -nudge, Edge::Kept)?
                - self.force(position, nudge, Edge::Kept)?;
            stiffness.set_column(axis, &(displaced / (2.0 * step * load)));
            damping.set_column(axis, &(moving / (2.0 * step * load)));
        }
        Ok(Some(Equilibrium { position, gap: self.gap(position), stiffness, damping }))
    }

    /// The mean force over the journal's angles.
    pub fn force(&mut self, position: Vector, velocity: Vector, edge: Edge) -> Result<Vector> {
        let mut total = Vector::zeros();
        for (angle, film) in &mut self.films {
            total += film.solve(&Journal { position, velocity, angle: *angle }, edge)?;
        }
        Ok(total / self.films.len() as f64)
    }

    fn newton(&mut self, mut position: Vector, load: f64) -> Result<Option<Vector>> {
        let (still, wanted) = (Vector::zeros(), Vector::new(0.0, load));
        let mut force = self.force(position, still, Edge::Close)?;
        for _ in 0..60 {
            let (gap, reach) = (self.gap(position), self.reach(position));
            let excess = (force - wanted).norm();
            // In a lobed bore a light load is a small difference of large forces.
            if excess <= 1e-10 * load + 1e-13 * self.geometry.form_error() {
                return Ok((gap >= CONTACT_GAP).then_some(position));
            }
            let mut slope = Matrix2::zeros();
            for axis in 0..2 {
                let nudged = position + Vector::ith(axis, DIFFERENCE_STEP * reach);
                slope.set_column(axis, &(self.force(nudged, still, Edge::Kept)? - force));
            }
            let Some(step) = slope.lu().solve(&(wanted - force)) else { return Ok(None) };
            let mut step = (step * DIFFERENCE_STEP * reach).cap_magnitude(0.5);
            let edge = if excess < 1e-2 * load { Edge::Exact } else { Edge::Close };
            let mut halvings = 0..12;
            position = loop {
                if halvings.next().is_none() || gap < 0.5 * CONTACT_GAP {
                    return Ok(None);
                }
                if self.gap(position + step) > 0.3 * gap {
                    force = self.force(position + step, still, edge)?;
                    if (force - wanted).norm() < excess || step.norm() < 1e-4 * reach {
                        break position + step;
                    }
                }
                step *= 0.5;
            };
        }
        Ok(None)
    }

    /// A rough position from the closed form for a short bearing, with its length discounted.
    fn short_bearing_guess(&self, load: f64) -> Vector {
        let section = &self.geometry.section;
        let half_length = section.step * section.rows as f64;
        let relative_load = load * 3.0 * (1.0 + half_length.powi(2)) / (PI * half_length.powi(3));
        // This inverts `relative_load = ε / (1 - ε)²`.
        let root = (1.0 + 4.0 * relative_load).sqrt();
        let eccentricity = (4.0 * relative_load / (1.0 + root).powi(2))
            .powf(0.8)
            .min(4.0 * relative_load)
            .min(0.95);
        let direction = Vector::new(PI * (1.0 - eccentricity.powi(2)).sqrt(), -4.0 * eccentricity);
        direction.normalize() * eccentricity * (1.0 - self.geometry.form_error())
    }

    fn gap(&self, position: Vector) -> f64 {
        if !position.norm().is_finite() {
            return 0.0;
        }
        let gap = |(angle, _): &(f64, _)| self.geometry.gap(&Journal::at_rest(position, *angle));
        self.films.iter().map(gap).fold(f64::INFINITY, f64::min)
    }

    fn reach(&self, position: Vector) -> f64 {
        self.geometry.reach(&Journal::at_rest(position, 0.0))
    }
}
