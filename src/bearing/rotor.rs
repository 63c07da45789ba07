//! A symmetric rotor, rigid or after Jeffcott, and the numbers that govern it at one speed.
//!
//! With the load `W` and the mass `m` on one bearing, and forces in units of `W`,
//!
//! ```text
//! rigid:     x'' = Op (f + load) + U (cos τ, sin τ)                Op = W / (m c ω²)
//! flexible:  u'' = Op (k (x - u) + load) + U (cos τ, sin τ)        U = unbalance / (m c)
//!              0 = k (u - x) + f                                   k = m ωn² c / W
//! ```
//!
//! The rotor's coordinates are the bore's, and then those of the disk `u` if it has one.

use std::f64::consts::TAU;
use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use super::assembly::Bearing;
use super::bore::{Bore, Pose};
use super::equilibrium::{Balance, Coordinates, Equilibrium};
use super::film::Vector;
use super::limits::{load_direction, require_load, require_within};
use super::lubrication::Scales;
use crate::error::{Error, Result, require_non_negative};

/// Told of each finished part of a long computation, which stops if it fails.
pub type Progress<'a> = &'a (dyn Fn() -> Result<()> + Sync);

const STANDARD_GRAVITY: f64 = 9.806_65;

/// One bearing's share of a rotor.
#[derive(Clone, Debug)]
pub struct Rotor {
    pub(super) bearing: Arc<Bearing>,
    mass: f64,
    /// `U`.
    pub(super) unbalance: f64,
    load: f64,
    direction: Vector,
    /// `ωn`, on rigid supports.
    pub(super) critical_speed: Option<f64>,
}

/// An operating condition: the numbers that govern the motion at one speed and viscosity.
#[derive(Clone, Copy)]
pub(super) struct Condition<'a> {
    pub bearing: &'a Bearing,
    /// The bearing's.
    pub bore: &'a Bore,
    pub speed: f64,
    pub scales: Scales,
    /// In the film's unit of force.
    pub load: Vector,
    /// Likewise, per clearance.
    pub shaft_stiffness: Option<f64>,
    /// `Op`.
    pub stability_parameter: f64,
    /// `U`.
    pub unbalance: f64,
}

impl Rotor {
    /// The load is the weight of `mass` unless it is given.
    pub fn new(
        bearing: Arc<Bearing>,
        mass: f64,
        unbalance: f64,
        load: Option<f64>,
        load_angle: f64,
        critical_speed: Option<f64>,
    ) -> Result<Self> {
        require_within("mass_per_bearing", mass, 1e-9..=1e9, "kg")?;
        critical_speed
            .map(|speed| require_within("critical_speed", speed, 1e-2..=1e7, "rad/s"))
            .transpose()?;
        let (load, direction) =
            (require_load(load.unwrap_or(mass * STANDARD_GRAVITY))?, load_direction(load_angle)?);
        let offset = require_non_negative("unbalance", unbalance)? / mass;
        if offset > bearing.specification.diameter {
            let problem =
                format!("puts the centre of mass {offset:.3e} m off the axis: is it in kg m?");
            return Err(Error::invalid("unbalance", problem));
        }
        let unbalance = offset / bearing.specification.radial_clearance;
        Ok(Self { bearing, mass, unbalance, load, direction, critical_speed })
    }

    pub fn load(&self) -> f64 {
        self.load
    }

    /// The speed at which `Op` is one.
    pub(super) fn natural_speed(&self) -> f64 {
        (self.load / (self.mass * self.bearing.specification.radial_clearance)).sqrt()
    }

    /// With the bearing's own oil, or else with this `viscosity` throughout the film.
    pub(super) fn condition(&self, speed: f64, viscosity: Option<f64>) -> Condition<'_> {
        let scales = self.bearing.scales(speed, viscosity);
        let (load, natural) = (self.load / scales.force, self.natural_speed());
        Condition {
            bearing: &self.bearing,
            bore: &self.bearing.bore,
            speed,
            scales,
            load: load * self.direction,
            shaft_stiffness: self
                .critical_speed
                .map(|critical| load * (critical / natural).powi(2)),
            stability_parameter: (natural / speed).powi(2),
            unbalance: self.unbalance,
        }
    }

    /// The size of what shakes the rotor as it turns, in units of the clearance.
    pub(super) fn forcing(&self) -> f64 {
        self.condition(1.0, None).forcing()
    }
}

impl Condition<'_> {
    pub fn equilibrium(&self, balance: &mut Balance) -> Result<Option<Equilibrium>> {
        balance.equilibrium(self.load, &self.scales)
    }

    /// The number of coordinates.
    pub fn freedoms(&self) -> usize {
        self.bore.freedoms + if self.shaft_stiffness.is_some() { 2 } else { 0 }
    }

    /// The first of the two coordinates that carry the mass: the disk's, or else the journal's.
    pub fn massive(&self) -> usize {
        if self.shaft_stiffness.is_some() { self.bore.freedoms } else { 0 }
    }

    /// The acceleration of the mass under a unit force.
    pub fn mobility(&self) -> f64 {
        self.stability_parameter / self.load.norm()
    }

    /// The shaft's part of the stiffness matrix.
    pub fn shaft(&self) -> DMatrix<f64> {
        let (mut matrix, disk) = (DMatrix::zeros(self.freedoms(), self.freedoms()), self.massive());
        if let Some(stiffness) = self.shaft_stiffness {
            for (row, column, sign) in
                [(0, 0, 1.0), (disk, disk, 1.0), (0, disk, -1.0), (disk, 0, -1.0)]
            {
                matrix.view_mut((row, column), (2, 2)).fill_diagonal(sign * stiffness);
            }
        }
        matrix
    }

    /// The coordinates and then their rates, with the shaft sagging under the load and moving as one.
    pub fn state(&self, coordinates: &Coordinates, velocity: Vector) -> DVector<f64> {
        let (count, mut state) = (self.freedoms(), DVector::zeros(2 * self.freedoms()));
        state.rows_mut(0, coordinates.len()).copy_from(coordinates);
        let sag = self.shaft_stiffness.map_or(Vector::zeros(), |stiffness| self.load / stiffness);
        state
            .fixed_rows_mut::<2>(self.massive())
            .copy_from(&(coordinates.fixed_rows::<2>(0) + sag));
        for body in [0, self.massive()] {
            state.fixed_rows_mut::<2>(count + body).copy_from(&velocity);
        }
        state
    }

    /// The size of what shakes the rotor as it turns, in units of the clearance.
    pub fn forcing(&self) -> f64 {
        self.unbalance + self.bore.journal_lobes().map(|lobes| lobes.amplitude).sum::<f64>()
    }

    /// How far the journal can stray from its steady motion about `rest` before the film's force
    /// is far from linear.
    pub fn linear_range(&self, rest: &Coordinates) -> f64 {
        self.bore.linear_range(&Pose::new(rest.as_slice(), &[self.unbalance, 0.0], 0.0))
    }

    /// The time after which the equations repeat.
    pub fn period(&self) -> f64 {
        let symmetry = self.bore.journal_symmetry().filter(|_| self.unbalance == 0.0);
        TAU / symmetry.unwrap_or(1) as f64
    }
}
