//! What a bearing tells its user, in SI units: the pressure field and the operating point.

use std::f64::consts::TAU;

use nalgebra::Matrix2;

use super::bore::Journal;
use super::equilibrium::Balance;
use super::film::{Edge, Film, Vector};
use super::limits::{overload, require_load, require_number, require_speed};
use super::lubrication::Films;
use super::specification::Bearing;
use crate::error::{Error, Result, require_finite};

/// The film at one instant.
#[derive(Clone, Debug)]
pub struct PressureField {
    /// Ascending, in [0, 2π).
    pub theta: Vec<f64>,
    pub z: Vec<f64>,
    /// By `theta` and `z`.
    pub pressure: Vec<f64>,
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
        let clearance = self.specification.radial_clearance;
        let scales = self.scales(require_speed(speed)?, self.specification.viscosity);
        require_finite("velocity", velocity.as_slice(), 1)?;
        let mut journal =
            self.placed("position", position, require_number("journal_angle", angle)?, 0.0)?;
        journal.velocity = velocity / (clearance * speed);
        if journal.velocity.amax() > 1e20 {
            return Err(Error::invalid("velocity", "is too large: is it in m/s?"));
        }
        let mut films = Films::new(&self.bore, scales.reynolds);
        let force = films.force(&journal, Edge::Exact)? * scales.force;

        let (around, along) = self.grid;
        let (mut theta, mut thickness) = (Vec::with_capacity(around), Vec::with_capacity(around));
        let mut pressure = vec![0.0; around * along];
        for ((land, film), gap) in
            self.bore.lands.iter().zip(&films.lands).zip(self.bore.gaps(&journal))
        {
            let (faces, turn) = (land.grid.mesh.faces, gap.turn.angle());
            for (node, line) in
                pressure[theta.len() * along..].chunks_mut(along).take(faces).enumerate()
            {
                for (row, value) in film.pressures(node).enumerate() {
                    line[row + 1] = value * scales.pressure;
                    line[along - row - 2] = value * scales.pressure;
                }
            }
            // An angle within rounding of a full turn is zero.
            let wrapped =
                |at: &f64| (at + turn - TAU * ((at + turn) / TAU + 1e-12).floor()).max(0.0);
            theta.extend(land.grid.mesh.angles[..faces].iter().chain(&land.groove).map(wrapped));
            thickness.extend(film.ring.thickness[..faces].iter().map(|h| h * clearance));
            thickness.extend(land.groove.iter().map(|&angle| gap.at(angle) * clearance));
        }
        let first = (1..around).find(|&node| theta[node] < theta[node - 1]).unwrap_or(0);
        theta.rotate_left(first);
        thickness.rotate_left(first);
        pressure.rotate_left(first * along);
        let z = |row| self.specification.length * (row as f64 / (along - 1) as f64 - 0.5);
        Ok(PressureField { theta, z: (0..along).map(z).collect(), pressure, thickness, force })
    }

    pub fn operating_point(&self, load: f64, speed: f64) -> Result<OperatingPoint> {
        let specification = &self.specification;
        let (clearance, radius) = (specification.radial_clearance, 0.5 * specification.diameter);
        let scales = self.scales(require_speed(speed)?, specification.viscosity);
        let mut balance = Balance::new(&self.bore);
        let equilibrium = balance
            .equilibrium(require_load(load)? / scales.force, scales.reynolds)?
            .ok_or_else(|| overload(load, speed))?;
        let position = equilibrium.position;
        balance.force(position, Edge::Kept)?;

        let count = balance.films.len() as f64;
        let films = || balance.films.iter().flat_map(|(_, films)| &films.lands);
        let torque = films().map(Film::friction_torque).sum::<f64>() / count;
        let side_flow = films().map(Film::side_flow).sum::<f64>() / count;
        let peak = films().map(Film::peak_pressure).fold(0.0, f64::max);
        Ok(OperatingPoint {
            position: position * clearance,
            eccentricity_ratio: position.norm(),
            attitude: position.x.atan2(-position.y),
            sommerfeld: scales.pressure * specification.length * specification.diameter
                / (6.0 * TAU * load),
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
        let clearance = self.specification.radial_clearance;
        let journal = Journal::at_rest(position / clearance, angle);
        if self.bore.is_clear(&journal, least) {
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
