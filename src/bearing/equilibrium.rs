//! Static equilibrium by a damped Newton iteration, and the stiffness and damping there.
//!
//! A lobed journal has no true rest. Its force is averaged over a revolution, which gives the mean
//! position of a rotor too heavy to follow the lobes. The coefficients are those at a frozen
//! temperature, which cannot follow a vibration.

use std::f64::consts::{PI, TAU};

use nalgebra::{DMatrix, DVector, Rotation2};

use super::bore::{Bore, Pose};
use super::film::{Edge, Transport, Vector};
use super::heat::{Anderson, Heating, Temperature};
use super::limits::CONTACT_GAP;
use super::lubrication::{By, Films, Scales};
use super::pads::tilt;
use crate::error::{Error, Result};

/// Journal angles per lobe, for the average. It was set by hand.
const ANGLES_PER_LOBE: usize = 12;
/// The heat balance ends when no temperature moves by this much, in K: 3e-5 of the viscosity.
const WARM_ENOUGH: f64 = 1e-3;
/// A pad is idle if it carries less than this share of what the busiest does. It was set by hand.
const IDLE_SHARE: f64 = 0.05;
/// How far from its pivot, in radians, a pad's centre of pressure is left to Newton's method. The
/// tight one is the surer. But a warm pad on the verge of a load has three balances, and the
/// bearing may rest only on the middle one, which no bracket finds. Both were set by hand.
const SLACKS: [f64; 2] = [1e-4, 0.05];
/// The heat balance takes about ten rounds, unless such a pad swings between two balances. They were
/// seen to lie 0.1 K apart. So after this many rounds, the move allowed grows towards this, in K.
const STALLED: (usize, f64) = (20, 0.3);
const MAX_HEAT_ROUNDS: usize = 100;

pub type Coordinates = DVector<f64>;

/// A bearing at rest. The force along its coordinates changes by `-K dq - C dq'`.
#[derive(Clone, Debug)]
pub struct Equilibrium {
    pub coordinates: Coordinates,
    /// The least thickness of the film.
    pub gap: f64,
    pub stiffness: DMatrix<f64>,
    pub damping: DMatrix<f64>,
    pub temperature: Option<Temperature>,
    /// The tilts, among the coordinates, of the pads that carry next to nothing.
    pub idle: Vec<usize>,
}

impl Equilibrium {
    pub fn position(&self) -> Vector {
        Vector::new(self.coordinates[0], self.coordinates[1])
    }
}

/// Finds equilibria of one bearing, each from the one before.
pub struct Balance<'a> {
    bore: &'a Bore,
    /// Each journal angle, with its films.
    pub films: Vec<(f64, Films<'a>)>,
    last: Option<Coordinates>,
    /// The one that last worked comes first.
    slacks: [f64; 2],
    /// At the nodes, land after land.
    temperatures: Option<DVector<f64>>,
    pub temperature: Option<Temperature>,
}

impl<'a> Balance<'a> {
    pub fn new(bore: &'a Bore) -> Self {
        let symmetry = bore.journal_symmetry().unwrap_or(1);
        let lobes = bore.journal_lobes().map(|lobes| lobes.order / symmetry).max();
        let count = lobes.map_or(1, |lobes| ANGLES_PER_LOBE * lobes.min(4));
        let angles = (0..count).map(|index| TAU * index as f64 / (count * symmetry) as f64);
        let films = angles.map(|angle| (angle, Films::new(bore))).collect();
        Self { bore, films, last: None, slacks: SLACKS, temperatures: None, temperature: None }
    }

    /// Where the film carries `load`, or `None` if it would be too thin.
    pub fn carry(&mut self, load: Vector, scales: &Scales) -> Result<Option<Coordinates>> {
        let found = self.with_heat(scales, |balance| {
            // A groove under the load can leave Newton's method without a slope, so it has other starts.
            let room = 0.7 * (1.0 - balance.bore.form_error()) * load.normalize();
            let others =
                (0..8).map(|eighth| Rotation2::new(f64::from(eighth * 3) * TAU / 8.0) * room);
            let (bore, guess) = (balance.bore, balance.guess(load));
            let fresh = [guess].into_iter().chain(others).map(|at| coordinates_at(bore, at));
            for start in balance.last.clone().into_iter().chain(fresh) {
                for _ in 0..if bore.has_pads() { SLACKS.len() } else { 1 } {
                    if let Some(found) = balance.newton(start.clone(), Some(load))? {
                        return Ok(Some(found));
                    }
                    balance.slacks.reverse();
                }
            }
            Ok(None)
        })?;
        Ok(found.filter(|found| self.gap(found) >= CONTACT_GAP))
    }

    /// The same, with the coefficients there.
    pub fn equilibrium(&mut self, load: Vector, scales: &Scales) -> Result<Option<Equilibrium>> {
        let Some(coordinates) = self.carry(load, scales)? else { return Ok(None) };
        let forces = &self.films[0].1.forces;
        let least = IDLE_SHARE * forces.iter().map(Vector::norm).fold(0.0, f64::max);
        let idle = self.bore.lands.iter().zip(forces).filter(|(_, force)| force.norm() < least);
        Ok(Some(Equilibrium {
            idle: idle.filter_map(|(land, _)| Some(land.freedoms.first()?.0)).collect(),
            gap: self.gap(&coordinates),
            stiffness: self.coefficients(&coordinates, By::Position)?,
            damping: self.coefficients(&coordinates, By::Velocity)?,
            temperature: self.temperature,
            coordinates,
        }))
    }

    /// Lets the pads and the temperature settle around a journal that is held at `position`.
    pub fn hold(&mut self, position: Vector, scales: &Scales) -> Result<Option<Coordinates>> {
        self.with_heat(scales, |balance| balance.settle_pads(position))
    }

    /// Lets the pads alone settle there.
    pub fn settle_pads(&mut self, position: Vector) -> Result<Option<Coordinates>> {
        self.newton(coordinates_at(self.bore, position), None)
    }

    /// Of each land, at the temperature last solved for.
    pub fn fluidity(&self) -> Vec<Vec<f64>> {
        self.films[0].1.lands.iter().map(|film| film.ring.fluidity.clone()).collect()
    }

    /// The mean force over the journal's angles.
    pub fn force(&mut self, coordinates: &Coordinates, edge: Edge) -> Result<DVector<f64>> {
        let mut total = DVector::zeros(self.bore.freedoms);
        for (angle, films) in &mut self.films {
            films.add_force(
                &Pose::new(coordinates.as_slice(), &[], *angle),
                edge,
                total.as_mut_slice(),
            )?;
        }
        Ok(total / self.films.len() as f64)
    }

    /// The mean transport through each face of each land.
    pub fn transport(&self) -> Vec<Vec<Transport>> {
        let share = 1.0 / self.films.len() as f64;
        let mean = |land: usize, face| {
            let mut mean = Transport::default();
            for (_, films) in &self.films {
                let own = films.lands[land].transport(face);
                mean.flow += share * own.flow;
                mean.shear_loss += share * own.shear_loss;
                mean.pressure_loss += share * own.pressure_loss;
                mean.pumping += share * own.pumping;
            }
            mean
        };
        let lands = self.bore.lands.iter().enumerate();
        lands
            .map(|(at, land)| (0..land.grid.mesh.faces).map(|face| mean(at, face)).collect())
            .collect()
    }

    fn coefficients(&mut self, coordinates: &Coordinates, by: By) -> Result<DMatrix<f64>> {
        let mut total = DMatrix::zeros(self.bore.freedoms, self.bore.freedoms);
        for (angle, films) in &mut self.films {
            films.add_coefficients(
                &Pose::new(coordinates.as_slice(), &[], *angle),
                by,
                &mut total,
            )?;
        }
        Ok(total / self.films.len() as f64)
    }

    /// Solves for the coordinates and for the temperature in turn.
    fn with_heat(
        &mut self,
        scales: &Scales,
        solve: impl Fn(&mut Self) -> Result<Option<Coordinates>>,
    ) -> Result<Option<Coordinates>> {
        self.films.iter_mut().for_each(|(_, films)| films.set_scales(scales));
        let solve = |balance: &mut Self| {
            let found = solve(balance)?;
            balance.last = found.clone().or(balance.last.take());
            Ok(found)
        };
        let Some(heating @ Heating { oil, .. }) = scales.heating else { return solve(self) };
        let nodes = self.bore.lands.iter().map(|land| land.grid.mesh.angles.len()).sum();
        // The last temperatures at which the film held. If it fails at the supply's, it is overloaded.
        let (mut safe, mut failures) = (DVector::repeat(nodes, oil.supply), 0);
        let mut trial = self.temperatures.take().unwrap_or(safe.clone());
        let mut mixer = Anderson::default();
        for round in 0..MAX_HEAT_ROUNDS {
            for (_, films) in &mut self.films {
                self.temperature = Some(heating.apply(&trial, &mut films.lands));
            }
            let Some(found) = solve(self)? else {
                failures += 1;
                if trial == safe || failures > 4 {
                    return Ok(None);
                }
                (trial, mixer) = (0.25 * trial + 0.75 * &safe, Anderson::default());
                continue;
            };
            let marched = heating.march(&self.transport(), &trial);
            let slack = STALLED.1 * round.saturating_sub(STALLED.0) as f64 / MAX_HEAT_ROUNDS as f64;
            if (&marched - &trial).amax() < WARM_ENOUGH + slack {
                self.temperatures = Some(marched);
                return Ok(Some(found));
            }
            let next = mixer.next(&trial, marched, oil.supply);
            safe = std::mem::replace(&mut trial, next);
        }
        Err(Error::undetermined("the film's temperature does not settle"))
    }

    /// Without a load the journal stays where it is, and only the pads move.
    fn newton(
        &mut self,
        mut coordinates: Coordinates,
        load: Option<Vector>,
    ) -> Result<Option<Coordinates>> {
        let first_edge =
            if load.is_some() && self.last.is_none() { Edge::Close } else { Edge::Exact };
        let Some(mut excess) = self.excess(&mut coordinates, load, 0.0, first_edge)? else {
            return Ok(None);
        };
        for _ in 0..60 {
            let gap = self.gap(&coordinates);
            // In a shaped bore a light load is a small difference of large forces.
            let opposed =
                1e-3 * self.bore.wedge() * self.bore.typical_force() + self.films[0].1.bias;
            let size =
                opposed + load.map_or(self.bore.typical_force() / gap.powi(2), |load| load.norm());
            if excess.norm() <= 1e-10 * size {
                return Ok(Some(coordinates));
            }
            let mut stiffness = self.coefficients(&coordinates, By::Position)?;
            if load.is_none() {
                stiffness.rows_mut(0, 2).fill_with_identity();
            } else if self.bore.has_pads() {
                // Levenberg's term keeps the journal from wandering where one pad carries it all.
                (0..2).for_each(|axis| stiffness[(axis, axis)] += 0.1 * excess.norm());
            }
            let Some(step) = stiffness.lu().solve(&excess) else { return Ok(None) };
            let mut step = &step * (0.5 / step.rows(0, 2).norm()).min(1.0);
            let range = self.bore.linear_range(&Pose::new(coordinates.as_slice(), &[], 0.0));
            let edge = if excess.norm() < 1e-2 * size { Edge::Exact } else { Edge::Close };
            let mut halvings = 0..12;
            (coordinates, excess) = loop {
                if halvings.next().is_none() || (load.is_some() && gap < 0.5 * CONTACT_GAP) {
                    return Ok(None);
                }
                let mut trial = &coordinates + &step;
                if let Some(left) = self.excess(&mut trial, load, 0.3 * gap, edge)?
                    && (left.norm() < excess.norm() || step.norm() < 1e-4 * range)
                {
                    break (trial, left);
                }
                step *= 0.5;
            };
        }
        Ok(None)
    }

    /// Tilts the pads, and returns the force that is left; `None` if the film is not above `least`.
    fn excess(
        &mut self,
        coordinates: &mut Coordinates,
        load: Option<Vector>,
        least: f64,
        edge: Edge,
    ) -> Result<Option<DVector<f64>>> {
        if !coordinates.iter().all(|value| value.is_finite()) {
            return Ok(None);
        }
        for land in (0..self.bore.lands.len()).filter(|_| self.bore.has_pads()) {
            tilt(&mut self.films, land, coordinates, self.slacks[0])?;
        }
        if self.gap(coordinates) <= least {
            return Ok(None);
        }
        let mut excess = self.force(coordinates, edge)?;
        for axis in 0..2 {
            excess[axis] = load.map_or(0.0, |load| excess[axis] + load[axis]);
        }
        Ok(Some(excess))
    }

    /// A rough position from the closed form for a short bearing, with its length discounted.
    fn guess(&self, load: Vector) -> Vector {
        let relative_load = load.norm() * 3.0 / (PI * self.bore.typical_force());
        // This inverts `relative_load = ε / (1 - ε)²`.
        let root = (1.0 + 4.0 * relative_load).sqrt();
        let eccentricity = (4.0 * relative_load / (1.0 + root).powi(2))
            .powf(0.8)
            .min(4.0 * relative_load)
            .min(0.95);
        let attitude = match self.bore.has_pads() {
            true => 0.0,
            false => (PI * (1.0 - eccentricity.powi(2)).sqrt()).atan2(4.0 * eccentricity),
        };
        Rotation2::new(attitude) * load.normalize() * eccentricity * (1.0 - self.bore.form_error())
    }

    fn gap(&self, coordinates: &Coordinates) -> f64 {
        let gap = |(angle, _): &(f64, _)| {
            self.bore.least_gap(&Pose::new(coordinates.as_slice(), &[], *angle))
        };
        self.films.iter().map(gap).fold(f64::INFINITY, f64::min)
    }
}

/// With the pads as they were assembled.
pub fn coordinates_at(bore: &Bore, position: Vector) -> Coordinates {
    Coordinates::from_fn(bore.freedoms, |index, _| position.get(index).copied().unwrap_or(0.0))
}
