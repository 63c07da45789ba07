//! The orbit that a user asks for, in SI units, and where it is heading.

use std::f64::consts::TAU;

use super::dynamics::state_of;
use super::outcome::Outcome;
use super::run::{Run, SAMPLES_PER_REVOLUTION};
use crate::bearing::equilibrium::{Balance, Equilibrium};
use crate::bearing::film::Vector;
use crate::bearing::limits::{CONTACT_GAP, overload, require_speed};
use crate::bearing::rotor::{Progress, Rotor};
use crate::error::{Result, require_at_most, require_positive};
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
    pub outcome: Outcome,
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
        let condition = self.condition(require_speed(speed)?);
        let whole = require_positive("revolutions", revolutions)?.ceil() as usize;
        require_at_most("revolutions", whole, MAX_REVOLUTIONS)?;
        let equilibrium = condition.equilibrium(&mut Balance::new(condition.bore))?;
        let start = match (start, equilibrium) {
            (Some(start), _) => self.bearing.placed("start", start, 0.0, CONTACT_GAP)?.position,
            (None, Some(Equilibrium { position, .. })) => {
                position + Vector::y() * KICK * condition.linear_range(position)
            }
            (None, None) => return Err(overload(self.load(), speed)),
        };

        let clearance = self.bearing.specification.radial_clearance;
        let samples = whole * SAMPLES_PER_REVOLUTION + 2;
        let mut time = Vec::with_capacity(samples);
        let (mut position, mut velocity) =
            (Vec::with_capacity(samples), Vec::with_capacity(samples));
        let mut record = |at: f64, state: &State| {
            time.push(at / speed);
            position.push([state[0], state[1]].map(|part| part * clearance));
            velocity.push([state[2], state[3]].map(|part| part * clearance * speed));
        };
        let centre = equilibrium.map_or(start, |equilibrium| equilibrium.position);
        let mut run = Run::new(condition, centre, state_of(start, Vector::zeros()), TOLERANCE);
        record(0.0, &run.integrator.state);
        let mut left = revolutions;
        while left > 0.0 && !run.has_touched() {
            run.advance(TAU * left.min(Self::REVOLUTIONS_PER_REPORT), &mut record)?;
            left -= Self::REVOLUTIONS_PER_REPORT;
            progress()?;
        }
        let outcome = match equilibrium {
            _ if run.has_touched() => {
                record(run.integrator.time, &run.integrator.state);
                Outcome::Contact
            }
            None => Outcome::Contact,
            Some(equilibrium) => run.settle(&equilibrium)?.0,
        };
        Ok(Orbit { time, position, velocity, outcome })
    }
}
