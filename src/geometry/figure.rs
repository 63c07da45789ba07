//! What a shape supplies in order to be fitted, and how that makes it a model of the one loop.

use super::lanes::{self, Lanes};
use super::points::{Points, Vector};
use super::shape::Shape;
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::consensus::{Elemental, LeastMedian};
use crate::solve::irls::Model;
use crate::solve::loss::GAUSSIAN_MEDIAN;

/// No shape takes more points than a conic to determine.
pub const MAX_MINIMAL: usize = 5;
/// Starts are scored on at most this many points.
pub const SAMPLE: usize = 1024;

/// A kind of shape that can be fitted to points.
pub trait Figure: Copy {
    /// With its article, for messages.
    const NAME: &str;
    const DIMENSION: usize;
    /// The fewest points that determine it.
    const MINIMAL: usize;
    /// The number of directions in which those must spread.
    const SPAN: usize;
    /// Whether `refit` is exact, rather than a step.
    const FLAT: bool;
    const MEDIAN_DISTANCE: f64 = GAUSSIAN_MEDIAN;
    const SEARCH: LeastMedian;

    /// The shape through `MINIMAL` points.
    fn through(points: &[Vector; MAX_MINIMAL]) -> Option<Self>;
    /// A fit that needs no start.
    fn direct<S: Simd>(simd: S, points: &Points, weights: &[f64]) -> Option<Self>;
    /// As [`Model::refit`].
    fn refit<S: Simd>(&self, simd: S, points: &Points, weights: &[f64]) -> Option<Self>;
    /// Signed geometric distance.
    fn distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S>;
    /// The same to first order, where that is cheaper.
    #[inline(always)]
    fn rough_distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        self.distance(at)
    }
    /// As [`Model::movement`].
    fn movement(&self, next: &Self) -> f64;
    /// As [`Model::resolution`].
    fn resolution(&self) -> f64;
    /// Settles signs, given the first and last point and the points' reach, or refuses the result.
    fn finish(self, ends: [Vector; 2], reach: f64) -> Result<Shape>;
}

impl<F: Figure> Model for F {
    type Data = Points;
    const MEDIAN_RESIDUAL: f64 = F::MEDIAN_DISTANCE;

    #[inline(always)]
    fn rows(points: &Points) -> usize {
        points.len()
    }

    #[inline(always)]
    fn minimal_rows(_: &Points) -> usize {
        F::MINIMAL
    }

    #[simd]
    fn residuals<S: Simd>(&self, simd: S, points: &Points, out: &mut [f64]) {
        // A copy cannot alias `out`, so it stays in registers.
        let figure = *self;
        lanes::map(
            simd,
            points,
            F::DIMENSION,
            out,
            #[inline(always)]
            |at| figure.distance(at),
        );
    }

    #[simd]
    fn refit<S: Simd>(&self, simd: S, points: &Points, weights: &[f64]) -> Option<Self> {
        Figure::refit(self, simd, points, weights)
    }

    #[inline]
    fn movement(&self, next: &Self) -> f64 {
        Figure::movement(self, next)
    }

    #[inline]
    fn resolution(&self) -> f64 {
        Figure::resolution(self)
    }
}

impl<F: Figure> Elemental for F {
    #[inline(always)]
    fn through(points: &Points, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        let mut chosen = [Vector::zeros(); MAX_MINIMAL];
        for (point, &row) in chosen.iter_mut().zip(&rows[..F::MINIMAL]) {
            *point = points.get(row);
        }
        Figure::through(&chosen)
    }

    fn subset(points: &Points, rows: &[usize]) -> Points {
        Points::from_fn(F::DIMENSION, rows.len(), |index| points.get(rows[index]))
    }

    #[inline(always)]
    fn rough_residuals<S: Simd>(&self, simd: S, points: &Points, out: &mut [f64]) {
        lanes::map(
            simd,
            points,
            F::DIMENSION,
            out,
            #[inline(always)]
            |at| self.rough_distance(at),
        );
    }
}
