//! The outline that a part should have, and the signed distance of any point from it.
//!
//! A grid names the nearest point of the outline for each cell: a vector distance transform.

use std::ops::Range;

use crate::inspection::plane::{Point, Region, across};

/// The grid's pitch in pixels. A step along the outline then finds the nearest point itself.
const CELL: f64 = 2.0;
/// The grid reaches this far beyond the outline.
const MARGIN: f64 = 24.0;

#[derive(Clone, Copy)]
pub struct Vertex {
    pub point: Point,
    /// Out of the material.
    pub normal: Point,
}

pub struct Nominal {
    /// About 1 px apart, loop by loop.
    pub vertices: Vec<Vertex>,
    /// How far the outline turns at each vertex, in radians.
    pub turns: Vec<f64>,
    pub loops: Vec<Range<usize>>,
    origin: Point,
    size: [usize; 2],
    nearest: Vec<u32>,
    /// For each cell, a bound on how deep in the material it reaches, in eighths of a pixel.
    depths: Vec<u8>,
}

/// The normals of an evenly spaced loop, from chords that reach `half` points to each side.
pub fn normals(points: &[Point], half: usize) -> Vec<Point> {
    let (count, half) = (points.len(), half.min(points.len() / 4).max(1));
    let chord =
        |index: usize| points[(index + half) % count] - points[(index + count - half) % count];
    (0..count).map(|index| across(&chord(index)).try_normalize(0.0).unwrap_or(Point::x())).collect()
}

impl Nominal {
    /// There must be a loop, and each must be evenly spaced.
    pub fn new(outlines: &[Vec<Point>]) -> Self {
        let (mut vertices, mut turns, mut loops) = (Vec::new(), Vec::new(), Vec::new());
        for points in outlines {
            loops.push(vertices.len()..vertices.len() + points.len());
            let vertex = |(&point, normal)| Vertex { point, normal };
            vertices.extend(points.iter().zip(normals(points, 2)).map(vertex));
            // Longer chords, so that a rough edge does not count as turning.
            let (smooth, count) = (normals(points, 4), points.len());
            let change =
                |index: usize| smooth[(index + 1) % count] - smooth[(index + count - 1) % count];
            turns.extend((0..count).map(|index| 0.5 * change(index).norm()));
        }
        let bounds = Region::around(vertices.iter().map(|vertex| vertex.point)).grown(MARGIN);
        let size = [0, 1].map(|axis| (bounds.size()[axis] / CELL) as usize + 1);
        let nearest = vec![0; size[0] * size[1]];
        let mut this =
            Self { vertices, turns, loops, origin: bounds.low, size, nearest, depths: Vec::new() };
        this.fill_grid();
        let depth = |cell: usize| {
            let middle = Point::new((cell % size[0]) as f64 + 0.5, (cell / size[0]) as f64 + 0.5);
            (8.0 * (0.75 * CELL - this.distance(&(this.origin + CELL * middle)).1)).ceil() as u8
        };
        this.depths = (0..size[0] * size[1]).map(depth).collect();
        this
    }

    /// Seeds the cells at the vertices, and passes the nearest on in two sweeps (Danielsson).
    fn fill_grid(&mut self) {
        let [width, height] = self.size;
        let mut squares = vec![f64::INFINITY; width * height];
        let Self { vertices, nearest, origin, .. } = self;
        let mut offer = |nearest: &mut [u32], [column, row]: [usize; 2], index: u32| {
            let middle = *origin + CELL * Point::new(column as f64 + 0.5, row as f64 + 0.5);
            let square = (vertices[index as usize].point - middle).norm_squared();
            if square < squares[row * width + column] {
                (squares[row * width + column], nearest[row * width + column]) = (square, index);
            }
        };
        for (index, vertex) in vertices.iter().enumerate() {
            let [column, row] = ((vertex.point - *origin) / CELL).map(|at| at as usize).into();
            for step in 0..9 {
                offer(nearest, [column + step % 3 - 1, row + step / 3 - 1], index as u32);
            }
        }
        let downward = (1..height).map(|row| (row, row - 1));
        for (row, before) in downward.chain((1..height).rev().map(|row| (row - 1, row))) {
            let mut pass_on = |from: [usize; 2], to: usize| {
                let index = nearest[from[1] * width + from[0]];
                offer(nearest, [to, row], index);
            };
            (0..width).for_each(|column| pass_on([column, before], column));
            (1..width).for_each(|column| pass_on([column - 1, row], column));
            (1..width).rev().for_each(|column| pass_on([column, row], column - 1));
        }
    }

    #[inline(always)]
    fn cell(&self, point: &Point) -> usize {
        let cell = (point - self.origin) * CELL.recip();
        let index = |axis: usize| (cell[axis] as u32 as usize).min(self.size[axis] - 1);
        index(1) * self.size[0] + index(0)
    }

    /// False only for a point that lies no further than `depth` in the material. It is one look-up.
    #[inline(always)]
    pub fn may_lie_deeper(&self, point: &Point, depth: f64) -> bool {
        f64::from(self.depths[self.cell(point)]) >= (8.0 * depth).min(255.0)
    }

    /// The vertex nearest to `point`, and its distance from the outline, positive outside.
    #[inline(always)]
    pub fn distance(&self, point: &Point) -> (usize, f64) {
        let rough = self.nearest[self.cell(point)] as usize;
        let Vertex { point: from, normal } = &self.vertices[rough];
        let offset = point - from;
        let ahead = (offset.perp(normal).clamp(-2.0, 2.0) + 2.5) as u32 as usize;
        let next = (rough + ahead).saturating_sub(2).min(self.vertices.len() - 1);
        let is_nearer = (point - self.vertices[next].point).norm_squared() < offset.norm_squared();
        let index = std::hint::select_unpredictable(is_nearer, next, rough);

        let Vertex { point: from, normal } = &self.vertices[index];
        let (out, beside) = ((point - from).dot(normal), (point - from).perp(normal).abs() - 1.0);
        (index, if beside > 0.0 { (out * out + beside * beside).sqrt().copysign(out) } else { out })
    }

    pub fn points(&self, range: &Range<usize>) -> Vec<Point> {
        self.vertices[range.clone()].iter().map(|vertex| vertex.point).collect()
    }
}
