//! A way out of the local minima that few rows decide.
//!
//! Only the rows of a rare level bear on its dummy's coefficient, so a fit can lose them all, or
//! follow one outlier among them. The rows of a long tail are lost likewise. Any such row has a
//! high leverage, and `(Z'W Z)^-1 z` is the direction that moves its fit with the least harm to the
//! rest. A search along that line lets the rows that move with it vote again. Nothing here knows of
//! columns, so their order and their coding do not matter.

use ndarray::{Array1, Array2};

use super::plane::Plane;
use super::rows::Rows;
use crate::error::Result;
use crate::linalg::least_squares::{inverse_triangle, solve_normal};
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::loss::{OUTLIER_SCALES, tukey_loss};
use crate::solve::order::median;

/// Searches in turn: one row that returns can make the next plausible. Two or three are usual.
pub const ROUNDS: usize = 8;
/// A leverage is high beyond this, as in a level of six rows, and beyond the usual thrice the mean.
const HIGH_LEVERAGE: f64 = 0.15;
const HIGH_MULTIPLE: f64 = 3.0;
/// A rejected row is tried if it lies within this many deviations of its prediction.
const PLAUSIBLE: f64 = 3.0;
/// A prediction with this many times the variance of the noise rests on no row at all.
const UNSEEN: f64 = 1e6;
/// The most places tried on one line.
const MAX_TRIALS: usize = 32;

#[derive(Default)]
pub struct Leverage {
    /// Of the weighted rows.
    pub triangle: Array2<f64>,
    /// Of each row's prediction, in units of the noise's. Times its weight, that is its leverage.
    pub variances: Vec<f64>,
}

impl Leverage {
    pub fn under(rows: &Rows, weights: &[f64]) -> Result<Self> {
        let triangle = rows.triangle(weights)?;
        Ok(Self {
            variances: rows.squared_lengths(inverse_triangle(triangle.view()).view())?,
            triangle,
        })
    }
}

/// A search under Tukey's loss, which reaches its maximum at `cutoff` times `scale`.
pub struct Exchange<'a> {
    pub rows: &'a Rows,
    pub scale: f64,
    pub cutoff: f64,
}

impl Exchange<'_> {
    /// A plane with a lower loss, if there is one on any of the lines.
    pub fn improve<S: Simd>(
        &self,
        simd: S,
        plane: &Plane,
        leverage: &Leverage,
    ) -> Result<Option<Plane>> {
        let (rows, width) = (self.rows, self.cutoff * self.scale);
        let mut residuals = plane.all_residuals(simd, rows);
        let accepted = residuals.iter().filter(|residual| residual.abs() < width).count();
        let mut bar = HIGH_LEVERAGE.max(HIGH_MULTIPLE * rows.rank() as f64 / accepted as f64);
        // Weights below one raise every variance, and with many features hundreds would pass.
        if leverage.variances.iter().filter(|&&variance| variance > bar).count() > MAX_TRIALS {
            bar = bar.max(2.0 * median(&mut leverage.variances.clone()).unwrap_or(0.0));
        }
        let is_open = |(residual, &variance): (&f64, &f64)| {
            let error = PLAUSIBLE * self.scale * (1.0 + variance).sqrt();
            variance > UNSEEN || (variance > bar && residual.abs() < error.max(width))
        };
        let mut open: Vec<bool> = residuals.iter().zip(&leverage.variances).map(is_open).collect();
        let mut order: Vec<usize> = (0..rows.count()).filter(|&row| open[row]).collect();
        order.sort_by(|&a, &b| residuals[a].abs().total_cmp(&residuals[b].abs()));

        let (mut change, mut attempts) = (None::<Array1<f64>>, 4 * rows.rank());
        for row in order {
            if !open[row] || attempts == 0 {
                continue;
            }
            attempts -= 1;
            checkpoint()?;
            let direction =
                solve_normal(leverage.triangle.view(), rows.row(row)) / leverage.variances[row];
            let moves = rows.times(simd, &direction);
            let fellows =
                Vec::from_iter((0..rows.count()).filter(|&at| (0.5..2.0).contains(&moves[at])));
            fellows.iter().for_each(|&fellow| open[fellow] &= (moves[fellow] - 1.0).abs() > 0.1);
            let Some(step) = self.best_step(simd, &residuals, &moves, &fellows) else { continue };
            let moved = Vec::from_iter(residuals.iter().zip(&moves).map(|(r, m)| r - step * m));
            if self.is_lower(self.loss(simd, &moved), self.loss(simd, &residuals)) {
                residuals = moved;
                change
                    .get_or_insert_with(|| Array1::zeros(rows.rank()))
                    .scaled_add(step, &direction);
            }
        }
        Ok(change.map(|change| Plane::new(rows, change + &plane.coefficients)))
    }

    /// The step that suits the `fellows` best, among those that meet a rejected one.
    fn best_step<S: Simd>(
        &self,
        simd: S,
        residuals: &[f64],
        moves: &[f64],
        fellows: &[usize],
    ) -> Option<f64> {
        let rejected =
            fellows.iter().filter(|&&row| residuals[row].abs() >= self.cutoff * self.scale);
        let mut steps = Vec::from_iter(rejected.map(|&row| residuals[row] / moves[row]));
        steps.sort_by(f64::total_cmp);
        let mut moved = vec![f64::INFINITY; padded(fellows.len())];
        let mut loss_at = |step: f64| {
            moved
                .iter_mut()
                .zip(fellows)
                .for_each(|(out, &row)| *out = residuals[row] - step * moves[row]);
            self.loss(simd, &moved)
        };
        let mut best = (loss_at(0.0), None);
        for &step in steps.iter().step_by(steps.len().div_ceil(MAX_TRIALS).max(1)) {
            let loss = loss_at(step);
            if self.is_lower(loss, best.0) {
                best = (loss, Some(step));
            }
        }
        best.1
    }

    fn loss<S: Simd>(&self, simd: S, residuals: &[f64]) -> f64 {
        tukey_loss(simd, residuals, self.scale * self.cutoff / OUTLIER_SCALES)
    }

    /// By more than rounding, which must not choose between two rows that disagree.
    fn is_lower(&self, loss: f64, than: f64) -> bool {
        loss < than - 1e-3
    }
}
