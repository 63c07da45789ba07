//! The penalties that `alpha="auto"` stands for.

use ndarray::{Array1, Array2, ArrayView2};

use super::Grid;
use crate::linalg::spectrum::Spectrum;

/// A penalty that damps the weaker half of the spectrum, whatever the units and the resolution.
pub fn median_alpha(spectrum: &Spectrum) -> f64 {
    const SHARE: f64 = 0.3;
    let square = |index: usize| spectrum.values.get(index).map_or(0.0, |value| value * value);
    SHARE * (square(spectrum.rank() / 2) + square(spectrum.rank().saturating_sub(1) / 2)) / 2.0
}

/// The penalty of greatest restricted likelihood, when it is read as a Gaussian prior.
///
/// The target has these `coordinates` in the spectrum, and this sum of `squares` in all, over so
/// many degrees of `freedom`.
pub fn likeliest_alpha(
    spectrum: &Spectrum,
    coordinates: &Array2<f64>,
    squares: f64,
    freedom: usize,
) -> f64 {
    const STEPS_PER_DECADE: f64 = 10.0;
    let powers = spectrum.values.pow2();
    let (Some(largest), Some(smallest)) = (powers.first(), powers.last()) else { return 0.0 };
    let beyond = (squares - coordinates.pow2().sum()).max(0.0) * f64::from(freedom > powers.len());
    let deviance = |alpha: f64| {
        let terms = powers.iter().zip(coordinates).take(freedom);
        let (misfit, volume) = terms.fold((beyond, 0.0), |(misfit, volume), (power, along)| {
            (misfit + along * along * (alpha / (power + alpha)), volume + (power / alpha).ln_1p())
        });
        freedom as f64 * (misfit / squares).ln() + volume
    };
    let (low, high) = (smallest.log10() - 8.0, largest.log10() + 3.0);
    let candidates = Array1::logspace(10.0, low, high, ((high - low) * STEPS_PER_DECADE) as usize);
    let scored = candidates.into_iter().map(|alpha| (deviance(alpha), alpha));
    scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, alpha)| alpha)
}

/// The penalty that halves the power at the frequency below which most of the variance lies.
pub fn cutoff_alpha(coefficients: ArrayView2<f64>, grid: &Grid) -> f64 {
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
