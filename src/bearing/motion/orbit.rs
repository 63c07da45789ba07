//! The orbit that a user asks for, in SI units, and where it is heading.

use std::f64::consts::TAU;

use super::dynamics::{Dynamics, pose};
use super::outcome::Outcome;
use super::run::{Run, SAMPLES_PER_REVOLUTION};
use super::running::Running;
use crate::bearing::equilibrium::{Balance, coordinates_at};
use crate::bearing::film::Vector;
use crate::bearing::heat::require_cool;
use crate::bearing::limits::{CONTACT_GAP, overload, require_speed};
use crate::bearing::lubrication::Films;
use crate::bearing::precision::Precision;
use crate::bearing::rotor::{Progress, Rotor};
use crate::error::{Error, Result, require_at_most, require_finite, require_positive};
use crate::solve::ode::State;

const MAX_REVOLUTIONS: usize = 100_000;
/// The error allowed in a step, as a share of the orbit's size: far below the grid's.
const TOLERANCE: f64 = 1e-5;
/// The default start's distance from equilibrium, as a share of the linear range.
const KICK: f64 = 0.01;

/// The journal's path, evenly sampled but for a last sample at the moment of contact.
#[derive(Clone, Debug)]
pub struct Orbit {
    pub time: Vec<f64>,
    pub position: Vec<[f64; 2]>,
    pub velocity: Vec<[f64; 2]>,
    /// Of a flexible rotor's disk.
    pub disk: Vec<[f64; 2]>,
    /// The scaled time and state at the end, from which [`Rotor::outcome`] goes on.
    pub end: (f64, Vec<f64>),
}

impl Rotor {
    /// The revolutions between two reports of an orbit's progress.
    pub const REVOLUTIONS_PER_REPORT: f64 = 100.0;

    /// Releases the journal from rest at `start`, or just beside its equilibrium.
    pub fn orbit(
        &self,
        speed: f64,
        revolutions: f64,
        start: Option<Vector>,
        progress: Progress,
    ) -> Result<Orbit> {
        let condition = self.condition(require_speed(speed)?, None);
        let whole = require_positive("revolutions", revolutions)?.ceil() as usize;
        require_at_most("revolutions", whole, MAX_REVOLUTIONS)?;
        let mut run = self.release(speed, start)?;

        let clearance = self.bearing.specification.radial_clearance;
        let samples = || Vec::with_capacity(whole * SAMPLES_PER_REVOLUTION + 2);
        let (mut time, mut position, mut velocity, mut disk) =
            (Vec::new(), samples(), samples(), Vec::new());
        let mut record = |at: f64, state: &State| {
            let (pose, massive) = (pose(at, state), condition.massive());
            time.push(at / speed);
            position.push((pose.position * clearance).into());
            velocity.push((pose.velocity * clearance * speed).into());
            if massive > 0 {
                disk.push([state[massive] * clearance, state[massive + 1] * clearance]);
            }
        };
        record(0.0, &run.integrator.state);
        let mut left = revolutions;
        while left > 0.0 && !run.has_touched() {
            run.advance(TAU * left.min(Self::REVOLUTIONS_PER_REPORT), &mut record)?;
            left -= Self::REVOLUTIONS_PER_REPORT;
            progress()?;
        }
        if run.has_touched() {
            record(run.integrator.time, &run.integrator.state);
        }
        let end = (run.integrator.time, run.integrator.state.data.into());
        Ok(Orbit { time, position, velocity, disk, end })
    }

    /// Where an orbit that ended so is heading.
    pub fn outcome(&self, speed: f64, (time, state): (f64, Vec<f64>)) -> Result<Outcome> {
        let condition = self.condition(require_speed(speed)?, None);
        if state.len() != 2 * condition.freedoms() {
            return Err(Error::invalid("the orbit", "must be this rotor's"));
        }
        let running = Running::alone(condition)?;
        running
            .map_or(Ok(Outcome::Contact), |running| Ok(running.settle(time, &mut state.into())?.0))
    }

    fn release(&self, speed: f64, start: Option<Vector>) -> Result<Run<'_>> {
        let condition = self.condition(speed, None);
        let mut balance = Balance::new(condition.bore);
        let running = Running::new(condition, &mut balance, Precision::Fine)?;
        require_cool(running.as_ref().and_then(|running| running.equilibrium.temperature), speed)?;
        let clearance = self.bearing.specification.radial_clearance;
        let position = match (start, &running) {
            (Some(start), _) => {
                require_finite("start", start.as_slice(), 1).map(|()| start / clearance)?
            }
            (None, Some(running)) => {
                running.equilibrium.position()
                    - condition.load.normalize() * KICK * running.linear_range()
            }
            (None, None) => return Err(overload(self.load(), speed)),
        };
        let settled = match condition.bore.has_pads() {
            true => balance.settle_pads(position)?,
            false => Some(coordinates_at(condition.bore, position)),
        };
        let state = settled
            .map(|settled| condition.state(&settled, Vector::zeros()))
            .filter(|state| condition.bore.is_clear(&pose(0.0, state), CONTACT_GAP))
            .ok_or_else(|| self.bearing.collision("start", position * clearance))?;
        if let Some(running) = running {
            return Run::long(&running, state, TOLERANCE, Precision::Fine);
        }
        // A rotor that has no equilibrium still has its fall.
        let films = Films::frozen(condition.bore, &condition.scales, &balance.fluidity());
        Ok(Run::of(Dynamics::new(condition, films, position), state, TOLERANCE))
    }
}
