//! Choosing the points of a part's edges by which it is found, for each level of the pyramid.

use nalgebra::Matrix2;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::pyramid::{Level, Pyramid};
use super::refine::{ModelPoint, sight};
use super::sweep::{MAX_POINTS, Turns};
use super::turn::Signature;
use crate::error::{Error, Result};
use crate::inspection::align::Pivot;
use crate::inspection::image::Image;
use crate::inspection::plane::{Point, Region, across, is_in_any, span, thinned};
use crate::inspection::view::View;
use crate::solve::order::median;

/// On the coarsest level the part's radius is from this many pixels to twice as many, if this share
/// of its edges still shows there. A thin part fades away before it is small.
const COARSEST_RADIUS: f64 = 11.0;
const SHOWING: f64 = 0.7;
/// Presence is judged this many levels below the coarsest, where a pixel is about 1.5% of the
/// part's radius. A part that is merely out of tolerance is still found there.
const PRESENCE_DEPTH: usize = 2;
const POINTS: usize = 128;
const LEAST_POINTS: usize = 8;
/// An edge is strong if it has this share of the median gradient along the given edges.
const STRONG: f64 = 0.4;
/// A part is round if this share of its edges is this near, as a sine, to circles about one centre.
const ROUND: f64 = 0.8;
const CIRCULAR: f64 = 0.2;
/// Without an outline, the turn is read within this share of the radius, clear of the surroundings.
const FACE: f64 = 0.9;

/// What is known of the part in its reference image. Points are in the plane, boxes in the image.
pub struct Edges<'a> {
    /// Its outline and its features, each in order.
    pub curves: &'a [Vec<Point>],
    /// Without an outline, other strong edges of this box count too, unless the part is round.
    pub surroundings: Option<Region>,
    pub ignored: &'a [Region],
    /// The least and greatest turn.
    pub angles: [f64; 2],
}

pub struct Model {
    pub pivot: Pivot,
    /// The coarsest first. On the last, presence is judged.
    pub(super) levels: Vec<(usize, Vec<ModelPoint>)>,
    pub(super) full_size: Vec<ModelPoint>,
    /// The edges of the coarsest level, leaving no pixel out.
    pub(super) footprint: Vec<ModelPoint>,
    pub(super) turns: Turns,
    /// Of a round part whose turn matters.
    pub(super) signature: Option<Signature>,
    pub(super) angles: [f64; 2],
}

impl Model {
    /// `is_symmetric` tells whether nothing depends on the turn about a centre.
    pub fn learn(
        image: Image,
        view: View,
        edges: &Edges,
        is_symmetric: impl Fn(&Point) -> bool,
    ) -> Result<Self> {
        let size = Region::around(edges.curves.iter().flatten().copied()).size().max();
        let size = edges.surroundings.map_or(size, |region| size.max(region.size().max()));
        let thinnest = image.size().into_iter().min().unwrap_or(0);
        let deepest =
            ((size / COARSEST_RADIUS).log2() as usize).min((thinnest / 8).max(1).ilog2() as usize);
        let pyramid = Pyramid::new(image, 0..=deepest)?;
        let level = |level: usize| pyramid.level(level, view);
        let mut curves: Vec<Vec<Point>> = edges.curves.to_vec();
        curves
            .iter_mut()
            .for_each(|curve| curve.retain(|at| !is_in_any(edges.ignored, &view.project(at))));

        let (center, radius) = middle(&curves);
        let hub = hub(&curves, &center, radius);
        if let Some(region) = edges.surroundings.filter(|_| hub.is_none()) {
            curves.push(strong_edges(&level(0), &curves, &region, edges.ignored));
        }
        let (center, radius) = match hub {
            Some(hub) => (hub, span(curves.iter().flatten().map(|at| (at - hub).norm()))[1]),
            None => middle(&curves),
        };
        let points = |depth: usize, count: usize| choose(&level(depth), &curves, count, hub);
        let shows = |&depth: &usize| {
            let on_level = |depth| showing(&level(depth), &curves, hub);
            on_level(depth) >= SHOWING * on_level(depth.saturating_sub(PRESENCE_DEPTH))
                && points(depth, MAX_POINTS).len() >= LEAST_POINTS
        };
        let coarsest = (0..=depth_for(radius).min(deepest)).rev().find(shows).ok_or_else(|| {
            Error::undetermined("the reference image has too few edges to locate a part by")
        })?;
        let finest = coarsest.saturating_sub(PRESENCE_DEPTH);
        let count = |depth: usize| if depth == finest { POINTS } else { MAX_POINTS };
        let levels: Vec<_> =
            (finest..=coarsest).rev().map(|depth| (depth, points(depth, count(depth)))).collect();

        let pitch = level(coarsest).pitch;
        let length: usize = curves.iter().map(Vec::len).sum();
        let face =
            if edges.surroundings.is_some() { FACE * radius } else { radius + level(finest).pitch };
        Ok(Self {
            pivot: Pivot { center, radius, turns: hub.is_none() },
            turns: Turns::new(
                &levels[0].1,
                center,
                pitch,
                if hub.is_some() { [0.0; 2] } else { edges.angles },
            ),
            levels,
            full_size: points(0, 3 * POINTS),
            footprint: points(coarsest, (length as f64 / pitch) as usize + MAX_POINTS),
            signature: hub
                .filter(|hub| !is_symmetric(hub))
                .map(|hub| Signature::learn(&level(finest), &hub, face)),
            angles: edges.angles,
        })
    }
}

fn depth_for(radius: f64) -> usize {
    (radius / COARSEST_RADIUS).log2() as usize
}

/// The centroid, which a symmetric part keeps as it turns, and the farthest point's distance.
fn middle(curves: &[Vec<Point>]) -> (Point, f64) {
    let points = || curves.iter().flatten();
    let center = points().sum::<Point>() / points().count().max(1) as f64;
    (center, points().map(|at| (at - center).norm()).fold(1.0, f64::max))
}

fn is_circular(edge: &ModelPoint, hub: &Point) -> bool {
    (edge.point - hub).perp(&edge.normal).abs() < CIRCULAR * (edge.point - hub).norm()
}

/// The centre of a round part: where the normals of its edges meet.
fn hub(curves: &[Vec<Point>], start: &Point, radius: f64) -> Option<Point> {
    // Chords long enough to pass over a ragged edge.
    let chords = curves.iter().flat_map(|curve| curve.windows(curve.len().clamp(2, 9)).step_by(3));
    let edge = |chord: &[Point]| {
        let normal = across(&(chord[chord.len() - 1] - chord[0]).try_normalize(0.0)?);
        Some(ModelPoint { point: chord[chord.len() / 2], normal, steepness: 1.0 })
    };
    let model: Vec<ModelPoint> = chords.filter_map(edge).collect();
    let mut hub = *start;
    for tolerance in [1.0, 0.3, 0.1, 0.05, 0.03].map(|share| share * radius) {
        let (mut gram, mut pull) = (Matrix2::zeros(), Point::zeros());
        for edge in &model {
            let tangent = across(&edge.normal);
            let miss = tangent.dot(&(edge.point - hub));
            let weight = (1.0 + (miss / tolerance).powi(2)).powi(-2);
            gram += weight * tangent * tangent.transpose();
            pull += weight * miss * tangent;
        }
        hub += gram.try_inverse()? * pull;
    }
    let circular = model.iter().filter(|edge| is_circular(edge, &hub)).count();
    // A short arc is round too, but about a centre far outside it.
    (circular as f64 >= ROUND * model.len() as f64 && (hub - start).norm() < 0.7 * radius)
        .then_some(hub)
}

/// The edge of the level at a point of one of the curves, if it shows there.
fn edge_at(level: &Level, at: &Point, hub: Option<Point>) -> Option<ModelPoint> {
    let normal = level.gradient(at).try_normalize(0.0)?;
    let (pixel, step) = level.view.project_step(at, &normal);
    let seen = sight(level, &level.place(&pixel), &step)
        .filter(|seen| seen.is_aligned && seen.distance.abs() < 1.0)?;
    let edge = ModelPoint {
        point: at + seen.distance * level.pitch * normal,
        normal,
        steepness: seen.steepness,
    };
    hub.is_none_or(|hub| is_circular(&edge, &hub)).then_some(edge)
}

/// How much of the curves shows on a level, by their summed steepness.
fn showing(level: &Level, curves: &[Vec<Point>], hub: Option<Point>) -> f64 {
    let all = curves.concat();
    thinned(&all, 4 * POINTS)
        .filter_map(|at| edge_at(level, at, hub))
        .map(|edge| edge.steepness)
        .sum()
}

/// About `count` points in random order, shared by length, but so that a small hole counts too.
fn choose(
    level: &Level,
    curves: &[Vec<Point>],
    count: usize,
    hub: Option<Point>,
) -> Vec<ModelPoint> {
    let total: usize = curves.iter().map(Vec::len).sum();
    let mut model = Vec::new();
    for curve in curves {
        let share = 0.8 * curve.len() as f64 / total as f64 + 0.2 / curves.len() as f64;
        let quota = (share * count as f64).ceil() as usize;
        let edges: Vec<_> =
            thinned(curve, 4 * quota).filter_map(|at| edge_at(level, at, hub)).collect();
        model.extend(thinned(&edges, quota));
    }
    model.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
    model.truncate(count);
    model
}

/// Points of the region's strong edges, at most as many as the curves have.
fn strong_edges(
    level: &Level,
    curves: &[Vec<Point>],
    region: &Region,
    ignored: &[Region],
) -> Vec<Point> {
    let known = curves.concat();
    let mut strengths: Vec<f64> = known.iter().map(|at| level.gradient(at).norm()).collect();
    let strong = STRONG * median(&mut strengths).unwrap_or(0.0);
    let [x, y] = level.image.gradients();
    let pixels = x.indexed_iter().zip(&y).filter(|&((_, &x), &y)| f64::from(x.hypot(y)) > strong);
    let pixels = pixels.map(|(((row, column), _), _)| Point::new(column as f64, row as f64));
    let pixels: Vec<Point> =
        pixels.filter(|at| region.contains(at) && !is_in_any(ignored, at)).collect();
    thinned(&pixels, known.len()).map(|at| level.view.rectify(at)).collect()
}
