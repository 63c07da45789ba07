//! The choice of a ridge penalty `k` from a spectrum: squared singular values, largest first.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use crate::error::Result;
use crate::linalg::dense::product;
use crate::runtime::{checkpoint, parallel_map};
use crate::solve::roots::minimize;

/// The search runs this many times beyond the spectrum on either side. Farther out, `k` does not
/// show in the first five digits.
const MARGIN: f64 = 1e5;
/// This share of the least squared singular value stands for no penalty.
pub const NEGLIGIBLE: f64 = 1e-12;
/// In `ln k`. A direction's share `s^2 / (s^2 + k)` takes about six such steps to fall.
const STEP: f64 = 0.7;

/// The penalty with the least score, or the strongest of equals. `scores` takes many at once.
fn least_scoring(
    strengths: ArrayView1<f64>,
    scores: impl Fn(&[f64]) -> Result<Vec<f64>>,
) -> Result<f64> {
    let (Some(strongest), Some(weakest)) = (strengths.first(), strengths.last()) else {
        return Ok(1.0);
    };
    let (top, bottom) = (strongest * MARGIN, weakest / MARGIN);
    let penalty = |fall: f64| top * (-fall).exp();
    let by_fall = |falls: &[f64]| scores(&Vec::from_iter(falls.iter().copied().map(penalty)));
    let span = (top / bottom).ln();
    let fall = minimize(by_fall, span, STEP)?;
    Ok(if fall < span { penalty(fall) } else { weakest * NEGLIGIBLE })
}

/// Targets as the singular directions see them.
pub struct Evidence<'a> {
    pub strengths: ArrayView1<'a, f64>,
    /// A row for each direction, and a column for each target. They share one penalty.
    pub coordinates: ArrayView2<'a, f64>,
    /// The sum of squares outside the directions.
    pub outside: f64,
    /// The rows, less one for an intercept.
    pub freedom: usize,
}

impl Evidence<'_> {
    /// The penalty of greatest restricted likelihood (REML), when it is read as a Gaussian prior.
    pub fn likeliest(&self) -> Result<f64> {
        // The likelihood to the power of -2 / freedom, but for a factor.
        self.least(|lost, energies, outside| {
            let log_volume: f64 = lost.iter().map(|share| -share.ln()).sum();
            (outside + lost.dot(energies)) * (log_volume / self.freedom as f64).exp()
        })
    }

    /// By generalised cross-validation: `RSS / (n - tr H)^2`, which here stays accurate as both
    /// tend to zero.
    pub fn generalized(&self) -> Result<f64> {
        let spare_rows = (self.freedom - self.strengths.len()) as f64;
        self.least(|lost, energies, outside| {
            (outside + lost.pow2().dot(energies)) / (spare_rows + lost.sum()).powi(2)
        })
    }

    /// `score` takes the share that each direction loses, and the squares along and outside them.
    fn least(&self, score: impl Fn(&Array1<f64>, &Array1<f64>, f64) -> f64) -> Result<f64> {
        let energies = self.coordinates.pow2().sum_axis(Axis(1));
        let outside = if self.freedom > self.strengths.len() { self.outside } else { 0.0 };
        let score = |&penalty: &f64| {
            score(
                &self.strengths.mapv(|strength| penalty / (strength + penalty)),
                &energies,
                outside,
            )
        };
        least_scoring(self.strengths, |penalties| Ok(penalties.iter().map(score).collect()))
    }

    /// By the leave-one-out error (PRESS) over the rows of so many `blocks`.
    pub fn left_out(
        &self,
        blocks: usize,
        block: impl Fn(usize) -> Result<Unpenalized> + Sync,
    ) -> Result<f64> {
        least_scoring(self.strengths, |penalties| {
            let lost =
                Array2::from_shape_fn((self.strengths.len(), penalties.len()), |(at, trial)| {
                    penalties[trial] / (self.strengths[at] + penalties[trial])
                });
            let parts = parallel_map(0..blocks, |index| self.press(&lost, block(index)?))?;
            Ok(parts.into_iter().reduce(|total, part| total + part).unwrap_or_default().to_vec())
        })
    }

    /// `sum (e / (1 - h))^2`, with `e` and `1 - h` as additions to their unpenalised values.
    fn press(&self, lost: &Array2<f64>, mut rows: Unpenalized) -> Result<Array1<f64>> {
        /// A row with a leverage this near to one is met exactly by the unpenalised fit.
        const SATURATED: f64 = 1e-9;
        let squares = rows.left.pow2();
        let mut slacks = product(squares.view(), lost.view())?;
        let least_slacks = 1.0 - squares.sum_axis(Axis(1)) - rows.mean_leverages;
        for (row, &slack) in least_slacks.iter().enumerate() {
            if slack < SATURATED {
                rows.residuals.row_mut(row).fill(0.0);
            } else {
                slacks.row_mut(row).mapv_inplace(|more| more + slack);
            }
        }
        let mut errors = Array2::<f64>::zeros(slacks.dim());
        for (coordinates, residuals) in
            self.coordinates.columns().into_iter().zip(rows.residuals.columns())
        {
            checkpoint()?;
            let mut misses =
                product(rows.left.view(), (lost * &coordinates.insert_axis(Axis(1))).view())?;
            misses += &residuals.insert_axis(Axis(1));
            errors.zip_mut_with(&misses, |sum, miss| *sum += miss * miss);
        }
        Ok((errors / slacks.pow2()).sum_axis(Axis(0)))
    }
}

/// Some rows under the unpenalised fit.
pub struct Unpenalized {
    /// Of the left singular vectors.
    pub left: Array2<f64>,
    pub residuals: Array2<f64>,
    /// What the intercept adds to each leverage.
    pub mean_leverages: Array1<f64>,
}
