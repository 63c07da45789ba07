//! One sample: iteratively reweighted non-negative least squares with Huber's weights, then again
//! without the peaks that stand out.

use ndarray::{ArrayView1, ArrayViewMut1};

use super::equations::Equations;
use super::noise::{FLOOR_SHARE, Noise};
use super::peaks::{FLAG_DEVIATIONS, Peaks, Verdict};
use super::standards::Standards;
use crate::error::{Error, Result};
use crate::linalg::vector::add_scaled;
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::loss::Loss;
use crate::solve::nnls::Nnls;

const MAX_STEPS: usize = 500;
/// Steps can cycle, since the weights move with the fit. So after this many, the reference peaks and
/// the count of sources are held, and steps are damped. Set, like the share, on Aroclor mixtures.
const FREE_STEPS: usize = 8;
const STEP_SHARE: f64 = 0.7;
const LEAST_STEP_SHARE: f64 = 0.1;
/// A change of the amounts by this share of their sum is negligible.
const TOLERANCE: f64 = 1e-6;
const ROUGH_TOLERANCE: f64 = 1e-3;
/// Refits without the flagged peaks. The last keeps the flags that it was given.
const ROUNDS: usize = 4;
/// A sample does not fit with more scatter than this, or more flags than this share and count.
/// Set so that no Aroclor fits the other three.
const FITTING_SCATTER: f64 = 0.3;
const MAX_FLAGGED_SHARE: f64 = 0.05;
const MAX_FLAGGED_COUNT: usize = 2;

#[derive(Clone, Copy)]
pub struct Summary {
    pub unexplained_fraction: f64,
    pub relative_scatter: f64,
    pub fits: bool,
}

/// The state of a fit, whose room is reused from sample to sample.
pub struct Solver<'a> {
    standards: &'a Standards,
    robust: bool,
    peaks: Peaks,
    noise: Noise,
    equations: Equations<'a>,
    nnls: Nnls,
    /// The solution of the last equations, towards which the amounts move.
    optimum: Vec<f64>,
    amounts: Vec<f64>,
    fitted: Vec<f64>,
    /// How many sources are present, for the degrees of freedom.
    present: usize,
    termination: Termination,
}

impl<'a> Solver<'a> {
    pub fn new(standards: &'a Standards, robust: bool) -> Self {
        let (sources, length) = (standards.sources(), padded(standards.peaks()));
        Self {
            standards,
            robust,
            peaks: Peaks::default(),
            noise: Noise::new(length),
            equations: Equations::new(standards),
            nnls: Nnls::new(sources),
            optimum: vec![0.0; sources],
            amounts: vec![0.0; sources],
            fitted: vec![0.0; length],
            present: 0,
            termination: Termination::Limit,
        }
    }

    #[simd]
    pub fn solve<S: Simd>(
        &mut self,
        simd: S,
        values: ArrayView1<f64>,
        limits: ArrayView1<f64>,
    ) -> Result<()> {
        self.peaks = Peaks::new(values, limits)?;
        self.start(simd)?;
        // The first round only has to show which peaks stand out, and how precise the small ones are.
        self.converge(simd, FLOOR_SHARE, true)?;
        self.flag();
        let floor_share = self.noise.lowest_floor_share(&self.peaks, &self.fitted);
        for round in 1..=ROUNDS {
            self.converge(simd, floor_share, false)?;
            self.measure(simd, FLOOR_SHARE);
            if round == ROUNDS || !self.flag() || !self.robust {
                break;
            }
        }
        // The errors take the noise model's weights, without Huber's.
        self.measure(simd, floor_share);
        self.equations.step(simd, &self.peaks, &self.fitted, &self.noise, Loss::L2);
        Ok(())
    }

    /// Writes out the last solution. One that did not converge does not fit.
    pub fn report(
        &mut self,
        mut amounts: ArrayViewMut1<f64>,
        mut errors: ArrayViewMut1<f64>,
        mut verdicts: ArrayViewMut1<Verdict>,
    ) -> Result<Summary> {
        if !self.amounts.iter().sum::<f64>().is_normal() {
            return Err(Error::undetermined("no standard explains any of its detected peaks"));
        }
        let (peaks, scatter) = (&self.peaks, self.noise.scatter);
        amounts.iter_mut().zip(&self.amounts).for_each(|(out, amount)| *out = amount * peaks.unit);
        verdicts.iter_mut().zip(&peaks.verdicts).for_each(|(out, &verdict)| *out = verdict);
        let (mut flagged, mut excess) = (0, 0.0);
        for ((&verdict, value), fitted) in
            peaks.verdicts.iter().zip(&peaks.values).zip(&self.fitted)
        {
            flagged += usize::from(verdict != Verdict::Explained);
            excess += if verdict == Verdict::Interferent { value - fitted } else { 0.0 };
        }
        // With a source for every peak, nothing is left to show the noise.
        let is_tested = peaks.measured() > self.amounts.len();
        if is_tested {
            errors.assign(&self.equations.fraction_errors(&self.amounts, &mut self.nnls)?);
        }
        let has_few_flags = flagged <= MAX_FLAGGED_COUNT
            || flagged as f64 <= MAX_FLAGGED_SHARE * peaks.detected as f64;
        // Among non-detects, as few detections as there are sources fit whatever they are.
        let is_shown =
            peaks.non_detects.is_empty() || peaks.detected > self.standards.group_count();
        Ok(Summary {
            unexplained_fraction: excess / peaks.values.iter().sum::<f64>(),
            relative_scatter: if is_tested { scatter } else { f64::NAN },
            fits: is_shown
                && has_few_flags
                && scatter <= FITTING_SCATTER
                && self.termination == Termination::Converged,
        })
    }

    #[inline(always)]
    fn start<S: Simd>(&mut self, simd: S) -> Result<()> {
        self.equations.start(simd, &self.peaks);
        self.optimum.fill(0.0);
        self.termination = self.nnls.solve(&self.equations.entries, &mut self.optimum);
        self.amounts.copy_from_slice(&self.optimum);

        let measured = self.peaks.measured();
        if measured < self.standards.peaks() && !self.nnls.has_full_rank(&self.equations.entries) {
            let cause = format!("its {measured} measured peak(s) cannot tell the standards apart");
            return Err(Error::undetermined(cause));
        } else if !self.amounts.iter().any(|&amount| amount > 0.0) {
            return Err(Error::undetermined("none of its detected peaks is in any standard"));
        }
        Ok(())
    }

    /// Steps until the amounts settle, and leaves the residuals of the last.
    #[inline(always)]
    fn converge<S: Simd>(&mut self, simd: S, floor_share: f64, is_first: bool) -> Result<()> {
        /// A smaller problem is solved before anyone could interrupt it.
        const INTERRUPTIBLE_SIZE: usize = 1 << 16;
        let tolerance = if is_first { ROUGH_TOLERANCE } else { TOLERANCE };
        let loss = if self.robust { Loss::Huber } else { Loss::L2 };
        self.termination = Termination::Limit;
        let (mut damped, mut last_movement) = (STEP_SHARE, f64::INFINITY);
        for step in 0..=MAX_STEPS {
            self.fitted.fill(0.0);
            for (profile, &amount) in self.standards.lines().zip(&self.amounts) {
                add_scaled(simd, &mut self.fitted, amount, profile);
            }
            if step < FREE_STEPS {
                self.present = self.optimum.iter().filter(|&&amount| amount > 0.0).count();
            }
            if is_first && step < FREE_STEPS {
                self.noise.choose_references(simd, &self.peaks, &self.fitted, self.amounts.len());
            }
            self.measure(simd, floor_share);
            if self.termination == Termination::Converged || step == MAX_STEPS {
                break;
            } else if self.equations.entries.len() * self.fitted.len() > INTERRUPTIBLE_SIZE {
                checkpoint()?;
            }
            self.equations.step(simd, &self.peaks, &self.fitted, &self.noise, loss);
            let solved = self.nnls.solve(&self.equations.entries, &mut self.optimum);
            let share = if !is_first && step < FREE_STEPS { 1.0 } else { damped };
            let (mut movement, mut total) = (0.0, 0.0);
            for (amount, optimum) in self.amounts.iter_mut().zip(&self.optimum) {
                (movement, total) = (movement + (optimum - *amount).abs(), total + optimum);
                *amount += share * (optimum - *amount);
            }
            if step > FREE_STEPS && movement >= last_movement {
                damped = (damped * STEP_SHARE).max(LEAST_STEP_SHARE);
            }
            last_movement = movement;
            if movement <= tolerance * total {
                self.termination = solved;
                self.amounts.copy_from_slice(&self.optimum);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn measure<S: Simd>(&mut self, simd: S, floor_share: f64) {
        self.noise.measure(simd, &self.peaks, &self.fitted, self.present, floor_share);
    }

    /// A non-detect can only be too low. Flagged peaks stay in where too few detections would not.
    fn flag(&mut self) -> bool {
        for &peak in &self.peaks.non_detects {
            self.noise.residuals[peak] = self.noise.residuals[peak].min(0.0);
        }
        let peaks = self.peaks.values.iter().zip(&self.noise.residuals).zip(&self.fitted);
        let is_sound = |((value, residual), fitted): &((&f64, &f64), &f64)| {
            **value > 0.0 && residual.abs() < FLAG_DEVIATIONS && **fitted > 0.0
        };
        let may_leave_out = self.robust && peaks.filter(is_sound).count() >= self.present.max(1);
        self.peaks.flag(&self.noise.residuals, may_leave_out)
    }
}
