//! Linear regression, `y = intercept + X coefficients + noise`: constrained, and robust.

pub mod linear;
pub mod ridge;
pub mod robust;
