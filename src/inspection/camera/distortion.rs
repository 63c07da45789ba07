//! Fitzgibbon's division model of a lens, with a term for decentred elements.

use nalgebra::{Matrix2, SMatrix, Vector3};

use crate::inspection::plane::Point;

/// Newton's method doubles its digits from the closed form of the first term, so few are needed.
const MAX_NEWTON_STEPS: usize = 30;

/// An offset `d` from the centre belongs at `(d + p r²) / (1 + k1 r² + k2 r⁴ + k3 r⁶)`.
///
/// With a homography after it, this spans Brown's tangential and thin-prism terms to first order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distortion {
    pub center: Point,
    /// A pixel's height over its width, by which `r` weighs the offset along y.
    pub aspect: f64,
    /// `k1` to `k3`.
    pub radial: [f64; 3],
    /// `p`.
    pub decentering: Point,
}

impl Distortion {
    /// Half the gradient of `r²`.
    #[inline]
    fn weighed(&self, offset: &Point) -> Point {
        Point::new(offset.x, self.aspect * self.aspect * offset.y)
    }

    /// The divisor at `r²`, and its slope.
    #[inline]
    fn divisor(&self, square: f64) -> (f64, f64) {
        let [k1, k2, k3] = self.radial;
        let slope = k1 + square * (2.0 * k2 + square * 3.0 * k3);
        (1.0 + square * (k1 + square * (k2 + square * k3)), slope)
    }

    /// The undistorted offset of a pixel from the centre, in homogeneous coordinates.
    #[inline]
    pub(super) fn remove(&self, pixel: &Point) -> Vector3<f64> {
        let offset = pixel - self.center;
        let square = self.weighed(&offset).dot(&offset);
        (offset + self.decentering * square).push(self.divisor(square).0)
    }

    /// The pixel of an undistorted offset; NaN past the radius where the model folds back.
    ///
    /// Only `r²` is unknown: given that, the offset is linear in the undistorted one.
    #[inline]
    pub(super) fn apply(&self, ideal: &Point) -> Point {
        let offset_at = |square: f64| ideal * self.divisor(square).0 - self.decentering * square;
        let ideal_square = self.weighed(ideal).dot(ideal);
        let root = (1.0 - 4.0 * self.radial[0] * ideal_square).max(0.0).sqrt();
        let mut square = ideal_square * (2.0 / (1.0 + root)).powi(2);
        for _ in 0..MAX_NEWTON_STEPS {
            let offset = offset_at(square);
            let (weighed, rate) =
                (self.weighed(&offset), ideal * self.divisor(square).1 - self.decentering);
            let slope = 1.0 - 2.0 * weighed.dot(&rate);
            let step = (weighed.dot(&offset) - square) / slope;
            square += step;
            // What remains is of the order of this step's square.
            if step.abs() <= 1e-6 * square {
                if slope > 0.0 && self.divisor(square).0 > 0.0 {
                    return self.center + offset + rate * step;
                }
                break;
            }
        }
        Point::repeat(f64::NAN)
    }

    /// How the undistorted offset moves with the pixel, and with `k1` to `k3`, `p` and the aspect.
    pub(super) fn derivatives(&self, pixel: &Point) -> (Matrix2<f64>, SMatrix<f64, 2, 6>) {
        let offset = pixel - self.center;
        let square = self.weighed(&offset).dot(&offset);
        let (divisor, slope) = self.divisor(square);
        let ideal = (offset + self.decentering * square) / divisor;
        let by_square = self.decentering - ideal * slope;
        let by_pixel = Matrix2::identity() + 2.0 * by_square * self.weighed(&offset).transpose();
        let by_terms = SMatrix::from_columns(&[
            -ideal * square,
            -ideal * square.powi(2),
            -ideal * square.powi(3),
            Point::x() * square,
            Point::y() * square,
            by_square * (2.0 * self.aspect * offset.y * offset.y),
        ]);
        (by_pixel / divisor, by_terms / divisor)
    }
}
