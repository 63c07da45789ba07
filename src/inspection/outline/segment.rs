//! Splitting a loop into lines and arcs: optimal curve segmentation by dynamic programming.
//!
//! The constants were set on a plate, a bracket, a spacer and a toothed stamping.

use std::f64::consts::{PI, TAU};

use nalgebra::{Matrix3, Matrix4, Vector3, Vector4};

use crate::error::Result;
use crate::inspection::flaws::running_median;
use crate::inspection::plane::{Point, across, span};
use crate::inspection::track::Track;
use crate::runtime::checkpoint;

/// What a line and an arc cost, in squared pixels of misfit.
const COSTS: [f64; 2] = [1.5, 2.25];
/// The misfit of a piece longer than this counts for less, so that a bowed side stays whole.
const LONG: f64 = 100.0;
/// Break points are 2 px apart, or on a long loop this many: the cost is quadratic in them.
const MAX_BREAKS: usize = 1000;
/// A flatter arc, in radians, is a line.
const LEAST_SWEEP: f64 = 25.0 / 180.0 * PI;
/// In pixels: shorter lines, shorter arcs and tighter arcs cannot be measured.
const LEAST_LINE: f64 = 12.0;
const LEAST_ARC: f64 = 15.0;
const LEAST_RADIUS: f64 = 5.0;
/// Each piece loses this much at both ends, where its neighbours blur into it.
const TRIM: usize = 3;
/// A slot's ends sweep at least this far.
const SLOT_END: f64 = 140.0 / 180.0 * PI;

/// Sums over points of the products of (x, y, 1, x² + y²), measured from an origin near them.
#[derive(Clone, Copy, Default)]
struct Moments(Matrix4<f64>);

impl Moments {
    fn of(points: &[Point]) -> Self {
        let mut moments = Self::default();
        points.iter().for_each(|point| moments.add(&(point - points[0])));
        moments
    }

    #[inline]
    fn add(&mut self, offset: &Point) {
        let row = Vector4::new(offset.x, offset.y, 1.0, offset.norm_squared());
        self.0 += row * row.transpose();
    }

    fn count(&self) -> f64 {
        self.0[(2, 2)]
    }

    /// The squared residuals from the best line.
    fn line_misfit(&self) -> f64 {
        let sums = self.0.fixed_view::<2, 1>(0, 2);
        let scatter = self.0.fixed_view::<2, 2>(0, 0) - sums * sums.transpose() / self.count();
        let half = 0.5 * (scatter.m11 - scatter.m22);
        0.5 * scatter.trace() - (half * half + scatter.m12 * scatter.m12).sqrt()
    }

    /// Kåsa's circle: its centre, its radius and about its squared residuals.
    fn circle(&self) -> Option<(Point, f64, f64)> {
        let gram: Matrix3<f64> = self.0.fixed_view::<3, 3>(0, 0).into();
        let right: Vector3<f64> = self.0.fixed_view::<3, 1>(0, 3).into();
        let solution = gram.try_inverse()? * right;
        let center = 0.5 * solution.xy();
        let square = solution.z + center.norm_squared();
        let misfit = (self.0[(3, 3)] - solution.dot(&right)) / (4.0 * square);
        (square > 0.0).then(|| (center, square.sqrt(), misfit.max(0.0)))
    }

    /// The cost of the better of a line and an arc, and whether that is the arc.
    fn cost(&self) -> (f64, bool) {
        let weight = (1.0 + (self.count() / LONG).powi(2)).recip();
        let line = COSTS[0] + weight * self.line_misfit();
        let arc = (line > COSTS[1]).then(|| self.circle()).flatten();
        match arc.map(|(_, _, misfit)| COSTS[1] + weight * misfit) {
            Some(arc) if arc < line => (arc, true),
            _ => (line, false),
        }
    }
}

/// A loop that is round but for specks.
pub struct Round {
    pub center: Point,
    /// Of each point, and of the loop there without its specks.
    pub radii: Vec<f64>,
    pub smooth: Vec<f64>,
}

impl Round {
    /// A ragged bore passes, and an octagon does not.
    pub fn of(points: &[Point]) -> Option<Self> {
        let (center, ..) = Moments::of(points).circle()?;
        let center = center + points[0];
        let radii: Vec<f64> = points.iter().map(|point| (point - center).norm()).collect();
        let this = Self { center, smooth: running_median(&radii, 1.0, true), radii };
        let (radius, [low, high]) = (this.radius(), span(this.smooth.iter().copied()));
        let squares: f64 = this.radii.iter().map(|at| (at - radius).powi(2)).sum();
        let is_round = (squares / points.len() as f64).sqrt() < (0.02 * radius).max(0.5)
            && (high - radius).max(radius - low) < (0.05 * radius).max(1.5);
        is_round.then_some(this)
    }

    fn radius(&self) -> f64 {
        self.smooth.iter().sum::<f64>() / self.smooth.len() as f64
    }
}

/// The measurable pieces of an evenly spaced loop, in order along it.
pub fn segment(points: &[Point]) -> Result<Vec<Track>> {
    if let Some(round) = Round::of(points) {
        return Ok(vec![Track::Arc {
            center: round.center,
            radius: round.radius(),
            from: 0.0,
            sweep: TAU,
        }]);
    }
    // The first answer breaks at the arbitrary start. The second starts at one of its true breaks.
    let mut points = points.to_vec();
    let first = pieces(&points)?;
    points.rotate_left(first[first.len() / 2].0.start);
    let track =
        |(range, is_arc): &(std::ops::Range<usize>, bool)| piece(&points[range.clone()], *is_arc);
    let tracks: Vec<Track> = pieces(&points)?.iter().filter_map(track).collect();
    Ok(slot(&tracks).map_or(tracks, |slot| vec![slot]))
}

fn pieces(points: &[Point]) -> Result<Vec<(std::ops::Range<usize>, bool)>> {
    let step = points.len().div_ceil(MAX_BREAKS).max(2);
    let breaks = points.len().div_ceil(step);
    // For each break: the least cost up to it, the break before, and whether an arc leads from there.
    let mut best = vec![(f64::INFINITY, 0, false); breaks + 1];
    best[0].0 = 0.0;
    for from in 0..breaks {
        checkpoint()?;
        let (mut moments, origin) = (Moments::default(), points[from * step]);
        for (to, run) in (from + 1..).zip(points[from * step..].chunks(step)) {
            run.iter().for_each(|point| moments.add(&(point - origin)));
            let (cost, is_arc) = moments.cost();
            if best[from].0 + cost < best[to].0 {
                best[to] = (best[from].0 + cost, from, is_arc);
            }
        }
    }
    let (mut pieces, mut to) = (Vec::new(), breaks);
    while to > 0 {
        let (_, from, is_arc) = best[to];
        pieces.push((from * step..(to * step).min(points.len()), is_arc));
        to = from;
    }
    pieces.reverse();
    Ok(pieces)
}

fn piece(points: &[Point], is_arc: bool) -> Option<Track> {
    let length = points.len() as f64;
    let kept = points.get(TRIM..points.len().checked_sub(TRIM)?)?;
    let (start, end) = (*kept.first()?, *kept.last()?);
    match Moments::of(points)
        .circle()
        .filter(|&(_, radius, _)| is_arc && length > LEAST_SWEEP * radius)
    {
        None => (length >= LEAST_LINE).then_some(Track::Segment { start, end }),
        Some((center, radius, _)) => {
            let center = center + points[0];
            let turns = kept.windows(2).map(|pair| (pair[0] - center, pair[1] - center));
            let sweep: f64 = turns.map(|(a, b)| a.perp(&b).atan2(a.dot(&b))).sum();
            let first = if sweep > 0.0 { start } else { end } - center;
            let arc =
                Track::Arc { center, radius, from: first.y.atan2(first.x), sweep: sweep.abs() };
            (length >= LEAST_ARC && radius >= LEAST_RADIUS).then_some(arc)
        }
    }
}

/// Two like half circles, joined by sides that touch them both.
fn slot(tracks: &[Track]) -> Option<Track> {
    let mut ends = Vec::new();
    let mut side_points = Vec::new();
    for track in tracks {
        match *track {
            Track::Arc { center, radius, sweep, .. }
                if sweep + 2.0 * TRIM as f64 / radius > SLOT_END =>
            {
                ends.push((center, radius));
            }
            Track::Segment { start, end } => side_points.extend([start, end]),
            _ => return None,
        }
    }
    let [(first, radius), (second, other)] = ends[..] else { return None };
    let (direction, width) = ((second - first).try_normalize(0.0)?, radius + other);
    let slack = (0.04 * width).max(1.0);
    let is_on_side =
        |at: &Point| (across(&direction).dot(&(at - first)).abs() - 0.5 * width).abs() < slack;
    ((radius - other).abs() < slack && side_points.iter().all(is_on_side)).then(|| {
        Track::Rectangle {
            center: 0.5 * (first + second),
            direction,
            size: [(second - first).norm() + width, width],
            corner_radius: 0.5 * width,
        }
    })
}
