//! What a chessboard and a grid of dots look like, in the coordinates of their own cells.
//!
//! Many false lattices are perfectly regular: every third corner, the dark squares taken as dots,
//! the gaps between dots taken as corners, a hexagonal grid taken as a tilted square one. Each would
//! fit well and give a wrong scale, so one cell is checked against the pattern's whole definition.

use nalgebra::Matrix2;

use super::seeds::Cell;
use super::symmetry::center_near;
use crate::inspection::image::Image;
use crate::inspection::plane::Point;

/// How far beside an edge a square is read, in pitches: inside the margin of a ChArUco marker.
const BESIDE: f64 = 0.1;
/// The radius of a corner's patch, in pitches. It too stays clear of ChArUco markers.
const CORNER_PATCH: f64 = 0.15;
/// The least radius of a patch, and the least ground around a dot, in pixels.
const LEAST_PATCH: f64 = 3.0;
/// How far a mark may lie from where it was expected, in pitches.
const REACH: f64 = 0.25;
/// In pitches. A chessboard's dark squares, taken as dots, reach 0.5.
const MAX_DOT_RADIUS: f64 = 0.42;
/// A dot's least width over its greatest. A square gives 0.71, and a hexagonal grid's dot 0.58.
const MIN_ROUNDNESS: f64 = 0.8;

/// Coordinates in pitches around a mark.
#[derive(Clone, Copy)]
pub struct Axes {
    pub origin: Point,
    /// The columns lead to the next mark along each axis.
    pub steps: Matrix2<f64>,
}

impl Axes {
    fn of([origin, right, below, far]: &Cell) -> Self {
        let steps = [right - origin + far - below, below - origin + far - right];
        Self { origin: *origin, steps: 0.5 * Matrix2::from_columns(&steps) }
    }

    fn grey(&self, image: &Image, x: f64, y: f64) -> f64 {
        image.sample(&(self.origin + self.steps * Point::new(x, y)))
    }

    /// The shorter and the longer step, in pixels.
    fn pitches(&self) -> (f64, f64) {
        let [first, second] = [0, 1].map(|axis| self.steps.column(axis).norm());
        (first.min(second), first.max(second))
    }
}

/// `sign` is 1 if the dots, or the square between (0, 0) and (1, 1), are light, and -1 if dark.
#[derive(Clone, Copy)]
pub enum Pattern {
    Chessboard { sign: f64 },
    Dots { sign: f64, radius: f64 },
}

/// The places of a [`Cell`]'s marks in the grid.
pub const CELL_SITES: [[i32; 2]; 4] = [[0, 0], [1, 0], [0, 1], [1, 1]];

impl Pattern {
    /// The pattern of which `rough` is one cell, and the cell's exact corners.
    pub fn recognize(image: &Image, rough: Cell) -> Option<(Self, Cell)> {
        [Self::of_square, Self::of_dots].into_iter().find_map(|read| {
            let pattern = read(image, &rough, 0.5)?;
            let (steps, mut cell) = (Axes::of(&rough).steps, rough);
            for (corner, site) in cell.iter_mut().zip(CELL_SITES) {
                *corner = pattern.find(image, site, &Axes { origin: *corner, steps })?;
            }
            Some((read(image, &cell, 1.0)?, cell))
        })
    }

    /// The mark at `site`, which is expected at the origin of `axes`.
    pub fn find(&self, image: &Image, site: [i32; 2], axes: &Axes) -> Option<Point> {
        let (short, long) = axes.pitches();
        let patch = match *self {
            Self::Chessboard { .. } => CORNER_PATCH * short,
            Self::Dots { radius, .. } => {
                (1.2 * radius * long + LEAST_PATCH).min((1.0 - radius) * short)
            }
        };
        let center = center_near(image, axes.origin, patch.max(LEAST_PATCH), REACH * short)?;
        let axes = Axes { origin: center.place, ..*axes };
        let opposite = |x: f64, y: f64| 0.5 * (axes.grey(image, x, y) + axes.grey(image, -x, -y));
        let contrast = match *self {
            Self::Chessboard { sign } => {
                let sign = if (site[0] + site[1]) % 2 == 0 { sign } else { -sign };
                let beside = BESIDE.max(0.5 * LEAST_PATCH / short);
                sign * (opposite(beside, beside) - opposite(beside, -beside))
            }
            Self::Dots { sign, radius } => {
                let ground = 0.5 * (opposite(0.5, 0.0) + opposite(0.0, 0.5));
                sign * (0.5 * (opposite(0.4 * radius, 0.0) + opposite(0.0, 0.4 * radius)) - ground)
            }
        };
        // Two grey levels in any shares differ by at least twice their spread.
        (contrast > center.spread).then_some(center.place)
    }

    /// A square has an edge of even contrast along the whole of each side.
    ///
    /// `rigour` is 1 for exact corners, and less for rough ones.
    fn of_square(image: &Image, cell: &Cell, rigour: f64) -> Option<Self> {
        let grey = |x: f64, y: f64| image.sample(&within(cell, x, y));
        let across = |side: usize, along: f64| {
            let [inner, outer] = [BESIDE, -BESIDE].map(|depth| match side {
                0 => grey(along, depth),
                1 => grey(along, 1.0 - depth),
                2 => grey(depth, along),
                _ => grey(1.0 - depth, along),
            });
            inner - outer
        };
        let sign = across(0, 0.5).signum();
        let is_edge = |side| {
            let (least, most) =
                range((1..=9).map(|tenth| sign * across(side, 0.1 * f64::from(tenth))));
            least > (rigour - 0.5) * most
        };
        (0..4).all(is_edge).then_some(Self::Chessboard { sign })
    }

    /// Dots are round and apart, with nothing between them.
    fn of_dots(image: &Image, cell: &Cell, rigour: f64) -> Option<Self> {
        let axes = Axes::of(cell);
        let (dot, ground) = (image.sample(&cell[0]), image.sample(&within(cell, 0.5, 0.5)));
        let share = |grey: f64| (grey - ground) / (dot - ground);
        let stride = 0.5 / axes.pitches().1;
        let reach = |origin: Point, angle: f64| {
            let (axes, (y, x)) = (Axes { origin, ..axes }, angle.sin_cos());
            let at = |step: u32| {
                share(axes.grey(image, x * stride * f64::from(step), y * stride * f64::from(step)))
            };
            let outside = (1..(0.5 / stride) as u32).find(|&step| at(step) < 0.5)?;
            let (before, after) = (at(outside - 1), at(outside));
            Some(stride * (f64::from(outside) - (0.5 - after) / (before - after)))
        };
        let mut radii = [0.0; 4];
        for origin in cell {
            for eighth in 0..8 {
                radii[eighth % 4] +=
                    reach(*origin, eighth as f64 * std::f64::consts::FRAC_PI_4)? / 8.0;
            }
        }
        let (least, radius) = range(radii.into_iter());
        if !(least > rigour * MIN_ROUNDNESS * radius && radius < MAX_DOT_RADIUS) {
            return None;
        }
        // Samples a radius apart cannot miss another dot.
        let count = (1.0 / radius).ceil().clamp(8.0, 64.0) as u32;
        let along = || (0..=count).map(|step| f64::from(step) / f64::from(count));
        let is_clear = |x: f64, y: f64| {
            x.min(1.0 - x).hypot(y.min(1.0 - y)) < 1.2 * radius / rigour + 2.0 * stride
                || share(image.sample(&within(cell, x, y))) < 0.5
        };
        along()
            .all(|x| along().all(|y| is_clear(x, y)))
            .then_some(Self::Dots { sign: (dot - ground).signum(), radius })
    }
}

fn within(cell: &Cell, x: f64, y: f64) -> Point {
    cell[0].lerp(&cell[1], x).lerp(&cell[2].lerp(&cell[3], x), y)
}

fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(least, most), value| (least.min(value), most.max(value)))
}
