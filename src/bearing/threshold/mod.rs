//! The speeds at which whirl starts, and at which it dies out.

mod disturbance;
mod onset;
mod run_down;
mod run_up;

pub use disturbance::Criterion;
pub use onset::{Method, Threshold};
