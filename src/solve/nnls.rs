//! Non-negative least squares.
