//! A camera that looks at a plane: its lens and tilt, from one image of a grid.

mod area;
mod calibration;
mod distortion;
mod fit;
mod grid;
mod model;

pub use calibration::{Calibration, calibrate};
pub use distortion::Distortion;
pub use grid::{Mark, find_grid};
pub use model::Camera;
