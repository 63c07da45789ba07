//! The penalties that `alpha="auto"` stands for.

use ndarray::{Array1, ArrayView2};

use super::grid::Grid;
use crate::linalg::spectrum::Spectrum;

/// A penalty that damps the weaker half of the spectrum, whatever the units and the resolution.
pub fn median_alpha(spectrum: &Spectrum) -> f64 {
    /// Set on face images at several resolutions.
    const SHARE: f64 = 0.3;
    let square = |index: usize| spectrum.values.get(index).map_or(0.0, |value| value * value);
    SHARE * (square(spectrum.rank() / 2) + square(spectrum.rank().saturating_sub(1) / 2)) / 2.0
}

/// The penalty that halves the power at the frequency below which most of the variance lies.
pub fn cutoff_alpha(coefficients: ArrayView2<f64>, grid: &Grid) -> f64 {
    /// A convention; it was not tuned.
    const SHARE_BELOW: f64 = 0.8;
    let mut powers = Array1::<f64>::zeros(coefficients.ncols());
    for row in coefficients.outer_iter() {
        powers.zip_mut_with(&row, |power, value| *power += value * value);
    }
    let mut bands: Vec<_> = grid.laplacian.iter().zip(powers).skip(1).collect();
    bands.sort_by(|a, b| a.0.total_cmp(b.0));
    let mut remaining = SHARE_BELOW * bands.iter().map(|band| band.1).sum::<f64>();
    let cutoff = bands.iter().find(|(_, power)| {
        remaining -= power;
        remaining <= 0.0
    });
    cutoff.map_or(0.0, |(curvature, _)| curvature.powi(-2))
}
