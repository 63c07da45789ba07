//! Straight lines, in the plane (`D = 2`) and in space (`D = 3`).
//!
//! In the plane a residual is signed along the normal, which is the direction turned from +x
//! towards +y. In space it is a plain distance, with two degrees of freedom.

use super::figure::{Figure, MAX_MINIMAL, SAMPLE};
use super::lanes::Lanes;
use super::points::{Points, Vector, rounding};
use super::shape::Shape;
use super::spread::Spread;
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::consensus::LeastMedian;
use crate::solve::loss::GAUSSIAN_MEDIAN;

/// sqrt(2 ln 2), the median of Rayleigh's distribution.
const RAYLEIGH_MEDIAN: f64 = 1.177_410_022_515_474_7;

#[derive(Clone, Copy, Debug)]
pub struct Line<const D: usize> {
    /// The weighted centroid.
    pub point: Vector,
    /// Of unit length.
    pub direction: Vector,
    /// About how far the points lie from `point`.
    pub reach: f64,
}

impl<const D: usize> Line<D> {
    #[inline(always)]
    pub fn normal(&self) -> Vector {
        Vector::new(-self.direction.y, self.direction.x, 0.0)
    }

    /// How far along the line `at` lies from `point`.
    #[inline]
    pub fn station(&self, at: &Vector) -> f64 {
        (at - self.point).dot(&self.direction)
    }

    #[inline]
    pub fn at(&self, station: f64) -> Vector {
        self.point + station * self.direction
    }

    #[inline(always)]
    fn along(spread: Spread) -> Option<Self> {
        let (point, direction) = (spread.centroid, spread.axes.column(0).into());
        spread.separates(0).then(|| Self { point, direction, reach: spread.reach() })
    }
}

impl<const D: usize> Figure for Line<D> {
    const NAME: &str = "a line";
    const DIMENSION: usize = D;
    const MINIMAL: usize = 2;
    const SPAN: usize = 1;
    const FLAT: bool = true;
    const MEDIAN_DISTANCE: f64 = if D == 2 { GAUSSIAN_MEDIAN } else { RAYLEIGH_MEDIAN };
    const SEARCH: LeastMedian =
        LeastMedian { subsets: 48, finalists: 1, concentration_steps: 2, sample: SAMPLE };

    #[inline(always)]
    fn through([first, second, ..]: &[Vector; MAX_MINIMAL]) -> Option<Self> {
        let reach = (second - first).norm();
        (reach > 0.0).then(|| Self {
            point: *first,
            direction: (second - first) * reach.recip(),
            reach,
        })
    }

    #[inline(always)]
    fn direct<S: Simd>(simd: S, points: &Points, weights: &[f64]) -> Option<Self> {
        Self::along(Spread::of(simd, points, D, weights)?)
    }

    #[inline(always)]
    fn refit<S: Simd>(&self, simd: S, points: &Points, weights: &[f64]) -> Option<Self> {
        Self::along(Spread::about(simd, points, D, weights, &self.point)?)
    }

    #[inline(always)]
    fn distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        let offset = at.relative_to(&self.point);
        if D == 2 {
            offset.dot(&self.normal())
        } else {
            offset.cross(&self.direction).norm_squared().sqrt()
        }
    }

    #[inline]
    fn movement(&self, next: &Self) -> f64 {
        let shift = (next.point - self.point).cross(&next.direction).norm();
        shift + next.reach * self.direction.cross(&next.direction).norm()
    }

    #[inline]
    fn resolution(&self) -> f64 {
        rounding(&self.point, self.reach)
    }

    fn finish(self, [first, last]: [Vector; 2], _: f64) -> Result<Shape> {
        let Self { point, mut direction, reach } = self;
        if (last - first).dot(&direction) < 0.0 {
            // Subtracting leaves no negative zero, which would turn an angle of pi into -pi.
            direction = Vector::zeros() - direction;
        }
        Ok(match D {
            2 => Shape::Line(Line { point, direction, reach }),
            _ => Shape::SpaceLine(Line { point, direction, reach }),
        })
    }
}
