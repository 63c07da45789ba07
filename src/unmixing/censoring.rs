//! Non-detects as left-censored normal values (the Tobit model).
//!
//! A non-detect adds `-ln Phi(u)` to the loss, with the headroom `u = (limit - m) / sd`. That pulls
//! as its expected value below the limit, `m - h sd`, would, where `h = phi(u) / Phi(u)` is the
//! inverse Mills ratio. It carries the share `h (h + u)` of a measurement's information.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};
use std::rc::Rc;

/// Beyond this headroom `h` is negligible, and below the other it has a simple series.
const MOST_HEADROOM: f64 = 7.0;
const LEAST_HEADROOM: f64 = -30.0;
/// Cubics over steps this long give `h` to about 1e-6.
const STEP: f64 = 1.0 / 8.0;

/// `h` between tabulated points. Most peaks of a sample may be non-detects, and `erfc` is slow.
pub struct InverseMills(Vec<(f64, f64)>);

impl InverseMills {
    /// This thread's table: one behind a lock could be left half made by `fork`.
    pub fn shared() -> Rc<Self> {
        thread_local!(static TABLE: Rc<InverseMills> = Rc::new(InverseMills::new()));
        TABLE.with(Rc::clone)
    }

    fn new() -> Self {
        let knot = |index: usize| {
            let headroom = LEAST_HEADROOM + index as f64 * STEP;
            let ratio = exact_ratio(headroom);
            (ratio, -ratio * (ratio + headroom) * STEP)
        };
        Self((0..=((MOST_HEADROOM - LEAST_HEADROOM) / STEP) as usize + 1).map(knot).collect())
    }

    /// The expected standardised residual of a non-detect, `-h`, and its share of information.
    #[inline(always)]
    pub fn censored(&self, headroom: f64) -> (f64, f64) {
        if headroom > MOST_HEADROOM {
            return (0.0, 0.0);
        } else if headroom < LEAST_HEADROOM {
            return (headroom + headroom.recip(), 1.0);
        }
        let place = (headroom - LEAST_HEADROOM) * STEP.recip();
        let index = place as u32;
        let ((from, from_slope), (to, to_slope)) =
            (self.0[index as usize], self.0[index as usize + 1]);
        let (share, rise) = (place - f64::from(index), to - from);
        let bend = (1.0 - share) * (from_slope - rise) - share * (to_slope - rise);
        let ratio = from + share * (rise + (1.0 - share) * bend);
        (-ratio, ratio * (ratio + headroom))
    }
}

fn exact_ratio(headroom: f64) -> f64 {
    FRAC_2_PI.sqrt() * (-0.5 * headroom * headroom).exp() / libm::erfc(-headroom * FRAC_1_SQRT_2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_non_detect_at_its_limit_is_half_normal() {
        let (mean, information) = InverseMills::new().censored(0.0);
        assert!((mean + FRAC_2_PI.sqrt()).abs() < 1e-15 && (information - FRAC_2_PI).abs() < 1e-15);
    }

    #[test]
    fn the_table_follows_the_exact_ratio() {
        let table = InverseMills::new();
        for headroom in (-3100..=800).map(|hundredths| f64::from(hundredths) / 100.0) {
            let tolerance = if headroom < LEAST_HEADROOM { 1e-4 } else { 1e-6 };
            assert!((table.censored(headroom).0 + exact_ratio(headroom)).abs() < tolerance);
        }
    }
}
