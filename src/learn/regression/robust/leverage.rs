//! Rows far out in the features.
//!
//! They get no say in the start. Afterwards they count in full if most of them fit it, as sound
//! rows would. If most do not, then those that do fit by chance, and would drag the fit from one
//! chance to the next: so their weights fall with their distance.

use ndarray::Axis;

use super::design::Whitening;
use super::plane::Columns;
use crate::error::Result;
use crate::linalg::dense::product;
use crate::solve::loss::GAUSSIAN_MEDIAN;
use crate::solve::order;

/// A feature with a larger share of its values at the median says nothing of distance.
const MAX_TIED: f64 = 0.3;
/// A start has about this many times the variance of least squares.
const START_INEFFICIENCY: f64 = 6.0;
/// Far rows are suspect if more than this share lies beyond this many deviations.
const MAX_MISFITS: f64 = 0.3;
const MISFIT_DEVIATIONS: f64 = 3.0;

pub struct Leverage<'a, 'data> {
    design: &'a Whitening<'data>,
    /// The inverse spread of each feature; zero for one that does not count.
    scales: Vec<f64>,
    /// Squared distances: the median, and that beyond which a row is far.
    typical: f64,
    bar: f64,
    /// The rows of the sample, on either side of the bar.
    pub inner: Vec<usize>,
    far: Vec<usize>,
}

impl<'a, 'data> Leverage<'a, 'data> {
    pub fn new(design: &'a Whitening<'data>, sample: &[usize]) -> Self {
        let scale = |spread: f64, tied| if tied > MAX_TIED { 0.0 } else { spread.recip() };
        let scales: Vec<_> = design.locations.iter().map(|at| scale(at.spread, at.tied)).collect();
        // Normal rows lie beyond this many median distances less than once in a thousand.
        let dimensions = scales.iter().filter(|&&scale| scale > 0.0).count().max(1);
        let radius = 1.0 + 4.0 / (dimensions as f64).sqrt();

        let (inner, far) = Default::default();
        let mut leverage = Self { design, scales, typical: 0.0, bar: 0.0, inner, far };
        let distances: Vec<f64> = sample.iter().map(|&row| leverage.distance(row)).collect();
        let fewest = (2 * design.rank()).min(sample.len() - 1);
        leverage.typical = ranked(&distances, sample.len() / 2);
        leverage.bar = (radius * radius * leverage.typical).max(ranked(&distances, fewest));
        for (&row, distance) in sample.iter().zip(distances) {
            if distance > leverage.bar { &mut leverage.far } else { &mut leverage.inner }.push(row);
        }
        leverage
    }

    /// Whether some row lies so far out that the others could not predict it.
    pub fn has_long_tail(&self) -> bool {
        const TAIL_BARS: f64 = 4.0;
        self.far.iter().any(|&row| self.distance(row) > TAIL_BARS * self.bar)
    }

    /// The squared distance of a row from the medians, in spreads.
    pub fn distance(&self, row: usize) -> f64 {
        let entries = self.design.observations.row(row).iter().zip(&self.design.locations);
        let offsets =
            entries.zip(&self.scales).map(|((value, at), scale)| (value - at.median) * scale);
        offsets.map(|offset| offset * offset).sum()
    }

    /// A weight for every row, if the start's `residuals` make the far ones suspect.
    pub fn prior(&self, residuals: &[f64], resolution: f64) -> Option<Vec<f64>> {
        let sizes: Vec<f64> = self.inner.iter().map(|&row| residuals[row].abs()).collect();
        let middle = (sizes.len() + self.design.rank()) / 2;
        let noise = ranked(&sizes, middle.min(sizes.len() - 1)).max(resolution) / GAUSSIAN_MEDIAN;
        let typical_leverage = START_INEFFICIENCY * self.design.rank() as f64 / sizes.len() as f64;
        let is_misfit = |&&row: &&usize| {
            let variance = 1.0 + typical_leverage * self.distance(row) / self.typical;
            residuals[row].abs() > MISFIT_DEVIATIONS * noise * variance.sqrt()
        };
        let misfits = self.far.iter().filter(is_misfit).count();
        let weight = |row| (self.bar / self.distance(row)).min(1.0).powi(2);
        let rows = 0..self.design.observations.target.len();
        (misfits as f64 > MAX_MISFITS * self.far.len() as f64).then(|| rows.map(weight).collect())
    }
}

/// Gives back the `weights` of rejected rows that lie within the error of extrapolating to them,
/// and says whether there were any. A long tail thus returns row by row, but a lone wild row not.
pub fn readmit(data: &Columns, residuals: &[f64], scale: f64, weights: &mut [f64]) -> Result<bool> {
    /// The variance of a prediction, in units of the noise's, beyond which a row is wild.
    const MAX_VARIANCE: f64 = 300.0;
    let is_in_doubt = |&row: &usize| {
        let size = residuals[row].abs() / scale;
        weights[row] == 0.0 && size < MISFIT_DEVIATIONS * MAX_VARIANCE.sqrt()
    };
    let rows: Vec<usize> = (0..weights.len()).filter(is_in_doubt).collect();
    if rows.is_empty() {
        return Ok(false);
    }
    let (root, mut changed) = (data.inverse_root(weights)?, false);
    let whitened = product(root.t(), data.coordinates().select(Axis(1), &rows).view())?;
    for (row, variance) in rows.into_iter().zip(whitened.pow2().sum_axis(Axis(0)) + 1.0) {
        if variance < MAX_VARIANCE
            && residuals[row].abs() < MISFIT_DEVIATIONS * scale * variance.sqrt()
        {
            (weights[row], changed) = (1.0, true);
        }
    }
    Ok(changed)
}

/// As [`order::ranked`], for values whose order must stay.
pub fn ranked(values: &[f64], place: usize) -> f64 {
    order::ranked(&mut values.to_vec(), place)
}
