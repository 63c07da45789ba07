//! What a recipe learns from its reference image, and from its drawing.

use super::flaws::Limits;
use super::image::Image;
use super::lesson::{Lesson, Scene, ground_level};
use super::locate::{Edges, Model};
use super::outline::{Hints, Silhouette, Subject, Template};
use super::plane::{Point, Pose, is_in_any, thinned};
use super::recipe::Recipe;
use super::track::Track;
use super::view::View;
use crate::error::{Error, Result};

/// A feature lies on the outline if this share of it is within this many pixels.
const ON_OUTLINE: [f64; 2] = [0.9, 3.0];
/// Circles whose centres are this close, in pixels, are the same at any turn: half the usual search.
const CONCENTRIC: f64 = 5.0;

pub struct Master {
    pub model: Model,
    /// The outline, or why the reference shows none.
    pub template: Result<Template>,
    pub lessons: Vec<Lesson>,
    /// For each vertex of the outline, the feature on which it lies.
    pub owners: Vec<Option<usize>>,
    pub limits: Limits,
}

impl Master {
    /// A feature that cannot be found is returned by its number, with the cause.
    pub fn learn(recipe: &Recipe, reference: Image) -> Result<Result<Self, (usize, Error)>> {
        let view = recipe.view();
        let ignored = [&recipe.ignored[..], &recipe.ignored_in_frame].concat();
        let is_masked =
            |point: &Point| !ignored.is_empty() && is_in_any(&ignored, &view.project(point));
        let edges: Vec<Point> = recipe
            .feature_points()
            .iter()
            .filter(|at| !is_masked(at))
            .map(|at| view.project(at))
            .collect();
        let hints = Hints { region: recipe.region, ignored: &ignored, edges: &edges };
        let learn =
            |silhouette| Template::learn(reference, view, &silhouette, &ignored, recipe.limits);
        let template = Silhouette::find(reference, hints).map(learn);
        if let (Err(error), []) = (&template, &recipe.features[..]) {
            return Err(error.clone());
        }

        let outline = template.as_ref().ok();
        let usual_limits = Limits::new(recipe.limits, recipe.size());
        let scene = Scene {
            image: reference,
            view,
            pose: Pose::IDENTITY,
            lighting: 1.0,
            is_dark: recipe.is_dark,
            ground: outline
                .map_or_else(|| ground_level(&reference), |outline| outline.levels.ground),
            limits: usual_limits,
            is_masked: &is_masked,
        };
        let (mut lessons, mut traces) = (Vec::new(), Vec::new());
        for (index, feature) in recipe.features.iter().enumerate() {
            match feature.learn(&scene) {
                Ok(lesson) => lessons.push(lesson),
                Err(error) => return Ok(Err((index, error))),
            }
            traces.push(along(&lessons[index].track));
            traces[index].retain(|point| !is_masked(point));
        }
        let is_held = |outline: &Template| {
            let on_fixture =
                lessons.iter().zip(&traces).filter(|(lesson, _)| lesson.is_against_fixture);
            on_fixture
                .map(|(_, points)| share_on(outline, points))
                .any(|share| share > 1.0 - ON_OUTLINE[0])
        };
        let template = template.and_then(|outline| match is_held(&outline) {
            true => Err(Error::undetermined("the part merges with what holds it")),
            false => Ok(outline),
        });

        let outline = template.as_ref().ok();
        let mut curves = outline.map_or_else(Vec::new, Template::judged_loops);
        for (lesson, points) in lessons.iter_mut().zip(traces) {
            let is_on_outline =
                outline.is_some_and(|outline| share_on(outline, &points) >= ON_OUTLINE[0]);
            lesson.is_on_outline = is_on_outline && recipe.watches_outline;
            curves.extend((!is_on_outline).then_some(points));
        }
        let surroundings = outline.is_none().then(|| recipe.region.unwrap_or(reference.bounds()));
        let edges =
            Edges { curves: &curves, surroundings, ignored: &ignored, angles: recipe.angles };
        let is_symmetric = |hub: &Point| {
            let is_concentric = |lesson: &Lesson| {
                matches!(lesson.track, Track::Arc { .. })
                    && lesson.track.is_closed()
                    && (lesson.track.middle() - hub).norm() < CONCENTRIC
            };
            lessons.iter().all(is_concentric)
                && outline.is_none_or(|outline| outline.is_round_about(hub))
        };
        let model = Model::learn(reference, view, &edges, is_symmetric)?;
        let limits = outline.map_or(usual_limits, |outline| outline.limits);
        let mut this = Self { model, template, lessons, owners: Vec::new(), limits };
        this.find_owners();
        Ok(Ok(this))
    }

    fn find_owners(&mut self) {
        let Ok(Template { nominal, .. }) = &self.template else { return };
        self.owners = vec![None; nominal.vertices.len()];
        for (feature, lesson) in
            self.lessons.iter().enumerate().filter(|(_, lesson)| lesson.is_on_outline)
        {
            for (vertex, _) in along(&lesson.track).iter().map(|point| nominal.distance(point)) {
                let near = vertex.saturating_sub(1)..(vertex + 2).min(self.owners.len());
                self.owners[near].fill(Some(feature));
            }
        }
    }

    /// Takes the outline from a drawing, `rendered` at the plane's scale, face up and face down.
    pub fn adopt(&mut self, rendered: [Image; 2], min_score: f64) -> Result<()> {
        let (template, view) = (self.template.as_mut().map_err(|error| error.clone())?, View(None));
        let mut best: Option<(f64, Pose, Image)> = None;
        for image in rendered {
            let Ok(matches) = self.model.locate(image, view, min_score) else { continue };
            let subject = Subject {
                template,
                image,
                view,
                pivot: self.model.outline_pivot(),
                is_flexible: false,
                ignored: &[],
                neighbours: Vec::new(),
            };
            let Some(compared) = subject.compare(&matches[0].poses) else { continue };
            let misfit: f64 =
                compared.flaws.iter().map(|(flaw, _)| flaw.height * flaw.length).sum();
            if best.is_none_or(|(least, ..)| misfit < least) {
                best = Some((misfit, compared.pose.rigid(&self.model.pivot.center), image));
            }
        }
        let (_, pose, image) = best.ok_or_else(|| {
            Error::undetermined(
                "the drawing is not of the part in the reference image, or the scale is wrong",
            )
        })?;
        let mut loops =
            Silhouette::find(image, Hints { region: None, ignored: &[], edges: &[] })?.loops;
        loops.iter_mut().flatten().for_each(|point| *point = pose.inverse().apply(point));
        template.replace_nominal(&loops);
        self.find_owners();
        Ok(())
    }

    /// Points that bound the part, in the plane.
    pub fn rim(&self) -> Vec<Point> {
        match &self.template {
            Ok(template) => template.judged_loops().swap_remove(0),
            Err(_) => self
                .lessons
                .iter()
                .flat_map(|lesson| thinned(&along(&lesson.track), 64).copied().collect::<Vec<_>>())
                .collect(),
        }
    }
}

fn share_on(outline: &Template, points: &[Point]) -> f64 {
    let is_near = |point: &&Point| outline.nominal.distance(point).1.abs() < ON_OUTLINE[1];
    points.iter().filter(is_near).count() as f64 / points.len() as f64
}

/// Points 1 px apart.
fn along(track: &Track) -> Vec<Point> {
    track
        .even_stations(track.length().ceil() as usize)
        .iter()
        .map(|station| station.point)
        .collect()
}
