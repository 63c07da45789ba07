//! Linear discriminants.
//!
//! All but the one that learns from pairs are a regression of the class indicators on the
//! centred samples, followed by a small step of their own.

pub mod cross_validation;
pub mod decision;
pub mod fisher;
pub mod lasso;
pub mod least_squares;
mod left_out;
pub mod side_information;
pub mod thresholds;
pub mod uncorrelated;
pub mod wide_folds;
