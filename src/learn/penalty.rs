//! The choice of a ridge penalty `k` from a spectrum: squared singular values, largest first.

use ndarray::ArrayView1;

use crate::error::Result;
use crate::solve::roots::minimize;

/// The search runs this many times beyond the spectrum on either side, where `k` changes five
/// digits of nothing.
const MARGIN: f64 = 1e5;
/// This share of the least squared singular value stands for no penalty.
pub const NEGLIGIBLE: f64 = 1e-12;
/// In `ln k`. A direction's share `s^2 / (s^2 + k)` takes about six such steps to fall.
const STEP: f64 = 0.7;

/// The penalty with the least score, or the strongest of equals. `scores` takes many at once.
pub fn least_scoring(
    strengths: ArrayView1<f64>,
    scores: impl Fn(&[f64]) -> Result<Vec<f64>>,
) -> Result<f64> {
    let (Some(strongest), Some(weakest)) = (strengths.first(), strengths.last()) else {
        return Ok(1.0);
    };
    let (top, bottom) = (strongest * MARGIN, weakest / MARGIN);
    let penalty = |fall: f64| top * (-fall).exp();
    let by_fall = |falls: &[f64]| scores(&Vec::from_iter(falls.iter().copied().map(penalty)));
    let span = (top / bottom).ln();
    let fall = minimize(by_fall, span, STEP)?;
    Ok(if fall < span { penalty(fall) } else { weakest * NEGLIGIBLE })
}

/// The penalty of greatest restricted likelihood (REML), when it is read as a Gaussian prior.
///
/// The target has these `coordinates` along the singular directions, this sum of squares `outside`
/// them, and so many degrees of `freedom` in all.
pub fn likeliest(
    strengths: ArrayView1<f64>,
    coordinates: ArrayView1<f64>,
    outside: f64,
    freedom: usize,
) -> Result<f64> {
    let outside = if freedom > strengths.len() { outside } else { 0.0 };
    // The likelihood to the power of -2 / freedom, but for a factor.
    let score = |&penalty: &f64| {
        let (mut misfit, mut log_volume) = (outside, 0.0);
        for (strength, coordinate) in strengths.iter().zip(coordinates) {
            misfit += coordinate * coordinate * (penalty / (strength + penalty));
            log_volume += (strength / penalty).ln_1p();
        }
        misfit * (log_volume / freedom as f64).exp()
    };
    least_scoring(strengths, |penalties| Ok(penalties.iter().map(score).collect()))
}
