//! A camera that looks at a plane: its lens and tilt, from one image of a grid.

mod model;

pub use model::{Camera, Distortion};
