//! How the part's plane appears in the image.
//!
//! Everything is fitted and judged in the plane, in rectified pixels. Points are mapped between the
//! two; the image never is, so no edge is blurred by resampling.

use super::camera::Camera;
use super::plane::Point;
use crate::error::{Error, Result};

/// Without a camera, the plane is the image.
#[derive(Clone, Copy, Default)]
pub struct View<'a>(pub Option<&'a Camera>);

impl View<'_> {
    /// Refuses an image of another width and height than the camera's.
    pub fn require_size(&self, [width, height]: [usize; 2]) -> Result<()> {
        match self.0.map(|camera| camera.size) {
            Some([wide, high]) if [wide, high] != [width, height] => Err(Error::invalid(
                "image",
                format!("must be {wide} x {high} px, as the camera's are, not {width} x {height}"),
            )),
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn rectify(&self, pixel: &Point) -> Point {
        self.0.map_or(*pixel, |camera| camera.rectify(pixel))
    }

    #[inline]
    pub fn project(&self, point: &Point) -> Point {
        self.0.map_or(*point, |camera| camera.project(point))
    }

    /// A point of the plane and a short `step` from it, in the image.
    #[inline]
    pub fn project_step(&self, point: &Point, step: &Point) -> (Point, Point) {
        let Some(camera) = self.0 else { return (*point, *step) };
        let pixel = camera.project(point);
        // Rectifying is several times cheaper than projecting, so its derivative is inverted.
        let [x, y] = [Point::x(), Point::y()].map(|axis| camera.rectify(&(pixel + axis)) - point);
        (pixel, Point::new(step.perp(&y), x.perp(step)) / x.perp(&y))
    }
}
