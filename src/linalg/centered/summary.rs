//! What the first pass over the samples is told, and what it learns.

use std::ops::RangeInclusive;

use ndarray::Array1;

use crate::error::{Error, Result};

/// The weight of each row, as a share of the largest, and whether a mean is taken out at all.
#[derive(Clone, Copy)]
pub struct Centering<'a> {
    pub weights: Option<&'a [f64]>,
    pub removes_mean: bool,
}

impl Centering<'_> {
    pub const PLAIN: Self = Self { weights: None, removes_mean: true };

    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The weight of all `rows`.
    pub fn total(&self, rows: usize) -> f64 {
        self.weights.map_or(rows as f64, |weights| weights.iter().sum())
    }

    /// The weight of each group.
    pub fn totals(&self, groups: Groups) -> Vec<f64> {
        let Some(weights) = self.weights else {
            return groups.sizes.iter().map(|&size| size as f64).collect();
        };
        let mut totals = vec![0.0; groups.sizes.len()];
        groups.labels.iter().zip(weights).for_each(|(&label, weight)| totals[label] += weight);
        totals
    }
}

/// A partition of the rows.
#[derive(Clone, Copy)]
pub struct Groups<'a> {
    /// The group of each row.
    pub labels: &'a [usize],
    pub sizes: &'a [usize],
}

/// What the first pass learns of each column.
#[derive(Clone)]
pub struct Summary {
    pub mean: Array1<f64>,
    /// The sum of squares about the mean.
    pub squares: Array1<f64>,
}

impl Summary {
    /// For samples that are known to be finite.
    pub(super) fn require_in_range(&self) -> Result<()> {
        // Room to spare for the products and quotients that follow.
        const RANGE: RangeInclusive<f64> = 1e-250..=1e250;
        let total = self.squares.sum();
        if total == 0.0 || RANGE.contains(&total) {
            return Ok(());
        }
        Err(Error::invalid("X", "is too large or too small to be squared: rescale it"))
    }
}

/// One over a column's length, or zero if it varies by no more than the rounding of its mean.
pub fn inverse_length(squares: f64, mean: f64, weight: f64) -> f64 {
    let rounding = 4.0 * f64::EPSILON * mean.abs() * weight.sqrt();
    if squares.sqrt() > rounding && squares.is_normal() { squares.sqrt().recip() } else { 0.0 }
}
