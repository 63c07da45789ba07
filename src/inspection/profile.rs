//! Edges in a one-dimensional profile: the peaks of its smoothed slope.
//!
//! The slope of a blurred step is a Gaussian, whose logarithm is a parabola. A parabola through the
//! logarithms of a peak and its neighbours therefore finds the step without bias, and its width too.

use crate::error::{Result, choose};
use crate::runtime::simd::*;

/// A peak whose slope stays above this share on both sides is shading, not an edge.
const SHADING: f64 = 0.7;
/// A flank ends where it has fallen to this share of its peak.
const FOOT: f64 = 0.002;

/// Which edges count, going outward or along a line's normal.
#[derive(Clone, Copy, PartialEq)]
pub enum Polarity {
    Any,
    DarkToLight,
    LightToDark,
}

/// Which of a caliper's edges is taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Select {
    Strongest,
    First,
    Last,
}

impl Polarity {
    pub fn from_name(name: &str) -> Result<Self> {
        let choices = [
            ("any", Self::Any),
            ("dark_to_light", Self::DarkToLight),
            ("light_to_dark", Self::LightToDark),
        ];
        choose("polarity", name, &choices)
    }

    #[inline]
    pub(super) fn admits(self, contrast: f64) -> bool {
        self == Self::Any || (self == Self::DarkToLight) == (contrast > 0.0)
    }
}

impl Select {
    /// Whether a new edge replaces the one chosen so far, given whether it lies further on.
    #[inline]
    pub(super) fn prefers(self, steepness: f64, chosen_steepness: f64, is_further: bool) -> bool {
        match self {
            Self::Strongest => steepness > chosen_steepness,
            Self::First => !is_further,
            Self::Last => is_further,
        }
    }

    pub fn from_name(name: &str) -> Result<Self> {
        choose(
            "select",
            name,
            &[("strongest", Self::Strongest), ("first", Self::First), ("last", Self::Last)],
        )
    }
}

/// The central difference of a Gaussian.
#[derive(Clone)]
pub struct Kernel {
    /// The weights of p[i + k] - p[i - k], from k = 1.
    taps: Vec<f64>,
    /// What it adds to the variance of a peak.
    pub variance: f64,
}

impl Kernel {
    pub fn new(deviation: f64) -> Self {
        let reach = (3.5 * deviation) as usize + 1;
        let gaussian =
            |k: usize| if k == 0 { 1.0 } else { (-0.5 * (k as f64 / deviation).powi(2)).exp() };
        let mut taps: Vec<f64> = (1..=reach).map(|k| gaussian(k - 1) - gaussian(k + 1)).collect();
        let moment = |power| {
            taps.iter().zip(1..).map(|(tap, k)| 2.0 * tap * f64::from(k).powi(power)).sum::<f64>()
        };
        let (gain, variance) = (moment(1), moment(3) / moment(1) / 3.0);
        taps.iter_mut().for_each(|tap| *tap /= gain);
        Self { taps, variance }
    }

    /// The samples that it needs on each side.
    pub fn reach(&self) -> usize {
        self.taps.len()
    }

    /// The deviation of the slope of white noise of unit deviation.
    pub fn noise_gain(&self) -> f64 {
        self.taps.iter().map(|tap| 2.0 * tap * tap).sum::<f64>().sqrt()
    }

    /// Writes `factor` times the slope at `profile[reach + i]` to each `slopes[i]`, which is padded.
    #[inline(always)]
    pub fn differentiate<S: Simd>(
        &self,
        simd: S,
        profile: &[f64],
        factor: f64,
        slopes: &mut [f64],
    ) {
        let reach = self.reach();
        for (block, slopes) in blocks_mut(slopes).iter_mut().enumerate() {
            let window = &profile[block * LANES..][..2 * reach + LANES];
            let mut sum = f64x8::splat(simd, 0.0);
            for (k, &tap) in self.taps.iter().enumerate() {
                let ahead = f64x8::from_slice(simd, &window[reach + k + 1..][..LANES]);
                let behind = f64x8::from_slice(simd, &window[reach - k - 1..][..LANES]);
                sum = (ahead - behind).mul_add(tap, sum);
            }
            *slopes = *(sum * factor);
        }
    }
}

/// An edge in a profile, in units of its samples.
#[derive(Clone, Copy)]
pub struct Peak {
    pub place: f64,
    /// The size of the slope.
    pub steepness: f64,
    /// The change of grey level across the edge, with its sign.
    pub contrast: f64,
    /// Of the Gaussian that the peak is.
    pub variance: f64,
}

/// Calls `visit` for each peak above this `steepness` in the first `count` padded slopes, in order.
#[inline(always)]
pub fn for_each_peak<S: Simd>(
    simd: S,
    slopes: &[f64],
    count: usize,
    steepness: f64,
    mut visit: impl FnMut(Peak),
) {
    for (block, values) in blocks(slopes).iter().enumerate() {
        let mut steep = f64x8::load_array_ref(simd, values).abs().simd_gt(steepness).to_bitmask();
        while steep != 0 {
            let index = block * LANES + steep.trailing_zeros() as usize;
            steep &= steep - 1;
            if index == 0 || index + 1 >= count {
                continue;
            }
            let sign = 1f64.copysign(slopes[index]);
            let (before, top, after) =
                (sign * slopes[index - 1], sign * slopes[index], sign * slopes[index + 1]);
            if (top > before) & (top >= after) {
                describe(&slopes[..count], index, [before, top, after]).map(&mut visit);
            }
        }
    }
}

#[inline]
fn describe(slopes: &[f64], index: usize, [before, top, after]: [f64; 3]) -> Option<Peak> {
    let sign = slopes[index].signum();
    let (left, left_foot) = descend(slopes[..index].iter().rev(), sign, top);
    let (right, right_foot) = descend(slopes[index + 1..].iter(), sign, top);
    if left_foot.min(right_foot) > SHADING * top {
        return None;
    }
    let (before, after) = if before > 0.0 && after > 0.0 {
        ((before / top).ln(), (after / top).ln())
    } else {
        (before / top - 1.0, after / top - 1.0)
    };
    let variance = -(before + after).recip();
    let place = index as f64 + 0.5 * (after - before) * variance;
    Some(Peak { place, steepness: top, contrast: sign * (left + top + right), variance })
}

/// The sum of the slopes down one flank of a peak, and the last of them.
#[inline]
fn descend<'a>(flank: impl Iterator<Item = &'a f64>, sign: f64, top: f64) -> (f64, f64) {
    let (mut sum, mut last) = (0.0, top);
    for slope in flank.map(|slope| sign * slope) {
        if slope > last {
            break;
        }
        if slope <= FOOT * top {
            return (sum, 0.0);
        }
        (sum, last) = (sum + slope, slope);
    }
    (sum, last)
}
