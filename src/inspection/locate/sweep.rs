//! Every position and angle on the coarsest level.
//!
//! For each of a few directions, a byte per pixel says how well the gradient there agrees with it.
//! A pose's score is then a sum of bytes, one from each mark, and a vector adds those of many
//! positions at once.

use std::f64::consts::TAU;

use fearless_simd::u8x64;
use nalgebra::{Isometry2, UnitComplex};

use super::{Candidate, Mark, distinct, radius};
use crate::error::Result;
use crate::inspection::Point;
use crate::inspection::image::Image;
use crate::runtime::checkpoint;
use crate::runtime::simd::*;

const DIRECTIONS: usize = 16;
/// The byte for perfect agreement.
const AGREEMENT: usize = 4;
/// As many as a byte can sum.
pub const MAX_MARKS: usize = 255 / AGREEMENT;
/// Between two angles, the outermost mark moves by this many pixels.
const TURN_STEP: f64 = 1.4;
/// Positions scored at once.
const RUN: usize = 64;
/// A pose is kept if it has this share of a perfect score, and this share of the best.
const LEAST_SCORE: f64 = 0.45;
const SHARE_OF_BEST: f64 = 0.8;
/// When this many poses are held, the worse half goes.
const MAX_HELD: usize = 1 << 14;

/// The agreement of each pixel with each direction, inside a margin of zeros.
struct Agreements {
    bytes: Vec<u8>,
    size: [usize; 2],
    margin: usize,
    row_length: usize,
    map_length: usize,
}

/// The best distinct poses, best first. A round part is tried at one angle only.
pub fn best_poses(
    image: Image,
    marks: &[Mark],
    is_round: bool,
    most: usize,
) -> Result<Vec<Candidate>> {
    let marks = &marks[..marks.len().min(MAX_MARKS)];
    let (radius, perfect) = (radius(marks), (AGREEMENT * marks.len()) as f64);
    let agreements = vectorized!(simd => Agreements::of(simd, image, radius.ceil() as usize + 1));
    let turns = if is_round { 1 } else { (TAU * radius / TURN_STEP).ceil() as usize };

    let mut held: Vec<(u8, Isometry2<f64>)> = Vec::new();
    let mut bar = (LEAST_SCORE * perfect).ceil() as u8;
    for turn in 0..turns {
        checkpoint()?;
        let rotation = UnitComplex::new(TAU * turn as f64 / turns as f64);
        let starts: Vec<usize> =
            marks.iter().map(|mark| agreements.start_of(mark, &rotation)).collect();
        vectorized!(simd => agreements.scan(simd, &starts, &mut bar, |sum, place| {
            held.push((sum, Isometry2::from_parts(place.into(), rotation)));
            if held.len() == MAX_HELD {
                held.sort_by_key(|&(sum, _)| std::cmp::Reverse(sum));
                held.truncate(MAX_HELD / 2);
                return held[held.len() - 1].0.saturating_add(1);
            }
            (SHARE_OF_BEST * f64::from(sum)) as u8
        }));
    }
    held.sort_by_key(|&(sum, _)| std::cmp::Reverse(sum));
    let least = held.first().map_or(0.0, |&(best, _)| SHARE_OF_BEST * f64::from(best));
    let contenders = held.into_iter().take_while(|&(sum, _)| f64::from(sum) >= least);
    let candidates = contenders.map(|(sum, pose)| Candidate {
        pose,
        score: f64::from(sum) / perfect,
        lighting: 0.0,
    });
    Ok(distinct(candidates, radius, 1.6 * TURN_STEP, most))
}

impl Agreements {
    #[inline(always)]
    fn of<S: Simd>(_: S, image: Image, margin: usize) -> Self {
        let size @ [width, height] = image.size();
        let [mut x, mut y] = image.gradients();
        let [x, y] = [&mut x, &mut y].map(|part| part.as_slice_mut().unwrap_or_default());
        for (x, y) in x.iter_mut().zip(y.iter_mut()) {
            // The larger component first, so that no unit of brightness can overflow the squares.
            let per_larger = x.abs().max(y.abs()).max(f32::MIN_POSITIVE).recip();
            let (a, b) = (*x * per_larger, *y * per_larger);
            let per_length = (a * a + b * b).max(1.0).sqrt().recip();
            (*x, *y) = (a * per_length, b * per_length);
        }
        let row_length = width.next_multiple_of(RUN) + 2 * margin;
        let map_length = row_length * (height + 2 * margin);
        let mut bytes = vec![0; DIRECTIONS * map_length];
        for (direction, map) in bytes.chunks_exact_mut(map_length).enumerate() {
            let (sine, cosine) =
                (std::f32::consts::TAU * direction as f32 / DIRECTIONS as f32).sin_cos();
            let rows = map.chunks_exact_mut(row_length).skip(margin);
            for (row, (x, y)) in rows.zip(x.chunks_exact(width).zip(y.chunks_exact(width))) {
                for (byte, (x, y)) in row[margin..].iter_mut().zip(x.iter().zip(y)) {
                    let along = x * cosine + y * sine;
                    *byte = u8::from(along > 0.5)
                        + u8::from(along > 0.7)
                        + u8::from(along > 0.82)
                        + u8::from(along > 0.9);
                }
            }
        }
        Self { bytes, size, margin, row_length, map_length }
    }

    /// The byte that a mark reads when the part's centre is at the first pixel.
    fn start_of(&self, mark: &Mark, rotation: &UnitComplex<f64>) -> usize {
        let (point, normal) = (rotation * mark.point, rotation * mark.normal);
        let direction = (normal.y.atan2(normal.x) / TAU * DIRECTIONS as f64).round() as isize;
        let [column, row] = [point.x, point.y].map(|at| (at.round() + self.margin as f64) as usize);
        direction.rem_euclid(DIRECTIONS as isize) as usize * self.map_length
            + row * self.row_length
            + column
    }

    /// Shows `visit` each position whose sum reaches the `bar`, which `visit` may raise.
    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        simd: S,
        starts: &[usize],
        bar: &mut u8,
        mut visit: impl FnMut(u8, Point) -> u8,
    ) {
        let [width, height] = self.size;
        for row in 0..height {
            for column in (0..width).step_by(RUN) {
                let bytes = &self.bytes[row * self.row_length + column..];
                let mut sums = u8x64::splat(simd, 0);
                for &start in starts {
                    sums += u8x64::from_slice(simd, &bytes[start..start + RUN]);
                }
                if sums.simd_ge(*bar).all_false() {
                    continue;
                }
                for lane in 0..RUN.min(width - column) {
                    if sums[lane] >= *bar {
                        *bar = visit(sums[lane], Point::new((column + lane) as f64, row as f64))
                            .max(*bar);
                    }
                }
            }
        }
    }
}
