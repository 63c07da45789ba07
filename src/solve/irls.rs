//! M-estimation by iteratively reweighted least squares (IRLS), for every shape and regression.
//!
//! A [`Model`] supplies residuals and one weighted step. The loop owns the rest: it estimates the
//! noise level from the median residual, turns residuals into weights, and stops when the model
//! moves by a negligible share of that level.
//!
//! Slices of residuals and weights are [`padded`] to whole vectors. A model may write anything to
//! the padding, and always finds zero weights there.

use std::cell::Cell;

use super::Termination;
use super::loss::{GAUSSIAN_MEDIAN, Loss};
use super::order::CaseWeights;
use crate::error::{Result, require_non_negative, require_positive};
use crate::runtime::checkpoint;
use crate::runtime::simd::*;

/// Far above the usual five to fifty. These four were chosen by hand.
const MAX_STEPS: usize = 500;
/// From here on the scale moves only halfway to each estimate, which ends cycles between two.
const UNDAMPED_STEPS: usize = 30;
/// With fewer rows times parameters, a whole fit is over before anyone could interrupt it.
const INTERRUPTIBLE_SIZE: usize = 8192;
/// A thread keeps scratch up to this length, to spare the next fit its page faults.
const KEPT_SCRATCH: usize = 1 << 19;

/// A shape or regression that the reweighting loop can fit.
pub trait Model: Sized {
    type Data;
    /// The median residual for noise of unit deviation.
    const MEDIAN_RESIDUAL: f64 = GAUSSIAN_MEDIAN;

    /// The number of observations.
    fn rows(data: &Self::Data) -> usize;
    /// The fewest observations that determine a model.
    fn minimal_rows(data: &Self::Data) -> usize;
    /// Writes each observation's signed distance from the model.
    fn residuals<S: Simd>(&self, simd: S, data: &Self::Data, out: &mut [f64]);
    /// Improves the model for these weights; `None` if they determine no model.
    fn refit<S: Simd>(&self, simd: S, data: &Self::Data, weights: &[f64]) -> Option<Self>;
    /// About how far the residuals move between this model and `next`.
    fn movement(&self, next: &Self) -> f64;
    /// The rounding error of a residual. No noise level is taken to be smaller.
    fn resolution(&self) -> f64;
}

/// The caller's choice of loss and noise level.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub loss: Loss,
    /// Fixes the noise level, which is otherwise estimated at every step.
    pub scale: Option<f64>,
    /// A floor for the estimate.
    pub min_scale: f64,
    /// Replaces the usual limit on the number of steps.
    pub max_steps: Option<usize>,
    /// Replaces the usual share of the noise level below which a movement is negligible.
    pub tolerance: Option<f64>,
}

impl Options {
    pub fn new(loss: &str, scale: Option<f64>, min_scale: Option<f64>) -> Result<Self> {
        Ok(Self {
            loss: Loss::from_name(loss)?,
            scale: scale.map(|scale| require_positive("scale", scale)).transpose()?,
            min_scale: require_non_negative("min_scale", min_scale.unwrap_or(0.0))?,
            ..Self::default()
        })
    }
}

/// Where the loop stopped, and why.
pub struct MEstimate<M> {
    pub model: M,
    /// The noise level of the last step.
    pub scale: f64,
    /// The noise level about the start.
    pub first_scale: f64,
    pub steps: usize,
    /// Never `Stalled`: a model that only rounding still moves has converged.
    pub termination: Termination,
}

/// Observations, their prior weights, and the scratch in which models are tried against them.
pub struct Problem<'a, M: Model> {
    pub data: &'a M::Data,
    prior: Option<&'a [f64]>,
    pub(super) cases: CaseWeights,
    /// The case weight that makes a majority.
    pub(super) majority: f64,
    /// Residuals, then weights.
    scratch: Vec<f64>,
}

thread_local! {
    static SPARE_SCRATCH: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

impl<M: Model> Drop for Problem<'_, M> {
    fn drop(&mut self) {
        if self.scratch.capacity() <= KEPT_SCRATCH {
            SPARE_SCRATCH.set(std::mem::take(&mut self.scratch));
        }
    }
}

impl<'a, M: Model> Problem<'a, M> {
    /// `prior` has one non-negative weight per row, not all zero. Until a step is taken,
    /// [`weights`](Self::weights) holds it.
    pub fn new(data: &'a M::Data, prior: Option<&'a [f64]>) -> Self {
        let (rows, minimal) = (M::rows(data), M::minimal_rows(data));
        let quorum = 3 * minimal;
        let cases =
            prior.map_or(CaseWeights::equal(rows), |prior| CaseWeights::weighted(prior, quorum));
        // A model meets `minimal` rows exactly, so among few rows a bare majority proves nothing.
        let effective_rows = cases.effective_rows();
        let needed = effective_rows
            .div_ceil(2)
            .max((effective_rows + minimal).div_ceil(2).min(quorum))
            .min(effective_rows);
        let majority = cases.total() * (needed as f64 - 0.5) / effective_rows as f64;

        let mut scratch = SPARE_SCRATCH.take();
        scratch.resize(2 * padded(rows), 0.0);
        let (weights, padding) = scratch[padded(rows)..].split_at_mut(rows);
        match prior {
            Some(prior) => weights.copy_from_slice(prior),
            None => weights.fill(1.0),
        }
        padding.fill(0.0);
        Self { data, prior, cases, majority, scratch }
    }

    /// The weights of the latest step, prior included.
    pub fn weights(&self) -> &[f64] {
        &self.scratch[self.scratch.len() / 2..]
    }

    /// The share of the rows that makes a majority: a half, or more among few.
    pub fn majority_share(&self) -> f64 {
        (self.majority / self.cases.total()).max(0.5)
    }

    /// How many rows have lost all the weight that they came with.
    #[inline(always)]
    pub fn outlier_count(&self) -> usize {
        let zeros = |weights: &[f64]| weights.iter().filter(|&&weight| weight == 0.0).count();
        zeros(&self.weights()[..M::rows(self.data)]) - zeros(self.prior.unwrap_or_default())
    }

    /// Reweights and refits from `model` until it settles; `None` if the weights determine none.
    #[simd]
    pub fn solve<S: Simd>(
        &mut self,
        simd: S,
        mut model: M,
        options: Options,
    ) -> Result<Option<MEstimate<M>>> {
        let (rank, scales_per_quantile) = self.scale_rule(options.loss);
        // Tukey's fit is wanted fast and well within its noise; the others to compare digits with.
        let usual_tolerance = if options.loss == Loss::Tukey { 1e-4 } else { 1e-9 };
        let tolerance = options.tolerance.unwrap_or(usual_tolerance);
        let max_steps = options.max_steps.unwrap_or(MAX_STEPS);
        let (mut quantile, mut scale, mut last_movement) = (f64::INFINITY, 0.0, f64::INFINITY);
        let mut first_scale = 0.0;

        for steps in 1..=max_steps {
            self.allow_interruption()?;
            if steps == 1 || options.loss != Loss::L2 {
                self.measure(simd, |data, out| model.residuals(simd, data, out));
                let estimate = options.scale.unwrap_or_else(|| {
                    quantile = self.cases.quantile_within(
                        simd,
                        self.residuals(),
                        (rank, tolerance * rank),
                        quantile,
                    );
                    (quantile * scales_per_quantile).max(options.min_scale).max(model.resolution())
                });
                scale = if steps > UNDAMPED_STEPS { estimate.midpoint(scale) } else { estimate };
                first_scale = if steps == 1 { scale } else { first_scale };
                self.weigh(|residuals, out| options.loss.weigh(simd, residuals, scale, out));
            }
            let Some(next) = model.refit(simd, self.data, self.weights()) else { return Ok(None) };
            let movement = model.movement(&next);
            model = next;

            // In an ill-conditioned problem, rounding keeps the model moving above its resolution.
            let is_rounding = movement >= last_movement && movement < 1e6 * model.resolution();
            if is_rounding || movement <= tolerance * scale + model.resolution() {
                let termination = Termination::Converged;
                return Ok(Some(MEstimate { model, scale, first_scale, steps, termination }));
            }
            last_movement = movement;
        }
        let (steps, termination) = (max_steps, Termination::Limit);
        Ok(Some(MEstimate { model, scale, first_scale, steps, termination }))
    }

    /// The cumulative weight at which to read |residual|, and the factor from there to the noise level.
    fn scale_rule(&self, loss: Loss) -> (f64, f64) {
        if loss != Loss::Tukey {
            return (self.cases.total() / 2.0, M::MEDIAN_RESIDUAL.recip());
        }
        // Fitting shrinks residuals, and too small a scale makes Tukey's loss discard good rows.
        let effective_rows = self.cases.effective_rows();
        let spare = effective_rows.saturating_sub(M::minimal_rows(self.data)).max(1);
        // A majority with hardly a row to spare can fit well by luck, as Student's t tells.
        let freedom = self.majority / self.cases.total() * effective_rows as f64 + 0.5
            - M::minimal_rows(self.data) as f64;
        let luck = 1.0 + 6.0 / freedom.max(1.0).powi(2);
        (self.majority, luck * effective_rows as f64 / spare as f64 / M::MEDIAN_RESIDUAL)
    }

    /// Those of the model that was last measured.
    pub fn residuals(&self) -> &[f64] {
        &self.scratch[..self.scratch.len() / 2]
    }

    /// Lets `write` fill in the residuals, and puts the padding out of every quantile's reach.
    #[inline(always)]
    pub fn measure<S: Simd>(&mut self, simd: S, write: impl FnOnce(&M::Data, &mut [f64])) {
        let half = self.scratch.len() / 2;
        let residuals = &mut self.scratch[..half];
        write(self.data, residuals);
        let used = M::rows(self.data) + LANES - half;
        if let Some(last) = blocks_mut(residuals).last_mut() {
            // One whole store: the load that follows would stall behind several narrow ones.
            let is_used = f64x8::from_fn(simd, |lane| lane as f64).simd_lt(used as f64);
            let infinity = f64x8::splat(simd, f64::INFINITY);
            *last = *is_used.select(f64x8::load_array_ref(simd, last), infinity);
        }
    }

    /// Lets `write` turn the residuals into weights, and multiplies those by the prior.
    #[inline(always)]
    pub(super) fn weigh(&mut self, write: impl FnOnce(&[f64], &mut [f64])) {
        let half = self.scratch.len() / 2;
        let (residuals, weights) = self.scratch.split_at_mut(half);
        write(residuals, weights);
        for (weight, prior) in weights.iter_mut().zip(self.prior.unwrap_or_default()) {
            *weight *= prior;
        }
    }

    #[inline]
    pub(super) fn allow_interruption(&self) -> Result<()> {
        let size = M::rows(self.data) * M::minimal_rows(self.data);
        if size < INTERRUPTIBLE_SIZE { Ok(()) } else { checkpoint() }
    }
}
