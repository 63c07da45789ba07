//! The rotor's steady motion, and the disturbance of it that grows fastest.
//!
//! A balanced rotor with a round journal rests, and the eigenvalues of its linearised equations
//! decide. Any other runs a synchronous orbit, found by Newton shooting, and Floquet's multipliers
//! decide: the eigenvalues of the map that carries a disturbance through one period.

use std::f64::consts::TAU;

use nalgebra::{Complex, DMatrix, DVector};

use super::dynamics::{jacobian, state_of};
use super::run::Run;
use crate::bearing::equilibrium::Equilibrium;
use crate::bearing::film::Vector;
use crate::bearing::rotor::Condition;
use crate::error::{Error, Result};
use crate::solve::ode::State;

/// Of a step. It was set by hand.
const TOLERANCE: f64 = 2e-5;

/// A disturbance that varies as `exp((growth + i whirl_ratio) τ)`.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub growth: f64,
    pub whirl_ratio: f64,
}

impl Mode {
    /// The least stable mode of the equations linearised about `equilibrium`.
    pub fn linear(condition: &Condition, equilibrium: &Equilibrium) -> Result<Self> {
        let parameter = condition.stability_parameter;
        let rates = eigenvalues(jacobian(
            parameter * equilibrium.stiffness,
            parameter * equilibrium.damping,
        ))?;
        let rate = rates[rates.map(|rate| rate.re).imax()];
        Ok(Self { growth: rate.re, whirl_ratio: rate.im.abs() })
    }

    /// The dominant mode of the map over one `period`. A multiplier tells the frequency only up to
    /// harmonics of the forcing, so the one nearest to `expected` is taken.
    fn floquet(monodromy: DMatrix<f64>, period: f64, expected: f64) -> Result<Self> {
        let multipliers = eigenvalues(monodromy)?;
        let dominant = multipliers[multipliers.map(|value| value.norm_sqr()).imax()];
        let (lowest, forcing) = (dominant.im.atan2(dominant.re).abs() / period, TAU / period);
        let mirrored = forcing - lowest;
        let is_mirrored = (mirrored - expected).abs() < (lowest - expected).abs();
        Ok(Self {
            growth: 0.5 * dominant.norm_sqr().max(f64::MIN_POSITIVE).ln() / period,
            whirl_ratio: if is_mirrored { mirrored } else { lowest },
        })
    }
}

fn eigenvalues(matrix: DMatrix<f64>) -> Result<DVector<Complex<f64>>> {
    // The QR iteration can stall on a matrix that its transpose does not.
    let schur = [matrix.clone(), matrix.transpose()]
        .into_iter()
        .find_map(|m| m.try_schur(f64::EPSILON, 500));
    let eigenvalues = schur.map(|schur| schur.complex_eigenvalues());
    eigenvalues.ok_or_else(|| Error::undetermined("the rotor's modes could not be computed"))
}

/// What a search for the synchronous orbit found.
pub enum Steady {
    /// It passes through `state` at time zero.
    Orbit {
        state: State,
        mode: Mode,
    },
    /// The rotor settles on none, and none lies near where it goes.
    Absent,
    Touches,
}

impl Steady {
    pub fn mode(&self) -> Option<Mode> {
        if let Self::Orbit { mode, .. } = self { Some(*mode) } else { None }
    }

    /// Looks for the synchronous orbit from `guess`, and then from wherever the rotor goes.
    pub fn find(
        condition: Condition,
        equilibrium: &Equilibrium,
        guess: Option<State>,
    ) -> Result<Self> {
        let rest = state_of(equilibrium.position, Vector::zeros());
        if let Some(orbit) = Self::shoot(condition, equilibrium, guess.unwrap_or(rest.clone()))? {
            return Ok(orbit);
        }
        let mut run = Run::new(condition, equilibrium.position, rest, TOLERANCE);
        for revolutions in [2.0, 8.0, 32.0, 64.0] {
            run.advance(TAU * revolutions, |_, _| ())?;
            if run.has_touched() {
                return Ok(Self::Touches);
            }
            if let Some(orbit) = Self::shoot(condition, equilibrium, run.integrator.state.clone())?
            {
                return Ok(orbit);
            }
        }
        Ok(Self::Absent)
    }

    fn shoot(
        condition: Condition,
        equilibrium: &Equilibrium,
        mut state: State,
    ) -> Result<Option<Self>> {
        let (range, period) = (condition.linear_range(equilibrium.position), condition.period());
        for _ in 0..8 {
            let mut run = Run::new(condition, equilibrium.position, state.clone(), TOLERANCE);
            let Some(monodromy) = run.transition(period)? else { break };
            let matrix = DMatrix::identity(state.len(), state.len()) - &monodromy;
            let Some(step) = matrix.lu().solve(&(run.integrator.state - &state)) else { break };
            state += step.cap_magnitude(0.5);
            if step.norm() < 2e-4 * range {
                let expected = Mode::linear(&condition, equilibrium)?.whirl_ratio;
                return Ok(Some(Self::Orbit {
                    state,
                    mode: Mode::floquet(monodromy, period, expected)?,
                }));
            }
        }
        Ok(None)
    }
}
