//! Choosing the marks of a part in its reference image.
//!
//! Half of them lie on the features that are measured, shared equally so that a small hole counts.
//! The others lie on any strong edge, and first on those that a turn would move: on a round part,
//! one keyway may be all that tells two poses apart.

use nalgebra::Isometry2;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::pyramid::{Pyramid, on_level};
use super::refine::{Refiner, edge_near, gauge};
use super::{Locator, Mark, sweep};
use crate::error::{Error, Result};
use crate::inspection::Point;
use crate::inspection::caliper::Reader;
use crate::inspection::image::Image;
use crate::solve::order::{median, quantile};

/// On the coarsest level the part's radius is from this many pixels to twice as many.
const COARSEST_RADIUS: f64 = 13.0;
const MARKS: usize = 192;
const LEAST_MARKS: usize = 8;
/// An edge is strong if it has this share of the features' median gradient.
const STRONG: f64 = 0.4;
/// A part is round if it scores this well when turned by an arbitrary angle.
const ROUND: f64 = 0.97;
/// An edge shows a turn if it is this oblique to the circle about the pivot, as a sine.
const OBLIQUE: f64 = 0.5;

/// Where marks may lie, in the pixels of the full image.
struct Sources<'a> {
    features: &'a [Vec<Point>],
    region: Option<[Point; 2]>,
    /// The centre about which turns must show, if the angle matters.
    pivot: Option<Point>,
}

impl Locator {
    /// Learns the part whose `features` have these edge points.
    ///
    /// Other edges count if they lie in the `region`, given by two opposite corners. The angle is
    /// left free only if the part is round and the features are `concentric` circles.
    pub fn teach(
        reference: Image,
        features: &[Vec<Point>],
        region: Option<[Point; 2]>,
        concentric: bool,
    ) -> Result<Self> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let whole = Pyramid::new(reference.reborrow(), 0)?;
        let mut sources = Sources { features, region, pivot: None };
        let full = choose_marks(whole.level(0), 0, 2 * MARKS, &sources, &mut random)?;
        let corner = |pick: fn(&Point, &Point) -> Point| {
            full.iter().map(|mark| mark.point).reduce(|a, b| pick(&a, &b))
        };
        let center =
            0.5 * (corner(Point::inf).unwrap_or_default() + corner(Point::sup).unwrap_or_default());
        let mut distances: Vec<f64> =
            full.iter().map(|mark| (mark.point - center).norm()).collect();
        let radius = quantile(&mut distances, 0.9).unwrap_or(0.0);
        let depth = (radius / COARSEST_RADIUS).log2().max(0.0) as usize;
        let thinnest = reference.size().into_iter().min().unwrap_or(0);
        let pyramid = Pyramid::new(reference, depth.min((thinnest / 8).max(1).ilog2() as usize))?;

        sources.pivot = (!concentric).then_some(center);
        let mut levels = Vec::new();
        for level in 0..=pyramid.depth() {
            let count = match level {
                0 => 2 * MARKS,
                _ if level == pyramid.depth() => sweep::MAX_MARKS,
                _ => MARKS,
            };
            match choose_marks(pyramid.level(level), level, count, &sources, &mut random) {
                Ok(marks) => levels.push(marks),
                // A thin part fades away before it is small: the last level that shows it must do.
                Err(_) if level > 0 => break,
                Err(error) => return Err(error),
            }
        }
        for (level, marks) in levels.iter_mut().enumerate() {
            marks.iter_mut().for_each(|mark| mark.point -= on_level(&center, level));
        }

        let (level, gauge) = (levels.len().saturating_sub(4), gauge()?);
        let mut refiner = Refiner::new(pyramid.level(level), &gauge, &levels[level]);
        let mut is_round = concentric;
        for angle in [1.0, 2.3] {
            is_round &=
                refiner.refine(Isometry2::new(on_level(&center, level), angle))?.score > ROUND;
        }
        Ok(Self { center, is_round, levels })
    }
}

/// Up to `count` marks, in the pixels of the level and in random order.
fn choose_marks(
    image: Image,
    level: usize,
    count: usize,
    &Sources { features, region, pivot }: &Sources,
    random: &mut Xoshiro256PlusPlus,
) -> Result<Vec<Mark>> {
    let [x, y] = image.gradients();
    let (smooth_x, smooth_y) = (Image::F32(x.view()), Image::F32(y.view()));
    let gradient = |at: &Point| Point::new(smooth_x.sample(at), smooth_y.sample(at));
    let features: Vec<Vec<Point>> = features
        .iter()
        .map(|points| points.iter().map(|point| on_level(point, level)).collect())
        .collect();
    let mut strengths: Vec<f64> = features.iter().flatten().map(|at| gradient(at).norm()).collect();
    let strong = STRONG * median(&mut strengths).unwrap_or(0.0);

    let region = region.map(|corners| corners.map(|corner| on_level(&corner, level)));
    let is_in_region =
        |at: &Point| region.is_none_or(|[a, b]| a.inf(&b) <= *at && *at <= a.sup(&b));
    let is_strong =
        |x: f32, y: f32| Point::new(x.into(), y.into()).norm_squared() > strong * strong;
    let pixels = x.indexed_iter().zip(&y).filter(|&((_, &x), &y)| is_strong(x, y));
    let others = pixels.map(|(((row, column), _), _)| Point::new(column as f64, row as f64));
    let others: Vec<Point> = others.filter(is_in_region).collect();

    let gauge = gauge()?;
    let (mut reader, mut marks) = (Reader::new(image, &gauge), Vec::with_capacity(count));
    let shows_turn = |at: &&Point| {
        pivot.is_some_and(|pivot| {
            (*at - on_level(&pivot, level)).normalize().perp(&gradient(at).normalize()).abs()
                > OBLIQUE
        })
    };
    let oblique = others.iter().filter(shows_turn).copied().collect();
    // Each group of places fills the marks up to its quota.
    let quotas =
        (1..=features.len()).map(|index| count / 2 * index / features.len()).collect::<Vec<_>>();
    for (mut places, quota) in
        features.into_iter().zip(quotas).chain([(oblique, count * 5 / 8), (others, count)])
    {
        let tries = places.len().min(8 * count);
        for at in places.partial_shuffle(random, tries).0.iter() {
            if marks.len() >= quota {
                break;
            }
            let Some(normal) = gradient(at).try_normalize(strong) else { continue };
            if let Some(edge) = edge_near(&mut reader, *at, normal, 1.0)? {
                marks.push(Mark { point: edge.point, normal, steepness: edge.steepness });
            }
        }
    }
    if marks.len() < LEAST_MARKS {
        return Err(Error::undetermined(
            "the reference image has too few edges to locate a part by",
        ));
    }
    marks.shuffle(random);
    Ok(marks)
}
