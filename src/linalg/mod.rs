//! Linear algebra.
//!
//! [`dense`], [`sparse`], [`vector`] and [`lanes`] hold the kernels. [`centered`] presents samples
//! of either kind as one [`operator::Operator`], which [`spectrum`] whitens and [`ridge`] solves.

pub mod centered;
pub mod conjugate_gradients;
pub mod dct;
pub mod dense;
pub mod lanes;
pub mod least_squares;
pub mod lines;
pub mod operator;
pub mod projection;
pub mod ridge;
pub mod sparse;
pub mod spectrum;
pub mod vector;
