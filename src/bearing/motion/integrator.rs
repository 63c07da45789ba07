//! Error control, and the choice between the explicit and the implicit formula.
//!
//! Near the threshold a rotor is a mild oscillator. At low speed or on a thin film, the squeeze of
//! the oil damps it thousands of times faster than it turns, and only implicit steps stay long.

use super::Bundle;
use super::formulas::{Refusal, Step, System, explicit, implicit};
use crate::error::{Error, Result};
use crate::runtime::checkpoint;

/// No step passes over much of a revolution unseen.
const LONGEST_STEP: f64 = 1.0;
/// An explicit step this stiff is limited by stability, not by accuracy.
const EXPLICIT_LIMIT: f64 = 2.5;
/// An implicit step costs two explicit ones, so it must be this stiff to pay.
const IMPLICIT_LIMIT: f64 = 6.0;
/// Steps that must speak for the other formula before it takes over.
const PATIENCE: u32 = 8;
/// Attempts in one unit of time that show the motion to be beyond resolving.
const MAX_ATTEMPTS: u32 = 100_000;

pub struct Integrator<const N: usize> {
    pub time: f64,
    pub states: Bundle<N>,
    /// The error allowed in a step, as a share of the motion's size.
    pub tolerance: f64,
    slope: Option<Bundle<N>>,
    length: f64,
    is_stiff: bool,
    votes: u32,
    /// Grows each time that implicit steps fail to pay.
    patience: u32,
    attempts: u32,
}

impl<const N: usize> Integrator<N> {
    /// Starts at time zero.
    pub fn new(states: Bundle<N>, tolerance: f64) -> Self {
        Self {
            time: 0.0,
            states,
            tolerance,
            slope: None,
            length: 0.1,
            is_stiff: false,
            votes: 0,
            patience: PATIENCE,
            attempts: 0,
        }
    }

    /// Takes one accepted step, which ends no later than `end`.
    pub fn step(&mut self, system: &mut impl System, end: f64) -> Result<Step<N>> {
        let mut allowed = [0.0; N];
        for (allowed, state) in allowed.iter_mut().zip(self.states.column_iter()) {
            *allowed = self.tolerance * system.size(self.time, &state.into());
        }
        let mut most_growth = 5.0;
        loop {
            checkpoint()?;
            self.attempts += 1;
            if self.attempts > MAX_ATTEMPTS {
                return Err(Error::undetermined("the rotor moves too abruptly to be followed"));
            }
            let length = self.length.min(end - self.time);
            match self.attempt(system, length) {
                Ok(step) => {
                    let errors = step.error.column_iter().zip(allowed);
                    let error: f64 = errors.map(|(error, allowed)| error.norm() / allowed).sum();
                    let error = if error.is_nan() { f64::INFINITY } else { error / N as f64 };
                    let order = if self.is_stiff { 4.0 } else { 5.0 };
                    let growth = (0.9 * error.powf(-1.0 / order)).clamp(0.2, most_growth);
                    if error > 1.0 || length == self.length {
                        self.length = (length * growth).min(LONGEST_STEP);
                    }
                    if error <= 1.0 {
                        self.accept(&step, end);
                        return Ok(step);
                    }
                }
                Err(Refusal::Outside) => self.length = 0.25 * length,
                Err(Refusal::Failed(error)) => return Err(error),
            }
            most_growth = 1.0;
        }
    }

    fn attempt(&mut self, system: &mut impl System, length: f64) -> Result<Step<N>, Refusal> {
        if self.is_stiff {
            return implicit(system, self.time, self.states, length);
        }
        let slope = match self.slope {
            Some(slope) => slope,
            None => *self.slope.insert(system.slopes(self.time, &self.states)?),
        };
        explicit(system, self.time, self.states, slope, length)
    }

    fn accept(&mut self, step: &Step<N>, end: f64) {
        self.time = if step.length < end - step.time { step.time + step.length } else { end };
        (self.states, self.slope) = (step.end(), step.end_slope);
        if self.time.floor() > step.time.floor() {
            self.attempts = 0;
        }
        let (is_ill_suited, patience) = match self.is_stiff {
            true => (step.stiffness < IMPLICIT_LIMIT, PATIENCE),
            false => (step.stiffness > EXPLICIT_LIMIT, self.patience),
        };
        self.votes = if is_ill_suited { self.votes + 2 } else { self.votes.saturating_sub(1) };
        if self.votes >= 2 * patience {
            if self.is_stiff {
                self.patience = (2 * self.patience).min(64 * PATIENCE);
            }
            (self.is_stiff, self.votes) = (!self.is_stiff, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::formulas::tests::{Attracted, solution};
    use super::*;

    #[test]
    fn stiffness_costs_neither_accuracy_nor_many_steps() {
        for rate in [1.0, 1e3, 1e9] {
            let (mut integrator, mut steps) = (Integrator::new(solution(0.0), 1e-6), 0);
            while integrator.time < 20.0 {
                integrator.step(&mut Attracted(rate), 20.0).unwrap();
                steps += 1;
            }
            let error = (integrator.states - solution(20.0)).norm();
            assert!(error < 2e-5 && steps < 1000, "{rate}: {error} in {steps} steps");
        }
    }
}
