//! The shape of the gap:
//!
//! ```text
//! H = 1 - X cos θ - Y sin θ + bore(θ) - journal(θ - τ)
//! ```

use nalgebra::{Complex, UnitComplex};

use super::mesh::{Mesh, Wave};
use super::section::Section;
use crate::bearing::Vector;
use crate::bearing::design::{Cavitation, Lobes};

/// All that the scaled Reynolds equation knows of a bearing.
#[derive(Debug)]
pub struct Geometry {
    pub mesh: Mesh,
    pub section: Section,
    pub lobes: Vec<Harmonic>,
    /// The mesh turns, to keep its first node at the widest gap.
    pub follows_journal: bool,
    pub cavitation: Cavitation,
}

/// The journal at one instant.
#[derive(Clone, Copy, Debug)]
pub struct Journal {
    pub position: Vector,
    pub velocity: Vector,
    /// How far it has turned.
    pub angle: f64,
}

impl Journal {
    pub fn at_rest(position: Vector, angle: f64) -> Self {
        Self { position, velocity: Vector::zeros(), angle }
    }
}

/// Lobes of one order, laid on the mesh.
#[derive(Debug)]
pub struct Harmonic {
    pub lobes: Lobes,
    /// They are the journal's, not the bore's.
    pub spins: bool,
    pub wave: Wave,
}

impl Harmonic {
    pub fn new(mesh: &Mesh, lobes: Lobes, spins: bool) -> Self {
        Self { lobes, spins, wave: Wave::new(&mesh.angles, &mesh.steps, lobes.order) }
    }

    /// The multiples of the wave's cosine and sine that these lobes add to their radius.
    pub fn radius(&self, turn: &UnitComplex<f64>, journal_angle: f64) -> (f64, f64) {
        let Lobes { order, amplitude, phase } = self.lobes;
        let angle = turn.angle() - if self.spins { journal_angle } else { 0.0 };
        let (sin, cos) = (order as f64 * angle + phase).sin_cos();
        (amplitude * cos, -amplitude * sin)
    }
}

impl Geometry {
    /// The rotation from the mesh's axes to the bearing's.
    pub fn turn(&self, journal: &Journal) -> UnitComplex<f64> {
        // A centred journal has its widest gap where it is about to be.
        let offsets = [journal.position, journal.velocity];
        match offsets.iter().find(|offset| self.follows_journal && offset.norm() > 0.0) {
            Some(offset) => UnitComplex::new_normalize(-Complex::new(offset.x, offset.y)),
            None => UnitComplex::identity(),
        }
    }

    /// Writes the film's thickness at every node, and then at every face.
    #[inline(always)]
    pub fn thickness(&self, journal: &Journal, turn: &UnitComplex<f64>, thickness: &mut [f64]) {
        let position = turn.inverse() * journal.position;
        thickness.fill(1.0);
        self.mesh.direction.add_to(thickness, -position.x, -position.y);
        for harmonic in &self.lobes {
            let (of_cos, of_sin) = harmonic.radius(turn, journal.angle);
            let sign = if harmonic.spins { -1.0 } else { 1.0 };
            harmonic.wave.add_to(thickness, sign * of_cos, sign * of_sin);
        }
    }

    /// The least thickness of the film.
    pub fn gap(&self, journal: &Journal) -> f64 {
        if self.lobes.is_empty() {
            return 1.0 - journal.position.norm();
        }
        let mut thickness = vec![0.0; 2 * self.mesh.angles.len()];
        self.thickness(journal, &self.turn(journal), &mut thickness);
        thickness.into_iter().fold(f64::INFINITY, f64::min)
    }

    /// Whether the film is thicker than `least` everywhere. It is quicker than [`Self::gap`].
    pub fn is_clear(&self, journal: &Journal, least: f64) -> bool {
        let eccentricity = journal.position.norm();
        1.0 - eccentricity - self.form_error() > least
            || (eccentricity < 2.0 && self.gap(journal) > least)
    }

    /// The sum of the lobes' amplitudes.
    pub fn form_error(&self) -> f64 {
        self.lobes.iter().map(|harmonic| harmonic.lobes.amplitude).sum()
    }

    /// How far the journal can move before the film's force is far from linear in the move.
    pub fn reach(&self, journal: &Journal) -> f64 {
        let wedge = journal.position.norm() + journal.velocity.norm() + self.form_error();
        self.gap(journal).min(wedge).max(1e-30)
    }

    /// The lobes of the journal.
    pub fn journal_lobes(&self) -> impl Iterator<Item = &Lobes> {
        self.lobes.iter().filter(|harmonic| harmonic.spins).map(|harmonic| &harmonic.lobes)
    }

    /// How often in a revolution the journal looks the same; `None` if it is round.
    pub fn journal_symmetry(&self) -> Option<usize> {
        let lowest = self.journal_lobes().map(|lobes| lobes.order).min()?;
        (1..=lowest).rfind(|count| self.journal_lobes().all(|lobes| lobes.order % count == 0))
    }
}
