//! The S-estimate (Rousseeuw and Yohai, 1984): the plane whose residuals have the least M-scale.
//!
//! That scale `s` solves `sum rho(r / (c s)) = (n - p) / 2`, with Tukey's `rho` scaled to a maximum
//! of one. Each step takes the direction of reweighted least squares, and Newton's length along it.

use ndarray::Array2;

use super::plane::Plane;
use super::rows::Rows;
use crate::error::Result;
use crate::linalg::least_squares::solve_normal;
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::irls::Model;
use crate::solve::loss::{Loss, OUTLIER_SCALES, tukey_loss};
use crate::solve::roots::{Rise, Scan};

/// `c`, which makes the scale the standard deviation of normal noise.
pub const CUTOFF: f64 = 1.547_645;
/// Newton's step may be this many times that of reweighting; for normal noise it is about three.
const MAX_STRETCH: f64 = 5.0;
/// A factorisation costs about as much as a step for every so many coefficients.
const RANK_PER_STEP: usize = 16;

#[derive(Clone)]
pub struct SEstimate {
    pub plane: Plane,
    pub scale: f64,
    pub termination: Termination,
}

impl SEstimate {
    /// With a scale that is good enough for ranking. The `guess` of it affects only the time.
    pub fn at<S: Simd>(simd: S, rows: &Rows, plane: Plane, guess: f64) -> Self {
        let scale = m_scale(
            simd,
            rows,
            &plane.all_residuals(simd, rows),
            plane.resolution(),
            (guess, 1e-4),
        );
        Self { plane, scale, termination: Termination::Limit }
    }

    /// The scale, with part of its bias taken out where there are many coefficients.
    ///
    /// For normal noise it falls short by about `2 p / 3 n`. Up to ten coefficients, as in most of
    /// its examples, it is left as `lmrob` has it. The factor was set on simulations, to hold the
    /// shortfall near 15%.
    pub fn noise(&self, rows: &Rows) -> f64 {
        self.scale * (1.0 + 0.5 * rows.rank().saturating_sub(10) as f64 / rows.count() as f64)
    }

    /// Tukey's weights at this scale.
    pub fn weights<S: Simd>(&self, simd: S, residuals: &[f64]) -> Vec<f64> {
        let mut weights = vec![0.0; residuals.len()];
        Loss::Tukey.weigh(simd, residuals, self.scale * CUTOFF / OUTLIER_SCALES, &mut weights);
        weights
    }

    /// Takes so many `steps`, or fewer if one lowers the scale by less than this share.
    #[simd]
    pub fn descend<S: Simd>(
        mut self,
        simd: S,
        rows: &Rows,
        steps: usize,
        tolerance: f64,
    ) -> Result<Self> {
        let mut residuals = self.plane.all_residuals(simd, rows);
        self.scale = m_scale(
            simd,
            rows,
            &residuals,
            self.plane.resolution(),
            (self.scale, 1e-2 * tolerance),
        );
        let (mut triangle, mut life) = (Array2::zeros((0, 0)), 0);
        self.termination = Termination::Limit;
        for _ in 0..steps {
            checkpoint()?;
            let weights = self.weights(simd, &residuals);
            let is_fresh = life == 0;
            if is_fresh {
                (triangle, life) = (rows.triangle(&weights)?, rows.rank().div_ceil(RANK_PER_STEP));
            }
            life -= 1;
            let moments = rows.moments(simd, &self.plane.coefficients, &weights)?;
            let direction = solve_normal(triangle.view(), moments.clone());
            let (slope, moves) = (direction.dot(&moments), rows.times(simd, &direction));
            let (upper_bound, curvature) = curvatures(simd, &weights, &moves);
            // The shorter step minimises a bound on the loss, and so cannot raise the scale.
            let before = self.scale;
            for length in [slope / curvature.max(upper_bound / MAX_STRETCH), slope / upper_bound] {
                let plane = Plane::new(rows, &direction * length + &self.plane.coefficients);
                let moved =
                    Vec::from_iter(residuals.iter().zip(&moves).map(|(r, m)| r - length * m));
                if length.is_finite() && is_within(simd, rows, &moved, before) {
                    self.scale =
                        m_scale(simd, rows, &moved, plane.resolution(), (before, 1e-2 * tolerance));
                    (self.plane, residuals) = (plane, moved);
                    break;
                }
            }
            if self.scale >= before * (1.0 - tolerance) {
                if is_fresh {
                    self.termination = Termination::Converged;
                    break;
                }
                life = 0;
            }
        }
        Ok(self)
    }
}

/// Of the loss along a line on which the rows make these `moves`: a bound, and the value itself.
#[inline(always)]
fn curvatures<S: Simd>(simd: S, weights: &[f64], moves: &[f64]) -> (f64, f64) {
    let (mut bound, mut roots) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    for (weights, moves) in blocks(weights).iter().zip(blocks(moves)) {
        let (weights, moves) =
            (f64x8::load_array_ref(simd, weights), f64x8::load_array_ref(simd, moves));
        bound += weights * moves * moves;
        roots += weights.sqrt() * moves * moves;
    }
    (bound.reduce_sum(), 5.0 * bound.reduce_sum() - 4.0 * roots.reduce_sum())
}

/// How far the loss at this `scale` lies below that which defines the M-scale.
#[inline(always)]
fn room<S: Simd>(simd: S, rows: &Rows, residuals: &[f64], scale: f64) -> f64 {
    let padding = (residuals.len() - rows.count()) as f64;
    let loss = tukey_loss(simd, residuals, scale * CUTOFF / OUTLIER_SCALES) - padding;
    rows.count().saturating_sub(rows.rank()) as f64 / 2.0 - loss
}

/// Whether the M-scale of these padded residuals is below `scale`. It takes one pass to tell.
#[inline(always)]
pub fn is_within<S: Simd>(simd: S, rows: &Rows, residuals: &[f64], scale: f64) -> bool {
    room(simd, rows, residuals, scale) > 0.0
}

fn m_scale<S: Simd>(
    simd: S,
    rows: &Rows,
    residuals: &[f64],
    least: f64,
    (guess, tolerance): (f64, f64),
) -> f64 {
    const HIGHEST: f64 = 700.0;
    let lowest = least.ln().min(HIGHEST);
    let start = guess.ln().clamp(lowest, HIGHEST);
    let scan = Scan { start, step: 0.02, widening: 6.0, lowest, highest: HIGHEST, tolerance };
    match scan.first_rise(|log| Ok(room(simd, rows, residuals, log.exp()))) {
        Ok(Rise::At(log)) => log.exp(),
        Ok(Rise::Always) => least,
        _ => f64::MAX,
    }
}
