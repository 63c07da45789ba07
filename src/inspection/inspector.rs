//! A recipe at work: every part of a frame located, compared with the master and measured.

use super::flaws::{Flaw, Limits};
use super::image::Image;
use super::lesson::{Found, Scene, ground_level};
use super::locate::Match;
use super::master::Master;
use super::outline::{Comparison, Subject};
use super::plane::{Point, Pose, Region, is_in_any, thinned};
use super::recipe::Recipe;
use crate::error::{Error, Result};
use crate::runtime::parallel_map;

/// An outline this near to the frame's edge, in pixels, is blurred with it.
const FRAME_MARGIN: f64 = 1.5;
/// A part with more of its outline than this against others overlaps them.
const MOST_TOUCHING: f64 = 0.15;
/// The frame and the calibrated area are tested at points this many pixels apart.
const RIM_SPACING: usize = 6;

pub struct Inspector {
    pub recipe: Recipe,
    pub master: Option<Master>,
    pub limits: Limits,
    /// Points that bound the part, and its centre, in the plane.
    rim: Vec<Point>,
    pub center: Point,
}

pub struct Part {
    /// With its score, if the part was located.
    pub pose: Option<(Pose, f64)>,
    /// In the image.
    pub center: Point,
    pub features: Vec<Result<Found>>,
    pub flaws: Vec<Flaw>,
    /// The share of the outline that was judged, and its points in the plane.
    pub judged: f64,
    pub boundary: Vec<Point>,
    /// Why the part cannot be judged as a whole.
    pub doubt: Option<&'static str>,
}

impl Inspector {
    pub fn new(recipe: Recipe, master: Option<Master>) -> Self {
        let rim = master.as_ref().map_or_else(|| recipe.feature_points(), Master::rim);
        let center = master
            .as_ref()
            .map_or(Region::around(rim.clone()).middle(), |master| master.model.pivot.center);
        let limits = master
            .as_ref()
            .map_or(Limits::new(recipe.limits, recipe.size()), |master| master.limits);
        let rim = thinned(&rim, (rim.len() / RIM_SPACING).max(64)).copied().collect();
        Self { recipe, master, limits, rim, center }
    }

    /// The parts in reading order. There is at least one.
    pub fn inspect(&self, image: Image) -> Result<Vec<Part>> {
        self.recipe.view().require_size(image.size())?;
        let Some(master) = &self.master else {
            return Ok(vec![self.measure(image, Pose::IDENTITY, 1.0, ground_level(&image))?]);
        };
        let matches = master.model.locate(image, self.recipe.view(), self.recipe.min_score)?;
        let mut parts =
            parallel_map(0..matches.len(), |index| self.judge(master, image, &matches, index))?;
        // A row holds the parts whose centres are within a radius of its first.
        parts.sort_by(|first, second| first.center.y.total_cmp(&second.center.y));
        let mut rest = &mut parts[..];
        while let Some(top) = rest.first().map(|part| part.center.y) {
            let count =
                rest.partition_point(|part| part.center.y < top + master.model.pivot.radius);
            let row;
            (row, rest) = rest.split_at_mut(count.max(1));
            row.sort_by(|first, second| first.center.x.total_cmp(&second.center.x));
        }
        Ok(parts)
    }

    fn judge(
        &self,
        master: &Master,
        image: Image,
        matches: &[Match],
        index: usize,
    ) -> Result<Part> {
        let (view, found) = (self.recipe.view(), &matches[index]);
        let compared = self.compare(master, image, matches, index);
        let (pose, lighting, ground) = match (&compared, &master.template) {
            (Some(Comparison { pose, levels, .. }), Ok(template)) => (
                *pose,
                (levels.part - levels.ground) / (template.levels.part - template.levels.ground),
                levels.ground,
            ),
            _ => (
                master.model.polish(image, view, found.poses[0])?,
                found.lighting,
                ground_level(&image),
            ),
        };
        let mut part = self.measure(image, pose, lighting, ground)?;
        part.pose = Some((pose, found.score));
        if !self.recipe.watches_outline || master.template.is_err() {
            part.boundary = compared.map_or_else(Vec::new, |compared| compared.boundary);
            return Ok(part);
        }
        let frame = image.bounds().grown(-FRAME_MARGIN);
        if !self.rim.iter().all(|point| frame.contains(&view.project(&pose.apply(point)))) {
            part.doubt = Some("the frame cuts the part");
            return Ok(part);
        }
        let Some(Comparison { flaws, touching, judged, boundary, .. }) = compared else {
            return Ok(Part { doubt: Some("the part does not stand out from its ground"), ..part });
        };
        let owned = |(flaw, vertex): (Flaw, Option<usize>)| Flaw {
            feature: vertex.and_then(|at| master.owners[at]),
            ..flaw
        };
        part.flaws.extend(flaws.into_iter().map(owned));
        // Dust that the outline tolerates can still hide the edge from a caliper.
        for (index, (found, lesson)) in part.features.iter_mut().zip(&master.lessons).enumerate() {
            let is_cause = |flaw: &Flaw| {
                flaw.feature == Some(index) && flaw.height > self.limits.of(flaw.kind)
            };
            if let (Ok(found), true) = (found, lesson.is_on_outline) {
                found.is_broken &= part.flaws.iter().any(is_cause);
            }
        }
        let doubt =
            part.doubt.or((touching > MOST_TOUCHING).then_some("another part hides its outline"));
        Ok(Part { judged, boundary, doubt, ..part })
    }

    fn compare(
        &self,
        master: &Master,
        image: Image,
        matches: &[Match],
        index: usize,
    ) -> Option<Comparison> {
        let (pivot, poses) = (master.model.outline_pivot(), &matches[index].poses);
        let is_near = |pose: &&Pose| {
            (pose.apply(&pivot.center) - poses[0].apply(&pivot.center)).norm() < 2.4 * pivot.radius
        };
        let others = matches
            .iter()
            .enumerate()
            .filter(|&(other, _)| other != index)
            .map(|(_, other)| &other.poses[0]);
        let subject = Subject {
            template: master.template.as_ref().ok()?,
            image,
            view: self.recipe.view(),
            pivot,
            is_flexible: self.recipe.is_flexible,
            ignored: &self.recipe.ignored_in_frame,
            neighbours: others.filter(is_near).map(Pose::inverse).collect(),
        };
        subject.compare(poses)
    }

    fn measure(&self, image: Image, pose: Pose, lighting: f64, ground: f64) -> Result<Part> {
        let (recipe, view, inverse) = (&self.recipe, self.recipe.view(), pose.inverse());
        let is_masked = |point: &Point| {
            let is_in = |boxes: &[Region], point| {
                !boxes.is_empty() && is_in_any(boxes, &view.project(&point))
            };
            is_in(&recipe.ignored, inverse.apply(point)) || is_in(&recipe.ignored_in_frame, *point)
        };
        let (is_dark, limits) = (recipe.is_dark, self.limits);
        let scene =
            Scene { image, view, pose, lighting, is_dark, ground, limits, is_masked: &is_masked };
        let (mut features, mut flaws) = (Vec::with_capacity(recipe.features.len()), Vec::new());
        for (index, feature) in recipe.features.iter().enumerate() {
            let found =
                feature.find(&scene, self.master.as_ref().map(|master| &master.lessons[index]));
            match &found {
                Ok(found) => flaws
                    .extend(found.flaws.iter().map(|flaw| Flaw { feature: Some(index), ..*flaw })),
                Err(Error::Undetermined(_)) => {}
                Err(other) => return Err(other.clone()),
            }
            features.push(found);
        }
        let is_covered = |point: &Point| {
            view.0.is_none_or(|camera| camera.covers(&camera.project(&pose.apply(point))))
        };
        let doubt = (!thinned(&self.rim, 64).all(is_covered))
            .then_some("the part lies outside the calibrated area");
        let center = view.project(&pose.apply(&self.center));
        Ok(Part { pose: None, center, features, flaws, judged: 0.0, boundary: Vec::new(), doubt })
    }
}
