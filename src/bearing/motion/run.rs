//! A run of the rotor from a given state, sampled evenly.

use std::f64::consts::TAU;

use nalgebra::DMatrix;

use super::dynamics::{Dynamics, pose};
use super::running::Running;
use crate::bearing::limits::CONTACT_GAP;
use crate::bearing::precision::Precision;
use crate::error::Result;
use crate::solve::ode::{Integrator, Refusal, State, transition};

pub const SAMPLES_PER_REVOLUTION: usize = 64;
const SAMPLE_INTERVAL: f64 = TAU / SAMPLES_PER_REVOLUTION as f64;

pub type Transition = (f64, DMatrix<f64>);

pub(in crate::bearing) struct Run<'a> {
    pub dynamics: Dynamics<'a>,
    pub integrator: Integrator,
}

impl<'a> Run<'a> {
    /// Each step's error is at most `tolerance` times the size of the motion.
    pub fn new(running: &Running<'a>, start: State, tolerance: f64) -> Self {
        let dynamics =
            Dynamics::new(running.condition, running.films(), running.equilibrium.position());
        Self::of(dynamics, start, tolerance)
    }

    pub fn of(dynamics: Dynamics<'a>, start: State, tolerance: f64) -> Self {
        let has_massless_part = dynamics.condition.freedoms() > 2;
        Self { dynamics, integrator: Integrator::new(start, tolerance, has_massless_part) }
    }

    /// The same for a long run, which may pay for a table of the force.
    pub fn long(
        running: &Running<'a>,
        start: State,
        tolerance: f64,
        table: Precision,
    ) -> Result<Self> {
        let mut run = Self::new(running, start, tolerance);
        let Running { condition, equilibrium, .. } = running;
        let exact = [&equilibrium.stiffness, &equilibrium.damping]
            .map(|all| all.fixed_view::<2, 2>(0, 0).into_owned());
        run.dynamics
            .films
            .tabulate(equilibrium.position(), -condition.load, exact, table)
            .map(|()| run)
    }

    pub fn has_touched(&self) -> bool {
        let Integrator { time, state, .. } = &self.integrator;
        !self.dynamics.condition.bore.is_clear(&pose(*time, state), CONTACT_GAP)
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

    /// Runs on to `end`. Returns times along the way, each with the matrix that carries a small
    /// disturbance from the present to there; `None` on contact. Steps shorter than `resolution`
    /// share their Jacobians.
    pub fn transitions(&mut self, end: f64, resolution: f64) -> Result<Option<Vec<Transition>>> {
        let (size, mut steps) = (self.integrator.state.len(), Vec::new());
        let mut path = vec![(self.integrator.time, DMatrix::identity(size, size))];
        while self.integrator.time < end && !self.has_touched() {
            steps.push(self.integrator.step(&mut self.dynamics, end)?);
            if self.integrator.time < end.min(steps[0].time + resolution) {
                continue;
            }
            match transition(&mut self.dynamics, &std::mem::take(&mut steps), size) {
                Ok(factor) => path.push((self.integrator.time, factor * &path[path.len() - 1].1)),
                Err(Refusal::Outside) => return Ok(None),
                Err(Refusal::Failed(error)) => return Err(error),
            }
        }
        Ok((!self.has_touched()).then_some(path))
    }
}
