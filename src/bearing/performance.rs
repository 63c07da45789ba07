//! What a bearing tells its user, in SI units: the pressure field and the operating point.

use std::f64::consts::TAU;

use nalgebra::Matrix2;
use ndarray::Array2;

use super::design::{Bearing, require_load, require_number, require_speed};
use super::equilibrium::Balance;
use super::film::{Edge, Film, Journal};
use super::{CONTACT_GAP, Vector};
use crate::error::{Error, Result, require_finite};

/// The film at one instant.
#[derive(Clone, Debug)]
pub struct PressureField {
    /// Ascending, in [0, 2π).
    pub theta: Vec<f64>,
    pub z: Vec<f64>,
    /// By `theta` and `z`.
    pub pressure: Array2<f64>,
    pub thickness: Vec<f64>,
    pub force: Vector,
}

/// A bearing under a steady load.
#[derive(Clone, Debug)]
pub struct OperatingPoint {
    pub position: Vector,
    pub eccentricity_ratio: f64,
    /// From the load to the line of centres, in the direction of spin.
    pub attitude: f64,
    pub sommerfeld: f64,
    pub min_film: f64,
    pub max_pressure: f64,
    pub friction_power: f64,
    pub side_flow: f64,
    pub stiffness: Matrix2<f64>,
    pub damping: Matrix2<f64>,
}

impl Bearing {
    /// The film around a journal that has turned through `angle`.
    pub fn film(
        &self,
        position: Vector,
        speed: f64,
        velocity: Vector,
        angle: f64,
    ) -> Result<PressureField> {
        let clearance = self.design.radial_clearance;
        let scales = self.scales(require_speed(speed)?, self.design.viscosity);
        require_finite("velocity", velocity.as_slice(), 1)?;
        let mut journal =
            self.placed("position", position, require_number("journal_angle", angle)?, 0.0)?;
        journal.velocity = velocity / (clearance * speed);
        if journal.velocity.amax() > 1e20 {
            return Err(Error::invalid("velocity", "is too large: is it in m/s?"));
        }
        let mut film = Film::new(&self.geometry, scales.reynolds);
        let force = film.solve(&journal, Edge::Exact)? * scales.force;

        let (around, along) = self.grid();
        let turn = film.turn();
        // An angle within rounding of a full turn is zero.
        let wrapped =
            |angle: &f64| (angle + turn - TAU * ((angle + turn) / TAU + 1e-13).floor()).max(0.0);
        let mut theta: Vec<f64> = self.geometry.mesh.angles.iter().map(wrapped).collect();
        let first = (1..around).find(|&node| theta[node] < theta[node - 1]).unwrap_or(0);
        theta.rotate_left(first);
        let nodes = || (first..around).chain(0..first);

        let mut pressure = Array2::zeros((around, along));
        for (mut line, node) in pressure.outer_iter_mut().zip(nodes()) {
            for (row, value) in film.pressures(node).enumerate() {
                line[row + 1] = value * scales.pressure;
                line[along - row - 2] = value * scales.pressure;
            }
        }
        let z = |row| self.design.length * (row as f64 / (along - 1) as f64 - 0.5);
        Ok(PressureField {
            theta,
            z: (0..along).map(z).collect(),
            pressure,
            thickness: nodes().map(|node| film.thickness(node) * clearance).collect(),
            force,
        })
    }

    pub fn operating_point(&self, load: f64, speed: f64) -> Result<OperatingPoint> {
        let design = &self.design;
        let (clearance, radius) = (design.radial_clearance, 0.5 * design.diameter);
        let scales = self.scales(require_speed(speed)?, design.viscosity);
        let mut balance = Balance::new(&self.geometry);
        let equilibrium = balance
            .equilibrium(require_load(load)? / scales.force, scales.reynolds)?
            .ok_or_else(|| overload(load, speed))?;
        let position = equilibrium.position;
        balance.force(position, Vector::zeros(), Edge::Kept)?;

        let count = balance.films().len() as f64;
        let torque = balance.films().map(Film::friction_torque).sum::<f64>() / count;
        let side_flow = balance.films().map(Film::side_flow).sum::<f64>() / count;
        let peak = balance.films().map(Film::peak_pressure).fold(0.0, f64::max);
        Ok(OperatingPoint {
            position: position * clearance,
            eccentricity_ratio: position.norm(),
            attitude: position.x.atan2(-position.y),
            sommerfeld: scales.pressure * design.length * design.diameter / (6.0 * TAU * load),
            min_film: equilibrium.gap * clearance,
            max_pressure: peak * scales.pressure,
            friction_power: torque * scales.force * clearance * speed / 6.0,
            side_flow: side_flow * speed * radius * radius * clearance,
            stiffness: equilibrium.stiffness * load / clearance,
            damping: equilibrium.damping * load / (clearance * speed),
        })
    }

    /// The journal at rest at `position`, which must leave a film thicker than `least`.
    pub(super) fn placed(
        &self,
        name: &'static str,
        position: Vector,
        angle: f64,
        least: f64,
    ) -> Result<Journal> {
        require_finite(name, position.as_slice(), 1)?;
        let clearance = self.design.radial_clearance;
        let journal = Journal::at_rest(position / clearance, angle);
        if self.geometry.is_clear(&journal, least) {
            return Ok(journal);
        }
        let problem = format!(
            "must keep the journal clear of the bore, but it is {:.4e} m from the centre and \
             radial_clearance is {clearance:.4e} m",
            position.x.hypot(position.y)
        );
        Err(Error::invalid(name, problem))
    }
}

/// The error for a load that has no equilibrium.
pub(super) fn overload(load: f64, speed: f64) -> Error {
    Error::undetermined(format!(
        "the film cannot carry a load of {load:.4e} N at a speed of {speed:.4e} rad/s: it would \
         be thinner than {}% of the clearance",
        100.0 * CONTACT_GAP
    ))
}
