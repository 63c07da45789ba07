//! The rotor's steady motion, and the disturbance of it that grows fastest.
//!
//! An unbalanced or lobed rotor runs a synchronous orbit, found by Newton shooting. Floquet's
//! multipliers judge it: the eigenvalues of the map that carries a disturbance through one period.

use std::f64::consts::TAU;

use nalgebra::{Complex, DMatrix, DVector};

use super::modes::{Mode, eigenvalues};
use super::run::{Run, Transition};
use super::running::Running;
use crate::bearing::precision::Precision;
use crate::error::Result;
use crate::solve::ode::State;

/// The error of a step, and the last correction of the orbit as a share of the linear range.
fn tolerances(precision: Precision) -> (f64, f64) {
    if precision == Precision::Rough { (2e-3, 2e-2) } else { (5e-5, 5e-4) }
}

/// What a search for the steady motion found.
pub enum Steady {
    /// It passes through `state` at time zero.
    Orbit {
        state: State,
        mode: Mode,
        /// How far the multipliers are from the unit circle: see [`margin`].
        margin: f64,
    },
    /// The rotor settles on none, and none lies near where it goes.
    Absent,
    Touches,
}

impl Running<'_> {
    /// Looks for the synchronous orbit from `guess`, and then from wherever the rotor goes.
    pub fn synchronous_orbit(&self, guess: Option<State>, precision: Precision) -> Result<Steady> {
        if let Some(orbit) = self.shoot(guess.unwrap_or(self.rest()), precision)? {
            return Ok(orbit);
        }
        let mut run = Run::new(self, self.rest(), tolerances(Precision::Rough).0);
        for revolutions in [2.0, 8.0, 32.0] {
            run.advance(TAU * revolutions, |_, _| ())?;
            if run.has_touched() {
                return Ok(Steady::Touches);
            }
            if let Some(orbit) = self.shoot(run.integrator.state.clone(), precision)? {
                return Ok(orbit);
            }
        }
        Ok(Steady::Absent)
    }

    fn shoot(&self, mut state: State, precision: Precision) -> Result<Option<Steady>> {
        let (range, period) = (self.linear_range(), self.condition.period());
        let (tolerance, near) = tolerances(precision);
        for _ in 0..8 {
            let mut run = Run::new(self, state.clone(), tolerance);
            let Some(path) = run.transitions(period, tolerance.powf(0.25))? else { break };
            let matrix = DMatrix::identity(state.len(), state.len()) - &path[path.len() - 1].1;
            let Some(step) = matrix.lu().solve(&(run.integrator.state - &state)) else { break };
            // Only the journal's move is bounded by the film, and tells how near the orbit is.
            let moved = step.rows(0, 2).norm().hypot(step.rows(state.len() / 2, 2).norm());
            state += step * (0.5 / moved).min(1.0);
            if moved < near * range {
                let multipliers = eigenvalues(path[path.len() - 1].1.clone())?;
                let (mode, margin) = (floquet_mode(&path, &multipliers), margin(&multipliers));
                return Ok(Some(Steady::Orbit { state, mode, margin }));
            }
        }
        Ok(None)
    }
}

/// The size of the guardian map `∏ (1 - μᵢ μⱼ)`, `i ≤ j`, which is zero wherever stability is lost.
///
/// Growth tells nothing of a narrow band of parametric whirl until a pair of multipliers meets on
/// the real axis. This is a polynomial in the monodromy matrix, so it falls towards the band from afar.
fn margin(multipliers: &[Complex<f64>]) -> f64 {
    let pairs = multipliers.iter().enumerate().flat_map(|(at, one)| {
        multipliers[at..].iter().map(move |other| (1.0 - one * other).norm_sqr().sqrt())
    });
    pairs.product::<f64>().clamp(f64::MIN_POSITIVE, 1e100)
}

/// The dominant mode over one period. A multiplier tells its frequency only up to harmonics of
/// the forcing, so the strongest harmonic in the journal's own motion is taken.
fn floquet_mode(path: &[Transition], multipliers: &[Complex<f64>]) -> Mode {
    let (period, monodromy) = &path[path.len() - 1];
    let size = |value: &Complex<f64>| value.re.hypot(value.im);
    let dominant =
        multipliers.iter().copied().max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or_default();
    let growth = size(&dominant).max(f64::MIN_POSITIVE).ln() / period;

    // One step of inverse iteration gives the eigenvector.
    let mut shifted = monodromy.map(Complex::from);
    shifted.set_diagonal(&shifted.diagonal().add_scalar(-dominant * (1.0 + 1e-9)));
    let any = DVector::from_fn(shifted.nrows(), |at, _| Complex::from((1.0 + at as f64).sin()));
    let shape = shifted.lu().solve(&any).unwrap_or(any);
    let journal: Vec<_> =
        path.iter().map(|(_, matrix)| matrix.rows(0, 2).map(Complex::from) * &shape).collect();
    let strength = |frequency: &f64| {
        let part = |at: usize| {
            let (time, span) =
                (path[at].0, path[(at + 1).min(path.len() - 1)].0 - path[at.max(1) - 1].0);
            let (sin, cos) = (frequency * time).sin_cos();
            &journal[at] * (Complex::new(cos, -sin) * span * (-growth * time).exp())
        };
        (1..path.len()).fold(part(0), |sum, at| sum + part(at)).norm()
    };
    let harmonics = [-TAU, 0.0, TAU].map(|turn| (dominant.im.atan2(dominant.re) + turn) / period);
    let strongest = harmonics.into_iter().max_by(|a, b| strength(a).total_cmp(&strength(b)));
    Mode { growth, whirl_ratio: strongest.unwrap_or(0.0).abs() }
}
