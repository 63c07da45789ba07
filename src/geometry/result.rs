//! A finished fit. It keeps its points, and works out everything but the shape on demand.

use super::points::{Points, weights_by_part};
use super::shape::Element;
use super::shapes::AnyShape;
use super::vector::Vector;
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::irls::Options;
use crate::solve::loss::{Loss, OUTLIER_SCALES};

/// The prior of a burr's foot, which has no say in the fit but still belongs to the edge.
pub(super) const NO_SAY: f64 = 1e-30;

#[derive(Clone, Debug)]
pub struct Fit {
    pub shape: AnyShape,
    pub points: Points,
    pub has_known_radius: bool,
    /// The caller's weights, scaled so that the largest is one.
    pub prior: Option<Vec<f64>>,
    pub options: Options,
    /// The loop's last noise level. Least squares has no use for one; see [`Fit::scale`].
    pub robust_scale: f64,
    pub steps: usize,
    pub termination: Termination,
}

impl Fit {
    /// Makes a fit to these rising `rows` of `points` cover all of them.
    pub(super) fn spread_over(self, points: Points, rows: &[usize]) -> Result<Self> {
        let prior = weights_by_part(points.len(), |first, part| {
            let [start, end] =
                [first, first + part.len()].map(|bar| rows.partition_point(|&row| row < bar));
            (start..end).for_each(|index| part[rows[index] - first] = self.prior_of(index));
        })?;
        Ok(Self { points, prior: Some(prior), ..self })
    }

    pub fn residuals(&self) -> Vec<f64> {
        self.shape.distances(&self.points)
    }

    /// The noise level: the deviation of the points about the shape, outliers aside.
    pub fn scale(&self) -> f64 {
        if self.options.loss != Loss::L2 {
            return self.robust_scale;
        }
        self.options.scale.unwrap_or_else(|| {
            let count = self.points.weighing(self.prior.as_deref()).count();
            let (minimal, directions) =
                (self.shape.kind().minimal(), self.shape.kind().codimension());
            let spare = count.saturating_sub(minimal).max(1);
            let rms = self.rms_within(&self.residuals(), f64::INFINITY);
            let deviation = rms * (count as f64 / (directions * spare) as f64).sqrt();
            deviation.max(self.options.min_scale).max(self.shape.resolution())
        })
    }

    /// The weight that the loss gives each point, without the prior.
    pub(super) fn robust_weights(&self, residuals: &[f64]) -> Vec<f64> {
        // A missing point's residual is NaN, which `min` passes over.
        let mut residuals: Vec<_> = residuals.iter().map(|r| r.abs().min(f64::INFINITY)).collect();
        residuals.resize(padded(residuals.len()), 0.0);
        let mut weights = vec![0.0; residuals.len()];
        vectorized!(simd => self.options.loss.weigh(simd, &residuals, self.robust_scale, &mut weights));
        weights.truncate(self.points.len());
        weights
    }

    /// Each point's weight in the fit, from 0 to 1.
    pub fn weights(&self) -> Vec<f64> {
        let mut weights = self.robust_weights(&self.residuals());
        weights.iter_mut().enumerate().for_each(|(row, weight)| *weight *= self.prior_of(row));
        weights
    }

    /// The residual from which a point is an outlier.
    pub fn cutoff(&self) -> f64 {
        OUTLIER_SCALES * self.scale()
    }

    pub fn inliers(&self) -> Vec<bool> {
        let cutoff = self.cutoff();
        let is_inlier =
            |(row, residual): (usize, &f64)| (residual.abs() < cutoff) & (self.prior_of(row) > 0.0);
        self.residuals().iter().enumerate().map(is_inlier).collect()
    }

    /// The root mean square residual of the inliers; for least squares, of all points.
    pub fn rms(&self) -> f64 {
        let cutoff = if self.options.loss == Loss::L2 { f64::INFINITY } else { self.cutoff() };
        self.rms_within(&self.residuals(), cutoff)
    }

    /// The ends of the stretch of a line that the points cover, outliers included.
    pub fn endpoints(&self) -> Option<[Vector; 2]> {
        let Element::Line(line) = self.shape.element() else { return None };
        Some(line.range(self.points.weighing(self.prior.as_deref())).map(|end| line.at(end)))
    }

    #[inline]
    pub(super) fn prior_of(&self, row: usize) -> f64 {
        self.prior.as_ref().map_or(1.0, |prior| prior[row])
    }

    fn rms_within(&self, residuals: &[f64], cutoff: f64) -> f64 {
        let (mut squares, mut total) = (0.0, 0.0);
        for (row, residual) in residuals.iter().enumerate() {
            if residual.abs() < cutoff {
                squares += self.prior_of(row) * residual * residual;
                total += self.prior_of(row);
            }
        }
        (squares / total).sqrt()
    }
}
