//! The numerical core of the `leastwise` Python package.
//!
//! Imports run one way, from the top of this table to the bottom.
//!
//! | Layer | Modules | Job |
//! |---|---|---|
//! | Bindings | `bindings` | The only code that knows of Python |
//! | Wings | [`geometry`], [`inspection`], [`learn`], [`unmixing`], [`bearing`] | One field each |
//! | Files | [`files`] | Images, tables and workbooks, from their bytes |
//! | Solvers | [`solve`] | Reweighting, least squares and roots, free of any field |
//! | Linear algebra | [`linalg`] | Dense and sparse matrices, transforms |
//! | Runtime | [`runtime`], [`error`] | Threads, cancellation, vector instructions, failure |

// For `runtime::memory` alone. `.cargo/config.toml` allows it on a stable compiler.
#![feature(alloc_error_hook)]

pub mod bearing;
mod bindings;
pub mod error;
pub mod files;
pub mod geometry;
pub mod inspection;
pub mod learn;
pub mod linalg;
pub mod runtime;
pub mod solve;
pub mod unmixing;

pub use error::{Error, Result};
