//! The rows `[Z y]` in whitened coordinates, and the products that every step takes with them.
//!
//! Weights and residuals are [`padded`]. Whitening would fill in sparse rows, so those stay as they
//! are, and each product passes through the whitening matrix.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::error::Result;
use crate::linalg::dense::qr::triangle_of_blocks;
use crate::linalg::dense::{Cholesky, apply, gram, multiply_into, product};
use crate::linalg::lines::{Lines, RUN_ROWS};
use crate::linalg::sparse::Sparse;
use crate::linalg::vector::dot;
use crate::runtime::parallel_map;
use crate::runtime::simd::*;

/// This share of the unweighted Gram matrix is added to a weighted one, so that a direction that no
/// weighted row sees keeps its value, rather than fail.
const DAMPING: f64 = 1e-9;
/// Steps correct each other, so a factor serves while it keeps a few digits.
const LEAST_INDEPENDENCE: f64 = 1e-12;
const TASK_ENTRIES: usize = 1 << 18;
/// A search sees this many rows, or so many for each coefficient if that is more. Set on R's
/// robustbase and MASS examples, and on simulated clusters of outliers.
const SAMPLE_ROWS: usize = 400;
const SAMPLE_ROWS_PER_RANK: usize = 20;

pub enum Coordinates {
    /// `Z'`, padded.
    Dense(Array2<f64>),
    /// `Z = rows whitening`.
    Sparse { rows: Sparse<'static>, whitening: Arc<Array2<f64>> },
}

pub struct Rows {
    coordinates: Coordinates,
    /// Padded.
    target: Vec<f64>,
    count: usize,
    /// The typical size of what was rounded to give each coordinate, and the target.
    magnitudes: Vec<f64>,
    sample: OnceLock<Box<Rows>>,
}

impl Rows {
    pub fn new(coordinates: Coordinates, mut target: Vec<f64>, magnitudes: Vec<f64>) -> Self {
        let count = target.len();
        target.resize(padded(count), 0.0);
        Self { coordinates, target, count, magnitudes, sample: OnceLock::new() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn rank(&self) -> usize {
        self.magnitudes.len() - 1
    }

    pub fn target(&self) -> &[f64] {
        &self.target[..self.count]
    }

    pub fn row(&self, index: usize) -> Array1<f64> {
        match &self.coordinates {
            Coordinates::Dense(lines) => lines.column(index).to_owned(),
            Coordinates::Sparse { rows, whitening } => {
                let mut row = Array1::zeros(self.rank());
                rows.line(index)
                    .entries()
                    .for_each(|(at, x)| row.scaled_add(x, &whitening.row(at)));
                row
            }
        }
    }

    pub fn subset(&self, chosen: &[usize]) -> Self {
        let coordinates = match &self.coordinates {
            Coordinates::Dense(lines) => {
                let mut part = Array2::zeros((self.rank(), padded(chosen.len())));
                for (mut out, line) in part.outer_iter_mut().zip(lines.outer_iter()) {
                    out.iter_mut().zip(chosen).for_each(|(out, &row)| *out = line[row]);
                }
                Coordinates::Dense(part)
            }
            Coordinates::Sparse { rows, whitening } => {
                Coordinates::Sparse { rows: rows.select(chosen), whitening: Arc::clone(whitening) }
            }
        };
        let target = chosen.iter().map(|&row| self.target[row]).collect();
        Self::new(coordinates, target, self.magnitudes.clone())
    }

    /// Rows evenly spaced in the order of their targets, so that the order they came in does not matter.
    pub fn sample(&self) -> Result<&Self> {
        if let Some(sample) = self.sample.get() {
            return Ok(sample);
        }
        let mut order: Vec<_> = self.target().iter().copied().zip(self.sizes()?).zip(0..).collect();
        order.sort_unstable_by(|(a, _), (b, _)| {
            a.0.total_cmp(&b.0).then_with(|| a.1.total_cmp(&b.1))
        });
        let count = order.len().min(SAMPLE_ROWS.max(SAMPLE_ROWS_PER_RANK * self.rank()));
        let chosen =
            Vec::from_iter((0..count).map(|at| order[(2 * at + 1) * order.len() / (2 * count)].1));
        Ok(self.sample.get_or_init(|| Box::new(self.subset(&chosen))))
    }

    /// A weight for each row, padded.
    pub fn weights<T: Into<f64>>(&self, weight: impl Fn(usize) -> T) -> Vec<f64> {
        let mut weights = vec![0.0; self.target.len()];
        weights[..self.count]
            .iter_mut()
            .enumerate()
            .for_each(|(row, out)| *out = weight(row).into());
        weights
    }

    /// The rounding error of a residual.
    pub fn rounding(&self, coefficients: &Array1<f64>) -> f64 {
        let terms = coefficients.iter().chain(&[1.0]).zip(&self.magnitudes);
        4.0 * f64::EPSILON * terms.map(|(b, size)| b.abs() * size).sum::<f64>()
    }

    /// `Z coefficients`.
    pub fn times<S: Simd>(&self, simd: S, coefficients: &Array1<f64>) -> Vec<f64> {
        let mut out = vec![0.0; self.target.len()];
        self.combine(simd, 0.0, coefficients, &mut out);
        out
    }

    /// Writes `share y + Z coefficients`.
    pub fn combine<S: Simd>(
        &self,
        simd: S,
        share: f64,
        coefficients: &Array1<f64>,
        out: &mut [f64],
    ) {
        let (stored, height) = (self.for_storage(coefficients), self.task_rows());
        if out.len() <= height {
            return self.combine_from(simd, share, &stored, 0, out);
        }
        // Only cancellation fails here, and the caller meets that again at its next checkpoint.
        drop(parallel_map(out.chunks_mut(height).enumerate(), |(task, out)| {
            self.combine_from(simd, share, &stored, task * height, out);
            Ok(())
        }));
    }

    /// `Z'W (y - Z coefficients)`.
    pub fn moments<S: Simd>(
        &self,
        simd: S,
        coefficients: &Array1<f64>,
        weights: &[f64],
    ) -> Result<Array1<f64>> {
        let (stored, height) = (self.for_storage(&-coefficients), self.task_rows());
        let parts = parallel_map(weights.chunks(height).enumerate(), |(task, weights)| {
            Ok(Array1::from(self.moments_from(simd, &stored, task * height, weights)))
        })?;
        Ok(self.whitened(parts.into_iter().reduce(|total, part| total + part).unwrap_or_default()))
    }

    /// `Z' values`.
    #[simd]
    pub fn correlate<S: Simd>(&self, simd: S, values: &[f64]) -> Array1<f64> {
        let mut sums = self.for_storage(&Array1::zeros(self.rank()));
        self.correlate_from(simd, 0, values, &mut sums);
        self.whitened(sums.into())
    }

    /// `Z'W Z`, for weights of either sign.
    pub fn gram(&self, weights: &[f64]) -> Result<Array2<f64>> {
        match &self.coordinates {
            Coordinates::Dense(lines) => Lines::new(lines.view()).gram(weights),
            Coordinates::Sparse { rows, whitening } => {
                let mut sums = Array2::zeros((whitening.nrows(), whitening.nrows()));
                for (line, weight) in rows.lines().zip(weights).filter(|row| *row.1 != 0.0) {
                    for (at, value) in line.entries() {
                        let out = sums.row_mut(at).into_slice().expect("it is row-major");
                        line.add_to(out, weight * value);
                    }
                }
                product(whitening.t(), product(sums.view(), whitening.view())?.view())
            }
        }
    }

    /// The upper `T` with `T'T = Z'W Z`, damped; `None` unless that is safely positive definite.
    pub fn cholesky(&self, weights: &[f64]) -> Result<Option<Array2<f64>>> {
        let mut gram = self.gram(weights)?;
        gram.diag_mut().mapv_inplace(|pivot| pivot + DAMPING * self.count as f64);
        let factor = Cholesky::new(gram).filter(|it| it.independence() > LEAST_INDEPENDENCE);
        Ok(factor.map(Cholesky::into_upper))
    }

    /// The same for weights that are not negative. A wild row among them calls for QR.
    pub fn triangle(&self, weights: &[f64]) -> Result<Array2<f64>> {
        let block = |run: Range<usize>| {
            let mut block = Array2::zeros((run.len(), self.rank()));
            for (row, mut out) in run.zip(block.outer_iter_mut()) {
                match row.checked_sub(self.count) {
                    None => out.scaled_add(weights[row].sqrt(), &self.row(row)),
                    Some(coordinate) => out[coordinate] = (DAMPING * self.count as f64).sqrt(),
                }
            }
            block.into()
        };
        let shape = (self.count + self.rank(), self.rank());
        self.cholesky(weights)?.map_or_else(|| triangle_of_blocks(shape, block), Ok)
    }

    /// The squared length of each row of `Z`.
    pub fn sizes(&self) -> Result<Vec<f64>> {
        let Coordinates::Dense(lines) = &self.coordinates else {
            return self.squared_lengths(Array2::eye(self.rank()).view());
        };
        Ok(column_squares(lines.slice(s![.., ..self.count])))
    }

    /// The squared length of each row of `Z matrix`.
    pub fn squared_lengths(&self, matrix: ArrayView2<f64>) -> Result<Vec<f64>> {
        let lines = match &self.coordinates {
            Coordinates::Dense(lines) => lines.slice(s![.., ..self.count]),
            Coordinates::Sparse { rows, whitening } => {
                let form = gram(product(whitening.view(), matrix)?.t())?;
                let line = |at| form.row(at).to_slice().expect("it is row-major");
                let lengths = rows
                    .lines()
                    .map(|row| row.entries().map(|(at, x)| x * row.dot(line(at))).sum());
                return Ok(lengths.collect());
            }
        };
        let parts = parallel_map(lines.axis_chunks_iter(Axis(1), self.task_rows()), |part| {
            let mut images = Array2::zeros((self.rank(), RUN_ROWS.min(part.ncols())));
            let mut lengths = Vec::with_capacity(part.ncols());
            for run in part.axis_chunks_iter(Axis(1), RUN_ROWS) {
                let mut images = images.slice_mut(s![.., ..run.ncols()]);
                multiply_into(images.view_mut().reversed_axes(), run.t(), matrix);
                lengths.extend(column_squares(images.view()));
            }
            Ok(lengths)
        })?;
        Ok(parts.concat())
    }

    fn task_rows(&self) -> usize {
        match self.coordinates {
            Coordinates::Dense(_) => (TASK_ENTRIES / self.rank()).max(1).next_multiple_of(RUN_ROWS),
            Coordinates::Sparse { .. } => TASK_ENTRIES / 8,
        }
    }

    /// From sums over the columns as they are stored.
    fn whitened(&self, sums: Array1<f64>) -> Array1<f64> {
        match &self.coordinates {
            Coordinates::Dense(_) => sums,
            Coordinates::Sparse { whitening, .. } => apply(whitening.t(), sums.view()),
        }
    }

    /// The coefficients of the columns as they are stored.
    fn for_storage(&self, coefficients: &Array1<f64>) -> Vec<f64> {
        match &self.coordinates {
            Coordinates::Dense(_) => coefficients.to_vec(),
            Coordinates::Sparse { whitening, .. } => {
                apply(whitening.view(), coefficients.view()).to_vec()
            }
        }
    }

    #[simd]
    fn combine_from<S: Simd>(
        &self,
        simd: S,
        share: f64,
        stored: &[f64],
        first: usize,
        out: &mut [f64],
    ) {
        out.iter_mut().zip(&self.target[first..]).for_each(|(out, target)| *out = share * target);
        match &self.coordinates {
            Coordinates::Dense(lines) => {
                Lines::new(lines.view()).add_combination(simd, stored, first, out)
            }
            Coordinates::Sparse { rows, .. } => {
                out.iter_mut()
                    .zip(first..self.count)
                    .for_each(|(out, row)| *out += rows.line(row).dot(stored));
            }
        }
    }

    #[simd]
    fn moments_from<S: Simd>(
        &self,
        simd: S,
        stored: &[f64],
        first: usize,
        weights: &[f64],
    ) -> Vec<f64> {
        let (mut moments, mut scratch) = (vec![0.0; stored.len()], [0.0; RUN_ROWS]);
        for (start, weights) in (first..).step_by(RUN_ROWS).zip(weights.chunks(RUN_ROWS)) {
            let weighted = &mut scratch[..weights.len()];
            self.combine_from(simd, 1.0, stored, start, weighted);
            weighted.iter_mut().zip(weights).for_each(|(residual, weight)| *residual *= weight);
            self.correlate_from(simd, start, weighted, &mut moments);
        }
        moments
    }

    #[inline(always)]
    fn correlate_from<S: Simd>(&self, simd: S, first: usize, values: &[f64], sums: &mut [f64]) {
        match &self.coordinates {
            Coordinates::Dense(lines) => {
                let lines = Lines::new(lines.view());
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum += dot(simd, values, lines.line(index, first..first + values.len()));
                }
            }
            Coordinates::Sparse { rows, .. } => {
                (first..self.count)
                    .zip(values)
                    .for_each(|(row, &value)| rows.line(row).add_to(sums, value));
            }
        }
    }
}

fn column_squares(lines: ArrayView2<f64>) -> Vec<f64> {
    let mut sums = vec![0.0; lines.ncols()];
    vectorized!(_ => for line in lines.outer_iter() {
        let line = line.to_slice().expect("lines are contiguous");
        sums.iter_mut().zip(line).for_each(|(sum, value)| *sum += value * value);
    });
    sums
}
