//! The observations in working units: each column centred, and over a power of two near its spread.
//!
//! That scaling is exact, and keeps every sum from overflow. The target is the last column.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use crate::error::{Error, Result};
use crate::learn::regression::linear::Observations;
use crate::linalg::centered::{CenteredDense, Centering};
use crate::linalg::least_squares::{power_of_two_within, triangle};
use crate::runtime::simd::{LANES, padded};

/// Entries in one task of a pass over the rows.
const TASK_ENTRIES: usize = 1 << 18;

pub struct Design<'a> {
    pub observations: Observations<'a>,
    pub centering: Centering<'a>,
    features: CenteredDense<'a>,
    target: Array2<f64>,
    /// The largest weight, which is the unit of all weights.
    pub weight_unit: f64,
    pub total_weight: f64,
    /// The number of rows that carry weight.
    pub used_rows: usize,
    pub units: Array1<f64>,
    /// Weighted means; zeros where there is no intercept.
    pub means: Array1<f64>,
    /// The length of each centred feature. A constant one gets its length before centring.
    pub spreads: Array1<f64>,
    pub is_constant: Vec<bool>,
}

impl<'a> Design<'a> {
    pub fn new(
        observations: Observations<'a>,
        weights: Option<&'a [f64]>,
        weight_unit: f64,
    ) -> Result<Self> {
        let rows = observations.target.len();
        let centering = Centering { weights, removes_mean: observations.has_intercept };
        let total_weight = centering.total(rows);
        let in_working_units = |values| -> Result<CenteredDense> {
            let mut centered = CenteredDense::weighted(values, centering)?;
            let sizes = centered.inverse_lengths().into_iter().zip(&centered.summary.mean);
            let scale = |(inverse, mean): (f64, &f64)| match inverse * total_weight.sqrt() {
                0.0 if *mean == 0.0 => 1.0,
                0.0 => power_of_two_within(mean.abs()).recip(),
                inverse_spread => power_of_two_within(inverse_spread),
            };
            centered.scale = sizes.map(scale).collect();
            Ok(centered)
        };
        let features = in_working_units(observations.samples)?;
        let target = in_working_units(ArrayView1::from(observations.target).insert_axis(Axis(1)))
            .map_err(|_| {
            Error::invalid("y", "is too large or too small to square: rescale it")
        })?;
        let both = |read: fn(&CenteredDense) -> Array1<f64>| {
            ndarray::concatenate![Axis(0), read(&features), read(&target)]
        };
        let inverse_spreads = features.inverse_lengths() / &features.scale;
        Ok(Self {
            observations,
            centering,
            weight_unit,
            total_weight,
            used_rows: (0..rows).filter(|&row| centering.weight(row) > 0.0).count(),
            units: both(|centered| centered.scale.recip()),
            means: both(|centered| &centered.summary.mean * &centered.scale),
            spreads: inverse_spreads
                .mapv(|x| if x > 0.0 { x.recip() } else { total_weight.sqrt() }),
            is_constant: inverse_spreads.iter().map(|&inverse| inverse == 0.0).collect(),
            target: target.tile(0..rows, 0..1),
            features,
        })
    }

    pub fn features(&self) -> usize {
        self.units.len() - 1
    }

    /// The rows that are left for the coefficients and the noise, once the intercept has one.
    pub fn free_rows(&self) -> usize {
        self.used_rows - usize::from(self.observations.has_intercept)
    }

    /// Whether the weights are whole numbers, and so count repeats of their rows.
    pub fn has_repeats(&self) -> bool {
        let is_whole = |weight: f64| (weight - weight.round()).abs() <= 2.0 * f64::EPSILON * weight;
        let are_whole = |shares: &[f64]| shares.iter().all(|x| is_whole(x * self.weight_unit));
        self.centering.weights.is_some_and(are_whole)
    }

    /// Runs of rows, each enough work for a thread.
    pub fn tasks(&self) -> impl Iterator<Item = Range<usize>> {
        let rows = self.observations.target.len();
        let height = padded(TASK_ENTRIES / self.units.len()).max(32 * LANES);
        (0..rows).step_by(height).map(move |first| first..rows.min(first + height))
    }

    /// These rows of `W^1/2 ([X y] - means)`.
    pub fn block(&self, rows: Range<usize>) -> Array2<f64> {
        let mut block = self.features.tile_with_room(rows.clone(), 0..self.features(), 1);
        block.slice_mut(s![.., -1]).assign(&self.target.slice(s![rows, 0]));
        block
    }

    /// A matrix with the Gram matrix of all rows of [`block`](Self::block), but few rows.
    pub fn reduced(&self) -> Result<Array2<f64>> {
        let shape = (self.observations.target.len(), self.units.len());
        if shape.0 <= shape.1 {
            return Ok(self.block(0..shape.0));
        }
        triangle(shape, |rows| self.block(rows).into())
    }
}
