//! One sample's peaks, in units of the median detected one. Every vector is padded.

use ndarray::ArrayView1;

use crate::error::{Error, Result};
use crate::runtime::simd::padded;
use crate::solve::order::ranked;

/// Values are clipped to this many median peaks, so that their squares stay finite.
pub const LARGEST: f64 = 1e100;
/// A peak this many deviations from the fit is flagged: one sound peak in 16,000, for normal noise.
pub const FLAG_DEVIATIONS: f64 = 4.0;

/// What became of a peak.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Verdict {
    #[default]
    Explained,
    Interferent,
    Depleted,
}

#[derive(Default)]
pub struct Peaks {
    pub unit: f64,
    /// The value of a detected peak, and otherwise zero.
    pub values: Vec<f64>,
    pub limits: Vec<f64>,
    pub non_detects: Vec<usize>,
    pub detected: usize,
    /// One for a peak that is measured and not left out, and otherwise zero.
    pub counted: Vec<f64>,
    pub verdicts: Vec<Verdict>,
}

impl Peaks {
    /// A non-detect without a limit takes the smallest detected peak as one.
    pub fn new(values: ArrayView1<f64>, limits: ArrayView1<f64>) -> Result<Self> {
        let length = padded(values.len());
        let mut peaks = Self { verdicts: vec![Verdict::Explained; length], ..Self::default() };
        [peaks.values, peaks.limits, peaks.counted] = [(); 3].map(|()| vec![0.0; length]);
        let mut found = Vec::with_capacity(length);
        for (peak, (&value, &limit)) in values.iter().zip(limits).enumerate() {
            (peaks.limits[peak], peaks.counted[peak]) =
                (limit.max(0.0), f64::from(!value.is_nan()));
            if value > 0.0 && value >= peaks.limits[peak] {
                peaks.values[peak] = value;
                found.push(value);
            } else if !value.is_nan() {
                peaks.non_detects.push(peak);
            }
        }
        let smallest = found.iter().copied().reduce(f64::min);
        let smallest = smallest.ok_or_else(|| Error::undetermined("no peak was detected"))?;
        peaks.detected = found.len();
        peaks.unit = ranked(&mut found, (peaks.detected - 1) / 2);
        for &peak in &peaks.non_detects {
            peaks.limits[peak] =
                if peaks.limits[peak] > 0.0 { peaks.limits[peak] } else { smallest };
        }
        for value in peaks.values.iter_mut().chain(&mut peaks.limits) {
            *value = (*value / peaks.unit).min(LARGEST);
        }
        Ok(peaks)
    }

    pub fn measured(&self) -> usize {
        self.detected + self.non_detects.len()
    }

    /// Judges every measured peak afresh by its `deviations`, and says whether any verdict changed.
    pub fn flag(&mut self, deviations: &[f64], leaves_out: bool) -> bool {
        let mut changed = false;
        let peaks = self.verdicts.iter_mut().zip(&mut self.counted);
        for ((verdict, counted), &deviation) in peaks.zip(deviations) {
            let is_measured = *counted > 0.0 || *verdict != Verdict::Explained;
            let next = match deviation {
                _ if !is_measured => continue,
                _ if deviation.abs() < FLAG_DEVIATIONS => Verdict::Explained,
                ..0.0 => Verdict::Depleted,
                _ => Verdict::Interferent,
            };
            changed |= std::mem::replace(verdict, next) != next;
            *counted = f64::from(next == Verdict::Explained || !leaves_out);
        }
        changed
    }
}
