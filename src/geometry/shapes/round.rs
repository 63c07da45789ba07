//! Circles (`D = 2`) and spheres (`D = 3`), in the curvature parametrisation.
//!
//! The shape is held as a point on it, the normal n there and the curvature k, not as a centre and
//! radius, which run off to infinity as an arc flattens. With q measured from that point,
//!
//! ```text
//! P(q) = n·q + k |q|²/2          distance = 2 P / (1 + |n + k q|)
//! ```
//!
//! both hold through k = 0. A finished fit has k > 0, so its residuals are positive outward.

use nalgebra::SVector;

use crate::error::{Error, Result};
use crate::geometry::attributes::{Entry, Quantity::*, Role::*, number};
use crate::geometry::cloud::Cloud;
use crate::geometry::eigen::symmetric_eigen;
use crate::geometry::lanes::{Lanes, leading};
use crate::geometry::newton::{cost_of, improve};
use crate::geometry::shape::{Differentiable, Element, Shape, Support};
use crate::geometry::spread::Spread;
use crate::geometry::vector::{Vector, pseudo_angle, rounding, tangents};
use crate::runtime::simd::*;

/// An arc that turns by less than this over its points is straight, to rounding.
const LEAST_TURN: f64 = 1e-12;

pub type Circle = Round<2, 3>;
pub type Sphere = Round<3, 4>;

/// `K` is the number of parameters, D + 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Round<const D: usize, const K: usize> {
    pub anchor: Vector,
    pub normal: Vector,
    pub curvature: f64,
    /// About how far the points lie from `anchor`.
    pub extent: f64,
}

impl<const D: usize, const K: usize> Round<D, K> {
    pub fn about(center: &Vector, radius: f64) -> Self {
        let normal = Vector::x();
        Self { anchor: center + radius * normal, normal, curvature: radius.recip(), extent: radius }
    }

    pub fn center(&self) -> Vector {
        self.anchor - self.normal / self.curvature
    }

    pub fn radius(&self) -> f64 {
        self.curvature.recip().abs()
    }

    /// The shape that touches this one at its anchor and has the known radius, if there is one.
    #[inline(always)]
    fn held_at(self, radius: Option<f64>) -> Self {
        radius.map_or(self, |radius| Self {
            curvature: radius.recip().copysign(self.curvature),
            ..self
        })
    }

    /// The zero set of a |q|² + b·q + c, with q measured from `origin`.
    #[inline(always)]
    fn from_polynomial(origin: &Vector, a: f64, b: Vector, c: f64, extent: f64) -> Option<Self> {
        let (slope, gauge) = (b.norm(), (b.norm_squared() - 4.0 * a * c).sqrt());
        let normal = if slope > 0.0 { b * slope.recip() } else { Vector::x() };
        let anchor = origin - normal * (2.0 * c / (gauge + slope));
        (gauge > 0.0).then(|| Self { anchor, normal, curvature: 2.0 * a / gauge, extent })
    }

    /// The gradient of P.
    #[inline(always)]
    fn gradient<S: Simd>(&self, at: Lanes<S>) -> Lanes<S> {
        at.relative_to(&self.anchor).mul_add(self.curvature, &self.normal)
    }

    /// The distance, and the length of the gradient.
    #[inline(always)]
    fn distance_and_slope<S: Simd>(&self, at: Lanes<S>) -> (f64x8<S>, f64x8<S>) {
        let slope = self.gradient(at).norm_squared().sqrt();
        (self.rough_distance(at) * 2.0 / (slope + 1.0), slope)
    }
}

impl<const D: usize, const K: usize> Shape for Round<D, K> {
    const NAME: &str = if D == 2 { "circle" } else { "sphere" };
    const DIMENSION: usize = D;
    const MINIMAL: usize = K;
    const SPAN: usize = D;
    const ATTRIBUTES: &[Entry<Self>] = &[
        (Defining.of("center", Coordinates), Self::center),
        (Defining.of("radius", Length), |round| number(round.radius())),
        (Tabulated.of("diameter", Length), |round| number(2.0 * round.radius())),
    ];

    /// Solves a |q|² + b·q = 0 by Cramer's rule. In the plane, b·z = 0 is the third equation.
    #[inline(always)]
    fn through(cloud: &Cloud, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        let anchor = cloud.points.get(rows[0]);
        let (first, second) =
            (cloud.points.get(rows[1]) - anchor, cloud.points.get(rows[2]) - anchor);
        let third = if D == 3 { cloud.points.get(rows[3]) - anchor } else { Vector::z() };
        let mut b = first.norm_squared() * second.cross(&third);
        b += second.norm_squared() * third.cross(&first);
        if D == 3 {
            b += third.norm_squared() * first.cross(&second);
        }
        let per_slope = b.norm().recip();
        let curvature = -2.0 * first.cross(&second).dot(&third) * per_slope;
        let extent = first.amax().max(second.amax());
        let round = Self { anchor, normal: b * per_slope, curvature, extent };
        per_slope.is_finite().then(|| round.held_at(cloud.radius))
    }

    /// Taubin's fit: the least algebraic error for a unit mean square gradient.
    #[inline(always)]
    fn direct<S: Simd>(simd: S, cloud: &Cloud, weights: &[f64]) -> Option<Self> {
        let spread = Spread::of(simd, &cloud.points, D, weights)?;
        let mean_square = spread.variances.sum();
        let per_diameter = 0.5 / mean_square.sqrt();
        let sums = cloud.points.gram::<S, K>(
            simd,
            D,
            weights,
            #[inline(always)]
            |at| {
                let q = at.relative_to(&spread.centroid);
                leading([(q.norm_squared() - mean_square) * per_diameter, q.x, q.y, q.z])
            },
        );
        let least = symmetric_eigen(sums).1.column(D).into_owned();
        let b = Vector::new(least[1], least[2], if D == 3 { least[D] } else { 0.0 });
        let a = least[0] * per_diameter;
        let extent = 2.0 * spread.extent();
        let round = Self::from_polynomial(&spread.centroid, a, b, -a * mean_square, extent)?;
        if cloud.radius.is_none() {
            return Some(round);
        }
        // On a short arc, noise may have bent the free fit the wrong way.
        let held = round.held_at(cloud.radius);
        let cost = |round: &Self| cost_of(simd, round, &cloud.points, weights);
        let opposite = Self { curvature: -held.curvature, ..held };
        Some(if cost(&opposite) < cost(&held) { opposite } else { held })
    }

    #[inline(always)]
    fn refit<S: Simd>(&self, simd: S, cloud: &Cloud, weights: &[f64]) -> Option<Self> {
        let next = improve(simd, self, cloud, weights, self.extent.min(self.radius()))?;
        Some(next.held_at(cloud.radius))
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

    #[inline(always)]
    fn foot<S: Simd>(&self, at: Lanes<S>) -> Lanes<S> {
        let (distance, slope) = self.distance_and_slope(at);
        // Every point of the shape is nearest to its very centre.
        let is_central = slope.simd_eq(0.0);
        let stepped = at.minus(self.gradient(at).times(distance / slope));
        at.all_at(&self.anchor).or(is_central, stepped)
    }

    fn station(&self, foot: &Vector) -> Option<f64> {
        (D == 2).then(|| pseudo_angle(&(foot - self.center())))
    }

    fn radius(&self) -> f64 {
        Round::radius(self)
    }

    fn extent(&self) -> f64 {
        self.extent
    }

    #[inline]
    fn movement(&self, next: &Self) -> f64 {
        let bend = 0.5 * self.extent * (next.curvature - self.curvature).abs();
        (next.anchor - self.anchor).norm()
            + self.extent * ((next.normal - self.normal).norm() + bend)
    }

    #[inline]
    fn resolution(&self) -> f64 {
        rounding(&self.anchor, self.extent)
    }

    fn finish(self, &Support { extent, .. }: &Support) -> Result<Self> {
        if self.curvature.abs() * extent < LEAST_TURN {
            let cause =
                format!("the points show no curvature, so they do not determine a {}", Self::NAME);
            return Err(Error::undetermined(cause));
        }
        let normal = self.normal * self.curvature.signum();
        Ok(Self { normal, curvature: self.curvature.abs(), extent, ..self })
    }

    fn element(&self) -> Element {
        let semi_axes = Some([self.radius(); 2]);
        Element::Closed { center: self.center(), orientation: None, semi_axes }
    }

    fn fields(&mut self) -> (Vec<&mut Vector>, Vec<&mut f64>) {
        (vec![&mut self.anchor, &mut self.normal], vec![&mut self.curvature, &mut self.extent])
    }
}

/// A shift against n, a bend, and a tilt of n towards each tangent.
impl<const D: usize, const K: usize> Differentiable<K> for Round<D, K> {
    const RADIUS: Option<usize> = Some(1);

    #[inline(always)]
    fn jacobian<S: Simd>(&self, at: Lanes<S>, _: usize) -> (f64x8<S>, [f64x8<S>; K]) {
        let (distance, slope) = self.distance_and_slope(at);
        let (q, [first, second]) = (at.relative_to(&self.anchor), tangents(&self.normal));
        // The slope is zero for a point at the very centre.
        let per_slope = slope.max(f64::EPSILON).recip();
        let shift = q.dot(&self.normal).mul_add(self.curvature, 1.0) * per_slope;
        let bend = (q.norm_squared() - distance * distance) * per_slope;
        (distance, leading([shift, bend, q.dot(&first) * per_slope, q.dot(&second) * per_slope]))
    }

    #[inline(always)]
    fn moved(&self, step: &SVector<f64, K>, _: usize) -> Option<Self> {
        let tangents = tangents(&self.normal);
        let tilt: Vector = (2..K).map(|index| tangents[index - 2] * step[index]).sum();
        let b = self.normal * (1.0 + self.curvature * step[0]) + tilt;
        Self::from_polynomial(&self.anchor, 0.5 * self.curvature + step[1], b, step[0], self.extent)
    }

    /// The centre and the radius.
    fn sensitivity(&self, _: usize) -> [Vec<f64>; K] {
        let (radius, [first, second]) = (self.radius(), tangents(&self.normal));
        let shrink = 2.0 * radius * radius;
        let changes = [
            (-self.normal, 0.0),
            (shrink * self.normal, -shrink),
            (-radius * first, 0.0),
            (-radius * second, 0.0),
        ];
        leading(changes).map(|(center, radius)| [&center.as_slice()[..D], &[radius]].concat())
    }
}
