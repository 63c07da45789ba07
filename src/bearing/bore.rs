//! The shape of the gap between the bore and the journal:
//!
//! ```text
//! H = 1 - X cos θ - Y sin θ + bore(θ) - journal(θ - τ)
//! ```

use nalgebra::{Complex, UnitComplex};

use super::film::{Gap, Grid, Vector, Wave};

/// A form error that adds `amplitude * cos(order * angle + phase)` to a radius.
#[derive(Clone, Copy, Debug)]
pub struct Lobes {
    pub order: usize,
    pub amplitude: f64,
    pub phase: f64,
}

/// All that the scaled equations know of a bearing.
#[derive(Debug)]
pub struct Bore {
    pub lands: Vec<Land>,
    /// With whether they are the journal's.
    pub lobes: Vec<(Lobes, bool)>,
    /// The mesh turns, to keep its first node at the widest gap.
    pub follows_journal: bool,
}

/// The surface from one groove to the next.
#[derive(Debug)]
pub struct Land {
    pub grid: Grid,
    /// One for each of the bore's `lobes`.
    pub waves: Vec<Wave>,
    /// The angles of the nodes in the groove that follows.
    pub groove: Vec<f64>,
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

/// The gap over one land, with the journal in the mesh's axes.
pub struct LandGap<'a> {
    bore: &'a Bore,
    land: &'a Land,
    journal: Journal,
    /// From the mesh's axes to the bearing's.
    pub turn: UnitComplex<f64>,
}

impl LandGap<'_> {
    /// The multiples of their wave's cosine and sine that some lobes add to their radius.
    fn radius(&self, &(Lobes { order, amplitude, phase }, spins): &(Lobes, bool)) -> (f64, f64) {
        let angle = self.turn.angle() - if spins { self.journal.angle } else { 0.0 };
        let (sin, cos) = (order as f64 * angle + phase).sin_cos();
        (amplitude * cos, -amplitude * sin)
    }

    /// The thickness at any angle of the mesh.
    pub fn at(&self, angle: f64) -> f64 {
        let form = |lobes: &(Lobes, bool)| {
            let (of_cos, of_sin) = self.radius(lobes);
            let (sin, cos) = (lobes.0.order as f64 * angle).sin_cos();
            (of_cos * cos + of_sin * sin) * if lobes.1 { -1.0 } else { 1.0 }
        };
        let outward = Vector::new(angle.cos(), angle.sin());
        1.0 - self.journal.position.dot(&outward) + self.bore.lobes.iter().map(form).sum::<f64>()
    }
}

impl Gap for LandGap<'_> {
    #[inline(always)]
    fn sample(&self, thickness: &mut [f64], drag: &mut [f64]) {
        let Journal { position, velocity, .. } = self.journal;
        let direction = &self.land.grid.mesh.direction;
        thickness.fill(1.0);
        direction.add_to(thickness, -position.x, -position.y);
        drag.fill(0.0);
        direction.add_to(drag, 2.0 * velocity.y - position.x, -2.0 * velocity.x - position.y);
        for (lobes, wave) in self.bore.lobes.iter().zip(&self.land.waves) {
            let (of_cos, of_sin) = self.radius(lobes);
            let sign = if lobes.1 { -1.0 } else { 1.0 };
            wave.add_to(thickness, sign * of_cos, sign * of_sin);
            // The squeeze of the journal's lobes is twice their wedge, and reverses its sign.
            wave.add_to(drag, of_cos, of_sin);
        }
    }
}

impl Bore {
    pub fn gaps(&self, journal: &Journal) -> impl Iterator<Item = LandGap<'_>> {
        // A centred journal has its widest gap where it is about to be.
        let offsets = [journal.position, journal.velocity];
        let turn = match offsets.iter().find(|offset| self.follows_journal && offset.norm() > 0.0) {
            Some(offset) => UnitComplex::new_normalize(-Complex::new(offset.x, offset.y)),
            None => UnitComplex::identity(),
        };
        let [position, velocity] = offsets.map(|offset| turn.inverse() * offset);
        let journal = Journal { position, velocity, ..*journal };
        self.lands.iter().map(move |land| LandGap { bore: self, land, journal, turn })
    }

    /// The least thickness of the film.
    pub fn least_gap(&self, journal: &Journal) -> f64 {
        if self.lobes.is_empty() {
            return 1.0 - journal.position.norm();
        }
        let least = |gap: LandGap| {
            let mut thickness = vec![0.0; gap.land.grid.mesh.direction.cos.len()];
            gap.sample(&mut thickness, &mut []);
            let in_groove = gap.land.groove.iter().map(|&angle| gap.at(angle));
            thickness.into_iter().chain(in_groove).fold(f64::INFINITY, f64::min)
        };
        self.gaps(journal).map(least).fold(f64::INFINITY, f64::min)
    }

    /// Whether the film is thicker than `least` everywhere, usually without sampling it.
    pub fn is_clear(&self, journal: &Journal, least: f64) -> bool {
        let eccentricity = journal.position.norm();
        1.0 - eccentricity - self.form_error() > least
            || (eccentricity < 2.0 && self.least_gap(journal) > least)
    }

    /// The sum of the lobes' amplitudes.
    pub fn form_error(&self) -> f64 {
        self.lobes.iter().map(|(lobes, _)| lobes.amplitude).sum()
    }

    /// How far the journal can move before the film's force is far from linear in the move.
    pub fn linear_range(&self, journal: &Journal) -> f64 {
        let wedge = journal.position.norm() + journal.velocity.norm() + self.form_error();
        self.least_gap(journal).min(wedge).max(1e-30)
    }

    pub fn journal_lobes(&self) -> impl Iterator<Item = &Lobes> {
        self.lobes.iter().filter(|(_, spins)| *spins).map(|(lobes, _)| lobes)
    }

    /// How often in a revolution the journal looks the same; `None` if it is round.
    pub fn journal_symmetry(&self) -> Option<usize> {
        let lowest = self.journal_lobes().map(|lobes| lobes.order).min()?;
        (1..=lowest).rfind(|count| self.journal_lobes().all(|lobes| lobes.order % count == 0))
    }
}
