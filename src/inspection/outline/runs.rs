//! A thresholded window as runs of pixels, and their connected components by union-find.
//!
//! Material is 4-connected and void 8-connected, so that a diagonal crack stays in one piece.

use std::ops::Range;

use fearless_simd::u8x64;
use ndarray::{ArrayView2, s};

use crate::inspection::image::{Image, Pixel, with_pixels};
use crate::inspection::plane::{Point, Region};
use crate::runtime::simd::*;

/// The grey levels of the ground and of the part.
#[derive(Clone, Copy)]
pub struct Levels {
    pub ground: f64,
    pub part: f64,
}

/// Columns and rows of an image.
#[derive(Clone)]
pub struct Window(pub Range<usize>, pub Range<usize>);

#[derive(Clone, Copy)]
pub struct Run {
    pub row: u32,
    pub start: u32,
    pub end: u32,
    /// The first run of its component.
    pub component: u32,
    pub is_material: bool,
}

/// Where a run lies under one of the other kind.
struct Seam {
    columns: Range<u32>,
    above: u32,
    below: u32,
}

pub struct Runs {
    /// Row by row.
    pub runs: Vec<Run>,
    seams: Vec<Seam>,
    pub threshold: f64,
}

impl Levels {
    /// The grey level that is this `share` of the way from the ground to the part.
    pub fn at(&self, share: f64) -> f64 {
        self.ground + share * (self.part - self.ground)
    }

    pub fn share(&self, grey: f64) -> f64 {
        (grey - self.ground) / (self.part - self.ground)
    }
}

impl Window {
    /// The pixels of the image within `region`.
    pub fn of(image: &Image, region: &Region) -> Self {
        let [columns, rows] = [0, 1].map(|axis| {
            let end = ((region.high[axis] + 1.0) as usize).min(image.size()[axis]);
            (region.low[axis].ceil() as usize).min(end)..end
        });
        Self(columns, rows)
    }

    pub fn is_touched_by(&self, run: &Run) -> bool {
        let (row, Self(columns, rows)) = (run.row as usize, self);
        row == rows.start
            || row + 1 == rows.end
            || run.start as usize == columns.start
            || run.end as usize == columns.end
    }
}

impl Run {
    pub fn middle(&self) -> Point {
        Point::new(0.5 * f64::from(self.start + self.end - 1), self.row.into())
    }

    pub fn columns(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Runs {
    /// Material is what lies beyond this `share` of the way from the ground to the part.
    pub fn new(image: Image, window: &Window, levels: Levels, share: f64) -> Self {
        let (threshold, is_light) = (levels.at(share), levels.part > levels.ground);
        let runs = with_pixels!(image, pixels => {
            vectorized!(simd => encode(simd, pixels, window, threshold, is_light))
        });
        let mut this = Self { seams: Vec::with_capacity(runs.len()), runs, threshold };
        this.connect();
        this
    }

    /// Walks along each pair of rows, joining the runs that touch.
    fn connect(&mut self) {
        let Some(top) = self.runs.first().map(|run| run.row) else { return };
        let (mut above, mut below) = (0, self.runs.partition_point(|run| run.row == top));
        while below < self.runs.len() {
            let (upper, lower) = (self.runs[above], self.runs[below]);
            if upper.is_material == lower.is_material {
                self.join(above, below);
            } else {
                let columns = upper.start.max(lower.start)..upper.end.min(lower.end);
                self.seams.push(Seam { columns, above: above as u32, below: below as u32 });
                if upper.end == lower.end && self.runs[above + 1].row == upper.row {
                    let on_top = usize::from(upper.is_material);
                    self.join(above + on_top, below + 1 - on_top);
                }
            }
            above += usize::from(upper.end <= lower.end);
            below += usize::from(lower.end <= upper.end);
        }
        // A parent comes before its children, so one pass reaches every root.
        for index in 0..self.runs.len() {
            self.runs[index].component = self.runs[self.runs[index].component as usize].component;
        }
    }

    #[inline]
    fn join(&mut self, first: usize, second: usize) {
        let [first, second] = [first, second].map(|mut index| {
            while self.runs[index].component as usize != index {
                let grandparent = self.runs[self.runs[index].component as usize].component;
                self.runs[index].component = grandparent;
                index = grandparent as usize;
            }
            index
        });
        self.runs[first.max(second)].component = first.min(second) as u32;
    }

    pub fn void_share_of_border(&self, Window(columns, rows): &Window) -> f64 {
        let on_border = |run: &Run| match run.row as usize {
            row if row == rows.start || row + 1 == rows.end => run.columns().len(),
            _ => {
                usize::from(run.start as usize == columns.start)
                    + usize::from(run.end as usize == columns.end)
            }
        };
        let void: usize = self.runs.iter().filter(|run| !run.is_material).map(on_border).sum();
        void as f64 / (2 * (columns.len() + rows.len())) as f64
    }

    /// For each component, whether `holds` for any of its runs.
    pub fn components_with(&self, mut holds: impl FnMut(&Run) -> bool) -> Vec<bool> {
        let mut found = vec![false; self.runs.len()];
        for run in &self.runs {
            let found = &mut found[run.component as usize];
            *found = *found || holds(run);
        }
        found
    }

    /// Visits each pair of neighbours of which one is material: the first pixel, the axis on which
    /// the second follows, and the components of the material and of the void.
    #[inline(always)]
    pub fn for_each_boundary(&self, mut visit: impl FnMut([usize; 2], usize, [usize; 2])) {
        let sides = |first: &Run, second: &Run| {
            let (material, void) =
                if first.is_material { (first, second) } else { (second, first) };
            [material.component as usize, void.component as usize]
        };
        for pair in self.runs.windows(2).filter(|pair| pair[0].row == pair[1].row) {
            visit([pair[0].end as usize - 1, pair[0].row as usize], 0, sides(&pair[0], &pair[1]));
        }
        for seam in &self.seams {
            let (above, below) = (&self.runs[seam.above as usize], &self.runs[seam.below as usize]);
            let sides = sides(above, below);
            for column in seam.columns.clone() {
                visit([column as usize, above.row as usize], 1, sides);
            }
        }
    }
}

/// Where the grey level passes `threshold` between a pixel and the next along `axis`.
#[inline(always)]
pub fn crossing(image: &Image, pixel: [usize; 2], axis: usize, threshold: f64) -> Point {
    let [column, row] = pixel;
    let (here, next) = (image.pixel(pixel), image.pixel([column + 1 - axis, row + axis]));
    let share = (threshold - here) / (next - here);
    let mut point = Point::new(column as f64, row as f64);
    // Where a mask has cut through material, nothing is passed.
    point[axis] += if (0.0..=1.0).contains(&share) { share } else { 0.5 };
    point
}

#[simd]
fn encode<S: Simd, P: Pixel>(
    simd: S,
    pixels: ArrayView2<P>,
    Window(columns, rows): &Window,
    threshold: f64,
    is_light: bool,
) -> Vec<Run> {
    const CHUNK: usize = 64;
    let (width, threshold) = (columns.len(), P::at_most(threshold));
    let mut runs = Vec::with_capacity(8 * rows.len());
    let mut bright = vec![0u8; width.next_multiple_of(CHUNK)];
    let window = pixels.slice(s![rows.clone(), columns.clone()]);
    for (row, line) in rows.clone().zip(window.rows()).filter(|_| width > 0) {
        let line = line.as_standard_layout();
        for (flag, pixel) in bright.iter_mut().zip(line.as_slice().unwrap_or_default()) {
            *flag = u8::from(*pixel > threshold);
        }
        let (mut start, mut carry) = (0, u64::from(bright[0]));
        let mut close = |end: usize| {
            runs.push(Run {
                row: row as u32,
                start: (columns.start + start) as u32,
                end: (columns.start + end) as u32,
                component: runs.len() as u32,
                is_material: (bright[start] == 1) == is_light,
            });
            start = end;
        };
        for (chunk, flags) in bright.chunks_exact(CHUNK).enumerate() {
            let bits = u8x64::from_slice(simd, flags).simd_eq(1).to_bitmask();
            let mut changes = bits ^ (bits << 1 | carry);
            carry = bits >> (CHUNK - 1);
            while changes != 0 {
                let column = chunk * CHUNK + changes.trailing_zeros() as usize;
                changes &= changes - 1;
                if column < width {
                    close(column);
                }
            }
        }
        close(width);
    }
    runs
}
