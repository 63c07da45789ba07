//! One sample: reweighted non-negative least squares, then again without the peaks that stand out.
//!
//! The weights come from the fitted peaks and not from the measured ones, which would favour those
//! that happen to read low. All values here are in units of the median detected peak.

use std::rc::Rc;

use ndarray::{Array2, ArrayView1, ArrayViewMut1, Axis, s};

use super::noise::{FLOOR_SHARE, Hazards, LOWER_FLOOR_SHARES, MIN_SCATTER, variance};
use super::{Standards, Verdict};
use crate::error::{Error, Result};
use crate::linalg::dense::Cholesky;
use crate::linalg::vector::{add_scaled, dot};
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::loss::{GAUSSIAN_MEDIAN, Loss};
use crate::solve::nnls::Nnls;
use crate::solve::order::CaseWeights;

const MAX_STEPS: usize = 100;
/// Full steps can cycle, since the weights move with the fit: so only the first few of
/// a later round are taken in full.
const FULL_STEPS: usize = 8;
const STEP_SHARE: f64 = 0.7;
/// The peaks that measure the scatter are fixed from this step on, for the same reason.
const FREEZING_STEP: usize = 8;
/// A change of the amounts by this share of their sum is negligible.
const TOLERANCE: f64 = 1e-6;
const ROUGH_TOLERANCE: f64 = 1e-3;
/// A peak this many deviations from the fit is flagged, and left out of the next round.
const FLAG_DEVIATIONS: f64 = 4.0;
const MAX_ROUNDS: usize = 4;
/// A sample does not fit with more scatter than this, or more flags than this share and count.
const MAX_SCATTER: f64 = 0.3;
const MAX_FLAGGED_SHARE: f64 = 0.05;
const MAX_FLAGGED_COUNT: usize = 2;
/// Values are clipped to this many median peaks, so that their squares stay finite.
const LARGEST: f64 = 1e100;

#[derive(Clone, Copy)]
pub struct Summary {
    pub unexplained_fraction: f64,
    pub relative_scatter: f64,
    pub fits: bool,
}

/// The state of a fit. Every vector over peaks is padded, and is reused from sample to sample.
pub struct Solver<'a> {
    standards: &'a Standards,
    robust: bool,
    hazards: Rc<Hazards>,
    unit: f64,
    /// The value of a detected peak, and otherwise zero.
    values: Vec<f64>,
    limits: Vec<f64>,
    non_detects: Vec<usize>,
    detected: usize,
    /// One for a peak that is measured and not flagged, and otherwise zero.
    counted: Vec<f64>,
    verdicts: Vec<Verdict>,
    /// Zero for a peak that measures the scatter, and otherwise infinity.
    exclusions: Vec<f64>,
    witnesses: usize,
    median_error: f64,
    scatter: f64,
    largest: f64,
    fitted: Vec<f64>,
    /// `1 / sd`.
    precisions: Vec<f64>,
    /// In deviations; for a non-detect, the expected value.
    residuals: Vec<f64>,
    /// What each peak adds to the Gram matrix, and to the gradient.
    weights: Vec<f64>,
    pulls: Vec<f64>,
    scratch: Vec<f64>,
    /// `[A'W A  A'W y]`.
    equations: Vec<f64>,
    nnls: Nnls,
    optimum: Vec<f64>,
    amounts: Vec<f64>,
}

impl<'a> Solver<'a> {
    pub fn new(standards: &'a Standards, robust: bool) -> Self {
        let (sources, peaks) = (standards.sources(), padded(standards.peaks()));
        let by_peak = || vec![0.0; peaks];
        Self {
            standards,
            robust,
            hazards: Hazards::shared(),
            unit: 1.0,
            values: by_peak(),
            limits: by_peak(),
            non_detects: Vec::new(),
            detected: 0,
            counted: by_peak(),
            verdicts: vec![Verdict::Explained; peaks],
            exclusions: by_peak(),
            witnesses: 0,
            median_error: 0.0,
            scatter: 0.0,
            largest: 0.0,
            fitted: by_peak(),
            precisions: by_peak(),
            residuals: by_peak(),
            weights: by_peak(),
            pulls: by_peak(),
            scratch: by_peak(),
            equations: vec![0.0; sources * (sources + 1)],
            nnls: Nnls::new(sources),
            optimum: vec![0.0; sources],
            amounts: vec![0.0; sources],
        }
    }

    #[simd]
    pub fn solve<S: Simd>(
        &mut self,
        simd: S,
        values: ArrayView1<f64>,
        limits: ArrayView1<f64>,
    ) -> Result<()> {
        self.load(simd, values, limits)?;
        self.start(simd)?;
        // The first round only has to show which peaks stand out, and how precise the small ones are.
        self.converge(simd, FLOOR_SHARE, ROUGH_TOLERANCE, FREEZING_STEP)?;
        self.flag();
        let floor_share = self.lowest_floor_share();
        for round in 1..=MAX_ROUNDS {
            self.converge(simd, floor_share, TOLERANCE, 0)?;
            self.measure(simd, FLOOR_SHARE, false);
            if round == MAX_ROUNDS || !self.flag() || !self.robust {
                break;
            }
        }
        // The errors take the noise model's weights, without Huber's.
        self.measure(simd, floor_share, false);
        self.weigh(simd, Loss::L2);
        self.form_equations(simd);
        Ok(())
    }

    /// Writes out the last solution.
    pub fn report(
        &self,
        mut amounts: ArrayViewMut1<f64>,
        errors: ArrayViewMut1<f64>,
        mut verdicts: ArrayViewMut1<Verdict>,
    ) -> Summary {
        amounts.iter_mut().zip(&self.amounts).for_each(|(out, amount)| *out = amount * self.unit);
        verdicts.iter_mut().zip(&self.verdicts).for_each(|(out, &verdict)| *out = verdict);
        let (mut flagged, mut excess) = (0, 0.0);
        for ((&verdict, value), fitted) in self.verdicts.iter().zip(&self.values).zip(&self.fitted)
        {
            flagged += usize::from(verdict != Verdict::Explained);
            excess += if verdict == Verdict::Interferent { value - fitted } else { 0.0 };
        }
        // With a source for every peak, nothing is left to show the noise.
        let is_tested = self.detected + self.non_detects.len() > self.amounts.len();
        if is_tested {
            self.write_fraction_errors(errors);
        }
        let has_few_flags = flagged <= MAX_FLAGGED_COUNT
            || flagged as f64 <= MAX_FLAGGED_SHARE * self.detected as f64;
        Summary {
            unexplained_fraction: excess / self.values.iter().sum::<f64>(),
            relative_scatter: if is_tested { self.scatter } else { f64::NAN },
            fits: has_few_flags && self.scatter <= MAX_SCATTER,
        }
    }

    /// The roots of the diagonal of `J (A'W A)^-1 J'`, with `J = (I - f 1') / sum(c)`.
    fn write_fraction_errors(&self, mut errors: ArrayViewMut1<f64>) {
        let (sources, total) = (self.amounts.len(), self.amounts.iter().sum::<f64>());
        let entry = |(row, column)| self.equations[row * (sources + 1) + column];
        let mut information = Array2::from_shape_fn((sources, sources), entry);
        // A source whose peaks are all far below their limits is known only to be that small.
        let least = (FLAG_DEVIATIONS * total).powi(-2);
        information.diag_mut().mapv_inplace(|entry| entry + least);
        let Some(factor) = Cholesky::new(information) else { return errors.fill(f64::INFINITY) };
        let root = factor.inverse_lower();
        let sums = root.sum_axis(Axis(1));
        for (source, error) in errors.iter_mut().enumerate() {
            let terms = root.slice(s![.., source]).into_iter().zip(&sums);
            let fraction = self.amounts[source] / total;
            *error =
                terms.map(|(own, sum)| (own - fraction * sum).powi(2)).sum::<f64>().sqrt() / total;
        }
    }

    #[inline(always)]
    fn load<S: Simd>(
        &mut self,
        simd: S,
        values: ArrayView1<f64>,
        limits: ArrayView1<f64>,
    ) -> Result<()> {
        self.non_detects.clear();
        self.verdicts.fill(Verdict::Explained);
        self.scratch.fill(f64::INFINITY);
        let (mut smallest, mut detected) = (f64::INFINITY, 0);
        for (peak, (&value, &limit)) in values.iter().zip(limits).enumerate() {
            let limit = limit.max(0.0);
            let is_detected = value > 0.0 && value >= limit;
            self.values[peak] = if is_detected { value } else { 0.0 };
            (self.limits[peak], self.counted[peak]) = (limit, f64::from(!value.is_nan()));
            if is_detected {
                (self.scratch[peak], smallest, detected) =
                    (value, smallest.min(value), detected + 1);
            } else if !value.is_nan() {
                self.non_detects.push(peak);
            }
        }
        if detected == 0 {
            return Err(Error::undetermined("no peak was detected"));
        }
        (self.detected, self.median_error) = (detected, 0.05);
        self.unit = lower_median(simd, &self.scratch, detected, smallest);
        for &peak in &self.non_detects {
            self.limits[peak] = if self.limits[peak] > 0.0 { self.limits[peak] } else { smallest };
        }
        for value in self.values.iter_mut().chain(&mut self.limits) {
            *value = (*value / self.unit).min(LARGEST);
        }
        Ok(())
    }

    /// Weights from the measured peaks, which a huge foreign one cannot steer.
    #[inline(always)]
    fn start<S: Simd>(&mut self, simd: S) -> Result<()> {
        for peak in 0..self.values.len() {
            let size = self.values[peak].max(self.limits[peak]);
            self.weights[peak] = self.counted[peak] / (size * size + 1.0);
            self.pulls[peak] = self.weights[peak] * self.values[peak];
        }
        self.form_equations(simd);
        self.optimum.fill(0.0);
        self.nnls.solve(&self.equations, &mut self.optimum);
        self.amounts.copy_from_slice(&self.optimum);

        let measured = self.detected + self.non_detects.len();
        if measured < self.standards.peaks() && !self.nnls.has_full_rank(&self.equations) {
            let cause = format!("its {measured} measured peak(s) cannot tell the standards apart");
            return Err(Error::undetermined(cause));
        } else if !self.amounts.iter().any(|&amount| amount > 0.0) {
            return Err(Error::undetermined("none of its detected peaks is in any standard"));
        }
        Ok(())
    }

    /// Steps until the amounts settle, and leaves the residuals of the last.
    #[inline(always)]
    fn converge<S: Simd>(
        &mut self,
        simd: S,
        floor_share: f64,
        tolerance: f64,
        freezing_step: usize,
    ) -> Result<()> {
        /// A smaller problem is solved before anyone could interrupt it.
        const INTERRUPTIBLE_SIZE: usize = 1 << 16;
        let mut has_settled = false;
        for step in 0..=MAX_STEPS {
            self.fitted.fill(0.0);
            for (profile, &amount) in self.standards.lines().zip(&self.amounts) {
                add_scaled(simd, &mut self.fitted, amount, profile);
            }
            self.measure(simd, floor_share, step < freezing_step);
            if has_settled || step == MAX_STEPS {
                break;
            } else if self.equations.len() * self.values.len() > INTERRUPTIBLE_SIZE {
                checkpoint()?;
            }
            self.weigh(simd, if self.robust { Loss::Huber } else { Loss::L2 });
            self.form_equations(simd);
            self.nnls.solve(&self.equations, &mut self.optimum);
            let share = if (freezing_step..FULL_STEPS).contains(&step) { 1.0 } else { STEP_SHARE };
            let (mut movement, mut total) = (0.0, 0.0);
            for (amount, optimum) in self.amounts.iter_mut().zip(&self.optimum) {
                (movement, total) = (movement + (optimum - *amount).abs(), total + optimum);
                *amount += share * (optimum - *amount);
            }
            has_settled = movement <= tolerance * total;
            if has_settled {
                self.amounts.copy_from_slice(&self.optimum);
            }
        }
        Ok(())
    }

    /// Estimates the scatter about the fitted peaks, and from it their noise and residuals.
    #[inline(always)]
    fn measure<S: Simd>(&mut self, simd: S, floor_share: f64, may_choose_witnesses: bool) {
        let largest = (blocks(&self.fitted).iter().zip(blocks(&self.counted)))
            .map(|(fitted, counted)| {
                (f64x8::load_array_ref(simd, fitted), f64x8::load_array_ref(simd, counted))
            })
            .fold(f64x8::splat(simd, 0.0), |most, (fitted, counted)| most.max(fitted * counted));
        self.largest = largest.reduce_max().max(LARGEST.recip());
        let floor = floor_share * self.largest;
        if may_choose_witnesses {
            self.choose_witnesses(floor);
        }
        let peaks = self.values.len();
        let (values, fitted) = (&self.values[..peaks], &self.fitted[..peaks]);
        let (errors, exclusions) = (&mut self.scratch[..peaks], &self.exclusions[..peaks]);
        for peak in 0..peaks {
            let square =
                (values[peak] - fitted[peak]).powi(2) / (fitted[peak].powi(2) + floor * floor);
            errors[peak] = square.sqrt().min(LARGEST) + exclusions[peak];
        }
        let rank = self.witnesses as f64 / 2.0;
        self.median_error =
            CaseWeights::equal(peaks).quantile(simd, errors, rank, self.median_error);
        // Fitting shrinks the errors, by about this much where Huber's weights are used.
        let sources = self.optimum.iter().filter(|&&amount| amount > 0.0).count();
        let shrinkage =
            self.witnesses.saturating_sub(sources).max(1) as f64 / self.witnesses as f64;
        self.scatter = (self.median_error / GAUSSIAN_MEDIAN / shrinkage).max(MIN_SCATTER);

        let (limits, precisions) = (&self.limits[..peaks], &mut self.precisions[..peaks]);
        let (residuals, scatter) = (&mut self.residuals[..peaks], self.scatter);
        for peak in 0..peaks {
            precisions[peak] = variance(fitted[peak], floor, scatter, limits[peak]).sqrt().recip();
            residuals[peak] = (values[peak] - fitted[peak]) * precisions[peak];
        }
    }

    /// The lowest floor under which the detected peaks scatter no more than the model would say.
    fn lowest_floor_share(&self) -> f64 {
        const MIN_PEAKS: usize = 10;
        /// One normal value in twenty lies beyond two deviations; twice as many are tolerated.
        const STRAY_DEVIATIONS: f64 = 2.0;
        const PEAKS_PER_STRAY: usize = 10;
        let is_small = |&peak: &usize| {
            self.values[peak] * self.counted[peak] > 0.0
                && self.fitted[peak] < FLOOR_SHARE * self.largest
        };
        let small = (0..self.values.len()).filter(is_small);
        let count = small.clone().count();
        let holds = |share: &f64| {
            let strays = small.clone().filter(|&peak| {
                let (fitted, floor) = (self.fitted[peak], share * self.largest);
                let variance = variance(fitted, floor, self.scatter, self.limits[peak]);
                (self.values[peak] - fitted).powi(2) > STRAY_DEVIATIONS.powi(2) * variance
            });
            count >= MIN_PEAKS && strays.count() * PEAKS_PER_STRAY <= count
        };
        LOWER_FLOOR_SHARES.into_iter().take_while(holds).last().unwrap_or(FLOOR_SHARE)
    }

    /// The detected peaks above the floor; or all detected peaks, if those are too few.
    #[inline(always)]
    fn choose_witnesses(&mut self, floor: f64) {
        for bar in [floor, 0.0, -1.0] {
            let peaks = self.values.iter().zip(&self.fitted);
            for (exclusion, (&value, &fitted)) in self.exclusions.iter_mut().zip(peaks) {
                *exclusion = if value > 0.0 && fitted > bar { 0.0 } else { f64::INFINITY };
            }
            self.witnesses = self.exclusions.iter().filter(|&&exclusion| exclusion == 0.0).count();
            if self.witnesses > if bar > 0.0 { 2 * self.amounts.len() + 2 } else { 0 } {
                return;
            }
        }
    }

    /// The weights and pulls of a Newton step.
    #[inline(always)]
    fn weigh<S: Simd>(&mut self, simd: S, loss: Loss) {
        let peaks = self.values.len();
        let information = &mut self.scratch[..peaks];
        information.fill(1.0);
        for &peak in &self.non_detects {
            let headroom = (self.limits[peak] - self.fitted[peak]) * self.precisions[peak];
            (self.residuals[peak], information[peak]) = self.hazards.censored(headroom);
        }
        loss.weigh(simd, &self.residuals, 1.0, &mut self.weights);
        let (weights, pulls) = (&mut self.weights[..peaks], &mut self.pulls[..peaks]);
        let (fitted, residuals) = (&self.fitted[..peaks], &self.residuals[..peaks]);
        let (counted, precisions) = (&self.counted[..peaks], &self.precisions[..peaks]);
        for peak in 0..peaks {
            let share = weights[peak] * counted[peak] * precisions[peak];
            weights[peak] = share * precisions[peak] * information[peak];
            pulls[peak] = weights[peak] * fitted[peak] + share * residuals[peak];
        }
    }

    #[inline(always)]
    fn form_equations<S: Simd>(&mut self, simd: S) {
        let sources = self.amounts.len();
        for (row, profile) in self.standards.lines().enumerate() {
            for ((out, share), weight) in self.scratch.iter_mut().zip(profile).zip(&self.weights) {
                *out = share * weight;
            }
            for (column, other) in self.standards.lines().enumerate().take(row + 1) {
                let entry = dot(simd, &self.scratch, other);
                self.equations[row * (sources + 1) + column] = entry;
                self.equations[column * (sources + 1) + row] = entry;
            }
            self.equations[row * (sources + 1) + sources] = dot(simd, profile, &self.pulls);
        }
    }

    /// Judges every measured peak afresh, and says whether any verdict changed.
    fn flag(&mut self) -> bool {
        for &peak in &self.non_detects {
            let headroom = (self.limits[peak] - self.fitted[peak]) * self.precisions[peak];
            self.residuals[peak] = headroom.min(0.0);
        }
        let mut changed = false;
        let peaks = self.verdicts.iter_mut().zip(&mut self.counted);
        for ((verdict, counted), &residual) in peaks.zip(&self.residuals) {
            let is_measured = *counted > 0.0 || *verdict != Verdict::Explained;
            let next = match residual {
                _ if !is_measured => continue,
                ..FLAG_DEVIATIONS if residual > -FLAG_DEVIATIONS => Verdict::Explained,
                ..0.0 => Verdict::Depleted,
                _ => Verdict::Interferent,
            };
            changed |= std::mem::replace(verdict, next) != next;
            *counted = f64::from(next == Verdict::Explained || !self.robust);
        }
        changed
    }
}

/// Of the `count` finite entries of `values`.
#[inline(always)]
fn lower_median<S: Simd>(simd: S, values: &[f64], count: usize, guess: f64) -> f64 {
    CaseWeights::equal(values.len()).quantile(simd, values, count.div_ceil(2) as f64 - 0.5, guess)
}
