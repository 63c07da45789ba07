//! Step-size control, and automatic switching between the explicit and the implicit formula.
//!
//! The controller's factors are the textbook's; the limits that switch were set by hand.

use super::formulas::{Step, explicit, implicit};
use super::system::{Refusal, State, System};
use crate::error::{Error, Result};
use crate::runtime::checkpoint;

/// Time is scaled so that no step this long passes over a feature unseen.
const LONGEST_STEP: f64 = 1.0;
/// An explicit step this stiff is near its limit of stability, 3.3.
const EXPLICIT_LIMIT: f64 = 2.5;
/// An explicit step this short is taken for stiff, since a chattering solution can hide that.
const SHORT_STEP: f64 = 1e-3;
/// An implicit step costs about two explicit ones, so it must be this stiff to pay.
const IMPLICIT_LIMIT: f64 = 6.0;
/// Steps that must suit the other formula before it takes over.
const PATIENCE: u32 = 8;
/// Attempts in one unit of time that show the motion to be beyond resolving.
const MAX_ATTEMPTS: u32 = 100_000;

pub struct Integrator {
    pub time: f64,
    pub state: State,
    /// The error allowed in a step, as a share of the motion's size.
    pub tolerance: f64,
    slope: Option<State>,
    length: f64,
    is_stiff: bool,
    /// Twice the steps that suited the other formula, less those that did not.
    misfit: u32,
    /// Grows each time that implicit steps fail to pay.
    patience: u32,
    attempts: u32,
}

impl Integrator {
    /// Starts at time zero, with implicit steps if the system is known to be stiff.
    pub fn new(state: State, tolerance: f64, is_stiff: bool) -> Self {
        Self {
            time: 0.0,
            state,
            tolerance,
            slope: None,
            length: 0.1,
            is_stiff,
            misfit: 0,
            patience: PATIENCE,
            attempts: 0,
        }
    }

    /// Starts again at time zero.
    pub fn restart(&mut self, state: State) {
        *self = Self::new(state, self.tolerance, self.is_stiff);
    }

    /// Takes one accepted step, which ends no later than `end`.
    pub fn step(&mut self, system: &mut impl System, end: f64) -> Result<Step> {
        let allowed = self.tolerance * system.size(self.time, &self.state);
        let mut most_growth = 5.0;
        loop {
            checkpoint()?;
            self.attempts += 1;
            if self.attempts > MAX_ATTEMPTS {
                return Err(Error::undetermined("the motion is too abrupt to be followed"));
            }
            let length = self.length.min(end - self.time);
            match self.attempt(system, length) {
                Ok(mut step) => {
                    let error = (step.error / allowed).min(f64::INFINITY); // Never NaN.
                    let order = if self.is_stiff { 4.0 } else { 5.0 };
                    let growth = (0.9 * error.powf(-1.0 / order)).clamp(0.2, most_growth);
                    if error > 1.0 || length == self.length {
                        self.length = (length * growth).min(LONGEST_STEP);
                    }
                    if error <= 1.0 {
                        self.accept(&mut step, end);
                        return Ok(step);
                    }
                }
                Err(Refusal::Outside) => self.length = 0.25 * length,
                Err(Refusal::Failed(error)) => return Err(error),
            }
            most_growth = 1.0;
        }
    }

    fn attempt(&mut self, system: &mut impl System, length: f64) -> Result<Step, Refusal> {
        if self.is_stiff {
            return implicit(system, self.time, &self.state, length);
        }
        let slope = match &self.slope {
            Some(slope) => slope,
            None => self.slope.insert(system.slope(self.time, &self.state)?),
        };
        explicit(system, self.time, &self.state, slope.clone(), length)
    }

    fn accept(&mut self, step: &mut Step, end: f64) {
        self.time = if step.length < end - step.time { step.time + step.length } else { end };
        step.interpolate(self.time, &mut self.state);
        self.slope = step.end_slope.take();
        if self.time.floor() > step.time.floor() {
            self.attempts = 0;
        }
        let (is_ill_suited, patience) = match self.is_stiff {
            true => (step.stiffness < IMPLICIT_LIMIT, PATIENCE),
            false => (step.stiffness > EXPLICIT_LIMIT || step.length < SHORT_STEP, self.patience),
        };
        self.misfit = if is_ill_suited { self.misfit + 2 } else { self.misfit.saturating_sub(1) };
        if self.misfit >= 2 * patience {
            if self.is_stiff {
                self.patience = (2 * self.patience).min(64 * PATIENCE);
            }
            (self.is_stiff, self.misfit) = (!self.is_stiff, 0);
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
            let (mut integrator, mut steps) = (Integrator::new(solution(0.0), 1e-6, false), 0);
            while integrator.time < 20.0 {
                integrator.step(&mut Attracted(rate), 20.0).unwrap();
                steps += 1;
            }
            let error = (integrator.state - solution(20.0)).norm();
            assert!(error < 2e-5 && steps < 1000, "{rate}: {error} in {steps} steps");
        }
    }
}
