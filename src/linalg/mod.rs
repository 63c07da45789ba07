//! Linear algebra.

pub mod dense;
