//! The nodes along the bearing.
//!
//! The film is symmetric about the mid-plane and ambient at the ends. So the unknowns are the `M`
//! rows from the one beside an end to the one on the mid-plane. Each side of a pocket is a row.

use std::f64::consts::PI;

use super::lanes::{blocks_for, column_of, matrix_of};
use super::mesh::apportion;
use crate::runtime::simd::Block;

#[derive(Clone, Debug)]
pub struct Section {
    pub rows: usize,
    /// Per column.
    pub blocks: usize,
    /// Of each row, from the end.
    pub distances: Vec<f64>,
    /// To each row from the one before, and then to the mirror image of the last but one.
    pub steps: Vec<f64>,
    /// Simpson's weights, for the integral over both halves.
    pub weights: Vec<Block>,
    /// The matrix of minus the second difference.
    pub stencil: Vec<Block>,
    /// The reciprocal of the parabola that it turns into ones.
    pub stiffness: Vec<Block>,
    /// Its spectrum, if the rows are evenly spaced.
    pub spectrum: Option<Spectrum>,
}

#[derive(Clone, Debug)]
pub struct Spectrum {
    pub eigenvalues: Vec<Block>,
    /// Sines of odd order, scaled so that they sum to one in every row.
    pub modes: Vec<Block>,
}

/// A recess in the middle of a land, from its leading edge to a step.
#[derive(Debug)]
pub struct Pocket {
    pub depth: f64,
    pub width: f64,
    /// The faces around the land that lie in it, which is also the node on the step.
    pub faces: usize,
    /// The first of the section's `steps` that lies in it.
    pub side: usize,
    /// The share of each row's cell that does.
    pub shares: Vec<Block>,
    /// The part of the section's stencil that does.
    pub stencil: Vec<Block>,
}

impl Section {
    /// For an odd number of `nodes` between the ends, with a row at each of the ascending `sides`
    /// from an end. The error is the fewest nodes that would do.
    pub fn new(nodes: usize, half_length: f64, sides: &[f64]) -> Result<Self, usize> {
        let rows = nodes / 2;
        // Simpson's rule takes cells in pairs. An odd one has its partner beyond the mid-plane.
        let ends: Vec<f64> = [&[0.0], sides, &[half_length]].concat();
        let mut spans: Vec<_> = ends.windows(2).map(|ends| (ends[1] - ends[0], 1)).collect();
        apportion(rows / 2, &mut spans).map_err(|pairs| 4 * pairs + 1)?;
        let mut steps = Vec::new();
        for (span, (length, pairs)) in spans.into_iter().enumerate() {
            let cells = 2 * pairs + if span == sides.len() { rows % 2 } else { 0 };
            steps.extend(std::iter::repeat_n(length / cells as f64, cells));
        }
        let sums = steps.iter().scan(0.0, |sum, step| {
            *sum += step;
            Some(*sum)
        });
        let distances: Vec<f64> = sums.collect();
        steps.push(steps[rows - 1]);

        let simpson = |row: usize| if row.is_multiple_of(2) { 4.0 / 3.0 } else { 2.0 / 3.0 };
        let wave_number = |mode: usize| (2 * mode + 1) as f64 * PI / (2 * rows) as f64;
        let spectrum = || Spectrum {
            eigenvalues: column_of(rows, |mode| {
                (2.0 * (0.5 * wave_number(mode)).sin() / steps[0]).powi(2)
            }),
            modes: matrix_of(rows, |row, mode| {
                let number = wave_number(mode);
                (number * (row + 1) as f64).sin() / (0.5 * number).tan() / rows as f64
            }),
        };
        Ok(Self {
            rows,
            blocks: blocks_for(rows),
            weights: column_of(rows, |row| simpson(row) * width(&steps, row)),
            stencil: stencil(&steps, 0),
            stiffness: column_of(rows, |row| {
                2.0 / (distances[row] * (2.0 * half_length - distances[row]))
            }),
            spectrum: sides.is_empty().then(spectrum),
            distances,
            steps,
        })
    }

    pub fn length(&self) -> f64 {
        2.0 * self.distances[self.rows - 1]
    }

    /// Of a row's cell and its mirror image together.
    pub fn width(&self, row: usize) -> f64 {
        width(&self.steps, row)
    }

    /// A pocket whose side is the row nearest to this `distance` from the end.
    pub fn pocket(&self, depth: f64, faces: usize, distance: f64) -> Pocket {
        let is_outside = |&step: &usize| self.distances[step] - 0.5 * self.steps[step] < distance;
        let side = (0..self.rows).filter(is_outside).count();
        let inside = |step: usize| if step >= side { self.steps[step] } else { 0.0 };
        let share = |row| (inside(row) + inside(row + 1)) / (self.steps[row] + self.steps[row + 1]);
        Pocket {
            depth,
            width: self.length() - 2.0 * distance,
            faces,
            side,
            shares: column_of(self.rows, share),
            stencil: stencil(&self.steps, side),
        }
    }
}

fn width(steps: &[f64], row: usize) -> f64 {
    steps[row] + if row + 2 < steps.len() { steps[row + 1] } else { 0.0 }
}

/// Minus the second difference, with only the steps from `first` on.
fn stencil(steps: &[f64], first: usize) -> Vec<Block> {
    let rows = steps.len() - 1;
    matrix_of(rows, |row, column| {
        let [outward, inward] = [row, row + 1].map(|step| {
            f64::from(step >= first) * 2.0 / (steps[step] * (steps[row] + steps[row + 1]))
        });
        match column as isize - row as isize {
            0 => outward + inward,
            -1 if row + 1 == rows => -outward - inward,
            -1 => -outward,
            1 => -inward,
            _ => 0.0,
        }
    })
}
