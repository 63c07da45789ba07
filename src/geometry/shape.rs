//! What a shape supplies, and how that makes it a model of the shared solvers.

use nalgebra::SVector;

use super::attributes::Entry;
use super::cloud::Cloud;
use super::lanes::Lanes;
use super::points::{PART, Points};
use super::vector::{Axis, Vector};
use crate::error::Result;
use crate::runtime::parallel_map;
use crate::runtime::simd::*;
use crate::solve::consensus::Elemental;
use crate::solve::irls::Model;
use crate::solve::loss::{GAUSSIAN_MEDIAN, RAYLEIGH_MEDIAN};

/// A geometric primitive that can be fitted to points.
pub trait Shape: Copy + Default + Sync + 'static {
    /// As users ask for it. Shapes of different dimension may share a name.
    const NAME: &str;
    const DIMENSION: usize;
    /// In how many directions a point can leave it: two for a curve in space, or else one.
    const CODIMENSION: usize = 1;
    /// The median distance for noise of unit deviation.
    const MEDIAN_DISTANCE: f64 =
        if Self::CODIMENSION == 1 { GAUSSIAN_MEDIAN } else { RAYLEIGH_MEDIAN };
    /// The fewest points that determine it.
    const MINIMAL: usize;
    /// How many points `through` takes: fewer, if it also uses the normals there.
    const SUBSET: usize = Self::MINIMAL;
    /// The number of directions in which the points must spread.
    const SPAN: usize;
    /// Whether `direct` is the least-squares fit itself.
    const IS_FLAT: bool = false;
    /// Whether it has `guesses` in place of a `direct` fit.
    const HAS_GUESSES: bool = false;
    /// Whether a majority of its points may leave a part of it undetermined.
    const HAS_SHORT_PARTS: bool = false;
    /// How many hypotheses are refined before one is chosen: more for a shape that bends easily.
    const FINALISTS: usize = 1;
    const ATTRIBUTES: &[Entry<Self>];

    /// The shapes through these `SUBSET` rows.
    fn through(cloud: &Cloud, rows: &[usize]) -> impl IntoIterator<Item = Self>;
    /// A fit that needs no start.
    fn direct<S: Simd>(_simd: S, _cloud: &Cloud, _weights: &[f64]) -> Option<Self> {
        None
    }
    /// Several starts, for a shape whose cost has local minima.
    fn guesses(_cloud: &Cloud, _weights: &[f64]) -> Vec<Self> {
        Vec::new()
    }
    /// The shapes that one of its parts, moved onto a point, would make; if it has short parts.
    fn stretched_to(&self, _point: &Vector) -> Vec<Self> {
        Vec::new()
    }
    /// As [`Model::refit`].
    fn refit<S: Simd>(&self, simd: S, cloud: &Cloud, weights: &[f64]) -> Option<Self>;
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
    /// Its radius or the like: the least half width. A flat shape's is infinite.
    fn radius(&self) -> f64;
    /// About how far its points lie from their middle.
    fn extent(&self) -> f64;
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
    /// The parameter, of side 0, that a known radius holds at zero.
    const RADIUS: Option<usize> = None;

    /// The signed offset of each point, and its derivative by each local parameter.
    fn jacobian<S: Simd>(&self, at: Lanes<S>, side: usize) -> (f64x8<S>, [f64x8<S>; K]);
    /// The shape at these local parameters.
    fn moved(&self, step: &SVector<f64, K>, side: usize) -> Option<Self>;
    /// If `step` takes a parameter past its bound: which, and the change that is allowed.
    fn bound(&self, _step: &SVector<f64, K>) -> Option<(usize, f64)> {
        None
    }
    /// For each local parameter, the derivatives of the numbers whose covariance is reported.
    fn sensitivity(&self, side: usize) -> [Vec<f64>; K];
}

/// The points that a shape was fitted to.
pub struct Support<'a> {
    pub points: &'a Points,
    pub weights: &'a [f64],
    /// From the first point to the last.
    pub chord: Vector,
    /// The weighted centroid, and the root-mean-square distance from it along the longest axis.
    /// Both are NaN for a shape whose `SPAN` is one.
    pub centroid: Vector,
    pub extent: f64,
}

impl Support<'_> {
    pub fn inliers(&self) -> impl Iterator<Item = Vector> {
        self.points.weighing(Some(self.weights))
    }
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
    type Data = Cloud;
    const MEDIAN_RESIDUAL: f64 = F::MEDIAN_DISTANCE;

    #[inline(always)]
    fn rows(cloud: &Cloud) -> usize {
        cloud.points.len()
    }

    #[inline(always)]
    fn minimal_rows(_: &Cloud) -> usize {
        F::MINIMAL
    }

    #[simd]
    fn residuals<S: Simd>(&self, simd: S, cloud: &Cloud, out: &mut [f64]) {
        if cloud.points.len() > PART {
            // Only cancellation fails here, and the caller meets that again at its next checkpoint.
            let parts = cloud.points.parts().zip(out.chunks_mut(PART));
            return drop(parallel_map(parts, |(points, out)| {
                self.residuals(simd, &points.into(), out);
                Ok(())
            }));
        }
        // A copy cannot alias `out`, so it stays in registers.
        let shape = *self;
        for (at, out) in cloud.points.lanes(simd, F::DIMENSION).zip(blocks_mut(out)) {
            *out = *shape.distance(at);
        }
    }

    #[simd]
    fn refit<S: Simd>(&self, simd: S, cloud: &Cloud, weights: &[f64]) -> Option<Self> {
        Shape::refit(self, simd, cloud, weights)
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
    fn through(cloud: &Cloud, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        <F as Shape>::through(cloud, rows)
    }

    #[inline(always)]
    fn subset_size(_: &Cloud) -> usize {
        F::SUBSET
    }

    fn subset(cloud: &Cloud, rows: &[usize]) -> Cloud {
        cloud.subset(rows)
    }

    #[inline(always)]
    fn rough_residuals<S: Simd>(&self, simd: S, cloud: &Cloud, out: &mut [f64]) {
        for (at, out) in cloud.points.lanes(simd, F::DIMENSION).zip(blocks_mut(out)) {
            *out = *self.rough_distance(at);
        }
    }
}
