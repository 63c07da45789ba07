//! What a shape supplies, and how that makes it a model of the shared solvers.

use nalgebra::SVector;

use super::attributes::Entry;
use super::lanes::Lanes;
use super::points::Points;
use super::vector::{Axis, Vector};
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::consensus::Elemental;
use crate::solve::irls::Model;
use crate::solve::loss::{GAUSSIAN_MEDIAN, RAYLEIGH_MEDIAN};

/// A geometric primitive that can be fitted to points.
pub trait Shape: Copy + Default + 'static {
    /// As users ask for it. Shapes of different dimension may share a name.
    const NAME: &str;
    const DIMENSION: usize;
    /// In how many directions a point can leave it: two for a curve in space, or else one.
    const CODIMENSION: usize = 1;
    /// The fewest points that determine it.
    const MINIMAL: usize;
    /// The number of directions in which those must spread.
    const SPAN: usize;
    /// Whether `direct` is the least-squares fit itself.
    const IS_FLAT: bool = false;
    /// How many hypotheses are refined before one is chosen: more for a shape that bends easily.
    const FINALISTS: usize = 1;
    const ATTRIBUTES: &[Entry<Self>];

    /// The shapes through these `MINIMAL` rows.
    fn through(points: &Points, rows: &[usize]) -> impl IntoIterator<Item = Self>;
    /// A fit that needs no start.
    fn direct<S: Simd>(simd: S, points: &Points, weights: &[f64]) -> Option<Self>;
    /// As [`Model::refit`].
    fn refit<S: Simd>(&self, simd: S, points: &Points, weights: &[f64]) -> Option<Self>;
    /// Geometric distance, signed if the codimension is one.
    fn distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S>;
    /// The same to first order, where that is cheaper.
    #[inline(always)]
    fn rough_distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        self.distance(at)
    }
    /// The nearest point of the shape.
    fn foot<S: Simd>(&self, at: Lanes<S>) -> Lanes<S>;
    /// A number that rises along a curve, for a point on it; `None` on a surface.
    fn station(&self, foot: &Vector) -> Option<f64>;
    /// As [`Model::movement`].
    fn movement(&self, next: &Self) -> f64;
    /// As [`Model::resolution`].
    fn resolution(&self) -> f64;
    /// Settles the signs of a fitted shape, or refuses it.
    fn finish(self, support: &Support) -> Result<Self>;
    /// What the shape stands for in angles, distances and intersections.
    fn element(&self) -> Element;
    /// Every field, to store and restore the shape.
    fn fields(&mut self) -> (Vec<&mut Vector>, Vec<&mut f64>);
}

/// A shape's derivatives, which serve both the Gauss-Newton step and the covariance.
///
/// The `K` local parameters are zero at the shape itself. A curve in space has two `side`s, at
/// right angles, each with an offset and `K` parameters of its own. Other shapes have only side 0.
pub trait Differentiable<const K: usize>: Shape {
    /// The signed offset of each point, and its derivative by each local parameter.
    fn jacobian<S: Simd>(&self, at: Lanes<S>, side: usize) -> (f64x8<S>, [f64x8<S>; K]);
    /// The shape at these local parameters.
    fn moved(&self, step: &SVector<f64, K>, side: usize) -> Option<Self>;
    /// For each local parameter, the derivatives of the numbers whose covariance is reported.
    fn sensitivity(&self, side: usize) -> [Vec<f64>; K];
}

/// The points that a shape was fitted to.
pub struct Support {
    /// From the first point to the last.
    pub chord: Vector,
    /// The root-mean-square distance of the inliers from their centroid, along their longest axis.
    /// It is NaN for a shape whose `SPAN` is one.
    pub extent: f64,
}

/// The ideal element that stands for a shape in its relations to others.
#[derive(Clone, Copy)]
pub enum Element {
    Line(Axis),
    /// A point of it and its normal.
    Plane(Axis),
    Closed {
        center: Vector,
        /// The long axis in the plane, or the normal in space.
        orientation: Option<Vector>,
        /// Along and across the orientation, if the shape is an ellipse, circle or sphere.
        semi_axes: Option<[f64; 2]>,
    },
}

impl<F: Shape> Model for F {
    type Data = Points;
    const MEDIAN_RESIDUAL: f64 =
        if F::CODIMENSION == 1 { GAUSSIAN_MEDIAN } else { RAYLEIGH_MEDIAN };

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
        let shape = *self;
        for (at, out) in points.lanes(simd, F::DIMENSION).zip(blocks_mut(out)) {
            *out = *shape.distance(at);
        }
    }

    #[simd]
    fn refit<S: Simd>(&self, simd: S, points: &Points, weights: &[f64]) -> Option<Self> {
        Shape::refit(self, simd, points, weights)
    }

    #[inline]
    fn movement(&self, next: &Self) -> f64 {
        Shape::movement(self, next)
    }

    #[inline]
    fn resolution(&self) -> f64 {
        Shape::resolution(self)
    }
}

impl<F: Shape> Elemental for F {
    #[inline(always)]
    fn through(points: &Points, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        <F as Shape>::through(points, rows)
    }

    fn subset(points: &Points, rows: &[usize]) -> Points {
        Points::from_fn(F::DIMENSION, rows.len(), |index| points.get(rows[index]))
    }

    #[inline(always)]
    fn rough_residuals<S: Simd>(&self, simd: S, points: &Points, out: &mut [f64]) {
        for (at, out) in points.lanes(simd, F::DIMENSION).zip(blocks_mut(out)) {
            *out = *self.rough_distance(at);
        }
    }
}
