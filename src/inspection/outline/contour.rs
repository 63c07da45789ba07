//! The boundaries of a blob as ordered loops: crack following, with sub-pixel crossings.

use ndarray::Array2;

use super::runs::{Window, crossing};
use crate::inspection::image::Image;
use crate::inspection::plane::Point;

/// The loops of the `blob`, which must not touch the edge of its window. The outer loop is first.
///
/// Along each, the direction of travel turned from +x towards +y points out of the material.
pub fn trace(
    image: &Image,
    blob: &Array2<bool>,
    window: &Window,
    threshold: f64,
) -> Vec<Vec<Point>> {
    let is_in = |[x, y]: [isize; 2]| blob[[y as usize, x as usize]];
    let add = |a: [isize; 2], b: [isize; 2]| [a[0] + b[0], a[1] + b[1]];
    let mut is_traced = Array2::from_elem(blob.dim(), false);
    let mut loops = Vec::new();
    for ((row, column), _) in blob.indexed_iter().filter(|(_, is_material)| **is_material) {
        if blob[[row, column - 1]] || is_traced[[row, column]] {
            continue;
        }
        // A crack is a pixel of material and the direction in which void adjoins it.
        let first = ([column as isize, row as isize], [-1, 0]);
        let ((mut pixel, mut out), mut points) = (first, Vec::new());
        loop {
            is_traced[[pixel[1] as usize, pixel[0] as usize]] |= out == first.1;
            let lower = pixel.min(add(pixel, out));
            let lower = [lower[0] as usize + window.0.start, lower[1] as usize + window.1.start];
            points.push(crossing(image, lower, usize::from(out[0] == 0), threshold));
            let forward = [out[1], -out[0]];
            let ahead = add(pixel, forward);
            (pixel, out) = match (is_in(ahead), is_in(add(ahead, out))) {
                (false, _) => (pixel, forward),
                (true, false) => (ahead, out),
                (true, true) => (add(ahead, out), [-forward[0], -forward[1]]),
            };
            if (pixel, out) == first {
                break;
            }
        }
        loops.push(points);
    }
    loops
}

/// The same loop with its points evenly spaced, about 1 px apart.
pub fn resampled(points: &[Point]) -> Vec<Point> {
    let length: f64 = sides(points).map(|(from, to)| (to - from).norm()).sum();
    let count = (length.round() as usize).max(4);
    let (spacing, mut passed) = (length / count as f64, 0.0);
    let mut even = Vec::with_capacity(count);
    for (from, to) in sides(points) {
        let side = (to - from).norm();
        while even.len() < count && even.len() as f64 * spacing < passed + side {
            even.push(from.lerp(to, (even.len() as f64 * spacing - passed) / side));
        }
        passed += side;
    }
    even
}

pub fn area(points: &[Point]) -> f64 {
    0.5 * sides(points).map(|(from, to)| from.perp(to)).sum::<f64>().abs()
}

fn sides(points: &[Point]) -> impl Iterator<Item = (&Point, &Point)> {
    points.iter().zip(points.iter().cycle().skip(1))
}
