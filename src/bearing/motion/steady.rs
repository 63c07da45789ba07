//! The rotor's steady motion, and the disturbance of it that grows fastest.
//!
//! A balanced rotor with a round journal rests, and the eigenvalues of its linearised equations
//! decide. Any other runs a synchronous orbit, found by Newton shooting, and Floquet's multipliers
//! decide: the eigenvalues of the map that carries a disturbance through one period.

use std::f64::consts::TAU;

use nalgebra::{Complex, Matrix4, Vector4};

use super::run::{Run, state_of};
use super::{Bundle, State};
use crate::bearing::Vector;
use crate::bearing::equilibrium::{DIFFERENCE_STEP, Equilibrium};
use crate::bearing::rotor::Duty;
use crate::error::{Error, Result};

const TOLERANCE: f64 = 2e-5;

/// A disturbance that varies as `exp((growth + i whirl_ratio) τ)`.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub growth: f64,
    pub whirl_ratio: f64,
}

impl Mode {
    /// The least stable mode of the equations linearised about `equilibrium`.
    pub fn linear(duty: &Duty, equilibrium: &Equilibrium) -> Result<Self> {
        let stiffness = -duty.stability_parameter * equilibrium.stiffness;
        let damping = -duty.stability_parameter * equilibrium.damping;
        let mut system = Matrix4::zeros();
        system.fixed_view_mut::<2, 2>(0, 2).fill_with_identity();
        system.fixed_view_mut::<2, 2>(2, 0).copy_from(&stiffness);
        system.fixed_view_mut::<2, 2>(2, 2).copy_from(&damping);
        let rates = eigenvalues(system)?;
        let rate = rates[rates.map(|rate| rate.re).imax()];
        Ok(Self { growth: rate.re, whirl_ratio: rate.im.abs() })
    }

    /// The dominant mode of the map over one `period`. A multiplier tells the frequency only up to
    /// harmonics of the forcing, so the one nearest to `expected` is taken.
    fn floquet(monodromy: Matrix4<f64>, period: f64, expected: f64) -> Result<Self> {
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

fn eigenvalues(matrix: Matrix4<f64>) -> Result<Vector4<Complex<f64>>> {
    // The QR iteration can stall on a matrix that its transpose does not.
    let schur =
        [matrix, matrix.transpose()].into_iter().find_map(|m| m.try_schur(f64::EPSILON, 500));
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
    /// Looks for the synchronous orbit from `guess`, and then from wherever the rotor goes.
    pub fn find(duty: Duty, equilibrium: &Equilibrium, guess: Option<State>) -> Result<Self> {
        let rest = state_of(equilibrium.position, Vector::zeros());
        if let Some(orbit) = Self::shoot(duty, equilibrium, guess.unwrap_or(rest))? {
            return Ok(orbit);
        }
        let mut run = Run::new(duty, equilibrium.position, rest, TOLERANCE);
        for revolutions in [2.0, 8.0, 32.0, 64.0] {
            run.advance(TAU * revolutions, |_, _| ())?;
            if run.has_touched() {
                return Ok(Self::Touches);
            }
            if let Some(orbit) = Self::shoot(duty, equilibrium, run.states())? {
                return Ok(orbit);
            }
        }
        Ok(Self::Absent)
    }

    fn shoot(duty: Duty, equilibrium: &Equilibrium, mut state: State) -> Result<Option<Self>> {
        let reach = duty.reach(equilibrium.position);
        let (nudge, period) = (DIFFERENCE_STEP * reach, duty.period());
        for _ in 0..8 {
            let nudged = |axis, member| state[axis] + if member == axis + 1 { nudge } else { 0.0 };
            let mut run =
                Run::new(duty, equilibrium.position, Bundle::<5>::from_fn(nudged), TOLERANCE);
            run.advance(period, |_, _| ())?;
            if run.has_touched() {
                return Ok(None);
            }
            let ends = run.states();
            let monodromy = Matrix4::from_fn(|axis, member| {
                (ends[(axis, member + 1)] - ends[(axis, 0)]) / nudge
            });
            let miss = ends.column(0) - state;
            let Some(step) = (Matrix4::identity() - monodromy).lu().solve(&miss) else { break };
            state += step.cap_magnitude(0.5);
            if step.norm() < 2e-4 * reach {
                let expected = Mode::linear(&duty, equilibrium)?.whirl_ratio;
                return Ok(Some(Self::Orbit {
                    state,
                    mode: Mode::floquet(monodromy, period, expected)?,
                }));
            }
        }
        Ok(None)
    }
}
