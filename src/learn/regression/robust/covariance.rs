//! The covariance of the coefficients.
//!
//! A loss that rejects rows gets the sandwich `A^-1 B A^-1`, which holds where the noise differs
//! from row to row. `A = Z' psi'(r) Z`, and `B` sums each row's `psi(r)^2 / (1 - h) + h w s^2`.
//! For a small leverage `h` that is about HC3. A row that decides its own fit has no residual to
//! show its noise, and takes the common level `s` instead.
//!
//! The convex losses get Huber's first form, as in statsmodels: `k^2 sum(psi^2) / (n - p) /
//! mean(psi')^2 (Z'Z)^-1`, with `k = 1 + p var(psi') / (n mean(psi')^2)`.

use ndarray::Array2;

use super::exchange::Leverage;
use super::plane::Plane;
use super::rows::Rows;
use crate::error::Result;
use crate::linalg::dense::{solve_lower_triangular, solve_upper_triangular};
use crate::linalg::least_squares::inverse_triangle;
use crate::runtime::simd::*;
use crate::solve::loss::{Loss, OUTLIER_SCALES};

/// `1 - h` is taken to be at least this, so that rounding is not divided by rounding.
const LEAST_SLACK: f64 = 1e-3;

/// How the rows lie about a fit.
#[derive(Default)]
pub struct Spread {
    pub residuals: Vec<f64>,
    pub weights: Vec<f64>,
    /// Empty for a convex loss.
    pub leverage: Leverage,
    /// The size of each residual that is no outlier's, had its row been left out.
    pub misses: Vec<f64>,
    /// `C`, where the covariance is `C C'`.
    pub root: Array2<f64>,
}

impl Spread {
    pub fn about<S: Simd>(
        simd: S,
        rows: &Rows,
        plane: &Plane,
        scale: f64,
        loss: Loss,
    ) -> Result<Self> {
        let mut residuals = plane.all_residuals(simd, rows);
        let mut weights = vec![0.0; residuals.len()];
        loss.weigh(simd, &residuals, scale, &mut weights);
        let leverage = match loss {
            Loss::Huber | Loss::L2 => Leverage::default(),
            _ => Leverage::under(rows, &weights)?,
        };
        residuals.truncate(rows.count());
        weights.truncate(rows.count());
        Ok(Self { residuals, weights, leverage, ..Self::default() })
    }

    pub fn find_covariance(&mut self, rows: &Rows, scale: f64, loss: Loss) -> Result<()> {
        let mean_leverage = rows.rank() as f64 / rows.count() as f64;
        let slack = |row: usize| {
            let leverage = self.leverage.variances.get(row).map(|v| v * self.weights[row]);
            (1.0 - leverage.unwrap_or(mean_leverage)).max(LEAST_SLACK)
        };
        let slacks: Vec<f64> = (0..rows.count()).map(slack).collect();
        let is_sound = |row: &(&f64, &f64)| row.0.abs() <= OUTLIER_SCALES * scale;
        self.misses = self
            .residuals
            .iter()
            .zip(&slacks)
            .filter(is_sound)
            .map(|(r, slack)| r.abs() / slack)
            .collect();
        let slopes = rows.weights(|row| loss.influence_slope(self.weights[row]));
        let influence = |row: usize| self.weights[row] * self.residuals[row] / scale;
        let root = if self.leverage.variances.is_empty() {
            let (count, slope) = (rows.count() as f64, slopes.iter().sum::<f64>());
            let squares: f64 = slopes.iter().map(|slope| slope * slope).sum();
            let correction = 1.0 + mean_leverage * (count * squares / (slope * slope) - 1.0);
            let influences: f64 = (0..rows.count()).map(|row| influence(row).powi(2)).sum();
            let noise = (influences / (count - rows.rank() as f64)).sqrt();
            let unweighted = rows.triangle(&rows.weights(|_| true))?;
            inverse_triangle(unweighted.view()) * (correction * noise * count / slope)
        } else {
            let meat = rows.weights(|row| {
                influence(row).powi(2) / slacks[row] + (1.0 - slacks[row]) * self.weights[row]
            });
            // Where the loss does not curve upwards in every direction, the weights stand in.
            let bread = rows.cholesky(&slopes)?.unwrap_or_else(|| self.leverage.triangle.clone());
            let mut root = rows.triangle(&meat)?.reversed_axes();
            solve_lower_triangular(bread.t(), root.view_mut());
            solve_upper_triangular(bread.view(), root.view_mut());
            root
        };
        self.root = root * scale;
        Ok(())
    }
}
