//! The nodes along the bearing.
//!
//! The film is symmetric about the mid-plane and ambient at the ends. So the unknowns are the `M`
//! rows from the one beside an end to the one on the mid-plane.

use std::f64::consts::PI;

use super::lanes::{blocks_for, column_of, matrix_of};
use crate::runtime::simd::Block;

#[derive(Clone, Debug)]
pub struct Section {
    pub rows: usize,
    /// Per column.
    pub blocks: usize,
    /// Between rows.
    pub step: f64,
    /// Simpson's weights, for the integral over both halves.
    pub weights: Vec<Block>,
    /// The matrix of minus the second difference.
    pub stencil: Vec<Block>,
    /// Its eigenvalues.
    pub eigenvalues: Vec<Block>,
    /// Its eigenvectors, sines of odd order, scaled so that they sum to one in every row.
    pub modes: Vec<Block>,
    /// The reciprocal of the parabola that it turns into ones.
    pub stiffness: Vec<Block>,
}

impl Section {
    /// For an odd number of `nodes` between the ends, which lie at ± `half_length`.
    pub fn new(nodes: usize, half_length: f64) -> Self {
        let rows = nodes / 2;
        let step = half_length / rows as f64;
        let middle = rows - 1;
        let simpson = |row: usize| if row.is_multiple_of(2) { 4.0 } else { 2.0 } * step / 3.0;
        let wave_number = |mode: usize| (2 * mode + 1) as f64 * PI / (2 * rows) as f64;
        Self {
            rows,
            blocks: blocks_for(rows),
            step,
            weights: column_of(rows, |row| simpson(row) * if row == middle { 1.0 } else { 2.0 }),
            stencil: matrix_of(rows, |row, column| match row.abs_diff(column) {
                0 => 2.0,
                1 if row == middle => -2.0,
                1 => -1.0,
                _ => 0.0,
            }),
            eigenvalues: column_of(rows, |mode| (2.0 * (0.5 * wave_number(mode)).sin()).powi(2)),
            modes: matrix_of(rows, |row, mode| {
                let number = wave_number(mode);
                (number * (row + 1) as f64).sin() / (0.5 * number).tan() / rows as f64
            }),
            stiffness: column_of(rows, |row| 2.0 / ((row + 1) * (2 * rows - row - 1)) as f64),
        }
    }
}
