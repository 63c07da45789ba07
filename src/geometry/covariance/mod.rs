//! The covariance of a fitted shape, allowing for noise that is correlated along or across it.
//!
//! Neighbouring points of a real edge or surface err together, and treating them as independent
//! gives standard errors several times too small. No result depends on the order of the points.

mod corners;
mod noise;
mod sandwich;
mod serial;
mod spatial;
