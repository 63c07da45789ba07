//! The damped modes of the equations linearised about the equilibrium.
//!
//! Pads, and the journal of a flexible rotor, have no mass. Their coordinates are states all the
//! same, since coefficients reduced at the running speed would misjudge a slower whirl.
//!
//! An idle pad is the exception. It flutters on a film that the least motion ruptures, so its
//! linearisation says nothing of the rotor. It counts as a spring and a damper at its pivot.

use nalgebra::linalg::balancing::balance_parlett_reinsch;
use nalgebra::{Complex, DMatrix};

use super::running::Running;
use crate::bearing::heat::require_cool;
use crate::bearing::limits::{overload, require_speed};
use crate::bearing::rotor::Rotor;
use crate::error::{Error, Result};

/// A disturbance that varies as `exp((growth + i whirl_ratio) τ)`.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub growth: f64,
    pub whirl_ratio: f64,
}

impl Mode {
    pub fn log_decrement(&self) -> f64 {
        -std::f64::consts::TAU * self.growth / self.whirl_ratio
    }
}

impl Rotor {
    /// The modes that swing or grow, least damped first.
    pub fn modes(&self, speed: f64) -> Result<Vec<Mode>> {
        let condition = self.condition(require_speed(speed)?, None);
        let running = Running::alone(condition)?;
        let running = running.ok_or_else(|| overload(self.load(), speed))?;
        require_cool(running.equilibrium.temperature, speed)?;
        let mut modes = running.modes()?;
        // Like pads share a real eigenvalue, which the error of their coefficients can split.
        modes.retain(|mode| mode.log_decrement() < 1e4);
        modes.sort_by(|a, b| a.log_decrement().total_cmp(&b.log_decrement()));
        Ok(modes)
    }
}

impl Running<'_> {
    /// The mode that grows fastest.
    pub fn dominant_mode(&self) -> Result<Mode> {
        self.modes()?.into_iter().max_by(|a, b| a.growth.total_cmp(&b.growth)).ok_or_else(unsolved)
    }

    /// The state is the coordinates `q` and the velocity `v` of the mass: `C q' + m v' = -K q`.
    fn modes(&self) -> Result<Vec<Mode>> {
        let Self { condition, equilibrium, .. } = self;
        let (count, own, massive) =
            (condition.freedoms(), condition.bore.freedoms, condition.massive());
        let (mut stiffness, mut damping) =
            (equilibrium.stiffness.clone(), equilibrium.damping.clone());
        for &tilt in &equilibrium.idle {
            let coupled = stiffness.column(tilt) * stiffness.row(tilt) / stiffness[(tilt, tilt)];
            stiffness -= coupled.map(|entry| if entry.is_finite() { entry } else { 0.0 });
            for matrix in [&mut stiffness, &mut damping] {
                matrix.fill_row(tilt, 0.0);
                matrix.fill_column(tilt, 0.0);
                matrix[(tilt, tilt)] = 1.0;
            }
        }
        // One loaded pad leaves the journal free sideways, which rounding must not turn into growth.
        if !equilibrium.idle.is_empty() {
            (0..2).for_each(|axis| stiffness[(axis, axis)] += 1e-4 * condition.load.norm());
        }
        let [mut of_rates, mut of_state] = [(); 2].map(|()| DMatrix::zeros(count + 2, count + 2));
        of_rates.view_mut((0, 0), (own, own)).copy_from(&damping);
        of_rates.view_mut((massive, count), (2, 2)).fill_diagonal(1.0 / condition.mobility());
        of_rates.view_mut((count, massive), (2, 2)).fill_with_identity();
        let stiffness = stiffness.resize(count, count, 0.0) + condition.shaft();
        of_state.view_mut((0, 0), (count, count)).copy_from(&-stiffness);
        of_state.view_mut((count, count), (2, 2)).fill_with_identity();
        let rates = eigenvalues(of_rates.lu().solve(&of_state).ok_or_else(unsolved)?)?;
        let rates = rates.into_iter().filter(|rate| rate.im >= 0.0);
        Ok(rates.map(|rate| Mode { growth: rate.re, whirl_ratio: rate.im.abs() }).collect())
    }
}

/// By faer's QR iteration. nalgebra's has no exceptional shifts, and stalls on a nearly isotropic rotor.
pub fn eigenvalues(mut matrix: DMatrix<f64>) -> Result<Vec<Complex<f64>>> {
    if !matrix.iter().all(|entry| entry.is_finite()) {
        return Err(unsolved());
    }
    balance_parlett_reinsch(&mut matrix);
    let matrix =
        faer::MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols());
    matrix.eigenvalues().map_err(|_| unsolved())
}

fn unsolved() -> Error {
    Error::undetermined("the rotor's modes could not be computed")
}
