//! The rotor in time: orbits, and the growth of a disturbance to its steady motion.

mod dynamics;
mod modes;
mod orbit;
mod outcome;
mod run;
mod running;
mod steady;

pub use modes::Mode;
pub use orbit::Orbit;
pub use outcome::Outcome;
pub(super) use run::{Run, SAMPLES_PER_REVOLUTION};
pub(super) use running::Running;
pub(super) use steady::Steady;
