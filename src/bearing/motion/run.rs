//! A run of the rotor from a given state, sampled evenly.

use std::f64::consts::TAU;

use nalgebra::DMatrix;

use super::dynamics::{Dynamics, journal};
use crate::bearing::film::Vector;
use crate::bearing::limits::CONTACT_GAP;
use crate::bearing::rotor::Condition;
use crate::error::Result;
use crate::solve::ode::{Integrator, Refusal, State, transition};

pub const SAMPLES_PER_REVOLUTION: usize = 64;
const SAMPLE_INTERVAL: f64 = TAU / SAMPLES_PER_REVOLUTION as f64;

pub struct Run<'a> {
    pub dynamics: Dynamics<'a>,
    pub integrator: Integrator,
}

impl<'a> Run<'a> {
    /// Each step's error is at most `tolerance` times the size of the motion about `centre`.
    pub fn new(condition: Condition<'a>, centre: Vector, start: State, tolerance: f64) -> Self {
        let dynamics = Dynamics::new(condition, centre);
        Self { dynamics, integrator: Integrator::new(start, tolerance) }
    }

    pub fn has_touched(&self) -> bool {
        let Integrator { time, state, .. } = &self.integrator;
        !self.dynamics.condition.bore.is_clear(&journal(*time, state), CONTACT_GAP)
    }

    /// Runs on for `duration` or to contact, and passes on each sample after the present.
    pub fn advance(&mut self, duration: f64, mut visit: impl FnMut(f64, &State)) -> Result<()> {
        const ROUNDING: f64 = 1e-6;
        let (end, mut state) = (self.integrator.time + duration, self.integrator.state.clone());
        let mut sample = (self.integrator.time / SAMPLE_INTERVAL + ROUNDING).floor() + 1.0;
        while self.integrator.time < end && !self.has_touched() {
            let step = self.integrator.step(&mut self.dynamics, end)?;
            while sample <= self.integrator.time / SAMPLE_INTERVAL + ROUNDING {
                step.interpolate(sample * SAMPLE_INTERVAL, &mut state);
                visit(sample * SAMPLE_INTERVAL, &state);
                sample += 1.0;
            }
        }
        Ok(())
    }

    /// Runs on to `end`, and returns the matrix that carries a small disturbance there; `None` on
    /// contact.
    pub fn transition(&mut self, end: f64) -> Result<Option<DMatrix<f64>>> {
        let size = self.integrator.state.len();
        let mut product = DMatrix::identity(size, size);
        while self.integrator.time < end && !self.has_touched() {
            let step = self.integrator.step(&mut self.dynamics, end)?;
            match transition(&mut self.dynamics, &step, size) {
                Ok(factor) => product = factor * product,
                Err(Refusal::Outside) => return Ok(None),
                Err(Refusal::Failed(error)) => return Err(error),
            }
        }
        Ok((!self.has_touched()).then_some(product))
    }
}
