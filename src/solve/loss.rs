//! The weight functions of M-estimators, for a residual r and a noise level s.
//!
//! | Loss | Weight | Tuning c |
//! |---|---|---|
//! | Tukey | (1 - (r/cs)²)² within cs, else 0 | 4.685 |
//! | Huber | min(1, cs/\|r\|) | 1.345 |
//! | Squared Huber | min(1, cs/\|r\|)² | 2 |
//! | L2 | 1 | |
//!
//! Tukey's and Huber's constants are the usual ones, for 95% efficiency on Gaussian noise.

use crate::error::{Result, choose};
use crate::runtime::parallel_map;
use crate::runtime::simd::*;

/// The median of |r| for Gaussian noise of unit deviation.
pub const GAUSSIAN_MEDIAN: f64 = 0.674_489_750_196_081_7;
/// The same for a distance with two degrees of freedom: sqrt(2 ln 2).
pub const RAYLEIGH_MEDIAN: f64 = 1.177_410_022_515_474_7;
/// Beyond this many scales an observation is an outlier, and Tukey's weight is zero.
pub const OUTLIER_SCALES: f64 = 4.685;

/// More residuals than this are weighed on all threads, which then earn the cost of waking them.
const PART: usize = 1 << 18;
const HUBER_SCALES: f64 = 1.345;
/// The method is published with the Gaussian median rounded to four places.
const SQUARED_HUBER_SCALES: f64 = 2.0 * GAUSSIAN_MEDIAN / 0.6745;

/// The rule that turns residuals into weights.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Loss {
    #[default]
    Tukey,
    Huber,
    HuberSquared,
    L2,
}

impl Loss {
    const NAMES: [(&str, Self); 4] = [
        ("tukey", Self::Tukey),
        ("huber", Self::Huber),
        ("huber_squared", Self::HuberSquared),
        ("l2", Self::L2),
    ];

    pub fn from_name(name: &str) -> Result<Self> {
        choose("loss", name, &Self::NAMES)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// Writes the weight of each residual. Both slices are padded; an infinite residual gets zero.
    #[simd]
    pub fn weigh<S: Simd>(self, simd: S, residuals: &[f64], scale: f64, weights: &mut [f64]) {
        if residuals.len() > PART {
            // Only cancellation fails here, and the caller meets that again at its next checkpoint.
            let parts = residuals.chunks(PART).zip(weights.chunks_mut(PART));
            return drop(parallel_map(parts, |(residuals, weights)| {
                self.weigh(simd, residuals, scale, weights);
                Ok(())
            }));
        }
        let splat = |value| f64x8::splat(simd, value);
        let inverse_cutoff = (OUTLIER_SCALES * scale).recip().min(f64::MAX);
        for (residual, weight) in blocks(residuals).iter().zip(blocks_mut(weights)) {
            let size = f64x8::load_array_ref(simd, residual).abs();
            *weight = *match self {
                Self::Tukey => {
                    let share = size * inverse_cutoff;
                    let root = (splat(1.0) - share * share).max(0.0);
                    root * root
                }
                Self::Huber => (splat(HUBER_SCALES * scale) / size).min(1.0),
                Self::HuberSquared => {
                    let root = (splat(SQUARED_HUBER_SCALES * scale) / size).min(1.0);
                    root * root
                }
                Self::L2 => size.simd_lt(f64::INFINITY).select(splat(1.0), splat(0.0)),
            };
        }
    }

    /// The derivative of weight times residual by the residual, where the weight is `weight`.
    pub fn influence_slope(self, weight: f64) -> f64 {
        match self {
            Self::Tukey => 5.0 * weight - 4.0 * weight.sqrt(),
            Self::Huber if weight < 1.0 => 0.0,
            Self::HuberSquared if weight < 1.0 => -weight,
            _ => 1.0,
        }
    }
}

/// The sum of Tukey's loss, scaled to one for an outlier, over padded `residuals`.
#[simd]
pub fn tukey_loss<S: Simd>(simd: S, residuals: &[f64], scale: f64) -> f64 {
    let inverse_cutoff = (OUTLIER_SCALES * scale).recip().min(f64::MAX);
    let (one, mut total) = (f64x8::splat(simd, 1.0), f64x8::splat(simd, 0.0));
    for residual in blocks(residuals) {
        let share = f64x8::load_array_ref(simd, residual) * inverse_cutoff;
        let root = (one - share * share).max(0.0);
        total += one - root * root * root;
    }
    total.reduce_sum()
}
