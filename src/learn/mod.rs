//! The solvers behind the scikit-learn estimators. Rows are samples throughout.

pub mod classes;
pub mod discriminants;
mod penalty;
pub mod projection;
pub mod regression;
pub mod subspaces;
