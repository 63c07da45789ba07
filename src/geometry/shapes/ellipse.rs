//! Ellipses, by orthogonal distance. Residuals are true distances, positive outward.
//!
//! In the ellipse's own axes, the point of it nearest to (x, y) is (a cos t, b sin t) with
//!
//! ```text
//! cos t = a x / (s + a² - b²)        sin t = b y / s
//! ```
//!
//! for the one s > 0 that makes those a unit vector. The reciprocal of their length is concave and
//! almost linear in s, so Newton's method finds s in one to three steps from any start.

use nalgebra::{Matrix2, Vector5};

use super::conic::Conic;
use crate::error::{Error, Result};
use crate::geometry::attributes::{Entry, Quantity::*, Role::*, number};
use crate::geometry::cloud::Cloud;
use crate::geometry::eigen::symmetric_eigen;
use crate::geometry::lanes::Lanes;
use crate::geometry::newton::improve;
use crate::geometry::shape::{Differentiable, Element, Shape, Support};
use crate::geometry::spread::Spread;
use crate::geometry::vector::{Vector, half_turn, pseudo_angle, quarter_turn, rounding};
use crate::runtime::simd::*;

/// A safeguard: only points at the evolute's cusp take more than a few.
const MAX_NEWTON_STEPS: usize = 40;
/// How far cos² + sin² may be from one. The distance errs by about the square of that, in axes.
const NEWTON_TOLERANCE: f64 = 1e-7;
/// An ellipse this many times longer than its points' extent is on its way to a parabola.
/// Chosen by hand.
const MAX_EXTRAPOLATION: f64 = 200.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Ellipse {
    pub center: Vector,
    /// The unit vector along the major axis.
    pub direction: Vector,
    pub major: f64,
    pub minor: f64,
}

/// Where eight points touch the ellipse, in its own axes.
struct Contact<S: Simd> {
    cosine: f64x8<S>,
    sine: f64x8<S>,
    /// The outward unit normal.
    normal: [f64x8<S>; 2],
    distance: f64x8<S>,
}

impl Ellipse {
    /// The angle of the major axis, in [0, pi).
    pub fn angle(&self) -> f64 {
        half_turn(self.direction.y.atan2(self.direction.x))
    }

    /// The unit vector along the minor axis.
    #[inline(always)]
    pub fn across(&self) -> Vector {
        quarter_turn(&self.direction)
    }

    /// The point (a cos t, b sin t).
    pub fn at(&self, cosine: f64, sine: f64) -> Vector {
        self.center + self.major * cosine * self.direction + self.minor * sine * self.across()
    }

    /// The ellipse of a conic in coordinates measured from `origin` in steps of `unit`.
    #[inline(always)]
    fn from_conic(conic: &Conic, origin: &Vector, unit: f64) -> Option<Self> {
        let (center, direction, major, minor) = conic.axes()?;
        Some(Self {
            center: origin + unit * center,
            direction,
            major: unit * major,
            minor: unit * minor,
        })
    }

    /// The symmetric matrix that maps the unit circle onto the ellipse.
    fn stretch(&self) -> Matrix2<f64> {
        let direction = self.direction.xy();
        Matrix2::identity() * self.minor
            + (self.major - self.minor) * direction * direction.transpose()
    }

    #[inline(always)]
    fn contact<S: Simd>(&self, at: Lanes<S>) -> Contact<S> {
        let (a, b) = (self.major, self.minor);
        let offset = at.relative_to(&self.center);
        let (x, y) = (offset.dot(&self.direction), offset.dot(&self.across()));
        // On the major axis, s = 0 inside the evolute. A hair's breadth off it, nothing is special.
        let (ax, by) = (x * a, y.abs().max(f64::EPSILON * b).copysign(y) * b);
        let focal = (a - b) * (a + b);
        let least = by.abs().max(ax.abs() - focal);
        let mut s = {
            // Halley's step from the ellipse itself, where the denominators are constants.
            let (per_major, per_minor) = ((a * a).recip(), (b * b).recip());
            let (cosine, sine) = (ax * per_major, by * per_minor);
            let (along, across) = (cosine * cosine * per_major, sine * sine * per_minor);
            let (length_squared, slope) = (cosine.mul_add(cosine, sine * sine), along + across);
            let per_slope = slope.recip();
            let step = (length_squared.sqrt() - 1.0) * length_squared * per_slope;
            let bend = along.mul_add(per_major, across * per_minor) * per_slope
                - slope * (-length_squared + 2.0);
            step.mul_add((step * bend).mul_add(1.5, 1.0).min(1.5).max(0.5), b * b).max(least)
        };
        for steps_left in (0..=MAX_NEWTON_STEPS).rev() {
            let per_product = (s * (s + focal)).recip();
            let (per_major, per_minor) = (s * per_product, (s + focal) * per_product);
            let (cosine, sine) = (ax * per_major, by * per_minor);
            let (cosine_squared, sine_squared) = (cosine * cosine, sine * sine);
            let length_squared = cosine_squared + sine_squared;
            let excess = length_squared - 1.0;
            if excess.abs().simd_gt(NEWTON_TOLERANCE).all_false() || steps_left == 0 {
                let normal = [cosine * a.recip(), sine * b.recip()];
                let square = normal[0] * normal[0] + normal[1] * normal[1];
                let per_length = square.sqrt() * square.recip();
                // The foot is on a slightly larger or smaller ellipse, which the excess makes good.
                let distance = (s - b * b).mul_add(square, excess * 0.5) * per_length;
                return Contact {
                    cosine,
                    sine,
                    normal: [normal[0] * per_length, normal[1] * per_length],
                    distance,
                };
            }
            let slope = cosine_squared * per_major + sine_squared * per_minor;
            s = (s + (length_squared.sqrt() - 1.0) * length_squared / slope).max(least);
        }
        unreachable!("the last pass returns")
    }
}

impl Shape for Ellipse {
    const NAME: &str = "ellipse";
    const DIMENSION: usize = 2;
    const MINIMAL: usize = 5;
    const SPAN: usize = 2;
    const FINALISTS: usize = 5;
    const ATTRIBUTES: &[Entry<Self>] = &[
        (Defining.of("center", Coordinates), |ellipse| ellipse.center),
        (Defining.of("semi_axes", Parts(&["major", "minor"])), |ellipse| {
            Vector::new(ellipse.major, ellipse.minor, 0.0)
        }),
        (Defining.of("angle", Angle), |ellipse| number(ellipse.angle())),
    ];

    #[inline(always)]
    fn through(Cloud { points, .. }: &Cloud, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        let origin = points.get(rows[0]);
        let chord = points.get(rows[1]) - origin;
        let unit = chord.x.abs() + chord.y.abs();
        let mut scaled = [[0.0; 2]; 4];
        for (scaled, &row) in scaled.iter_mut().zip(&rows[1..]) {
            *scaled = ((points.get(row) - origin) * unit.recip()).xy().into();
        }
        Self::from_conic(&Conic::through(scaled), &origin, unit)
    }

    #[inline(always)]
    fn direct<S: Simd>(simd: S, Cloud { points, .. }: &Cloud, weights: &[f64]) -> Option<Self> {
        let spread = Spread::of(simd, points, 2, weights)?;
        let sums = points.gram(
            simd,
            2,
            weights,
            #[inline(always)]
            |at| {
                let q = at.relative_to(&spread.centroid);
                let (x, y) = (q.x * spread.extent().recip(), q.y * spread.extent().recip());
                [x * x, x * y, y * y, x, y, at.splat(1.0)]
            },
        );
        Self::from_conic(&Conic::direct(&sums)?, &spread.centroid, spread.extent())
    }

    #[inline(always)]
    fn refit<S: Simd>(&self, simd: S, cloud: &Cloud, weights: &[f64]) -> Option<Self> {
        // The tightest bend is at the end of the major axis.
        improve(simd, self, cloud, weights, self.minor * self.minor / self.major)
    }

    #[inline(always)]
    fn distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        self.contact(at).distance
    }

    /// Sampson's distance, with a polynomial in place of the root and the division. It is within a
    /// third of the truth for axes of up to 3 to 1, and too small near the ends of longer ones.
    #[inline(always)]
    fn rough_distance<S: Simd>(&self, at: Lanes<S>) -> f64x8<S> {
        let offset = at.relative_to(&self.center);
        let x = offset.dot(&(self.direction * self.major.recip()));
        let y = offset.dot(&(self.across() * self.minor.recip()));
        let (to_end, rise) = ((x * x).min(1.0), (self.major - self.minor).min(self.minor));
        y.mul_add(y, x.mul_add(x, -1.0)) * (to_end * to_end).mul_add(0.5 * rise, 0.5 * self.minor)
    }

    #[inline(always)]
    fn foot<S: Simd>(&self, at: Lanes<S>) -> Lanes<S> {
        let Contact { cosine, sine, .. } = self.contact(at);
        let per_length = (cosine * cosine + sine * sine).mul_add(-0.5, 1.5);
        let (cosine, sine) = (cosine * per_length, sine * per_length);
        let on_axis = at.all_at(&self.center).shifted(cosine * self.major, &self.direction);
        on_axis.shifted(sine * self.minor, &self.across())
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
        (next.center - self.center).norm() + (next.stretch() - self.stretch()).norm()
    }

    fn resolution(&self) -> f64 {
        rounding(&self.center, self.major)
    }

    fn finish(self, support: &Support) -> Result<Self> {
        if self.major > MAX_EXTRAPOLATION * support.extent {
            return Err(Error::undetermined(
                "the points do not determine an ellipse: an open curve fits their arc better",
            ));
        }
        Ok(self)
    }

    fn element(&self) -> Element {
        let (orientation, semi_axes) = (Some(self.direction), Some([self.major, self.minor]));
        Element::Closed { center: self.center, orientation, semi_axes }
    }

    fn fields(&mut self) -> (Vec<&mut Vector>, Vec<&mut f64>) {
        (vec![&mut self.center, &mut self.direction], vec![&mut self.major, &mut self.minor])
    }
}

/// The centre and the stretch matrix, in the ellipse's own axes. Unlike an angle, those stay
/// defined for a circle.
impl Differentiable<5> for Ellipse {
    #[inline(always)]
    fn jacobian<S: Simd>(&self, at: Lanes<S>, _: usize) -> (f64x8<S>, [f64x8<S>; 5]) {
        let Contact { cosine, sine, normal: [x, y], distance } = self.contact(at);
        let (x, y) = (-x, -y);
        (distance, [x, y, x * cosine, y * sine, x * sine + y * cosine])
    }

    #[inline]
    fn moved(&self, step: &Vector5<f64>, _: usize) -> Option<Self> {
        let [along, across, major, minor, shear] = (*step).into();
        let stretch = Matrix2::new(self.major + major, shear, shear, self.minor + minor);
        let (semi_axes, turn) = symmetric_eigen(stretch);
        let to_world = |x: f64, y: f64| x * self.direction + y * self.across();
        (semi_axes[1] > 0.0).then(|| Self {
            center: self.center + to_world(along, across),
            direction: to_world(turn.m11, turn.m21).normalize(),
            major: semi_axes[0],
            minor: semi_axes[1],
        })
    }

    /// The centre, the semi-axes and the angle.
    fn sensitivity(&self, _: usize) -> [Vec<f64>; 5] {
        let [x, y, _] = self.direction.into();
        // A shear turns the axes by itself over their difference.
        let turn = (self.major - self.minor).max(f64::EPSILON * self.major).recip();
        [
            vec![x, y, 0.0, 0.0, 0.0],
            vec![-y, x, 0.0, 0.0, 0.0],
            vec![0.0, 0.0, 1.0, 0.0, 0.0],
            vec![0.0, 0.0, 0.0, 1.0, 0.0],
            vec![0.0, 0.0, 0.0, 0.0, turn],
        ]
    }
}
