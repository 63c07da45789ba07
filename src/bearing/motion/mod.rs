//! The rotor in time: orbits, and the growth of a disturbance to its steady motion.

mod dynamics;
mod orbit;
mod outcome;
mod run;
mod steady;

pub(super) use dynamics::state_of;
pub use orbit::Orbit;
pub use outcome::Outcome;
pub(super) use run::{Run, SAMPLES_PER_REVOLUTION};
pub(super) use steady::{Mode, Steady};
