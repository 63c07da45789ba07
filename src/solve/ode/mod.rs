//! Ordinary differential equations of any size, stiff or not, with the error under control.
//!
//! The formulas are those of Hairer and Wanner, *Solving Ordinary Differential Equations*.

mod formulas;
mod integrator;
mod system;
mod variational;

pub use formulas::Step;
pub use integrator::Integrator;
pub use system::{Linearization, Refusal, State, System};
pub use variational::transition;
