//! Planes. A residual is signed along the normal, whose largest component is positive.

use super::figure::{Figure, MAX_MINIMAL, SAMPLE};
use super::lanes::Lanes;
use super::points::{Points, Vector, rounding};
use super::shape::Shape;
use super::spread::Spread;
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::consensus::LeastMedian;

#[derive(Clone, Copy, Debug)]
pub struct Plane {
    /// The weighted centroid.
    pub point: Vector,
    /// Of unit length.
    pub normal: Vector,
    /// About how far the points lie from `point`.
    pub reach: f64,
}

impl Plane {
    #[inline(always)]
    fn across(spread: Spread) -> Option<Self> {
        let (point, normal) = (spread.centroid, spread.axes.column(2).into());
        spread.separates(1).then(|| Self { point, normal, reach: spread.reach() })
    }
}

impl Figure for Plane {
    const NAME: &str = "a plane";
    const DIMENSION: usize = 3;
    const MINIMAL: usize = 3;
    const SPAN: usize = 2;
    const FLAT: bool = true;
    const SEARCH: LeastMedian =
        LeastMedian { subsets: 96, finalists: 1, concentration_steps: 2, sample: SAMPLE };

    #[inline(always)]
    fn through([point, second, third, ..]: &[Vector; MAX_MINIMAL]) -> Option<Self> {
        let normal = (second - point).cross(&(third - point)).try_normalize(0.0)?;
        Some(Self { point: *point, normal, reach: (second - point).amax() })
    }

    #[inline(always)]
    fn direct<S: Simd>(simd: S, points: &Points, weights: &[f64]) -> Option<Self> {
        Self::across(Spread::of(simd, points, 3, weights)?)
    }

    #[inline(always)]
    fn refit<S: Simd>(&self, simd: S, points: &Points, weights: &[f64]) -> Option<Self> {
        Self::across(Spread::about(simd, points, 3, weights, &self.point)?)
    }

    #[inline(always)]
    fn distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        at.relative_to(&self.point).dot(&self.normal)
    }

    fn movement(&self, next: &Self) -> f64 {
        let shift = (next.point - self.point).dot(&next.normal).abs();
        shift + next.reach * self.normal.cross(&next.normal).norm()
    }

    fn resolution(&self) -> f64 {
        rounding(&self.point, self.reach)
    }

    fn finish(self, _: [Vector; 2], _: f64) -> Result<Shape> {
        let normal = self.normal * self.normal[self.normal.iamax()].signum();
        Ok(Shape::Plane(Self { normal, ..self }))
    }
}
