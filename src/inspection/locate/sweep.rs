//! Every position and angle on the coarsest level, by response maps as in LINE-2D.
//!
//! For each of a few directions, a byte per pixel says how well the gradient there agrees with it.
//! A pose's score is then a sum of bytes, one from each model point, and a vector adds those of many
//! positions at once.

use std::f64::consts::TAU;

use fearless_simd::u8x64;
use ndarray::Array2;

use super::pyramid::Level;
use super::refine::ModelPoint;
use crate::error::Result;
use crate::inspection::image::Image;
use crate::inspection::plane::{Point, Pose, Region, heading, thinned};
use crate::runtime::checkpoint;
use crate::runtime::simd::*;

const DIRECTIONS: usize = 16;
/// The byte for perfect agreement.
const AGREEMENT: usize = 4;
/// As many as a byte can sum.
pub const MAX_POINTS: usize = 255 / AGREEMENT;
/// Between two angles, the outermost point moves by this many pixels.
pub const TURN_STEP: f64 = 1.4;
/// Positions scored at once.
const RUN: usize = 64;
/// After this many points, positions with under half of the score that is wanted are given up.
const GLANCE: usize = 20;
/// Fainter gradients are noise: this share of the master's, or of the frame's strongest if less.
const FAINT: f64 = 0.15;

/// The model at each angle that is tried.
pub struct Turns {
    center: Point,
    axes: Vec<Point>,
    /// For each angle, each point's pixel from the centre, and its direction.
    cells: Vec<Vec<([isize; 2], usize)>>,
    /// In pixels of the level.
    radius: usize,
    steepness: f64,
}

/// A position at which the model's centre scores better than at its neighbours.
#[derive(Clone, Copy)]
pub struct Peak {
    index: usize,
    pub center: Point,
    pub score: f64,
}

/// The agreement of each pixel with each direction, inside a margin of zeros.
pub struct Responses<'a> {
    turns: &'a Turns,
    bytes: Vec<u8>,
    /// For each pixel, a bit for each direction in which an edge there belongs to a part.
    claims: Vec<u16>,
    /// For each angle, the byte that each point reads when the centre is at index zero.
    offsets: Vec<Vec<isize>>,
    /// The point of the plane at index zero.
    origin: Point,
    pitch: f64,
    size: [usize; 2],
    margin: usize,
    row_length: usize,
}

fn direction_of(normal: &Point) -> usize {
    ((normal.y.atan2(normal.x) / TAU * DIRECTIONS as f64).round() as isize)
        .rem_euclid(DIRECTIONS as isize) as usize
}

impl Turns {
    /// `angles` is the least and the greatest.
    pub fn new(model: &[ModelPoint], center: Point, pitch: f64, [from, to]: [f64; 2]) -> Self {
        let arms = || model.iter().map(|edge| ((edge.point - center) / pitch, edge.normal));
        let radius = arms().map(|(arm, _)| arm.norm()).fold(1.0, f64::max);
        let steps = ((to - from) * radius / TURN_STEP).ceil();
        let angles =
            (0..=steps as usize).map(|step| from + (to - from) * step as f64 / steps.max(1.0));
        let axes: Vec<Point> = angles.map(heading).collect();
        let cells = |&axis: &Point| {
            let turn = Pose { axis, ..Pose::IDENTITY };
            let cell = |(arm, normal)| {
                (
                    turn.turn(&arm).map(|at| at.round() as isize).into(),
                    direction_of(&turn.turn(&normal)),
                )
            };
            arms().take(MAX_POINTS).map(cell).collect()
        };
        let steepness = model.iter().map(|edge| edge.steepness).sum::<f64>() / model.len() as f64;
        Self {
            center,
            cells: axes.iter().map(cells).collect(),
            axes,
            radius: radius.ceil() as usize,
            steepness,
        }
    }

    fn perfect(&self) -> f64 {
        (AGREEMENT * self.cells[0].len()) as f64
    }

    /// How far beyond the frame the centre is tried, for parts that the frame cuts.
    fn overhang(&self) -> usize {
        self.radius / 4 + 1
    }
}

impl<'a> Responses<'a> {
    pub fn new(level: &Level, turns: &'a Turns) -> Self {
        let rectified = level.view.0.map(|_| rectified(level));
        let (image, corner) = match &rectified {
            Some((grey, corner)) => (Image::F32(grey.view()), *corner),
            None => (level.image.reborrow(), Point::repeat(0.5 * level.pitch - 0.5)),
        };
        let (size, margin) = (image.size(), turns.radius + turns.overhang() + 2);
        let row_length = size[0] + 2 * margin;
        let map_length = row_length * (size[1] + 2 * margin);
        let offset = |&([x, y], direction): &([isize; 2], usize)| {
            (direction * map_length) as isize + y * row_length as isize + x
        };
        let mut this = Self {
            turns,
            bytes: vec![0; DIRECTIONS * map_length + RUN],
            claims: vec![0; map_length],
            offsets: turns.cells.iter().map(|cells| cells.iter().map(offset).collect()).collect(),
            origin: corner.add_scalar(-(margin as f64) * level.pitch),
            pitch: level.pitch,
            size,
            margin,
            row_length,
        };
        vectorized!(simd => this.fill(simd, image));
        this
    }

    #[simd]
    fn fill<S: Simd>(&mut self, _: S, image: Image) {
        let [mut x, mut y] = image.gradients();
        let [x, y] = [&mut x, &mut y].map(|part| part.as_slice_mut().unwrap_or_default());
        let strongest =
            x.iter().chain(y.iter()).map(|part| part.abs().to_bits()).max().unwrap_or(0);
        let faint = FAINT as f32 * f32::from_bits(strongest).min(self.turns.steepness as f32);
        for (x, y) in x.iter_mut().zip(y.iter_mut()) {
            // The larger component first, so that no unit of brightness can overflow the squares.
            let larger = x.abs().max(y.abs());
            let per_larger =
                if larger > faint { larger.max(f32::MIN_POSITIVE).recip() } else { 0.0 };
            let (a, b) = (*x * per_larger, *y * per_larger);
            let per_length = (a * a + b * b).max(1.0).sqrt().recip();
            (*x, *y) = (a * per_length, b * per_length);
        }
        let (width, mut flat) = (self.size[0], vec![0; x.len()]);
        for (direction, map) in
            self.bytes.chunks_exact_mut(self.claims.len()).take(DIRECTIONS).enumerate()
        {
            let (sine, cosine) =
                (std::f32::consts::TAU * direction as f32 / DIRECTIONS as f32).sin_cos();
            for (byte, (x, y)) in flat.iter_mut().zip(x.iter().zip(y.iter())) {
                let along = x * cosine + y * sine;
                *byte = u8::from(along > 0.5)
                    + u8::from(along > 0.7)
                    + u8::from(along > 0.82)
                    + u8::from(along > 0.9);
            }
            let rows = map.chunks_exact_mut(self.row_length).skip(self.margin);
            for (row, bytes) in rows.zip(flat.chunks_exact(width)) {
                row[self.margin..][..width].copy_from_slice(bytes);
            }
        }
    }

    /// The positions that reach the score `least` at some angle, best first.
    pub fn peaks(&self, least: f64) -> Result<Vec<Peak>> {
        let (overhang, bar) =
            (self.turns.overhang(), (least * self.turns.perfect()).ceil().max(1.0) as u8);
        let [columns, rows] =
            self.size.map(|size| self.margin - overhang..self.margin + size + overhang);
        let (mut best, mut peaks) = (vec![0; self.claims.len() + RUN], Vec::new());
        for row in rows.clone() {
            checkpoint()?;
            for index in columns.clone().step_by(RUN).map(|column| row * self.row_length + column) {
                vectorized!(simd => best[index..][..RUN].copy_from_slice(&*self.best_over_turns(simd, index, bar)));
            }
        }
        for index in
            rows.flat_map(|row| columns.clone().map(move |column| row * self.row_length + column))
        {
            let around = [1, self.row_length - 1, self.row_length, self.row_length + 1];
            let score = best[index];
            if score >= bar
                && around
                    .iter()
                    .all(|step| score > best[index - step] && score >= best[index + step])
            {
                peaks.push(Peak {
                    index,
                    center: self.point_at(index),
                    score: f64::from(score) / self.turns.perfect(),
                });
            }
        }
        peaks.sort_by(|first, second| second.score.total_cmp(&first.score));
        Ok(peaks)
    }

    #[inline(always)]
    fn best_over_turns<S: Simd>(&self, simd: S, index: usize, bar: u8) -> u8x64<S> {
        let mut best = u8x64::splat(simd, 0);
        for offsets in &self.offsets {
            best = best.max(self.sums(simd, index, offsets, bar, u64::MAX));
        }
        best
    }

    /// The scores from `index` on at one angle; or less, if none of the `lanes` promises the `bar`.
    #[inline(always)]
    fn sums<S: Simd>(
        &self,
        simd: S,
        index: usize,
        offsets: &[isize],
        bar: u8,
        lanes: u64,
    ) -> u8x64<S> {
        let (first, rest) = offsets.split_at(GLANCE.min(offsets.len()));
        let sums = self.sum(simd, index, first);
        let promising =
            sums.simd_ge((u32::from(bar) * GLANCE as u32 / (2 * MAX_POINTS as u32)) as u8);
        if promising.to_bitmask() & lanes == 0 { sums } else { sums + self.sum(simd, index, rest) }
    }

    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, index: usize, offsets: &[isize]) -> u8x64<S> {
        let mut sums = u8x64::splat(simd, 0);
        for &offset in offsets {
            sums +=
                u8x64::from_slice(simd, &self.bytes[index.wrapping_add_signed(offset)..][..RUN]);
        }
        sums
    }

    /// For each angle, the best pose at or beside a peak, if it scores `least` on unclaimed edges.
    pub fn poses_at(&self, peak: &Peak, least: f64) -> Vec<(f64, Pose)> {
        let mut poses = Vec::new();
        let (bar, rows) = (
            least * self.turns.perfect(),
            [0, 1, 2].map(|row| peak.index + row * self.row_length - self.row_length - 1),
        );
        vectorized!(simd => for (offsets, &axis) in self.offsets.iter().zip(&self.turns.axes) {
            let mut best = (0, 0);
            for start in rows {
                let sums = self.sums(simd, start, offsets, bar as u8, 0b111);
                best = best.max((sums[0], start)).max((sums[1], start + 1)).max((sums[2], start + 2));
            }
            if f64::from(best.0) >= bar {
                let pose = Pose::taking(&self.turns.center, &self.point_at(best.1), axis);
                poses.push((f64::from(best.0) / self.turns.perfect(), pose));
            }
        });
        poses
    }

    /// Gives the `edges` at this pose to a part, so that no other is found on them.
    pub fn claim(&mut self, edges: &[ModelPoint], pose: &Pose) {
        for edge in edges {
            let Some((index, direction)) = self.cell_of(edge, pose) else { continue };
            let bits = 0b11111u16.rotate_left(direction as u32).rotate_right(2);
            for row in [index - self.row_length, index, index + self.row_length] {
                self.claims[row - 1..=row + 1].iter_mut().for_each(|claims| *claims |= bits);
                for near in
                    (DIRECTIONS - 2..=DIRECTIONS + 2).map(|step| (direction + step) % DIRECTIONS)
                {
                    self.bytes[near * self.claims.len() + row - 1..][..3].fill(0);
                }
            }
        }
    }

    /// The share of the `edges` at this pose that other parts have claimed.
    pub fn claimed(&self, edges: &[ModelPoint], pose: &Pose) -> f64 {
        let few = thinned(edges, MAX_POINTS);
        let cells = few.clone().filter_map(|edge| self.cell_of(edge, pose));
        cells.filter(|&(index, direction)| self.claims[index] >> direction & 1 == 1).count() as f64
            / few.count() as f64
    }

    fn cell_of(&self, edge: &ModelPoint, pose: &Pose) -> Option<(usize, usize)> {
        let [column, row] = ((pose.apply(&edge.point) - self.origin) / self.pitch)
            .map(|at| at.round() as usize)
            .into();
        let is_inside = |at: usize, size: usize| (self.margin..self.margin + size).contains(&at);
        (is_inside(column, self.size[0]) && is_inside(row, self.size[1]))
            .then(|| (row * self.row_length + column, direction_of(&pose.turn(&edge.normal))))
    }

    fn point_at(&self, index: usize) -> Point {
        self.origin
            + self.pitch
                * Point::new((index % self.row_length) as f64, (index / self.row_length) as f64)
    }
}

/// The level resampled onto the plane, and the point of the plane at its first pixel.
fn rectified(level: &Level) -> (Array2<f32>, Point) {
    /// The camera is smooth, so it is evaluated this many pixels apart and interpolated.
    const STRIDE: usize = 16;
    let size = Point::from(level.image.size().map(|size| size as f64)) * level.pitch;
    let border = (0..9)
        .map(|at| Point::new(f64::from(at % 3), f64::from(at / 3)).component_mul(&size) / 2.0);
    let seen = Region::around(border.map(|pixel| level.view.rectify(&pixel)));
    // Towards its horizon a tilted plane has no end.
    let (low, high) = (seen.low.sup(&(-0.5 * size)), seen.high.inf(&(1.5 * size)));
    let [width, height] = ((high - low) / level.pitch).map(|size| (size as usize).max(3)).into();
    let mut grey = Array2::zeros((height, width));
    for (row, mut line) in grey.rows_mut().into_iter().enumerate() {
        let pixel = |column: usize| {
            level.place(
                &level.view.project(&(low + level.pitch * Point::new(column as f64, row as f64))),
            )
        };
        let mut from = pixel(0);
        for (run, greys) in line.as_slice_mut().unwrap_or_default().chunks_mut(STRIDE).enumerate() {
            let to = pixel((run + 1) * STRIDE);
            let samples: [f64; STRIDE] =
                level.image.sample_line(&from, &((to - from) / STRIDE as f64));
            greys.iter_mut().zip(samples).for_each(|(grey, sample)| *grey = sample as f32);
            from = to;
        }
    }
    (grey, low)
}
