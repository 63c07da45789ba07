//! The films of all lands together: their force on the journal, and its linearisation.

use nalgebra::Matrix2;

use super::bore::{Bore, Journal};
use super::film::{Edge, Film, Vector};
use crate::error::Result;

/// The step of forward differences, as a share of the linear range. Its own error and that of
/// rounding are then both below 1e-5.
pub const DIFFERENCE_STEP: f64 = 1e-6;

/// The position or the velocity.
pub type Part = fn(&mut Journal) -> &mut Vector;

pub struct Films<'a> {
    pub bore: &'a Bore,
    pub lands: Vec<Film<'a>>,
    /// As last solved for with a free edge.
    force: Vector,
}

impl<'a> Films<'a> {
    pub fn new(bore: &'a Bore, reynolds: f64) -> Self {
        Self {
            bore,
            lands: bore.lands.iter().map(|land| Film::new(&land.grid, reynolds)).collect(),
            force: Vector::zeros(),
        }
    }

    /// The force on a journal that is clear of the bore.
    pub fn force(&mut self, journal: &Journal, edge: Edge) -> Result<Vector> {
        let lands = self.lands.iter_mut().zip(self.bore.gaps(journal));
        let force =
            lands.map(|(film, gap)| Ok(gap.turn * film.solve(&gap, edge)?)).sum::<Result<_>>()?;
        if !matches!(edge, Edge::Kept) {
            self.force = force;
        }
        Ok(force)
    }

    /// Minus the derivative by one `part` of the journal's state, of the force last solved for.
    pub fn coefficients(&mut self, journal: &Journal, part: Part) -> Result<Matrix2<f64>> {
        let step = DIFFERENCE_STEP * self.bore.linear_range(journal);
        let mut column = |axis: usize| -> Result<Vector> {
            let mut nudged = *journal;
            part(&mut nudged)[axis] += step;
            Ok((self.force - self.force(&nudged, Edge::Kept)?) / step)
        };
        Ok(Matrix2::from_columns(&[column(0)?, column(1)?]))
    }
}
