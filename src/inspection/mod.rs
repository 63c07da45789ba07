//! Measurements from images, and the verdicts of a gauge.
//!
//! | Layer | Modules |
//! |---|---|
//! | A recipe at work | `inspector`, `master`, `sketch`, `recipe`, `lesson` |
//! | Whole parts | `locate`, `outline`, `align`, `flaws` |
//! | Features | `feature`, `coarse`, `form`, `sizes`, `acceptance`, `settings`, `track` |
//! | Edges | `crossings`, `caliper`, `profile` |
//! | Pixels and points | `image`, `view`, `camera`, `plane` |
//!
//! A caliper reads only the pixels that it covers, so its cost does not depend on the frame's size.

mod acceptance;
mod align;
mod caliper;
pub mod camera;
mod coarse;
mod crossings;
mod feature;
mod flaws;
mod form;
mod image;
mod inspector;
mod lesson;
mod locate;
mod master;
mod outline;
mod plane;
mod profile;
mod recipe;
mod settings;
pub mod sizes;
mod sketch;
mod track;
mod view;

pub use caliper::EdgeFilter;
pub use crossings::{Crossing, find_crossings};
pub use feature::{Measurement, Search, Stretch};
pub use image::{Image, Pixel};
pub use inspector::{Inspector, Part};
pub use lesson::{Feature, Found};
pub use master::Master;
pub use plane::{Point, Region};
pub use profile::{Polarity, Select};
pub use recipe::Recipe;
pub use settings::Settings;
pub use sketch::sketch;
pub use track::Track;
pub use view::View;
