//! Straight lines in the plane (`D = 2`) and in space (`D = 3`), by total least squares.
//!
//! In the plane a residual is signed along the normal, which is the direction turned from +x
//! towards +y. In space it is a plain distance.

use nalgebra::Vector2;

use crate::error::Result;
use crate::geometry::attributes::{Entry, Quantity::*, Role::*, number};
use crate::geometry::cloud::Cloud;
use crate::geometry::lanes::Lanes;
use crate::geometry::shape::{Differentiable, Element, Shape, Support};
use crate::geometry::spread::Spread;
use crate::geometry::vector::{Axis, Vector, quarter_turn, rounding, tangents};
use crate::runtime::simd::*;

#[derive(Clone, Copy, Debug, Default)]
pub struct Line<const D: usize> {
    /// The weighted centroid.
    pub point: Vector,
    /// Of unit length.
    pub direction: Vector,
    /// About how far the points lie from `point`.
    pub extent: f64,
}

impl<const D: usize> Line<D> {
    /// The first two hold in space too.
    const IN_THE_PLANE: &[Entry<Self>] = &[
        (Defining.of("point", Coordinates), |line| line.point),
        (Defining.of("direction", Coordinates), |line| line.direction),
        (Tabulated.of("angle", Angle), |line| number(line.direction.y.atan2(line.direction.x))),
        (Derived.of("normal", Coordinates), Self::normal),
        (Derived.of("coefficients", Parts(&["a", "b", "c"])), |line| {
            line.normal().xy().push(-line.normal().dot(&line.point))
        }),
    ];

    #[inline(always)]
    pub fn normal(&self) -> Vector {
        quarter_turn(&self.direction)
    }

    #[inline]
    pub fn axis(&self) -> Axis {
        Axis { point: self.point, direction: self.direction }
    }

    #[inline(always)]
    fn side(&self, side: usize) -> Vector {
        if D == 2 { self.normal() } else { tangents(&self.direction)[side] }
    }

    #[inline(always)]
    fn along(spread: Spread) -> Option<Self> {
        let (point, direction) = (spread.centroid, spread.axes.column(0).into());
        spread.separates(0).then(|| Self { point, direction, extent: spread.extent() })
    }
}

impl<const D: usize> Shape for Line<D> {
    const NAME: &str = "line";
    const DIMENSION: usize = D;
    const CODIMENSION: usize = D - 1;
    const MINIMAL: usize = 2;
    const SPAN: usize = 1;
    const IS_FLAT: bool = true;
    const ATTRIBUTES: &[Entry<Self>] =
        if D == 2 { Self::IN_THE_PLANE } else { Self::IN_THE_PLANE.split_at(2).0 };

    #[inline(always)]
    fn through(Cloud { points, .. }: &Cloud, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        let (point, chord) = (points.get(rows[0]), points.get(rows[1]) - points.get(rows[0]));
        let extent = chord.norm();
        (extent > 0.0).then(|| Self { point, direction: chord * extent.recip(), extent })
    }

    #[inline(always)]
    fn direct<S: Simd>(simd: S, Cloud { points, .. }: &Cloud, weights: &[f64]) -> Option<Self> {
        Self::along(Spread::of(simd, points, D, weights)?)
    }

    #[inline(always)]
    fn refit<S: Simd>(
        &self,
        simd: S,
        Cloud { points, .. }: &Cloud,
        weights: &[f64],
    ) -> Option<Self> {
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

    #[inline(always)]
    fn foot<S: Simd>(&self, at: Lanes<S>) -> Lanes<S> {
        let station = at.relative_to(&self.point).dot(&self.direction);
        at.all_at(&self.point).shifted(station, &self.direction)
    }

    fn station(&self, foot: &Vector) -> Option<f64> {
        Some(self.axis().station(foot))
    }

    fn radius(&self) -> f64 {
        f64::INFINITY
    }

    fn extent(&self) -> f64 {
        self.extent
    }

    #[inline]
    fn movement(&self, next: &Self) -> f64 {
        let turn = self.direction.cross(&next.direction).norm();
        next.axis().distance(&self.point) + next.extent * turn
    }

    #[inline]
    fn resolution(&self) -> f64 {
        rounding(&self.point, self.extent)
    }

    fn finish(mut self, support: &Support) -> Result<Self> {
        if support.chord.dot(&self.direction) < 0.0 {
            // Subtracting leaves no negative zero, which would turn an angle of pi into -pi.
            self.direction = Vector::zeros() - self.direction;
        }
        Ok(self)
    }

    fn element(&self) -> Element {
        Element::Line(self.axis())
    }

    fn fields(&mut self) -> (Vec<&mut Vector>, Vec<&mut f64>) {
        (vec![&mut self.point, &mut self.direction], vec![&mut self.extent])
    }
}

/// A shift and a turn towards the side.
impl<const D: usize> Differentiable<2> for Line<D> {
    #[inline(always)]
    fn jacobian<S: Simd>(&self, at: Lanes<S>, side: usize) -> (f64x8<S>, [f64x8<S>; 2]) {
        let offset = at.relative_to(&self.point);
        (offset.dot(&self.side(side)), [at.splat(-1.0), -offset.dot(&self.direction)])
    }

    fn moved(&self, step: &Vector2<f64>, side: usize) -> Option<Self> {
        let direction = (self.direction + step.y * self.side(side)).normalize();
        Some(Self { point: self.point + step.x * self.side(side), direction, ..*self })
    }

    /// In the plane, the shift and the angle. In space, the point and the direction.
    fn sensitivity(&self, side: usize) -> [Vec<f64>; 2] {
        let (side, still): ([f64; 3], _) = (self.side(side).into(), [0.0; 3]);
        match D {
            2 => [vec![1.0, 0.0], vec![0.0, 1.0]],
            _ => [[side, still].concat(), [still, side].concat()],
        }
    }
}
