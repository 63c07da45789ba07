//! Why an iteration stopped.

/// Only `Converged` is success. A caller must pass the other two on, as a flag or an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Termination {
    /// The tolerance was met.
    Converged,
    /// No step was possible, though the tolerance was not met.
    Stalled,
    /// The iterations were used up.
    Limit,
}
