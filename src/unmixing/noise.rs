//! The noise of a peak, and what a non-detect says.
//!
//! A peak that is fitted as `m` has the variance `cv^2 (m^2 + (0.02 max m)^2) + (limit / 3)^2`.
//! A non-detect adds `-ln Phi(u)` to the loss, with `u = (limit - m) / sd`. That pulls as its
//! expected value below the limit, `m - h sd`, would, where `h = phi(u) / Phi(u)`; and it carries
//! the share `h (h + u)` of a measurement's information.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

/// Peaks below this share of the largest are no more precise than one of that size.
pub const FLOOR_SHARE: f64 = 0.02;
/// The least relative scatter, `cv`, that any sample is credited with.
pub const MIN_SCATTER: f64 = 0.01;
/// A detection limit is this many deviations of a blank.
pub const LIMIT_DEVIATIONS: f64 = 3.0;

/// The expected standardised residual of a non-detect, `-h`, and its share of information.
pub fn censored(headroom: f64) -> (f64, f64) {
    /// Beyond these, `h` is negligible; and `Phi` would underflow, but `h` has a simple limit.
    const FAR_BELOW_LIMIT: f64 = 7.0;
    const FAR_ABOVE_LIMIT: f64 = -30.0;
    if headroom > FAR_BELOW_LIMIT {
        return (0.0, 0.0);
    } else if headroom < FAR_ABOVE_LIMIT {
        return (headroom + headroom.recip(), 1.0);
    }
    let hazard = FRAC_2_PI.sqrt() * (-0.5 * headroom * headroom).exp()
        / libm::erfc(-headroom * FRAC_1_SQRT_2);
    (-hazard, hazard * (hazard + headroom))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_non_detect_at_its_limit_is_half_normal() {
        let (mean, information) = censored(0.0);
        assert!((mean + FRAC_2_PI.sqrt()).abs() < 1e-15 && (information - FRAC_2_PI).abs() < 1e-15);
        assert!((censored(-29.999).0 - censored(-30.001).0).abs() < 0.003);
    }
}
