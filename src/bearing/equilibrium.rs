//! Static equilibrium by a damped Newton iteration, and the eight coefficients there.
//!
//! A lobed journal has no true rest. Its force is averaged over a revolution, which gives the mean
//! position of a rotor too heavy to follow the lobes.

use std::f64::consts::{PI, TAU};

use nalgebra::{Matrix2, Rotation2};

use super::bore::{Bore, Journal};
use super::film::{Edge, Vector};
use super::limits::CONTACT_GAP;
use super::lubrication::{Films, Part};
use crate::error::Result;

/// Journal angles per lobe, for the average. It was set by hand.
const ANGLES_PER_LOBE: usize = 12;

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
    bore: &'a Bore,
    /// Each journal angle, with its film.
    pub films: Vec<(f64, Films<'a>)>,
    last: Option<Vector>,
}

impl<'a> Balance<'a> {
    pub fn new(bore: &'a Bore) -> Self {
        let symmetry = bore.journal_symmetry().unwrap_or(1);
        let lobes = bore.journal_lobes().map(|lobes| lobes.order / symmetry).max();
        let count = lobes.map_or(1, |lobes| ANGLES_PER_LOBE * lobes.min(4));
        let angles = (0..count).map(|index| TAU * index as f64 / (count * symmetry) as f64);
        let films = angles.map(|angle| (angle, Films::new(bore, 0.0))).collect();
        Self { bore, films, last: None }
    }

    /// Where the film carries `load`, or `None` if it would be too thin.
    pub fn position(&mut self, load: f64, reynolds: f64) -> Result<Option<Vector>> {
        for film in self.films.iter_mut().flat_map(|(_, films)| &mut films.lands) {
            film.ring.reynolds = reynolds;
        }
        // A groove under the load can leave Newton's method without a slope, so it has other starts.
        let guess = self.short_bearing_guess(load);
        let room = 0.7 * (1.0 - self.bore.form_error());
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
        let stiffness = self.coefficients(position, |at| &mut at.position)? / load;
        let damping = self.coefficients(position, |at| &mut at.velocity)? / load;
        Ok(Some(Equilibrium { position, gap: self.gap(position), stiffness, damping }))
    }

    /// The mean coefficients, at the position last solved for.
    fn coefficients(&mut self, position: Vector, part: Part) -> Result<Matrix2<f64>> {
        let count = self.films.len() as f64;
        let each = self.films.iter_mut().map(|(angle, films)| {
            Ok(films.coefficients(&Journal::at_rest(position, *angle), part)? / count)
        });
        each.sum()
    }

    /// The mean force over the journal's angles.
    pub fn force(&mut self, position: Vector, edge: Edge) -> Result<Vector> {
        let mut total = Vector::zeros();
        for (angle, film) in &mut self.films {
            total += film.force(&Journal::at_rest(position, *angle), edge)?;
        }
        Ok(total / self.films.len() as f64)
    }

    fn newton(&mut self, mut position: Vector, load: f64) -> Result<Option<Vector>> {
        let wanted = Vector::new(0.0, load);
        let mut force = self.force(position, Edge::Close)?;
        for _ in 0..60 {
            let (gap, range) = (self.gap(position), self.linear_range(position));
            let excess = (force - wanted).norm();
            // In a lobed bore a light load is a small difference of large forces.
            if excess <= 1e-10 * load + 1e-13 * self.bore.form_error() {
                return Ok((gap >= CONTACT_GAP).then_some(position));
            }
            let stiffness = self.coefficients(position, |at| &mut at.position)?;
            let Some(step) = stiffness.lu().solve(&(force - wanted)) else { return Ok(None) };
            let mut step = step.cap_magnitude(0.5);
            let edge = if excess < 1e-2 * load { Edge::Exact } else { Edge::Close };
            let mut halvings = 0..12;
            position = loop {
                if halvings.next().is_none() || gap < 0.5 * CONTACT_GAP {
                    return Ok(None);
                }
                if self.gap(position + step) > 0.3 * gap {
                    force = self.force(position + step, edge)?;
                    if (force - wanted).norm() < excess || step.norm() < 1e-4 * range {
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
        let section = &self.bore.lands[0].grid.section;
        let half_length = section.step * section.rows as f64;
        let relative_load = load * 3.0 * (1.0 + half_length.powi(2)) / (PI * half_length.powi(3));
        // This inverts `relative_load = ε / (1 - ε)²`.
        let root = (1.0 + 4.0 * relative_load).sqrt();
        let eccentricity = (4.0 * relative_load / (1.0 + root).powi(2))
            .powf(0.8)
            .min(4.0 * relative_load)
            .min(0.95);
        let direction = Vector::new(PI * (1.0 - eccentricity.powi(2)).sqrt(), -4.0 * eccentricity);
        direction.normalize() * eccentricity * (1.0 - self.bore.form_error())
    }

    fn gap(&self, position: Vector) -> f64 {
        if !position.norm().is_finite() {
            return 0.0;
        }
        let gap = |(angle, _): &(f64, _)| self.bore.least_gap(&Journal::at_rest(position, *angle));
        self.films.iter().map(gap).fold(f64::INFINITY, f64::min)
    }

    fn linear_range(&self, position: Vector) -> f64 {
        self.bore.linear_range(&Journal::at_rest(position, 0.0))
    }
}
