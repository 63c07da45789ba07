//! What a recipe asks for.

use super::camera::Camera;
use super::lesson::Feature;
use super::plane::{Point, Region, diameter};
use super::view::View;

pub struct Recipe {
    pub camera: Option<Camera>,
    pub features: Vec<Feature>,
    /// The heights at which missing material, excess and form fail, where they are not the usual.
    pub limits: [Option<f64>; 3],
    /// Whether the part is darker than its ground, if the user has said.
    pub is_dark: Option<bool>,
    pub watches_outline: bool,
    /// Whether the outline is judged whatever its size.
    pub is_flexible: bool,
    pub min_score: f64,
    /// The least and the greatest turn.
    pub angles: [f64; 2],
    /// Boxes of the reference: the one that holds the part, and those that move with it unseen.
    pub region: Option<Region>,
    pub ignored: Vec<Region>,
    /// Boxes of every frame.
    pub ignored_in_frame: Vec<Region>,
}

impl Recipe {
    pub fn view(&self) -> View<'_> {
        View(self.camera.as_ref())
    }

    /// Points along all features, as drawn.
    pub fn feature_points(&self) -> Vec<Point> {
        let stations = self.features.iter().flat_map(|feature| feature.track.even_stations(32));
        stations.map(|station| station.point).collect()
    }

    /// The part's diameter, as far as its features tell.
    pub fn size(&self) -> f64 {
        diameter(&self.feature_points())
    }
}
