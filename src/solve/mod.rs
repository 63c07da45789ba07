//! Solvers that belong to no one field.

pub mod consensus;
pub mod elastic_net;
pub mod irls;
pub mod loss;
pub mod nnls;
pub mod ode;
pub mod order;
pub mod roots;
pub mod simplex;
mod termination;

pub use termination::Termination;
