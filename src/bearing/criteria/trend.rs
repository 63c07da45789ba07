//! The trend of a size, by weighted least squares on its logarithm.

/// The weighted least-squares slope of `(x, y, weight)`.
pub fn slope(points: impl Iterator<Item = (f64, f64, f64)> + Clone) -> f64 {
    let total: f64 = points.clone().map(|(_, _, weight)| weight).sum();
    let middle = points.clone().map(|(x, _, weight)| weight * x).sum::<f64>() / total;
    let (rise, run) = points.fold((0.0, 0.0), |(rise, run), (x, y, weight)| {
        (rise + weight * (x - middle) * y, run + weight * (x - middle).powi(2))
    });
    rise / run
}

/// The weight of a size's logarithm: by its noise, but equal among all that are known to 1%.
pub fn weight(size: f64, noise: f64) -> f64 {
    1.0 / ((noise / size).powi(2) + 1e-4)
}
