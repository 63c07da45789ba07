//! Two measures of whether a whirl grows, for simulated or measured traces at even intervals.
//!
//! Both take a rough `period`, in samples, which says what oscillation is meant.

mod decrement;
mod trend;
mod width;

pub use decrement::{Decrement, log_decrement};
pub use width::{Band, orbit_width};
