//! A run of the rotor from a given state, sampled evenly, and what becomes of its whirl.

use std::f64::consts::TAU;

use super::dynamics::Dynamics;
use super::integrator::Integrator;
use super::{Bundle, State};
use crate::bearing::Vector;
use crate::bearing::rotor::Duty;
use crate::error::Result;

pub const SAMPLES_PER_REVOLUTION: usize = 64;
const SAMPLE_INTERVAL: f64 = TAU / SAMPLES_PER_REVOLUTION as f64;

/// A whirl this small, as a share of the reach, is within the pull of a stable steady motion.
const SMALL_WHIRL: f64 = 0.06;
/// A whirl is watched for this many revolutions at a time, and for at most this many such windows.
const WINDOW: usize = 16;
const MAX_WINDOWS: usize = 40;
/// Its size is wanted then, and not its phase.
pub const FATE_TOLERANCE: f64 = 3e-4;

pub fn state_of(position: Vector, velocity: Vector) -> State {
    State::new(position.x, position.y, velocity.x, velocity.y)
}

/// What becomes of a whirl at a speed where the steady motion is stable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Dies,
    Persists,
    Touches,
}

/// One state, or several that lie very near the first, on their way through time.
pub struct Run<'a, const N: usize = 1> {
    dynamics: Dynamics<'a>,
    integrator: Integrator<N>,
}

impl<'a, const N: usize> Run<'a, N> {
    /// Each step's error is at most `tolerance` times the size of the motion about `centre`.
    pub fn new(duty: Duty<'a>, centre: Vector, start: Bundle<N>, tolerance: f64) -> Self {
        Self {
            dynamics: Dynamics::new(duty, centre),
            integrator: Integrator::new(start, tolerance),
        }
    }

    pub fn time(&self) -> f64 {
        self.integrator.time
    }

    pub fn states(&self) -> Bundle<N> {
        self.integrator.states
    }

    pub fn has_touched(&self) -> bool {
        self.dynamics.touches(self.time(), &self.states().column(0).into())
    }

    /// Runs on for `duration` or to contact, and passes on each sample after the present.
    pub fn advance(&mut self, duration: f64, mut visit: impl FnMut(f64, Bundle<N>)) -> Result<()> {
        const ROUNDING: f64 = 1e-6;
        let end = self.time() + duration;
        let mut sample = (self.time() / SAMPLE_INTERVAL + ROUNDING).floor() + 1.0;
        while self.time() < end && !self.has_touched() {
            let step = self.integrator.step(&mut self.dynamics, end)?;
            while sample <= self.time() / SAMPLE_INTERVAL + ROUNDING {
                visit(sample * SAMPLE_INTERVAL, step.at(sample * SAMPLE_INTERVAL));
                sample += 1.0;
            }
        }
        Ok(())
    }
}

impl Run<'_> {
    /// Runs on until the whirl is small or has stopped shrinking.
    ///
    /// Whirl is the part of the motion that does not repeat each revolution.
    pub fn fate(&mut self) -> Result<Fate> {
        self.integrator.tolerance = FATE_TOLERANCE;
        let small = SMALL_WHIRL * self.dynamics.reach();
        let (mut least, mut steady_windows) = (f64::INFINITY, 0);
        for window in 0..MAX_WINDOWS {
            let mut positions = Vec::new();
            let revolutions = if window == 0 { 3 } else { WINDOW };
            self.advance(TAU * revolutions as f64, |_, state| positions.push(state.xy()))?;
            if self.has_touched() {
                return Ok(Fate::Touches);
            }
            let pairs = positions.iter().zip(&positions[SAMPLES_PER_REVOLUTION..]);
            let whirl = pairs.map(|(then, now)| (now - then).norm()).fold(0.0, f64::max);
            if whirl < small {
                return Ok(Fate::Dies);
            }
            if window <= 1 || whirl < 0.999 * least {
                (least, steady_windows) = (whirl, 0);
            } else if steady_windows == 2 {
                return Ok(Fate::Persists);
            } else {
                steady_windows += 1;
            }
        }
        Ok(Fate::Dies)
    }
}
