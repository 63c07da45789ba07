//! Shapes that are a minority of the points, found by sequential RANSAC without a threshold.
//!
//! Hypotheses come from localised sampling, and are scored at every band width at once. The best
//! are refined (LO-RANSAC), take their noise level from a mixture model, and must pass an
//! a-contrario test. A shape's inliers are then set aside, and the search goes on among the rest.

mod bands;
mod candidates;
mod found;
mod mixture;
mod sample;
mod sequential;
mod verify;

pub use mixture::settle;
pub use sample::thinned;
pub use sequential::{Wanted, best_shape, find_shapes};
