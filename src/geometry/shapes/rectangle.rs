//! Rectangles with four equally rounded corners, from sharp ones to a slot's half circles.
//!
//! The shape is a smaller rectangle, its core, grown by the corner radius. Residuals are its signed
//! distance function, positive outward.

use std::f64::consts::FRAC_PI_2;

use nalgebra::Vector6;

use crate::error::{Error, Result};
use crate::geometry::attributes::{Entry, Quantity::*, Role::*, number};
use crate::geometry::cloud::Cloud;
use crate::geometry::lanes::Lanes;
use crate::geometry::newton::improve;
use crate::geometry::shape::{Differentiable, Element, Shape, Support};
use crate::geometry::vector::{Axis, Vector, half_turn, pseudo_angle, quarter_turn, rounding};
use crate::runtime::simd::*;

/// A corner finds its points only if it starts about as round as they are. These, the count of
/// turns and the greatest change in one step were set by simulation.
const FIRST_ROUNDNESS: [f64; 3] = [0.15, 0.55, 1.0];
const TURNS: usize = 8;
const TRUSTED_ROUNDNESS: f64 = 0.25;

#[derive(Clone, Copy, Debug, Default)]
pub struct Rectangle {
    pub center: Vector,
    /// The unit vector along the long sides.
    pub direction: Vector,
    /// Half the length and half the width.
    pub major: f64,
    pub minor: f64,
    /// The corner radius as a share of `minor`: 0 if sharp, 1 for a slot.
    pub roundness: f64,
}

impl Rectangle {
    pub fn corner_radius(&self) -> f64 {
        self.roundness * self.minor
    }

    /// The angle of the long sides, in [0, pi).
    pub fn angle(&self) -> f64 {
        half_turn(self.direction.y.atan2(self.direction.x))
    }

    /// The bounding box of `points` along `direction`, with each first guess at its corners.
    fn around(
        points: impl Iterator<Item = Vector> + Clone,
        direction: Vector,
    ) -> [Option<Self>; FIRST_ROUNDNESS.len()] {
        let (point, across) = (points.clone().next().unwrap_or_default(), quarter_turn(&direction));
        let [[left, right], [bottom, top]] =
            [direction, across].map(|direction| Axis { point, direction }.range(points.clone()));
        let center = point + left.midpoint(right) * direction + bottom.midpoint(top) * across;
        let (major, minor) = (0.5 * (right - left), 0.5 * (top - bottom));
        FIRST_ROUNDNESS
            .map(|roundness| Self { center, direction, major, minor, roundness }.checked())
    }

    /// The same shape with its long sides first; `None` if it has no area.
    fn checked(self) -> Option<Self> {
        let (direction, major, minor) = (quarter_turn(&self.direction), self.minor, self.major);
        let ordered = if major > minor { Self { direction, major, minor, ..self } } else { self };
        (major > 0.0 && minor > 0.0).then_some(ordered)
    }

    /// The point, the outward unit normal, both in the rectangle's axes, and the distance.
    #[inline(always)]
    fn contact<S: Simd>(&self, at: Lanes<S>) -> ([f64x8<S>; 2], [f64x8<S>; 2], f64x8<S>) {
        let (offset, radius) = (at.relative_to(&self.center), self.corner_radius());
        let (x, y) = (offset.dot(&self.direction), offset.dot(&quarter_turn(&self.direction)));
        let (beyond_x, beyond_y) =
            (x.abs() - (self.major - radius), y.abs() - (self.minor - radius));
        let is_at_corner = beyond_x.min(beyond_y).simd_gt(0.0);
        let from_core = beyond_x.mul_add(beyond_x, beyond_y * beyond_y).sqrt();
        let (per_length, one) = (from_core.recip(), at.splat(1.0));
        let on_end = beyond_x.simd_gt(beyond_y).select(one, at.splat(0.0));
        let normal = [
            is_at_corner.select(beyond_x * per_length, on_end).copysign(x),
            is_at_corner.select(beyond_y * per_length, one - on_end).copysign(y),
        ];
        ([x, y], normal, is_at_corner.select(from_core, beyond_x.max(beyond_y)) - radius)
    }
}

impl Shape for Rectangle {
    const NAME: &str = "rectangle";
    const DIMENSION: usize = 2;
    const MINIMAL: usize = 6;
    const SPAN: usize = 2;
    const FINALISTS: usize = 6;
    const HAS_GUESSES: bool = true;
    const HAS_SHORT_PARTS: bool = true;
    const ATTRIBUTES: &[Entry<Self>] = &[
        (Defining.of("center", Coordinates), |rectangle| rectangle.center),
        (Defining.of("size", Parts(&["length", "width"])), |rectangle| {
            2.0 * Vector::new(rectangle.major, rectangle.minor, 0.0)
        }),
        (Defining.of("angle", Angle), |rectangle| number(rectangle.angle())),
        (Defining.of("corner_radius", Length), |rectangle| number(rectangle.corner_radius())),
    ];

    /// Right if the first two points share a side, and the others reach the other three.
    fn through(cloud: &Cloud, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        let points = rows.iter().map(|&row| cloud.points.get(row));
        let direction = (cloud.points.get(rows[1]) - cloud.points.get(rows[0])).normalize();
        Self::around(points, direction).into_iter().flatten()
    }

    fn guesses(cloud: &Cloud, weights: &[f64]) -> Vec<Self> {
        let boxes = (0..TURNS).map(|turn| {
            let (sine, cosine) = (FRAC_PI_2 * turn as f64 / TURNS as f64).sin_cos();
            Self::around(cloud.points.weighing(Some(weights)), Vector::new(cosine, sine, 0.0))
        });
        let mut boxes: Vec<Self> = boxes.flatten().flatten().collect();
        boxes.sort_by(|a, b| (a.major * a.minor).total_cmp(&(b.major * b.minor)));
        boxes.truncate(3 * FIRST_ROUNDNESS.len());
        boxes
    }

    /// By the nearer end, by the nearer long side, and by the corners.
    fn stretched_to(&self, point: &Vector) -> Vec<Self> {
        let offset = point - self.center;
        let (x, y) = (offset.dot(&self.direction), offset.dot(&quarter_turn(&self.direction)));
        let (along, across) = (0.5 * (x.abs() - self.major), 0.5 * (y.abs() - self.minor));
        let end = self.moved(&Vector6::new(along * x.signum(), 0.0, along, 0.0, 0.0, 0.0), 0);
        let side = self.moved(&Vector6::new(0.0, across * y.signum(), 0.0, across, 0.0, 0.0), 0);
        let roundness = 2.0 * ((2.0 * along * across).sqrt() - along - across) / self.minor;
        let is_in_corner = along.max(across) < 0.0 && roundness <= 1.0;
        let corners = is_in_corner.then_some(Self { roundness, ..*self });
        [end, side, corners].into_iter().flatten().collect()
    }

    /// The cost has kinks where a point changes sides, so no step is trusted unchecked.
    #[inline(always)]
    fn refit<S: Simd>(&self, simd: S, cloud: &Cloud, weights: &[f64]) -> Option<Self> {
        improve(simd, self, cloud, weights, 0.0)
    }

    #[inline(always)]
    fn distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        self.contact(at).2
    }

    #[inline(always)]
    fn foot<S: Simd>(&self, at: Lanes<S>) -> Lanes<S> {
        let (_, [x, y], distance) = self.contact(at);
        let across = quarter_turn(&self.direction);
        at.shifted(-distance * x, &self.direction).shifted(-distance * y, &across)
    }

    fn station(&self, foot: &Vector) -> Option<f64> {
        Some(pseudo_angle(&(foot - self.center)))
    }

    fn radius(&self) -> f64 {
        self.minor
    }

    fn extent(&self) -> f64 {
        self.major
    }

    fn movement(&self, next: &Self) -> f64 {
        // A square's sides may have changed names.
        let (sine, cosine) =
            (self.direction.cross(&next.direction).z, self.direction.dot(&next.direction));
        (next.center - self.center).norm()
            + (next.major - self.major).abs()
            + (next.minor - self.minor).abs()
            + (next.corner_radius() - self.corner_radius()).abs()
            + self.major * (sine * cosine).abs()
    }

    fn resolution(&self) -> f64 {
        rounding(&self.center, self.major)
    }

    /// A side without points could lie anywhere beyond the others' ends.
    fn finish(self, support: &Support) -> Result<Self> {
        let (across, mut is_seen) = (quarter_turn(&self.direction), [false; 4]);
        for offset in support.inliers().map(|at| at - self.center) {
            let (x, y) = (offset.dot(&self.direction), offset.dot(&across));
            let is_end = x.abs() - self.major > y.abs() - self.minor;
            // A point at a corner may belong to either side.
            let is_clear =
                ((x.abs() - self.major) - (y.abs() - self.minor)).abs() > 0.1 * self.minor;
            is_seen[if is_end { usize::from(x > 0.0) } else { 2 + usize::from(y > 0.0) }] |=
                is_clear;
        }
        if is_seen.contains(&false) {
            let cause = "the points do not determine a rectangle: one of its sides has none";
            return Err(Error::undetermined(cause));
        }
        Ok(self)
    }

    fn element(&self) -> Element {
        Element::Closed { center: self.center, orientation: Some(self.direction), semi_axes: None }
    }

    fn fields(&mut self) -> (Vec<&mut Vector>, Vec<&mut f64>) {
        let Self { center, direction, major, minor, roundness } = self;
        (vec![center, direction], vec![major, minor, roundness])
    }
}

/// The centre in the rectangle's own axes, the half sizes, the angle and the roundness.
impl Differentiable<6> for Rectangle {
    #[inline(always)]
    fn jacobian<S: Simd>(&self, at: Lanes<S>, _: usize) -> (f64x8<S>, [f64x8<S>; 6]) {
        let ([x, y], [normal_x, normal_y], distance) = self.contact(at);
        let by_radius = normal_x.abs() + normal_y.abs() - 1.0;
        let by_minor = by_radius * self.roundness - normal_y.abs();
        let by_angle = normal_x * y - normal_y * x;
        let by_roundness = by_radius * self.minor;
        (distance, [-normal_x, -normal_y, -normal_x.abs(), by_minor, by_angle, by_roundness])
    }

    fn moved(&self, step: &Vector6<f64>, _: usize) -> Option<Self> {
        let ([along, aside, major, minor, turn, roundness], across) =
            ((*step).into(), quarter_turn(&self.direction));
        let next = Self {
            center: self.center + along * self.direction + aside * across,
            direction: (self.direction + turn * across).normalize(),
            major: self.major + major,
            minor: self.minor + minor,
            roundness: self.roundness + roundness,
        };
        next.checked()
    }

    /// Corners that no point touches become sharp.
    fn bound(&self, step: &Vector6<f64>) -> Option<(usize, f64)> {
        let wanted = if step[5] == 0.0 { -1.0 } else { step[5] };
        let least = -self.roundness.min(TRUSTED_ROUNDNESS);
        let allowed = wanted.clamp(least, (1.0 - self.roundness).min(TRUSTED_ROUNDNESS));
        (allowed != step[5]).then_some((5, allowed))
    }

    /// The centre, the size, the angle and the corner radius.
    fn sensitivity(&self, _: usize) -> [Vec<f64>; 6] {
        let [x, y, _] = self.direction.into();
        [
            vec![x, y, 0.0, 0.0, 0.0, 0.0],
            vec![-y, x, 0.0, 0.0, 0.0, 0.0],
            vec![0.0, 0.0, 2.0, 0.0, 0.0, 0.0],
            vec![0.0, 0.0, 0.0, 2.0, 0.0, self.roundness],
            vec![0.0, 0.0, 0.0, 0.0, 1.0, 0.0],
            vec![0.0, 0.0, 0.0, 0.0, 0.0, self.minor],
        ]
    }
}
