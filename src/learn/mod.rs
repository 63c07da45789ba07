//! The solvers behind the scikit-learn estimators. Rows are samples throughout.

pub mod discriminants;
pub mod regression;
pub mod subspaces;
