//! A lens's distortion, followed by a homography onto the part's plane.

use nalgebra::{Matrix3, Vector3};

use super::distortion::Distortion;
use crate::error::{Error, Result, require_finite, require_positive};
use crate::inspection::plane::Point;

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
        require_finite("decentering", distortion.decentering.as_slice(), 1)?;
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
pub(super) fn in_front(point: Vector3<f64>) -> Point {
    point.xy() * if point.z > 0.0 { point.z.recip() } else { f64::NAN }
}
