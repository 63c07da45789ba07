//! Places where four strong marks form a parallelogram, as in one cell of a grid.
//!
//! Corners come from Bennett and Lasenby's ChESS detector, and dots are isolated extremes of grey.

use chess_corners_core::{ChessParams, chess_response_u8, detect_corners_from_response};
use ndarray::Array2;

use crate::error::{Error, Result};
use crate::inspection::image::{Image, level, with_pixels};
use crate::inspection::plane::Point;

/// The strongest mark of each of this many tiles each way is tried, so clutter hides only itself.
const TILES: usize = 8;
/// Rings, in pixels of a level, that may lie on the ground around a dot. They span an octave.
const RINGS: [isize; 3] = [2, 3, 4];
/// One side of a cell may be this many times the other: pixels of 2:1, or a tilt of 60 degrees.
const MAX_ELONGATION: f64 = 2.2;
/// The fourth corner may miss its place by this share of a side, since a level is coarse.
const MAX_MISS: f64 = 0.3;

/// The marks at (0, 0), (1, 0), (0, 1) and (1, 1), with the second axis clockwise of the first.
pub type Cell = [Point; 4];

struct Candidate {
    place: Point,
    strength: f64,
}

/// Possible cells of a chessboard, then of dark dots, then of light dots, each sought on demand.
pub fn cells(image: Image) -> Result<impl Iterator<Item = Vec<Cell>>> {
    let (darkest, lightest) = grey_range(image)?;
    let gain = 255.0 / (lightest - darkest);
    let grey = with_pixels!(image, pixels => {
        pixels.as_standard_layout().mapv(|pixel| ((level(pixel) - darkest) * gain) as u8)
    });
    let detectors = [corners, dark_dots, |grey: &Array2<u8>| dark_dots(&grey.mapv(|value| !value))];
    let size = image.size();
    Ok(detectors.into_iter().map(move |detect| cells_among(&detect(&grey), size)))
}

pub fn grey_range(image: Image) -> Result<(f64, f64)> {
    let widen = |(low, high, sum): (f64, f64, f64), grey: f64| {
        (if grey < low { grey } else { low }, if grey > high { grey } else { high }, sum + grey)
    };
    let (low, high, sum) = with_pixels!(image, pixels => {
        pixels.fold((f64::MAX, f64::MIN, 0.0), |range, &pixel| widen(range, level(pixel)))
    });
    if sum.is_finite() { Ok((low, high)) } else { Err(Error::invalid("image", "must be finite")) }
}

fn corners(grey: &Array2<u8>) -> Vec<Candidate> {
    let (pixels, settings) = (grey.as_slice().expect("a new array"), ChessParams::default());
    let response = chess_response_u8(pixels, grey.ncols(), grey.nrows(), &settings);
    let found = detect_corners_from_response(&response, &settings).into_iter();
    found
        .map(|corner| Candidate {
            place: Point::new(corner.x.into(), corner.y.into()),
            strength: corner.strength.into(),
        })
        .collect()
}

/// Local minima, each as strong as the darkest of eight pixels on its best ring is lighter.
fn dark_dots(grey: &Array2<u8>) -> Vec<Candidate> {
    let (pixels, width) = (grey.as_slice().expect("a new array"), grey.ncols());
    let (border, down) = (RINGS[2] as usize, width as isize);
    let mut dots = Vec::new();
    for row in border..grey.nrows() - border {
        for column in border..width - border {
            let at = |step: isize| pixels[(row * width + column).wrapping_add_signed(step)];
            let center = at(0);
            let is_least = |step: isize| center < at(-step) && center <= at(step);
            if ![1, down - 1, down, down + 1].into_iter().all(is_least) {
                continue;
            }
            let ground = RINGS.map(|radius| {
                let slant = (3 * radius + 1) / 4;
                let steps = [radius, radius * down, slant * (down - 1), slant * (down + 1)];
                steps.into_iter().fold(u8::MAX, |least, step| least.min(at(step)).min(at(-step)))
            });
            let strength = ground.into_iter().fold(center, u8::max) - center;
            let vertex = |step: isize| {
                let [before, after] = [-step, step].map(|step| f64::from(at(step) - center));
                0.5 * (before - after) / (before + after)
            };
            if strength > 0 {
                let place = Point::new(column as f64 + vertex(1), row as f64 + vertex(down));
                dots.push(Candidate { place, strength: strength.into() });
            }
        }
    }
    dots
}

fn cells_among(candidates: &[Candidate], size: [usize; 2]) -> Vec<Cell> {
    let mut leaders: [Option<&Candidate>; TILES * TILES] = [None; _];
    for candidate in candidates {
        let [x, y] = [0, 1].map(|axis| candidate.place[axis] as usize * TILES / size[axis]);
        let leader = &mut leaders[y * TILES + x];
        if leader.is_none_or(|leader| candidate.strength > leader.strength) {
            *leader = Some(candidate);
        }
    }
    let mut leaders: Vec<_> = leaders.into_iter().flatten().collect();
    leaders.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    leaders.into_iter().filter_map(|leader| cell_at(leader, candidates)).collect()
}

/// The cell spanned by the two shortest independent steps to marks of like strength.
fn cell_at(origin: &Candidate, candidates: &[Candidate]) -> Option<Cell> {
    let alike = candidates.iter().filter(|other| other.strength > 0.5 * origin.strength);
    // A flat peak is reported more than once.
    let steps =
        alike.map(|other| other.place - origin.place).filter(|step| step.norm_squared() > 8.0);
    let shorter = |a: &Point, b: &Point| a.norm_squared().total_cmp(&b.norm_squared());
    let first = steps.clone().min_by(shorter)?;
    let reach = (MAX_ELONGATION + 1.0 + MAX_MISS).powi(2) * first.norm_squared();
    let near: Vec<Point> = steps.filter(|step| step.norm_squared() < reach).collect();
    let is_across = |step: &Point| first.perp(step).abs() > first.dot(step).abs();
    let second = near.iter().copied().filter(is_across).min_by(shorter)?;
    let miss = |step: &Point| step - first - second;
    let far = near.into_iter().min_by(|a, b| shorter(&miss(a), &miss(b)))?;
    let side = first.norm();
    let (u, v) = if first.perp(&second) > 0.0 { (first, second) } else { (second, first) };
    (second.norm() < MAX_ELONGATION * side && miss(&far).norm() < MAX_MISS * side)
        .then(|| [Point::zeros(), u, v, far].map(|step| origin.place + step))
}
