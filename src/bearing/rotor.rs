//! A rigid, symmetric rotor, and its equations of motion at one speed.
//!
//! With the load `W` and the mass `m` on one bearing, and the film's force `f` in units of `W`,
//!
//! ```text
//! X'' = Op fx + U cos τ        Op = W / (m c ω²)
//! Y'' = Op (fy - 1) + U sin τ   U = unbalance / (m c)
//! ```

use std::f64::consts::TAU;
use std::sync::Arc;

use super::bore::{Bore, Journal};
use super::equilibrium::{Balance, Equilibrium};
use super::film::Vector;
use super::limits::{require_load, require_within};
use super::specification::Bearing;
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
    unbalance: f64,
    load: f64,
}

/// An operating condition: the numbers that govern the motion at one speed and viscosity.
#[derive(Clone, Copy)]
pub(super) struct Condition<'a> {
    pub bore: &'a Bore,
    pub speed: f64,
    pub viscosity: f64,
    pub reynolds: f64,
    /// In the film's unit of force.
    pub load: f64,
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
    ) -> Result<Self> {
        require_within("mass_per_bearing", mass, 1e-9..=1e9, "kg")?;
        let load = require_load(load.unwrap_or(mass * STANDARD_GRAVITY))?;
        let offset = require_non_negative("unbalance", unbalance)? / mass;
        if offset > bearing.specification.diameter {
            let problem =
                format!("puts the centre of mass {offset:.3e} m off the axis: is it in kg m?");
            return Err(Error::invalid("unbalance", problem));
        }
        Ok(Self { unbalance: offset / bearing.specification.radial_clearance, bearing, mass, load })
    }

    pub fn load(&self) -> f64 {
        self.load
    }

    /// The speed at which `Op` is one.
    pub(super) fn natural_speed(&self) -> f64 {
        (self.load / (self.mass * self.bearing.specification.radial_clearance)).sqrt()
    }

    pub(super) fn condition(&self, speed: f64) -> Condition<'_> {
        self.condition_with(speed, self.bearing.specification.viscosity)
    }

    pub(super) fn condition_with(&self, speed: f64, viscosity: f64) -> Condition<'_> {
        let scales = self.bearing.scales(speed, viscosity);
        Condition {
            bore: &self.bearing.bore,
            speed,
            viscosity,
            reynolds: scales.reynolds,
            load: self.load / scales.force,
            stability_parameter: (self.natural_speed() / speed).powi(2),
            unbalance: self.unbalance,
        }
    }

    /// The size of what shakes the rotor as it turns, in units of the clearance.
    pub(super) fn forcing(&self) -> f64 {
        self.condition(1.0).forcing()
    }
}

impl Condition<'_> {
    pub fn equilibrium(&self, balance: &mut Balance) -> Result<Option<Equilibrium>> {
        balance.equilibrium(self.load, self.reynolds)
    }

    /// The size of what shakes the rotor as it turns, in units of the clearance.
    pub fn forcing(&self) -> f64 {
        self.unbalance + self.bore.journal_lobes().map(|lobes| lobes.amplitude).sum::<f64>()
    }

    /// How far the journal can stray from its steady motion about `centre` before the film's force
    /// is far from linear.
    pub fn linear_range(&self, centre: Vector) -> f64 {
        let velocity = Vector::x() * self.unbalance;
        self.bore.linear_range(&Journal { position: centre, velocity, angle: 0.0 })
    }

    /// The time after which the equations repeat.
    pub fn period(&self) -> f64 {
        let symmetry = self.bore.journal_symmetry().filter(|_| self.unbalance == 0.0);
        TAU / symmetry.unwrap_or(1) as f64
    }
}
