//! Cylinders (`K = 5` parameters) and cones (`K = 6`), in the parametrisation of NIST's reference
//! algorithms (Shakarji, 1998).
//!
//! With h along the axis, f the distance from it and psi the half angle,
//!
//! ```text
//! distance = f cos psi - h sin psi - s
//! ```
//!
//! No apex appears, so a slim cone stays well conditioned. A cylinder has psi = 0.

use nalgebra::{Matrix2, SVector, Vector2};

use super::axis_search::likely_axes;
use crate::error::{Error, Result};
use crate::geometry::attributes::{Entry, Quantity::*, Role::*, number};
use crate::geometry::cloud::Cloud;
use crate::geometry::lanes::{Lanes, leading};
use crate::geometry::newton::improve;
use crate::geometry::normals::normal_at;
use crate::geometry::shape::{Differentiable, Element, Shape, Support};
use crate::geometry::vector::{Axis, Vector, mostly_positive, rounding, tangents};
use crate::runtime::simd::*;

/// A radius this many times the points' extent is on its way to a plane. Chosen by hand.
const MAX_EXTRAPOLATION: f64 = 1e4;

pub type Cylinder = Revolved<5>;
pub type Cone = Revolved<6>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Revolved<const K: usize> {
    pub axis: Axis,
    /// s: the distance from the axis's point to the surface.
    pub offset: f64,
    /// The cosine and sine of psi.
    pub cosine: f64,
    pub sine: f64,
    /// About how far the points lie from the axis's point.
    pub extent: f64,
    /// How far the inliers stretch along the axis, once the fit is finished.
    pub length: f64,
}

impl<const K: usize> Revolved<K> {
    const IS_CONE: bool = K == 6;

    /// The surface whose radius is `radius` at the axis's point, and grows by `slope` along it.
    fn new(axis: Axis, radius: f64, slope: f64, extent: f64) -> Option<Self> {
        let cosine = slope.hypot(1.0).recip();
        let (offset, sine) = (radius * cosine, slope * cosine);
        (radius + slope + extent + axis.point.sum()).is_finite().then_some(Self {
            axis,
            offset,
            cosine,
            sine,
            extent,
            length: 0.0,
        })
    }

    /// At the axis's point.
    fn local_radius(&self) -> f64 {
        self.offset / self.cosine
    }

    fn half_angle(&self) -> f64 {
        self.sine.atan2(self.cosine)
    }

    fn apex(&self) -> Vector {
        self.axis.at(-self.offset / self.sine)
    }

    /// The surface about `direction` that is perpendicular to these normals at these points.
    fn normal_to(cloud: &Cloud, direction: Vector, samples: &[(Vector, Vector)]) -> Option<Self> {
        // Seen along the axis, the normals cross on it.
        let (origin, [first, second]) = (samples[0].0, tangents(&direction));
        let (mut sums, mut pull) = (Matrix2::zeros(), Vector2::zeros());
        for (point, normal) in samples {
            let across = Vector2::new(-normal.dot(&second), normal.dot(&first));
            sums += across * across.transpose();
            pull += across * (across.x * first + across.y * second).dot(&(point - origin));
        }
        let crossing = sums.try_inverse()? * pull;
        let axis = Axis { point: origin + crossing.x * first + crossing.y * second, direction };
        let (radial, normal) = (origin - axis.point, samples[0].1);
        let slope = -normal.dot(&direction) * radial.norm() / normal.dot(&radial);
        let radii = samples.iter().map(|(at, _)| axis.distance(at) - slope * axis.station(at));
        let radius = cloud.radius.unwrap_or(radii.sum::<f64>() / samples.len() as f64);
        let extent = radius.max((samples[1].0 - origin).norm());
        Self::new(axis, radius, if Self::IS_CONE { slope } else { 0.0 }, extent)
    }

    /// The offset from the axis at right angles to it, then h and f.
    #[inline(always)]
    fn cylindrical<S: Simd>(&self, at: Lanes<S>) -> (Lanes<S>, f64x8<S>, f64x8<S>) {
        let offset = at.relative_to(&self.axis.point);
        let height = offset.dot(&self.axis.direction);
        let radial = offset.shifted(-height, &self.axis.direction);
        (radial, height, radial.norm_squared().sqrt())
    }

    #[inline(always)]
    fn offset_at<S: Simd>(&self, height: f64x8<S>, radius: f64x8<S>) -> f64x8<S> {
        let normal = if Self::IS_CONE { radius * self.cosine - height * self.sine } else { radius };
        normal - self.offset
    }
}

impl<const K: usize> Shape for Revolved<K> {
    const NAME: &str = if Self::IS_CONE { "cone" } else { "cylinder" };
    const DIMENSION: usize = 3;
    const MINIMAL: usize = K;
    const SUBSET: usize = K - 3;
    const SPAN: usize = 3;
    const FINALISTS: usize = 4;
    const HAS_GUESSES: bool = true;
    const ATTRIBUTES: &[Entry<Self>] = if Self::IS_CONE {
        &[
            (Defining.of("point", Coordinates), |cone| cone.axis.point),
            (Defining.of("direction", Coordinates), |cone| cone.axis.direction),
            (Defining.of("radius", Length), |cone| number(cone.local_radius())),
            (Defining.of("half_angle", Angle), |cone| number(cone.half_angle())),
            (Tabulated.of("apex", Coordinates), Self::apex),
            (Tabulated.of("length", Length), |cone| number(cone.length)),
        ]
    } else {
        &[
            (Defining.of("point", Coordinates), |cylinder| cylinder.axis.point),
            (Defining.of("direction", Coordinates), |cylinder| cylinder.axis.direction),
            (Defining.of("radius", Length), |cylinder| number(cylinder.offset)),
            (Tabulated.of("diameter", Length), |cylinder| number(2.0 * cylinder.offset)),
            (Tabulated.of("length", Length), |cylinder| number(cylinder.length)),
        ]
    };

    /// Every normal makes the same angle with the axis. Their signs are unknown, so three of them
    /// allow four cones.
    fn through(cloud: &Cloud, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        let sample = |&row: &usize| (cloud.points.get(row), normal_at(&cloud.points, row));
        let samples: Vec<_> = rows.iter().map(sample).collect();
        let signs = [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)];
        signs.into_iter().take(if Self::IS_CONE { 4 } else { 1 }).filter_map(move |(a, b)| {
            let (first, second) = (samples[0].1, a * samples[1].1);
            let direction = match samples.get(2) {
                Some((_, third)) => (second - first).cross(&(b * third - first)),
                None => first.cross(&second),
            };
            Self::normal_to(cloud, direction.try_normalize(0.0)?, &samples)
        })
    }

    fn guesses(cloud: &Cloud, weights: &[f64]) -> Vec<Self> {
        let about = |axis: Axis| {
            // The axis's point is level with the centroid, so radius and slope separate.
            let frame = Self { axis, ..Self::default() };
            let sums = vectorized!(simd => cloud.points.gram(simd, 3, weights, |at| {
                let (_, height, radius) = frame.cylindrical(at);
                [at.splat(1.0), height, radius]
            }));
            let slope = if Self::IS_CONE { sums.m23 / sums.m22 } else { 0.0 };
            let extent = ((sums.m22 + sums.m33) / sums.m11).sqrt();
            Self::new(axis, cloud.radius.unwrap_or(sums.m13 / sums.m11), slope, extent)
        };
        likely_axes(&cloud.points, weights, Self::IS_CONE).into_iter().filter_map(about).collect()
    }

    #[inline(always)]
    fn refit<S: Simd>(&self, simd: S, cloud: &Cloud, weights: &[f64]) -> Option<Self> {
        improve(simd, self, cloud, weights, self.extent.min(self.offset.abs()))
    }

    #[inline(always)]
    fn distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        let (_, height, radius) = self.cylindrical(at);
        let offset = self.offset_at(height, radius);
        if !Self::IS_CONE {
            return offset;
        }
        let is_beyond_apex = (offset * self.cosine).simd_gt(radius);
        is_beyond_apex.select(at.relative_to(&self.apex()).norm_squared().sqrt(), offset)
    }

    #[inline(always)]
    fn rough_distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        let (_, height, radius) = self.cylindrical(at);
        self.offset_at(height, radius)
    }

    #[inline(always)]
    fn foot<S: Simd>(&self, at: Lanes<S>) -> Lanes<S> {
        let (radial, height, radius) = self.cylindrical(at);
        let offset = self.offset_at(height, radius);
        let inward = offset * self.cosine / radius.max(f64::MIN_POSITIVE);
        let foot = at.minus(radial.times(inward)).shifted(offset * self.sine, &self.axis.direction);
        at.all_at(&self.apex()).or((offset * self.cosine).simd_gt(radius), foot)
    }

    fn station(&self, _: &Vector) -> Option<f64> {
        None
    }

    fn radius(&self) -> f64 {
        self.local_radius().abs()
    }

    fn extent(&self) -> f64 {
        self.extent
    }

    fn movement(&self, next: &Self) -> f64 {
        let turn = (next.axis.direction - self.axis.direction).norm();
        let opening = (next.sine - self.sine).abs() + (next.cosine - self.cosine).abs();
        (next.axis.point - self.axis.point).norm()
            + (next.offset - self.offset).abs()
            + self.extent * (turn + opening)
    }

    fn resolution(&self) -> f64 {
        rounding(&self.axis.point, self.extent + self.offset.abs())
    }

    fn finish(mut self, support: &Support) -> Result<Self> {
        let slide = self.axis.station(&support.centroid);
        (self.axis.point, self.offset) = (self.axis.at(slide), self.offset + slide * self.sine);
        if !(0.0..MAX_EXTRAPOLATION * support.extent).contains(&self.local_radius()) {
            let cause = format!("the points do not determine a {}: a plane fits them", Self::NAME);
            return Err(Error::undetermined(cause));
        }
        self.axis.direction = match Self::IS_CONE {
            true => self.axis.direction * self.sine.signum(),
            false => mostly_positive(&self.axis.direction),
        };
        let [low, high] = self.axis.range(support.inliers());
        Ok(Self { sine: self.sine.abs(), extent: support.extent, length: high - low, ..self })
    }

    fn element(&self) -> Element {
        Element::Line(self.axis)
    }

    fn fields(&mut self) -> (Vec<&mut Vector>, Vec<&mut f64>) {
        let Self { axis, offset, cosine, sine, extent, length } = self;
        (vec![&mut axis.point, &mut axis.direction], vec![offset, cosine, sine, extent, length])
    }
}

/// A shift of the axis along each tangent, a tilt towards each, s, and psi.
impl<const K: usize> Differentiable<K> for Revolved<K> {
    const RADIUS: Option<usize> = Some(4);

    #[inline(always)]
    fn jacobian<S: Simd>(&self, at: Lanes<S>, _: usize) -> (f64x8<S>, [f64x8<S>; K]) {
        let ((radial, height, radius), [first, second]) =
            (self.cylindrical(at), tangents(&self.axis.direction));
        let per_radius = -radius.max(f64::EPSILON * self.extent).recip();
        let (x, y) = (radial.dot(&first) * per_radius, radial.dot(&second) * per_radius);
        let along = height * self.cosine + radius * self.sine;
        let row = [x * self.cosine, y * self.cosine, x * along, y * along, at.splat(-1.0), -along];
        (self.offset_at(height, radius), leading(row))
    }

    fn moved(&self, step: &SVector<f64, K>, _: usize) -> Option<Self> {
        let (Axis { point, direction }, [first, second]) =
            (self.axis, tangents(&self.axis.direction));
        let axis = Axis {
            point: point + step[0] * first + step[1] * second,
            direction: (direction + step[2] * first + step[3] * second).normalize(),
        };
        let opening = step.get(5).unwrap_or(&0.0);
        let (sine, cosine) = (self.half_angle() + opening).sin_cos();
        (cosine > 0.0).then_some(Self {
            axis,
            offset: self.offset + step[4],
            cosine,
            sine,
            ..*self
        })
    }

    /// The point, the direction, the radius and, of a cone, the half angle.
    fn sensitivity(&self, _: usize) -> [Vec<f64>; K] {
        let ([first, second], still) = (tangents(&self.axis.direction), Vector::zeros());
        let changes = [
            (first, still, [0.0, 0.0]),
            (second, still, [0.0, 0.0]),
            (still, first, [0.0, 0.0]),
            (still, second, [0.0, 0.0]),
            (still, still, [self.cosine.recip(), 0.0]),
            (still, still, [self.local_radius() * self.sine / self.cosine, 1.0]),
        ];
        leading(changes).map(|(point, direction, sizes)| {
            [point.as_slice(), direction.as_slice(), &sizes[..K - 4]].concat()
        })
    }
}
