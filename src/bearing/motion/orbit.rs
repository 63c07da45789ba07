//! The orbit that a user asks for, in SI units, and where it is heading.

use std::f64::consts::TAU;

use super::run::{Fate, Run, SAMPLES_PER_REVOLUTION, state_of};
use super::steady::{Mode, Steady};
use crate::bearing::design::require_speed;
use crate::bearing::equilibrium::{Balance, Equilibrium};
use crate::bearing::performance::overload;
use crate::bearing::rotor::{Duty, Rotor};
use crate::bearing::{CONTACT_GAP, Progress, Vector};
use crate::error::{Result, require_at_most, require_positive};

const MAX_REVOLUTIONS: usize = 100_000;
/// The error allowed in a step, as a share of the orbit's size.
const TOLERANCE: f64 = 1e-5;
/// The default start's distance from equilibrium, as a share of the reach.
const KICK: f64 = 0.01;

/// Where an orbit is heading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// To rest, or to the synchronous orbit of an unbalanced or lobed rotor.
    Decays,
    Whirls,
    Contact,
}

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
        let duty = self.duty(require_speed(speed)?);
        let whole = require_positive("revolutions", revolutions)?.ceil() as usize;
        require_at_most("revolutions", whole, MAX_REVOLUTIONS)?;
        let equilibrium = duty.equilibrium(&mut Balance::new(duty.geometry))?;
        let start = match (start, equilibrium) {
            (Some(start), _) => self.bearing.placed("start", start, 0.0, CONTACT_GAP)?.position,
            (None, Some(Equilibrium { position, .. })) => {
                position + Vector::y() * KICK * duty.reach(position)
            }
            (None, None) => return Err(overload(self.load(), speed)),
        };

        let clearance = self.bearing.design.radial_clearance;
        let samples = whole * SAMPLES_PER_REVOLUTION + 2;
        let mut time = Vec::with_capacity(samples);
        let (mut position, mut velocity) =
            (Vec::with_capacity(samples), Vec::with_capacity(samples));
        let mut record = |at: f64, state: super::State| {
            time.push(at / speed);
            position.push([state.x, state.y].map(|part| part * clearance));
            velocity.push([state.z, state.w].map(|part| part * clearance * speed));
        };
        let centre = equilibrium.map_or(start, |equilibrium| equilibrium.position);
        let mut run = Run::new(duty, centre, state_of(start, Vector::zeros()), TOLERANCE);
        record(0.0, run.states());
        let mut left = revolutions;
        while left > 0.0 && !run.has_touched() {
            run.advance(TAU * left.min(Self::REVOLUTIONS_PER_REPORT), &mut record)?;
            left -= Self::REVOLUTIONS_PER_REPORT;
            progress()?;
        }
        let outcome = match equilibrium {
            _ if run.has_touched() => {
                record(run.time(), run.states());
                Outcome::Contact
            }
            None => Outcome::Contact,
            Some(equilibrium) => outcome(duty, &equilibrium, run)?,
        };
        Ok(Orbit { time, position, velocity, outcome })
    }
}

/// The samples cannot tell slow decay from a slow approach to a whirl, so this looks further.
fn outcome(duty: Duty, equilibrium: &Equilibrium, mut run: Run) -> Result<Outcome> {
    let is_stable = if duty.forcing() == 0.0 {
        Mode::linear(&duty, equilibrium)?.growth < 0.0
    } else {
        // Shooting starts at time zero, where the run now is after whole revolutions.
        let guess = ((run.time() / TAU + 1e-6).fract() < 2e-6).then(|| run.states());
        matches!(Steady::find(duty, equilibrium, guess)?, Steady::Orbit { mode, .. } if mode.growth < 0.0)
    };
    let dies = is_stable && run.fate()? == Fate::Dies;
    Ok(if dies { Outcome::Decays } else { Outcome::Whirls })
}
