//! Linear regression as a model of the reweighting loop.
//!
//! A refit is the step `b += (Z'W Z)^-1 Z'W r`. Its fixed point does not depend on the matrix that
//! is inverted, so one factor serves until the weights have changed noticeably.

use std::sync::Arc;

use ndarray::{Array1, Array2};

use super::rows::Rows;
use crate::error::Result;
use crate::linalg::least_squares::solve_normal;
use crate::runtime::simd::*;
use crate::solve::irls::Model;

/// A factor is kept while no weight has moved by more than this share of itself, plus
/// the slack times its root: a weight near Tukey's cutoff changes by large shares, to no effect.
/// They affect only the time.
const STALE_SHARE: f64 = 0.25;
const STALE_SLACK: f64 = 0.1;

#[derive(Clone)]
pub struct Plane {
    pub coefficients: Array1<f64>,
    resolution: f64,
    factor: Option<Arc<Factor>>,
}

struct Factor {
    weights: Vec<f64>,
    triangle: Array2<f64>,
}

impl Plane {
    pub fn new(rows: &Rows, coefficients: Array1<f64>) -> Self {
        Self { resolution: rows.rounding(&coefficients), coefficients, factor: None }
    }

    /// The plane at the typical target.
    pub fn level(rows: &Rows) -> Self {
        Self::new(rows, Array1::zeros(rows.rank()))
    }

    /// The residual of every row, padded with infinity.
    pub fn all_residuals<S: Simd>(&self, simd: S, rows: &Rows) -> Vec<f64> {
        let mut residuals = vec![0.0; padded(rows.count())];
        self.residuals(simd, rows, &mut residuals);
        residuals[rows.count()..].fill(f64::INFINITY);
        residuals
    }

    /// Weighted least squares. A direction that no weighted row sees keeps its value.
    pub fn fitted_to<S: Simd>(&self, simd: S, rows: &Rows, weights: &[f64]) -> Result<Self> {
        self.stepped(simd, rows, weights, &rows.triangle(weights)?)
    }

    fn stepped<S: Simd>(
        &self,
        simd: S,
        rows: &Rows,
        weights: &[f64],
        triangle: &Array2<f64>,
    ) -> Result<Self> {
        let step = solve_normal(triangle.view(), rows.moments(simd, &self.coefficients, weights)?);
        Ok(Self::new(rows, step + &self.coefficients))
    }
}

impl Factor {
    #[simd]
    fn serves<S: Simd>(&self, _: S, weights: &[f64]) -> bool {
        let is_near = |(old, new): (&f64, &f64)| {
            (new - old).abs() <= STALE_SHARE * old + STALE_SLACK * old.sqrt()
        };
        self.weights.len() == weights.len()
            && self.weights.iter().zip(weights).fold(true, |all, pair| all & is_near(pair))
    }
}

impl Model for Plane {
    type Data = Rows;

    fn rows(rows: &Rows) -> usize {
        rows.count()
    }

    fn minimal_rows(rows: &Rows) -> usize {
        rows.rank()
    }

    fn residuals<S: Simd>(&self, simd: S, rows: &Rows, out: &mut [f64]) {
        rows.combine(simd, 1.0, &-&self.coefficients, out);
    }

    fn refit<S: Simd>(&self, simd: S, rows: &Rows, weights: &[f64]) -> Option<Self> {
        let factor = match &self.factor {
            Some(factor) if factor.serves(simd, weights) => Arc::clone(factor),
            _ => Arc::new(Factor {
                weights: weights.to_vec(),
                triangle: rows.triangle(weights).ok()?,
            }),
        };
        let next = self.stepped(simd, rows, weights, &factor.triangle).ok()?;
        next.resolution.is_finite().then_some(Self { factor: Some(factor), ..next })
    }

    fn movement(&self, next: &Self) -> f64 {
        (&next.coefficients - &self.coefficients).pow2().sum().sqrt()
    }

    fn resolution(&self) -> f64 {
        self.resolution
    }
}
