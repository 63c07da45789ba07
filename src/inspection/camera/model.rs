//! Fitzgibbon's division model of a lens, followed by a homography onto the part's plane.

use nalgebra::{Matrix3, Vector3};

use crate::error::{Error, Result, require_finite, require_positive};
use crate::inspection::Point;

/// Newton's method doubles its digits from the closed form of the first term, so few are needed.
const MAX_NEWTON_STEPS: usize = 30;

/// Radial distortion: an offset `d` from the centre belongs at `d / (1 + k1 r² + k2 r⁴)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distortion {
    /// In pixels.
    pub center: Point,
    /// A pixel's height over its width, by which `r` weighs the offset along y.
    pub aspect: f64,
    /// `k1` and `k2`, for `r` in pixels.
    pub radial: [f64; 2],
}

impl Distortion {
    #[inline]
    fn radius_squared(&self, offset: &Point) -> f64 {
        offset.x * offset.x + (self.aspect * offset.y).powi(2)
    }

    /// The undistorted offset of a pixel from the centre, in homogeneous coordinates.
    #[inline]
    pub(super) fn remove(&self, pixel: &Point) -> Vector3<f64> {
        let offset = pixel - self.center;
        let (square, [k1, k2]) = (self.radius_squared(&offset), self.radial);
        offset.push(1.0 + square * (k1 + square * k2))
    }

    /// The pixel of an undistorted offset; NaN past the radius where the model folds back.
    #[inline]
    pub(super) fn apply(&self, offset: &Point) -> Point {
        let square = self.radius_squared(offset);
        let (a, b) = (self.radial[0] * square, self.radial[1] * square * square);
        // The divisor s solves s = 1 + a s² + b s⁴.
        let root = (1.0 - 4.0 * a).sqrt();
        if b == 0.0 {
            return self.center + offset * (2.0 / (1.0 + root));
        }
        let mut divisor = 2.0 / (1.0 + root.max(0.5));
        for _ in 0..MAX_NEWTON_STEPS {
            let s2 = divisor * divisor;
            let slope = 1.0 - divisor * (2.0 * a + 4.0 * b * s2);
            if slope <= 0.0 {
                break;
            }
            let step = (1.0 + s2 * (a + b * s2) - divisor) / slope;
            divisor += step;
            // What remains is of the order of this step's square.
            if step.abs() < 1e-7 && divisor > 0.0 {
                return self.center + offset * divisor;
            }
        }
        Point::repeat(f64::NAN)
    }
}

/// Maps between an image's pixels and rectified pixels.
///
/// Rectified pixels are the part's plane, scaled, turned and shifted to agree with the image at its
/// centre as nearly as a similarity can.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    /// The width and height of the frames that it is for.
    pub size: [usize; 2],
    distortion: Distortion,
    homography: Matrix3<f64>,
    inverse: Matrix3<f64>,
    area: Vec<Point>,
}

impl Camera {
    /// `homography` takes undistorted offsets to rectified pixels, with a positive third coordinate
    /// in front of the camera. `area` is a convex polygon in pixels, clockwise as seen in the image.
    pub fn new(
        size: [usize; 2],
        distortion: Distortion,
        homography: Matrix3<f64>,
        area: Vec<Point>,
    ) -> Result<Self> {
        require_finite("center_px", distortion.center.as_slice(), 1)?;
        require_positive("aspect", distortion.aspect)?;
        require_finite("radial", &distortion.radial, 1)?;
        require_finite("homography", homography.transpose().as_slice(), 3)?;
        let inverse = homography
            .try_inverse()
            .ok_or_else(|| Error::invalid("homography", "must have an inverse"))?;
        let camera = Self { size, distortion, homography, inverse, area };
        if camera.area.len() < 3 || !camera.area.iter().all(|corner| camera.covers(corner)) {
            return Err(Error::invalid("area_px", "must be a convex polygon, listed clockwise"));
        }
        Ok(camera)
    }

    /// Where a pixel lies on the plane, in rectified pixels; NaN beyond the plane's horizon.
    #[inline]
    pub fn rectify(&self, pixel: &Point) -> Point {
        in_front(self.homography * self.distortion.remove(pixel))
    }

    /// The inverse of [`Self::rectify`]; NaN where no pixel shows the point.
    #[inline]
    pub fn project(&self, rectified: &Point) -> Point {
        self.distortion.apply(&in_front(self.inverse * rectified.push(1.0)))
    }

    /// Whether a pixel lies in the calibrated area.
    pub fn covers(&self, pixel: &Point) -> bool {
        let ends = self.area.iter().cycle().skip(1);
        self.area.iter().zip(ends).all(|(start, end)| (end - start).perp(&(pixel - start)) >= -1e-6)
    }

    pub fn distortion(&self) -> &Distortion {
        &self.distortion
    }

    pub fn homography(&self) -> &Matrix3<f64> {
        &self.homography
    }

    /// The corners of the calibrated area, in pixels.
    pub fn area(&self) -> &[Point] {
        &self.area
    }
}

#[inline]
fn in_front(point: Vector3<f64>) -> Point {
    point.xy() * if point.z > 0.0 { point.z.recip() } else { f64::NAN }
}
