//! Measurements from images.
//!
//! Coordinates are (x, y) = (column, row), with pixel centres at whole numbers. A caliper reads
//! only the pixels that it covers, so its cost does not depend on the size of the frame.

mod acceptance;
mod caliper;
pub mod camera;
mod coarse;
mod crossings;
mod edge_fit;
mod feature;
mod image;
pub mod locate;
mod profile;
mod settings;
mod steps;
mod track;

pub use acceptance::require_feature;
pub use caliper::Gauge;
pub use crossings::{Crossing, find_crossings};
pub use feature::{Gap, Measurement, find_feature};
pub use image::Image;
pub use profile::{Polarity, Select};
pub use settings::Settings;
pub use track::Track;

/// A position or direction in an image, in pixels.
pub type Point = nalgebra::Vector2<f64>;
