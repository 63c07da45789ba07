//! What a bearing tells its user, in SI units: the pressure field and the operating point.

use std::f64::consts::TAU;

use nalgebra::{Complex, Matrix2};

use super::assembly::Bearing;
use super::bore::Pose;
use super::equilibrium::{Balance, Equilibrium};
use super::film::{Edge, Film, Vector};
use super::heat::{flows, require_cool};
use super::limits::{
    THIN_GAP, load_direction, overload, require_load, require_number, require_speed, require_within,
};
use super::lubrication::Films;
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
    /// What the lands draw from the supply.
    pub oil_flow: f64,
    /// In °C; NaN for a film of given viscosity.
    pub temperature: f64,
    pub max_temperature: f64,
    pub reynolds: f64,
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
        let scales = self.scales(require_speed(speed)?, None);
        require_finite("velocity", velocity.as_slice(), 1)?;
        let (angle, rate) =
            (require_number("journal_angle", angle)?, velocity / (clearance * speed));
        if rate.amax() > 1e20 {
            return Err(Error::invalid("velocity", "is too large: is it in m/s?"));
        }
        if self.bore.has_pads() && rate.amax() > 0.0 {
            return Err(Error::invalid(
                "velocity",
                "must be zero for tilting pads, whose own motion it leaves open",
            ));
        }
        require_finite("position", position.as_slice(), 1)?;
        let (at, settled) =
            (position / clearance, self.bore.has_pads() || scales.heating.is_some());
        let (fluidity, held) = if settled {
            let mut balance = Balance::new(&self.bore);
            let held =
                balance.hold(at, &scales)?.ok_or_else(|| self.collision("position", position))?;
            require_cool(balance.temperature, speed)?;
            (balance.fluidity(), Some(held))
        } else {
            (Vec::new(), None)
        };
        let pose = Pose::new(
            held.as_ref().map_or(at.as_slice(), |held| held.as_slice()),
            rate.as_slice(),
            angle,
        );
        if !self.bore.is_clear(&pose, 0.0) {
            return Err(self.collision("position", position));
        }
        if !self.bore.is_clear(&pose, THIN_GAP)
            && let Some(finer) = self.finer()
        {
            return finer.film(position, speed, velocity, angle);
        }
        let mut films = Films::frozen(&self.bore, &scales, &fluidity);
        let force = films.force(&pose, Edge::Exact)?.fixed_rows::<2>(0) * scales.force;

        let (around, along) = self.grid;
        let (mut theta, mut thickness) = (Vec::with_capacity(around), Vec::with_capacity(around));
        let mut pressure = vec![0.0; around * along];
        for (index, (land, film)) in self.bore.lands.iter().zip(&films.lands).enumerate() {
            let gap = self.bore.gap(index, &pose);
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
            thickness.extend(land.groove.iter().map(|&angle| gap.in_groove(angle) * clearance));
        }
        let first = (1..around).find(|&node| theta[node] < theta[node - 1]).unwrap_or(0);
        theta.rotate_left(first);
        thickness.rotate_left(first);
        pressure.rotate_left(first * along);
        let section = &self.bore.lands[0].grid.section;
        let side = [&0.0].into_iter().chain(&section.distances);
        let side =
            side.map(|distance| (distance / section.length() - 0.5) * self.specification.length);
        let z = side.clone().chain(side.rev().skip(1).map(|z| -z)).collect();
        Ok(PressureField { theta, z, pressure, thickness, force })
    }

    /// Pads follow a vibration, so their coefficients hold at one `whirl_ratio`.
    pub fn operating_point(
        &self,
        load: f64,
        speed: f64,
        load_angle: f64,
        whirl_ratio: f64,
    ) -> Result<OperatingPoint> {
        let specification = &self.specification;
        let (clearance, radius) = (specification.radial_clearance, 0.5 * specification.diameter);
        let (scales, direction) =
            (self.scales(require_speed(speed)?, None), load_direction(load_angle)?);
        require_within("whirl_ratio", whirl_ratio, 1e-3..=1e3, "times the speed")?;
        let mut balance = Balance::new(&self.bore);
        let equilibrium = balance
            .equilibrium(direction * require_load(load)? / scales.force, &scales)?
            .ok_or_else(|| overload(load, speed))?;
        if equilibrium.gap < THIN_GAP
            && let Some(finer) = self.finer()
        {
            return finer.operating_point(load, speed, load_angle, whirl_ratio);
        }
        require_cool(equilibrium.temperature, speed)?;
        balance.force(&equilibrium.coordinates, Edge::Kept)?;

        let films = || balance.films.iter().flat_map(|(_, films)| &films.lands);
        let side_flow = films().map(Film::side_flow).sum::<f64>() / balance.films.len() as f64;
        let lands = balance.transport();
        let torque: f64 = lands.iter().flatten().map(|face| face.shear_loss + face.pumping).sum();
        let drawn = match self.bore.lands[0].grid.mesh.is_edge(0) {
            true => lands.iter().map(|land| flows(land)).map(|(into, out)| into - out).sum(),
            false => side_flow,
        };
        let (position, temperature) = (equilibrium.position(), equilibrium.temperature);
        let warm = specification.oil.zip(temperature);
        let viscosity = warm.map_or(scales.viscosity, |(oil, at)| {
            specification.density * oil.kinematic_viscosity(at.mean)
        });
        let (stiffness, damping) = reduced(&equilibrium, whirl_ratio)?;
        let (area, unit_flow) =
            (specification.length * specification.diameter, speed * radius * radius * clearance);
        Ok(OperatingPoint {
            position: position * clearance,
            eccentricity_ratio: position.norm(),
            attitude: direction.perp(&position).atan2(direction.dot(&position)),
            sommerfeld: viscosity * speed / TAU * area * (radius / clearance).powi(2) / load,
            min_film: equilibrium.gap * clearance,
            max_pressure: films().map(Film::peak_pressure).fold(0.0, f64::max) * scales.pressure,
            friction_power: torque * scales.force * clearance * speed / 6.0,
            side_flow: side_flow * unit_flow,
            oil_flow: drawn * unit_flow,
            temperature: temperature.map_or(f64::NAN, |temperature| temperature.mean),
            max_temperature: temperature.map_or(f64::NAN, |temperature| temperature.peak),
            reynolds: self.reynolds(speed, viscosity),
            stiffness: stiffness * scales.force / clearance,
            damping: damping * scales.force / (clearance * speed),
        })
    }

    /// The farthest that the journal's centre can go, in each whole degree.
    pub fn clearance_outline(&self) -> Vec<[f64; 2]> {
        let outline = self.bore.outline().into_iter();
        outline.map(|point| (point * self.specification.radial_clearance).into()).collect()
    }

    /// The error for a journal that was placed in the bore's metal.
    pub(super) fn collision(&self, name: &'static str, position: Vector) -> Error {
        let problem = format!(
            "must keep the journal clear of the bore, but it is {:.4e} m from the centre and \
             radial_clearance is {:.4e} m",
            position.x.hypot(position.y),
            self.specification.radial_clearance
        );
        Error::invalid(name, problem)
    }
}

/// The journal's stiffness and damping with the pads eliminated: a Schur complement of `K + iνC`.
fn reduced(equilibrium: &Equilibrium, whirl_ratio: f64) -> Result<(Matrix2<f64>, Matrix2<f64>)> {
    let all = equilibrium
        .stiffness
        .zip_map(&equilibrium.damping, |k, c| Complex::new(k, whirl_ratio * c));
    let mut own = all.fixed_view::<2, 2>(0, 0).into_owned();
    if all.nrows() > 2 {
        let followed = all.view_range(2.., 2..).lu().solve(&all.view_range(2.., ..2));
        own -= all.view_range(..2, 2..)
            * followed.ok_or_else(|| Error::undetermined("the pads have no definite motion"))?;
    }
    Ok((own.map(|z| z.re), own.map(|z| z.im / whirl_ratio)))
}
