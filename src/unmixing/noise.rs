//! The two-component noise model (Rocke and Lorenzato), and the estimate of its scatter.
//!
//! A peak that is fitted as `m` has the variance `cv^2 (m^2 + (0.02 max m)^2) + (limit / 3)^2`. It
//! follows the fitted peak and not the measured one, which would favour those that read low.

use super::peaks::{LARGEST, Peaks};
use crate::runtime::simd::*;
use crate::solve::loss::GAUSSIAN_MEDIAN;
use crate::solve::order::CaseWeights;

/// Peaks below this share of the largest are no more precise than one of that size. Set, like the
/// lower floors, on mixtures of four Aroclors from two laboratories.
pub const FLOOR_SHARE: f64 = 0.02;
/// Lower floors that the fit may take, where a sample's small peaks prove that precise.
const LOWER_FLOOR_SHARES: [f64; 3] = [0.01, 0.005, 0.0025];
/// The least relative scatter, `cv`, that any sample is credited with.
const MIN_SCATTER: f64 = 0.01;
/// The most. Unbounded, it would let non-detects drag the fit to zero, as every detection would then
/// pass for noise.
const MAX_SCATTER: f64 = 1.0;
/// A detection limit is this many deviations of a blank, by convention.
const LIMIT_DEVIATIONS: f64 = 3.0;

#[derive(Default)]
pub struct Noise {
    /// `cv`.
    pub scatter: f64,
    /// `1 / sd` of each peak.
    pub precisions: Vec<f64>,
    /// In deviations. A non-detect's is that of its limit: its headroom.
    pub residuals: Vec<f64>,
    /// Zero for a reference peak, which measures the scatter, and otherwise infinity.
    exclusions: Vec<f64>,
    references: usize,
    median_error: f64,
    largest: f64,
}

impl Noise {
    pub fn new(length: usize) -> Self {
        let [precisions, residuals, exclusions] = [(); 3].map(|()| vec![0.0; length]);
        Self { precisions, residuals, exclusions, median_error: 0.05, ..Self::default() }
    }

    /// Takes the detected peaks above the floor as references; or all of them, if those are few.
    #[simd]
    pub fn choose_references<S: Simd>(
        &mut self,
        simd: S,
        peaks: &Peaks,
        fitted: &[f64],
        sources: usize,
    ) {
        for bar in [FLOOR_SHARE * largest(simd, peaks, fitted), 0.0, -1.0] {
            let pairs = peaks.values.iter().zip(fitted);
            for (exclusion, (&value, &fitted)) in self.exclusions.iter_mut().zip(pairs) {
                *exclusion = if value > 0.0 && fitted > bar { 0.0 } else { f64::INFINITY };
            }
            self.references = self.exclusions.iter().filter(|&&exclusion| exclusion == 0.0).count();
            if self.references > if bar > 0.0 { 2 * sources + 2 } else { 0 } {
                return;
            }
        }
    }

    /// Estimates the scatter about a fit of so many `sources`, and from it every peak's noise.
    #[simd]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        peaks: &Peaks,
        fitted: &[f64],
        sources: usize,
        floor_share: f64,
    ) {
        self.largest = largest(simd, peaks, fitted);
        let (floor, count) = (floor_share * self.largest, fitted.len());
        let (values, limits) = (&peaks.values[..count], &peaks.limits[..count]);
        let (errors, exclusions) = (&mut self.residuals[..count], &self.exclusions[..count]);
        for peak in 0..count {
            let square =
                (values[peak] - fitted[peak]).powi(2) / (fitted[peak].powi(2) + floor * floor);
            errors[peak] = square.sqrt().min(LARGEST) + exclusions[peak];
        }
        let rank = self.references as f64 / 2.0;
        self.median_error =
            CaseWeights::equal(count).quantile(simd, errors, rank, self.median_error);
        // Fitting shrinks the errors, by about this much where Huber's weights are used.
        let shrinkage =
            self.references.saturating_sub(sources).max(1) as f64 / self.references as f64;
        let scatter =
            (self.median_error / GAUSSIAN_MEDIAN / shrinkage).clamp(MIN_SCATTER, MAX_SCATTER);

        let (precisions, residuals) = (&mut self.precisions[..count], &mut self.residuals[..count]);
        for peak in 0..count {
            precisions[peak] = variance(fitted[peak], floor, scatter, limits[peak]).sqrt().recip();
            let value = if values[peak] > 0.0 { values[peak] } else { limits[peak] };
            residuals[peak] = (value - fitted[peak]) * precisions[peak];
        }
        self.scatter = scatter;
    }

    /// The lowest floor under which the detected peaks scatter no more than the model would say.
    pub fn lowest_floor_share(&self, peaks: &Peaks, fitted: &[f64]) -> f64 {
        /// One normal value in twenty lies beyond two deviations; twice as many are tolerated.
        const STRAY_DEVIATIONS: f64 = 2.0;
        const PEAKS_PER_STRAY: usize = 10;
        let is_small = |&peak: &usize| {
            peaks.values[peak] * peaks.counted[peak] > 0.0
                && fitted[peak] < FLOOR_SHARE * self.largest
        };
        let small: Vec<_> = (0..fitted.len()).filter(is_small).collect();
        let holds = |share: &f64| {
            let strays = small.iter().filter(|&&peak| {
                let floor = share * self.largest;
                let variance = variance(fitted[peak], floor, self.scatter, peaks.limits[peak]);
                (peaks.values[peak] - fitted[peak]).powi(2) > STRAY_DEVIATIONS.powi(2) * variance
            });
            strays.count().max(1) * PEAKS_PER_STRAY <= small.len()
        };
        LOWER_FLOOR_SHARES.into_iter().take_while(holds).last().unwrap_or(FLOOR_SHARE)
    }
}

#[inline(always)]
fn variance(fitted: f64, floor: f64, scatter: f64, limit: f64) -> f64 {
    let blank = limit * LIMIT_DEVIATIONS.recip();
    scatter * scatter * (fitted * fitted + floor * floor) + blank * blank
}

/// The largest fitted peak among those that count.
#[inline(always)]
fn largest<S: Simd>(simd: S, peaks: &Peaks, fitted: &[f64]) -> f64 {
    let mut most = f64x8::splat(simd, LARGEST.recip());
    for (fitted, counted) in blocks(fitted).iter().zip(blocks(&peaks.counted)) {
        most = most.max(f64x8::load_array_ref(simd, fitted) * f64x8::load_array_ref(simd, counted));
    }
    most.reduce_max()
}
