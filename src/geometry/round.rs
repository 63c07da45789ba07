//! Circles (`D = 2`) and spheres (`D = 3`).
//!
//! The shape is held as a point on it, the normal n there and the curvature k, not as a centre and
//! radius, which run off to infinity as an arc flattens. With q measured from that point,
//!
//! ```text
//! P(q) = n·q + k |q|²/2          distance = 2 P / (1 + |n + k q|)
//! ```
//!
//! both hold through k = 0. A finished fit has k > 0, so its residuals are positive outward.

use nalgebra::{Matrix4, SVector};

use super::eigen::symmetric_eigen;
use super::figure::{Figure, MAX_MINIMAL, SAMPLE};
use super::lanes::{Lanes, gram};
use super::newton::improve;
use super::points::{Points, Vector, rounding, tangents};
use super::shape::Shape;
use super::spread::Spread;
use crate::error::{Error, Result};
use crate::runtime::simd::*;
use crate::solve::consensus::LeastMedian;

/// An arc that turns by less than this over its points is straight, to rounding.
const LEAST_TURN: f64 = 1e-12;

pub type Circle = Round<2>;
pub type Sphere = Round<3>;

#[derive(Clone, Copy, Debug)]
pub struct Round<const D: usize> {
    pub anchor: Vector,
    pub normal: Vector,
    pub curvature: f64,
    /// About how far the points lie from `anchor`.
    pub reach: f64,
}

impl<const D: usize> Round<D> {
    pub fn about(center: &Vector, radius: f64) -> Self {
        let normal = Vector::x();
        Self { anchor: center + radius * normal, normal, curvature: radius.recip(), reach: radius }
    }

    pub fn center(&self) -> Vector {
        self.anchor - self.normal / self.curvature
    }

    pub fn radius(&self) -> f64 {
        self.curvature.recip()
    }

    /// The zero set of a |q|² + b·q + c, with q measured from `origin`.
    #[inline(always)]
    fn from_polynomial(origin: &Vector, a: f64, b: Vector, c: f64, reach: f64) -> Option<Self> {
        let (slope, gauge) = (b.norm(), (b.norm_squared() - 4.0 * a * c).sqrt());
        let normal = if slope > 0.0 { b * slope.recip() } else { Vector::x() };
        let anchor = origin - normal * (2.0 * c / (gauge + slope));
        (gauge > 0.0).then(|| Self { anchor, normal, curvature: 2.0 * a / gauge, reach })
    }

    /// The distance, and the gradient of P at the point.
    #[inline(always)]
    fn distance_and_slope<S: Simd>(&self, at: Lanes<S>) -> (f64x8<S>, f64x8<S>) {
        let gradient = at.relative_to(&self.anchor).mul_add(self.curvature, &self.normal);
        let slope = gradient.norm_squared().sqrt();
        (self.rough_distance(at) * 2.0 / (slope + 1.0), slope)
    }

    /// One step in the K = D + 1 parameters: a shift along n, a bend, and a tilt per tangent.
    #[inline(always)]
    fn step<S: Simd, const K: usize>(
        &self,
        simd: S,
        points: &Points,
        weights: &[f64],
    ) -> Option<Self> {
        let tangents = tangents(&self.normal);
        let sums = gram(
            simd,
            points,
            D,
            weights,
            #[inline(always)]
            |at| {
                let (distance, slope) = self.distance_and_slope(at);
                let q = at.relative_to(&self.anchor);
                // The slope is zero for a point at the very centre.
                let per_slope = slope.max(f64::EPSILON).recip();
                let shift = q.dot(&self.normal).mul_add(self.curvature, 1.0) * per_slope;
                let bend = (q.norm_squared() - distance * distance) * per_slope;
                let tilt = q.dot(&tangents[0]) * per_slope;
                let fourth = if D == 3 { q.dot(&tangents[1]) * per_slope } else { distance };
                [shift, bend, tilt, fourth, distance, at.splat(1.0)]
            },
        );
        let moved = |step: &SVector<f64, K>| {
            let tilt: Vector = (2..K).map(|index| tangents[index - 2] * step[index]).sum();
            let b = self.normal * (1.0 + self.curvature * step[0]) + tilt;
            Self::from_polynomial(
                &self.anchor,
                0.5 * self.curvature + step[1],
                b,
                step[0],
                self.reach,
            )
        };
        let size = self.reach.min(self.radius().abs());
        improve(simd, self, (points, weights), &sums, (size, sums.m66), moved)
    }
}

impl<const D: usize> Figure for Round<D> {
    const NAME: &str = if D == 2 { "a circle" } else { "a sphere" };
    const DIMENSION: usize = D;
    const MINIMAL: usize = D + 1;
    const SPAN: usize = D;
    const FLAT: bool = false;
    const SEARCH: LeastMedian =
        LeastMedian { subsets: 96 * (D - 1), finalists: 1, concentration_steps: 2, sample: SAMPLE };

    /// Solves a |q|² + b·q = 0 by Cramer's rule. In the plane, b·z = 0 is the third equation.
    #[inline(always)]
    fn through([anchor, first, second, third, _]: &[Vector; MAX_MINIMAL]) -> Option<Self> {
        let (first, second) = (first - anchor, second - anchor);
        let third = if D == 3 { third - anchor } else { Vector::z() };
        let mut b = first.norm_squared() * second.cross(&third);
        b += second.norm_squared() * third.cross(&first);
        if D == 3 {
            b += third.norm_squared() * first.cross(&second);
        }
        let per_slope = b.norm().recip();
        let curvature = -2.0 * first.cross(&second).dot(&third) * per_slope;
        let reach = first.amax().max(second.amax());
        per_slope.is_finite().then(|| Self {
            anchor: *anchor,
            normal: b * per_slope,
            curvature,
            reach,
        })
    }

    /// Taubin's fit: the least algebraic error for a unit mean square gradient.
    #[inline(always)]
    fn direct<S: Simd>(simd: S, points: &Points, weights: &[f64]) -> Option<Self> {
        let spread = Spread::of(simd, points, D, weights)?;
        let mean_square = spread.variances.sum();
        let per_diameter = 0.5 / mean_square.sqrt();
        let sums = gram(
            simd,
            points,
            D,
            weights,
            #[inline(always)]
            |at| {
                let q = at.relative_to(&spread.centroid);
                [(q.norm_squared() - mean_square) * per_diameter, q.x, q.y, q.z]
            },
        );
        let least = if D == 2 {
            symmetric_eigen(sums.fixed_view::<3, 3>(0, 0).into_owned()).1.column(2).push(0.0)
        } else {
            symmetric_eigen::<4>(Matrix4::from(sums.fixed_view(0, 0))).1.column(3).into()
        };
        let (a, b) = (least[0] * per_diameter, Vector::new(least[1], least[2], least[3]));
        Self::from_polynomial(&spread.centroid, a, b, -a * mean_square, 2.0 * spread.reach())
    }

    #[inline(always)]
    fn refit<S: Simd>(&self, simd: S, points: &Points, weights: &[f64]) -> Option<Self> {
        match D {
            2 => self.step::<S, 3>(simd, points, weights),
            _ => self.step::<S, 4>(simd, points, weights),
        }
    }

    #[inline(always)]
    fn distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        self.distance_and_slope(at).0
    }

    #[inline(always)]
    fn rough_distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        let q = at.relative_to(&self.anchor);
        q.norm_squared().mul_add(0.5 * self.curvature, q.dot(&self.normal))
    }

    #[inline]
    fn movement(&self, next: &Self) -> f64 {
        let bend = 0.5 * self.reach * (next.curvature - self.curvature).abs();
        (next.anchor - self.anchor).norm()
            + self.reach * ((next.normal - self.normal).norm() + bend)
    }

    #[inline]
    fn resolution(&self) -> f64 {
        rounding(&self.anchor, self.reach)
    }

    fn finish(self, _: [Vector; 2], reach: f64) -> Result<Shape> {
        if self.curvature.abs() * reach < LEAST_TURN {
            let cause =
                format!("the points show no curvature, so they do not determine {}", Self::NAME);
            return Err(Error::undetermined(cause));
        }
        let (anchor, curvature) = (self.anchor, self.curvature.abs());
        let normal = self.normal * self.curvature.signum();
        Ok(match D {
            2 => Shape::Circle(Round { anchor, normal, curvature, reach }),
            _ => Shape::Sphere(Round { anchor, normal, curvature, reach }),
        })
    }
}
