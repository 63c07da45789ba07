//! The rotor in time: orbits, and the growth of a disturbance to its steady motion.

mod dynamics;
mod formulas;
mod integrator;
mod orbit;
mod run;
mod steady;

pub use orbit::{Orbit, Outcome};
pub(super) use run::{FATE_TOLERANCE, Fate, Run, SAMPLES_PER_REVOLUTION, state_of};
pub(super) use steady::{Mode, Steady};

/// The journal's position, and then its velocity.
pub(super) type State = nalgebra::Vector4<f64>;

/// States that take the same steps, so that their differences are free of step-size noise. All
/// but the first must lie very near it.
type Bundle<const N: usize> = nalgebra::SMatrix<f64, 4, N>;
