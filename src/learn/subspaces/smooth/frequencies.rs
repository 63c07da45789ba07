//! Samples in coordinates that turn the smoothness penalty into a ridge.
//!
//! Of a centred sample's DCT, the constant term is its *level*, which is not penalised. The other
//! terms, each divided by the Laplacian's eigenvalue, are its *ripples*, whose weights pay by
//! their plain length. Once the level is regressed out of them, the two parts are independent.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, NewAxis, s};

use super::grid::Grid;
use crate::error::Result;
use crate::linalg::centered::CenteredDense;
use crate::linalg::dense::{add_product, apply, product};
use crate::linalg::vector::squared_norm;

/// A level that holds less than this share of the variance is what rounding, in single precision,
/// leaves of images that were all given the same brightness.
const ROUNDING: f64 = 1e-10;
/// On a grid of this many points, a level that varies less than this share of what white noise
/// would give it has been all but equalised. How the two were set is not recorded.
const ENOUGH_POINTS: usize = 16;
const FAINT: f64 = 0.25;

/// When the level is too faint to be given any weight.
#[derive(Clone, Copy, PartialEq)]
pub enum Ignore {
    Rounding,
    /// For directions of unit length. Being unpenalised, a faint level would get a huge weight,
    /// and so squash the rest of each direction by an amount that is mere noise.
    Faint,
}

pub struct Frequencies<'a> {
    grid: &'a Grid,
    pub mean: Array1<f64>,
    /// The levels as a column of unit length, or no column if they are ignored.
    pub level: Array2<f64>,
    /// Orthogonal to the level. The first column is zero.
    pub ripples: Array2<f64>,
    /// The length of the levels, and how much of their unit column each ripple held.
    level_length: f64,
    coupling: Array1<f64>,
}

impl<'a> Frequencies<'a> {
    /// Transforms row-major samples, each times its entry of `row_scale` once it is centred.
    pub fn new(
        samples: ArrayView2<f64>,
        grid: &'a Grid,
        row_scale: Option<ArrayView1<f64>>,
        ignore: Ignore,
    ) -> Result<Self> {
        let scale = inverse_curvatures(grid);
        let centered = CenteredDense::new(samples)?;
        let signals = |rows: Range<usize>| {
            let signals = centered.tile(rows.clone(), 0..samples.ncols());
            match &row_scale {
                Some(row_scale) => signals * row_scale.slice(s![rows, NewAxis]),
                None => signals,
            }
        };
        let mut ripples = grid.analyze(samples.nrows(), signals, &scale)?;
        let summary = centered.summary;
        let levels = ripples.column(0).to_vec();
        ripples.column_mut(0).fill(0.0);

        let level_length = squared_norm(&levels).sqrt();
        let (mut level, mut coupling) =
            (Array2::zeros((levels.len(), 0)), Array1::zeros(scale.len()));
        let is_strict = ignore == Ignore::Faint && scale.len() >= ENOUGH_POINTS;
        let least_share = if is_strict { FAINT / scale.len() as f64 } else { ROUNDING };
        if level_length.powi(2) > least_share * summary.squares.sum() {
            level = (Array1::from(levels) / level_length).insert_axis(Axis(1));
            coupling = apply(ripples.t(), level.column(0));
            add_product(
                ripples.view_mut(),
                -1.0,
                level.view(),
                coupling.view().insert_axis(Axis(0)),
            );
        }
        Ok(Self { grid, mean: summary.mean, level, ripples, level_length, coupling })
    }

    /// The coordinates of `targets` along the level, and what is left of them.
    pub fn split(&self, mut targets: Array2<f64>) -> Result<(Array2<f64>, Array2<f64>)> {
        let along = product(self.level.t(), targets.view())?;
        add_product(targets.view_mut(), -1.0, self.level.view(), along.view());
        Ok((along, targets))
    }

    /// A row of weights on the grid, for each column of weights on the level and on the ripples.
    pub fn weights(&self, level: ArrayView2<f64>, mut ripples: Array2<f64>) -> Result<Array2<f64>> {
        let mut constant = Array1::zeros(ripples.ncols());
        if let Some(level) = level.outer_iter().next() {
            constant = (&level - apply(ripples.t(), self.coupling.view())) / self.level_length;
        }
        ripples.row_mut(0).assign(&constant);
        self.grid.synthesize(ripples.t(), &inverse_curvatures(self.grid))
    }
}

/// One over the Laplacian's eigenvalues; one for the constant term.
fn inverse_curvatures(grid: &Grid) -> Array1<f64> {
    grid.laplacian.mapv(|curvature| if curvature > 0.0 { curvature.recip() } else { 1.0 })
}
