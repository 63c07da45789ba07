//! The points on which hypotheses are tried, and localised sampling (NAPSAC) among them.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::geometry::points::Points;
use crate::geometry::shapes::Sought;
use crate::geometry::spread::median_point;
use crate::geometry::vector::Vector;
use crate::solve::consensus::Sampler;
use crate::solve::irls::Problem;

/// A coordinate is quantised if it has this many points for each of its values. Steps above this
/// share of the cloud's size are real ones. Both were chosen by hand, with Kinect scans in view.
const REPEATS: usize = 4;
const COARSEST_STEP: f64 = 1.0 / 48.0;
/// The fewest neighbours from which a subset is drawn. Chosen by hand.
const LEAST_NEIGHBOURS: f64 = 12.0;

/// One row at random from each of `count` strata; all rows, if there are no more.
pub fn thinned_rows(len: usize, count: usize) -> Vec<usize> {
    let (count, mut random) = (count.min(len), Xoshiro256PlusPlus::seed_from_u64(0));
    let stratum = len as f64 / count as f64;
    let row = |index: usize| match count == len {
        true => index,
        false => ((index as f64 + random.random::<f64>()) * stratum) as usize,
    };
    (0..count).map(row).map(|row| row.min(len - 1)).collect()
}

/// At most `count` of the points.
pub fn thinned(points: &Points, count: usize) -> Points {
    match points.len() <= count {
        true => points.clone(),
        false => points.subset(&thinned_rows(points.len(), count)),
    }
}

/// At most `count` distinct points, dithered, and in Morton's order so that neighbours in the list
/// are neighbours in space. The cloud is about `size` across.
pub fn for_search(points: &Points, count: usize, size: f64) -> Points {
    let origin = median_point(&thinned(points, 15));
    let code = |at: &Vector| {
        let cell = |axis: usize| ((at[axis] - origin[axis]) / size * 4096.0 + 1_048_576.0) as u64;
        (0..3).fold(0, |code, axis| code | spread_bits(cell(axis).min(0x1f_ffff)) << axis)
    };
    let rows = thinned_rows(points.len(), count).into_iter();
    let mut coded: Vec<_> = rows.map(|row| (code(&points.get(row)), row)).collect();
    coded.sort_unstable();
    let mut sample: Vec<_> = coded.iter().map(|&(_, row)| points.get(row)).collect();
    sample.dedup();
    for axis in 0..points.dimension() {
        dither(&mut sample, axis, COARSEST_STEP * size);
    }
    Points::from_fn(points.dimension(), sample.len(), |row| sample[row])
}

/// Puts two zero bits after each of the lowest 21.
fn spread_bits(mut bits: u64) -> u64 {
    for (shift, mask) in [
        (32, 0x001f_0000_0000_ffff),
        (16, 0x001f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ] {
        bits = (bits | bits << shift) & mask;
    }
    bits
}

/// Spreads a quantised coordinate over its local step. One layer of a depth camera's readings
/// would otherwise be a better plane than the wall that it belongs to.
fn dither(sample: &mut [Vector], axis: usize, coarsest: f64) {
    let mut levels: Vec<f64> = sample.iter().map(|at| at[axis]).collect();
    levels.sort_unstable_by(f64::total_cmp);
    levels.dedup_by(|next, last| next == last);
    if levels.len() * REPEATS > sample.len() {
        return;
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(axis as u64);
    for at in sample {
        let place = levels.partition_point(|&level| level < at[axis]);
        let gap =
            |other: usize| levels.get(other).map_or(f64::INFINITY, |to| (to - at[axis]).abs());
        let step = gap(place.wrapping_sub(1)).min(gap(place + 1));
        if step < coarsest {
            at[axis] += step * (random.random::<f64>() - 0.5);
        }
    }
}

/// Draws one row at random, and the others near it in the list, within a log-uniform window.
pub struct Localised {
    random: Xoshiro256PlusPlus,
    /// Each row is the most crowded of this many draws. Among diffuse clutter, a shape is where
    /// points crowd; in a scene that need not hold, so every other seed does without.
    draws: usize,
}

impl Localised {
    pub fn new(seed: u64) -> Self {
        Self { random: Xoshiro256PlusPlus::seed_from_u64(seed), draws: [1, 4][seed as usize % 2] }
    }

    fn row(&mut self, points: &Points, rows: Range<usize>) -> usize {
        let room = |row: usize| {
            let others = [row.saturating_sub(2), row.saturating_sub(1), row + 1, row + 2];
            let gap = |other: usize| points.get(other.min(points.len() - 1)) - points.get(row);
            others.map(|other| gap(other).norm_squared()).iter().sum::<f64>()
        };
        let mut best = self.random.random_range(rows.clone());
        for _ in 1..self.draws {
            let other = self.random.random_range(rows.clone());
            best = if room(other) < room(best) { other } else { best };
        }
        best
    }
}

impl Sampler<Sought> for Localised {
    fn draw(&mut self, problem: &Problem<Sought>, rows: &mut [usize]) {
        let (points, share) = (&problem.data.1.points, self.random.random());
        let window = LEAST_NEIGHBOURS * (points.len() as f64 / LEAST_NEIGHBOURS).powf(share);
        let window = (window as usize).clamp(1, points.len());
        rows[0] = self.row(points, 0..points.len());
        let first = rows[0].saturating_sub(window / 2).min(points.len() - window);
        rows[1..].fill_with(|| self.row(points, first..first + window));
    }
}
