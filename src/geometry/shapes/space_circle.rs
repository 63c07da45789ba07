//! Circles in space: a plane by total least squares, and a circle to the points' projections on it.
//!
//! A residual is the plain distance from the curve.

use super::round::Circle;
use crate::error::Result;
use crate::geometry::attributes::{Entry, Quantity::*, Role::*, number};
use crate::geometry::cloud::Cloud;
use crate::geometry::lanes::Lanes;
use crate::geometry::newton::improve;
use crate::geometry::points::Points;
use crate::geometry::shape::{Differentiable, Element, Shape, Support};
use crate::geometry::spread::Spread;
use crate::geometry::vector::{Vector, mostly_positive, pseudo_angle, rounding, tangents};
use crate::runtime::simd::*;
use crate::solve::loss::GAUSSIAN_MEDIAN;

#[derive(Clone, Copy, Debug, Default)]
pub struct SpaceCircle {
    pub center: Vector,
    pub normal: Vector,
    pub radius: f64,
}

impl SpaceCircle {
    /// The unit vector outward from the axis, then the radial and the axial offset from the curve.
    #[inline(always)]
    fn offsets<S: Simd>(&self, at: Lanes<S>) -> (Lanes<S>, f64x8<S>, f64x8<S>) {
        let offset = at.relative_to(&self.center);
        let height = offset.dot(&self.normal);
        let radial = offset.shifted(-height, &self.normal);
        let length = radial.norm_squared().sqrt();
        (radial.times(length.max(f64::EPSILON * self.radius).recip()), length - self.radius, height)
    }
}

impl Shape for SpaceCircle {
    const NAME: &str = "circle";
    const DIMENSION: usize = 3;
    const CODIMENSION: usize = 2;
    /// A probed section errs almost only radially. Rayleigh's median would understate that noise.
    const MEDIAN_DISTANCE: f64 = GAUSSIAN_MEDIAN;
    const MINIMAL: usize = 3;
    const SPAN: usize = 2;
    const ATTRIBUTES: &[Entry<Self>] = &[
        (Defining.of("center", Coordinates), |circle| circle.center),
        (Defining.of("normal", Coordinates), |circle| circle.normal),
        (Defining.of("radius", Length), |circle| number(circle.radius)),
        (Tabulated.of("diameter", Length), |circle| number(2.0 * circle.radius)),
    ];

    #[inline(always)]
    fn through(cloud: &Cloud, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        let [origin, first, second] = [0, 1, 2].map(|index| cloud.points.get(rows[index]));
        let (first, second) = (first - origin, second - origin);
        let area = first.cross(&second);
        let blend = first.norm_squared() * second - second.norm_squared() * first;
        let inward = blend.cross(&area) / (2.0 * area.norm_squared());
        let radius = cloud.radius.unwrap_or(inward.norm());
        let center = origin + inward * (radius / inward.norm());
        center.sum().is_finite().then(|| Self { center, normal: area.normalize(), radius })
    }

    #[inline(always)]
    fn direct<S: Simd>(simd: S, cloud: &Cloud, weights: &[f64]) -> Option<Self> {
        let Spread { centroid, axes, .. } = Spread::of(simd, &cloud.points, 3, weights)?;
        let local = |row| axes.tr_mul(&(cloud.points.get(row) - centroid));
        let points = Points::from_fn(2, cloud.points.len(), local);
        let circle = Circle::direct(simd, &Cloud { points, radius: cloud.radius }, weights)?;
        let (center, radius) = (centroid + axes * circle.center(), circle.radius());
        center.sum().is_finite().then(|| Self { center, normal: axes.column(2).into(), radius })
    }

    #[inline(always)]
    fn refit<S: Simd>(&self, simd: S, cloud: &Cloud, weights: &[f64]) -> Option<Self> {
        let Spread { centroid, axes, .. } = Spread::of(simd, &cloud.points, 3, weights)?;
        let normal = axes.column(2) * axes.column(2).dot(&self.normal).signum();
        let center = self.center - normal * normal.dot(&(self.center - centroid));
        improve(simd, &Self { center, normal, ..*self }, cloud, weights, self.radius)
    }

    #[inline(always)]
    fn distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        let (_, radial, axial) = self.offsets(at);
        radial.mul_add(radial, axial * axial).sqrt()
    }

    #[inline(always)]
    fn foot<S: Simd>(&self, at: Lanes<S>) -> Lanes<S> {
        self.offsets(at).0.mul_add(self.radius, &self.center)
    }

    fn station(&self, foot: &Vector) -> Option<f64> {
        let [x, y] = tangents(&self.normal).map(|tangent| tangent.dot(&(foot - self.center)));
        Some(pseudo_angle(&Vector::new(x, y, 0.0)))
    }

    fn radius(&self) -> f64 {
        self.radius
    }

    fn extent(&self) -> f64 {
        self.radius
    }

    fn movement(&self, next: &Self) -> f64 {
        let tilt = self.radius * (next.normal - self.normal).norm();
        (next.center - self.center).norm() + (next.radius - self.radius).abs() + tilt
    }

    fn resolution(&self) -> f64 {
        rounding(&self.center, self.radius)
    }

    fn finish(self, _: &Support) -> Result<Self> {
        Ok(Self { normal: mostly_positive(&self.normal), ..self })
    }

    fn element(&self) -> Element {
        Element::Closed { center: self.center, orientation: Some(self.normal), semi_axes: None }
    }

    fn fields(&mut self) -> (Vec<&mut Vector>, Vec<&mut f64>) {
        (vec![&mut self.center, &mut self.normal], vec![&mut self.radius])
    }
}

/// Radially, a shift along each tangent and the radius. Axially, a tilt towards each and a shift.
impl Differentiable<3> for SpaceCircle {
    const RADIUS: Option<usize> = Some(2);

    #[inline(always)]
    fn jacobian<S: Simd>(&self, at: Lanes<S>, side: usize) -> (f64x8<S>, [f64x8<S>; 3]) {
        let ((outward, radial, axial), [first, second]) =
            (self.offsets(at), tangents(&self.normal));
        let (offset, lever) = match side {
            0 => (radial, at.splat(-1.0)),
            // A tilt also moves a point radially, and the distance changes as if it lay on the curve.
            _ => (axial, at.splat(self.radius)),
        };
        (offset, [outward.dot(&first) * lever, outward.dot(&second) * lever, at.splat(-1.0)])
    }

    fn moved(&self, step: &Vector, side: usize) -> Option<Self> {
        let [first, second] = tangents(&self.normal);
        let sideways = step.x * first + step.y * second;
        let Self { center, normal, radius } = *self;
        let next = match side {
            0 => Self { center: center + sideways, normal, radius: radius + step.z },
            _ => Self {
                center: center + step.z * normal,
                normal: (normal + sideways).normalize(),
                radius,
            },
        };
        (next.radius > 0.0).then_some(next)
    }

    /// The centre, the normal and the radius.
    fn sensitivity(&self, side: usize) -> [Vec<f64>; 3] {
        let ([first, second], still) = (tangents(&self.normal), Vector::zeros());
        let changes = match side {
            0 => [(first, still, 0.0), (second, still, 0.0), (still, still, 1.0)],
            _ => [(still, first, 0.0), (still, second, 0.0), (self.normal, still, 0.0)],
        };
        changes.map(|(center, normal, radius)| {
            [center.as_slice(), normal.as_slice(), &[radius]].concat()
        })
    }
}
