//! Solvers that belong to no one field.

pub mod elastic_net;
pub mod least_squares;
pub mod nnls;
pub mod roots;
