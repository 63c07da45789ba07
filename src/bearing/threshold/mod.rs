//! The speeds at which whirl starts, and at which it dies out.

mod disturbance;
mod forced;
mod onset;
mod run_down;
mod run_up;
mod search;

pub use disturbance::Criterion;
pub use onset::{Method, Threshold};
