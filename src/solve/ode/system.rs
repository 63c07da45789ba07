//! What an integrator needs to know of an equation.

use nalgebra::{DMatrix, DVector};

use crate::error::Error;

pub type State = DVector<f64>;

/// Why a step could not be tried.
#[derive(Debug)]
pub enum Refusal {
    /// A stage left the equation's domain, which a shorter step may not.
    Outside,
    Failed(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// The slope, and its derivatives by the state and by the time.
pub struct Linearization {
    pub slope: State,
    pub jacobian: DMatrix<f64>,
    pub drift: State,
}

/// An equation `y' = f(t, y)`.
pub trait System {
    fn slope(&mut self, time: f64, state: &State) -> Result<State, Refusal>;
    fn linearize(&mut self, time: f64, state: &State) -> Result<Linearization, Refusal>;
    /// The size of the motion, to which errors are compared.
    fn size(&self, time: f64, state: &State) -> f64;
    /// The size of a step's error.
    fn norm(&self, error: &State) -> f64 {
        error.norm()
    }
    /// If the state is a list of plane vectors, the rate at which its stiff direction goes round.
    fn spin(&self, state: &State) -> f64;
}

#[cfg(test)]
impl Linearization {
    /// By central differences of the slope.
    pub fn by_differences(system: &mut impl System, time: f64, state: &State, step: f64) -> Self {
        let mut slope = |time, state: &State| system.slope(time, state).unwrap();
        let steps = DMatrix::identity(state.len(), state.len()) * step;
        let column = |by| (slope(time, &(state + by)) - slope(time, &(state - by))) / (2.0 * step);
        Self {
            jacobian: DMatrix::from_columns(&steps.column_iter().map(column).collect::<Vec<_>>()),
            drift: (slope(time + step, state) - slope(time - step, state)) / (2.0 * step),
            slope: slope(time, state),
        }
    }
}
