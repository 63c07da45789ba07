//! Planes, by total least squares. A residual is signed along the normal.

use crate::error::Result;
use crate::geometry::attributes::{Entry, Quantity::*, Role::*};
use crate::geometry::cloud::Cloud;
use crate::geometry::lanes::Lanes;
use crate::geometry::shape::{Differentiable, Element, Shape, Support};
use crate::geometry::spread::Spread;
use crate::geometry::vector::{Axis, Vector, mostly_positive, rounding, tangents};
use crate::runtime::simd::*;

#[derive(Clone, Copy, Debug, Default)]
pub struct Plane {
    /// The weighted centroid.
    pub point: Vector,
    /// Of unit length.
    pub normal: Vector,
    /// About how far the points lie from `point`.
    pub extent: f64,
}

impl Plane {
    #[inline(always)]
    fn across(spread: Spread) -> Option<Self> {
        let (point, normal) = (spread.centroid, spread.axes.column(2).into());
        spread.separates(1).then(|| Self { point, normal, extent: spread.extent() })
    }
}

impl Shape for Plane {
    const NAME: &str = "plane";
    const DIMENSION: usize = 3;
    const MINIMAL: usize = 3;
    const SPAN: usize = 2;
    const IS_FLAT: bool = true;
    const ATTRIBUTES: &[Entry<Self>] = &[
        (Defining.of("point", Coordinates), |plane| plane.point),
        (Defining.of("normal", Coordinates), |plane| plane.normal),
    ];

    #[inline(always)]
    fn through(Cloud { points, .. }: &Cloud, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        let point = points.get(rows[0]);
        let (first, second) = (points.get(rows[1]) - point, points.get(rows[2]) - point);
        let normal = first.cross(&second).try_normalize(0.0);
        normal.map(|normal| Self { point, normal, extent: first.amax() })
    }

    #[inline(always)]
    fn direct<S: Simd>(simd: S, Cloud { points, .. }: &Cloud, weights: &[f64]) -> Option<Self> {
        Self::across(Spread::of(simd, points, 3, weights)?)
    }

    #[inline(always)]
    fn refit<S: Simd>(
        &self,
        simd: S,
        Cloud { points, .. }: &Cloud,
        weights: &[f64],
    ) -> Option<Self> {
        Self::across(Spread::about(simd, points, 3, weights, &self.point)?)
    }

    #[inline(always)]
    fn distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        at.relative_to(&self.point).dot(&self.normal)
    }

    #[inline(always)]
    fn foot<S: Simd>(&self, at: Lanes<S>) -> Lanes<S> {
        at.shifted(-self.distance(at), &self.normal)
    }

    fn station(&self, _: &Vector) -> Option<f64> {
        None
    }

    fn radius(&self) -> f64 {
        f64::INFINITY
    }

    fn extent(&self) -> f64 {
        self.extent
    }

    fn movement(&self, next: &Self) -> f64 {
        let shift = (next.point - self.point).dot(&next.normal).abs();
        shift + next.extent * self.normal.cross(&next.normal).norm()
    }

    fn resolution(&self) -> f64 {
        rounding(&self.point, self.extent)
    }

    fn finish(self, _: &Support) -> Result<Self> {
        Ok(Self { normal: mostly_positive(&self.normal), ..self })
    }

    fn element(&self) -> Element {
        Element::Plane(Axis { point: self.point, direction: self.normal })
    }

    fn fields(&mut self) -> (Vec<&mut Vector>, Vec<&mut f64>) {
        (vec![&mut self.point, &mut self.normal], vec![&mut self.extent])
    }
}

/// A shift along the normal, and a tilt of it towards each tangent.
impl Differentiable<3> for Plane {
    #[inline(always)]
    fn jacobian<S: Simd>(&self, at: Lanes<S>, _: usize) -> (f64x8<S>, [f64x8<S>; 3]) {
        let (offset, [first, second]) = (at.relative_to(&self.point), tangents(&self.normal));
        (offset.dot(&self.normal), [at.splat(-1.0), offset.dot(&first), offset.dot(&second)])
    }

    fn moved(&self, step: &Vector, _: usize) -> Option<Self> {
        let [first, second] = tangents(&self.normal);
        let normal = (self.normal + step.y * first + step.z * second).normalize();
        Some(Self { point: self.point + step.x * self.normal, normal, ..*self })
    }

    /// The point and the normal.
    fn sensitivity(&self, _: usize) -> [Vec<f64>; 3] {
        let ([first, second], still) = (tangents(&self.normal).map(Into::into), [0.0; 3]);
        [[self.normal.into(), still].concat(), [still, first].concat(), [still, second].concat()]
    }
}
