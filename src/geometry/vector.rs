//! Points, directions and axes, one at a time.

use std::f64::consts::PI;

use nalgebra::Vector3;

/// The multiples of the golden section, or of its angle, spread evenly however many are taken.
pub const GOLDEN_SHARE: f64 = 0.381_966_011_250_105;
pub const GOLDEN_ANGLE: f64 = 2.0 * PI * GOLDEN_SHARE;

/// A point or direction; z is zero in the plane.
pub type Vector = Vector3<f64>;

/// A point and a unit vector: a directed line, or a plane and its normal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Axis {
    pub point: Vector,
    pub direction: Vector,
}

impl Axis {
    /// How far along the axis `at` lies from `point`.
    #[inline]
    pub fn station(&self, at: &Vector) -> f64 {
        (at - self.point).dot(&self.direction)
    }

    #[inline]
    pub fn at(&self, station: f64) -> Vector {
        self.point + station * self.direction
    }

    /// The least and the greatest station of these points.
    #[inline]
    pub fn range(&self, points: impl Iterator<Item = Vector>) -> [f64; 2] {
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        // Plain comparisons: `min` and `max` spend most of their time on NaN, and there is none.
        for station in points.map(|at| self.station(&at)) {
            low = if station < low { station } else { low };
            high = if station > high { station } else { high };
        }
        [low, high]
    }

    /// How far `at` lies from the axis.
    #[inline]
    pub fn distance(&self, at: &Vector) -> f64 {
        (at - self.point).cross(&self.direction).norm()
    }
}

/// A vector of the plane, turned a quarter from +x towards +y.
#[inline(always)]
pub fn quarter_turn(vector: &Vector) -> Vector {
    Vector::new(-vector.y, vector.x, 0.0)
}

/// Two unit vectors at right angles to the unit vector `normal` and to each other.
///
/// If `normal` lies in the plane, so does the first.
#[inline(always)]
pub fn tangents(normal: &Vector) -> [Vector; 2] {
    let first = if normal.z.abs() < 0.9 { Vector::z() } else { Vector::x() }.cross(normal);
    let first = first * first.norm().recip();
    [first, normal.cross(&first)]
}

/// The vector or its opposite, whichever has its largest component positive.
pub fn mostly_positive(vector: &Vector) -> Vector {
    vector * vector[vector.iamax()].signum()
}

/// Reduces an angle to [0, pi).
pub fn half_turn(angle: f64) -> f64 {
    let reduced = angle.rem_euclid(PI);
    if reduced < PI { reduced + 0.0 } else { 0.0 }
}

/// Rises with the angle of `offset` from +x, from 0 to 4, at a fraction of an arctangent's cost.
pub fn pseudo_angle(offset: &Vector) -> f64 {
    let cosine_like = offset.x / (offset.x.abs() + offset.y.abs());
    if offset.y >= 0.0 { 1.0 - cosine_like } else { 3.0 + cosine_like }
}

/// The rounding error of a distance among points that lie within `extent` of `origin`.
#[inline]
pub fn rounding(origin: &Vector, extent: f64) -> f64 {
    16.0 * f64::EPSILON * (origin.amax() + extent)
}
