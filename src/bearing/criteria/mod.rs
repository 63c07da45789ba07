//! Two measures of whether a whirl grows, for simulated or measured traces at even intervals.
//!
//! Both take a rough `period`, in samples, which says what oscillation is meant.

mod decrement;
mod width;

pub use decrement::{Decrement, log_decrement};
pub use width::{Band, orbit_width};

/// The weighted least-squares slope of `(x, y, weight)`.
fn slope(points: impl Iterator<Item = (f64, f64, f64)> + Clone) -> f64 {
    let total: f64 = points.clone().map(|(_, _, weight)| weight).sum();
    let middle = points.clone().map(|(x, _, weight)| weight * x).sum::<f64>() / total;
    let (rise, run) = points.fold((0.0, 0.0), |(rise, run), (x, y, weight)| {
        (rise + weight * (x - middle) * y, run + weight * (x - middle).powi(2))
    });
    rise / run
}

/// The weight of a size's logarithm: by its noise, but equal among all that are known to 1%.
fn weight(size: f64, noise: f64) -> f64 {
    1.0 / ((noise / size).powi(2) + 1e-4)
}
