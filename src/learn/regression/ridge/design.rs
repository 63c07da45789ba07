//! The observations in working units: each column over a power of two near its spread.
//!
//! That scaling is exact, and keeps every sum from overflow. The target is the last column.

use std::ops::Range;

use ndarray::{Array1, Array2, s};

use crate::error::{Error, Result};
use crate::learn::regression::Observations;
use crate::runtime::parallel_map;
use crate::runtime::simd::*;
use crate::solve::least_squares::{power_of_two_within, triangle};

/// Entries in one task of a pass over the rows.
const TASK_ENTRIES: usize = 1 << 18;
/// A column that varies by less than this share of its size holds only rounding.
const CONSTANT: f64 = 8.0 * f64::EPSILON;

pub struct Design<'a> {
    pub observations: Observations<'a>,
    weights: Option<&'a [f64]>,
    /// The largest weight, which is the unit of all weights.
    pub weight_unit: f64,
    pub total_weight: f64,
    /// The number of rows that carry weight.
    pub used_rows: usize,
    pub units: Array1<f64>,
    /// Weighted means; zeros where there is no intercept.
    pub means: Array1<f64>,
    pub is_constant: Vec<bool>,
}

impl<'a> Design<'a> {
    pub fn new(observations: Observations<'a>, weights: Option<&'a [f64]>) -> Result<Self> {
        let (rows, features) = observations.samples.dim();
        let heaviest = weights.map_or(0, |weights| {
            (0..rows).fold(0, |best, row| if weights[row] > weights[best] { row } else { best })
        });
        let mut design = Self {
            observations,
            weights,
            weight_unit: weights.map_or(1.0, |weights| weights[heaviest]),
            total_weight: rows as f64,
            used_rows: rows,
            units: Array1::ones(features + 1),
            means: Array1::zeros(features + 1),
            is_constant: vec![false; features + 1],
        };
        if weights.is_some() {
            design.total_weight = (0..rows).map(|row| design.weight(row)).sum();
            design.used_rows = (0..rows).filter(|&row| design.weight(row) > 0.0).count();
        }

        // Measuring from a sample keeps offsets out of the sums.
        let mut origin = [observations.row(heaviest), &[observations.target[heaviest]]].concat();
        if !observations.has_intercept {
            origin.fill(0.0);
        }
        let parts = parallel_map(design.tasks(), |rows| {
            Ok(vectorized!(simd => design.sums_and_reaches(simd, rows, &origin)))
        })?;
        for (column, origin) in origin.into_iter().enumerate() {
            let sum: f64 = parts.iter().map(|(sums, _)| sums[column]).sum();
            let reach = parts.iter().map(|(_, reaches)| reaches[column]).fold(0.0, f64::max);
            if !(sum + reach).is_finite() {
                return Err(Error::undetermined(
                    "the data overflow double precision: rescale them",
                ));
            }
            let is_constant = reach <= CONSTANT * origin.abs();
            let size = if is_constant { origin.abs() } else { reach };
            design.is_constant[column] = is_constant;
            design.units[column] = if size > 0.0 { power_of_two_within(size) } else { 1.0 };
            if observations.has_intercept {
                design.means[column] = (origin + sum / design.total_weight) / design.units[column];
            }
        }
        Ok(design)
    }

    pub fn features(&self) -> usize {
        self.units.len() - 1
    }

    /// The rows that are left for the coefficients and the noise, once the intercept has one.
    pub fn free_rows(&self) -> usize {
        self.used_rows - usize::from(self.observations.has_intercept)
    }

    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row] / self.weight_unit)
    }

    /// Whether the weights are whole numbers, and so count repeats of their rows.
    pub fn has_repeats(&self) -> bool {
        self.weights.is_some_and(|weights| weights.iter().all(|weight| weight.fract() == 0.0))
    }

    /// Runs of rows, each enough work for a thread.
    pub fn tasks(&self) -> impl Iterator<Item = Range<usize>> {
        let rows = self.observations.target.len();
        let height = padded(TASK_ENTRIES / self.units.len()).max(32 * LANES);
        (0..rows).step_by(height).map(move |first| first..rows.min(first + height))
    }

    /// These rows of `W^1/2 ([X y] - means)`.
    pub fn block(&self, rows: Range<usize>) -> Array2<f64> {
        let mut block = Array2::zeros((rows.len(), self.units.len()));
        let entries = block.as_slice_mut().expect("a new array is row-major");
        vectorized!(simd => self.fill(simd, rows, entries));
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

    /// The length of each centred feature. A constant one gets its length before centring.
    pub fn spreads(&self, reduced: &Array2<f64>) -> Array1<f64> {
        let mut squares = Array1::<f64>::zeros(self.features());
        for row in reduced.slice(s![.., ..-1]).rows() {
            squares.zip_mut_with(&row, |sum, entry| *sum += entry * entry);
        }
        let spread = |(&sum, &is_constant): (&f64, &bool)| {
            if is_constant || sum == 0.0 { self.total_weight.sqrt() } else { sum.sqrt() }
        };
        squares.iter().zip(&self.is_constant).map(spread).collect()
    }

    #[simd]
    fn fill<S: Simd>(&self, _: S, rows: Range<usize>, entries: &mut [f64]) {
        let (factors, means) = (self.units.recip().to_vec(), self.means.to_vec());
        let last = self.features();
        for (row, out) in rows.zip(entries.chunks_exact_mut(last + 1)) {
            let weight = self.weight(row);
            if weight == 0.0 {
                continue;
            }
            let (root, values) = (weight.sqrt(), self.observations.row(row));
            for (((out, value), factor), mean) in
                out.iter_mut().zip(values).zip(&factors).zip(&means)
            {
                *out = (value * factor - mean) * root;
            }
            out[last] = (self.observations.target[row] * factors[last] - means[last]) * root;
        }
    }

    /// Each column's weighted sum about `origin`, and its greatest distance from there.
    #[simd]
    fn sums_and_reaches<S: Simd>(
        &self,
        _: S,
        rows: Range<usize>,
        origin: &[f64],
    ) -> (Vec<f64>, Vec<f64>) {
        let (mut sums, mut reaches) = (vec![0.0; origin.len()], vec![0.0; origin.len()]);
        let last = self.features();
        for row in rows {
            let weight = self.weight(row);
            if weight == 0.0 {
                continue;
            }
            let add = |sum: &mut f64, reach: &mut f64, offset: f64| {
                *sum += weight * offset;
                *reach = if offset.abs() > *reach { offset.abs() } else { *reach };
            };
            let entries = self.observations.row(row).iter().zip(origin);
            for ((sum, reach), (value, origin)) in sums.iter_mut().zip(&mut reaches).zip(entries) {
                add(sum, reach, value - origin);
            }
            add(&mut sums[last], &mut reaches[last], self.observations.target[row] - origin[last]);
        }
        (sums, reaches)
    }
}
