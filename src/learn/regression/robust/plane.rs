//! Linear regression as a model of the reweighting loop.
//!
//! A refit is the step `b += (Z'W Z)^-1 Z'W r`. Its fixed point does not depend on the matrix that
//! is inverted, which has two uses. One factor serves until the weights have changed noticeably.
//! And a trace of damping lets a direction that no weighted row sees keep its value, rather than fail.

use std::ops::Range;
use std::sync::Arc;

use nalgebra::{DMatrix, DVector};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use crate::error::Result;
use crate::linalg::dense::apply;
use crate::linalg::least_squares::{inverse_triangle, triangle};
use crate::linalg::vector::dot;
use crate::runtime::parallel_map;
use crate::runtime::simd::*;
use crate::solve::consensus::Elemental;
use crate::solve::irls::Model;

/// As a row of this length along each coordinate, where a typical row has length one.
const DAMPING: f64 = 1e-4;
/// A factor is kept while no weight has moved by more than this share of itself, plus
/// the slack times its root: a weight near Tukey's cutoff changes by large shares, to no effect.
const STALE_SHARE: f64 = 0.15;
const STALE_SLACK: f64 = 0.05;
/// Rows that stay in cache while each of their columns is read.
const RUN_ROWS: usize = 512;
const GROUP_VECTORS: usize = 4;
const TASK_ENTRIES: usize = 1 << 18;

/// The rows in whitened coordinates.
pub struct Columns {
    /// A padded line for each coordinate, and one for the target.
    values: Array2<f64>,
    rows: usize,
    /// The typical size of what was rounded to give each line.
    magnitudes: Vec<f64>,
}

#[derive(Clone)]
pub struct Plane {
    pub coefficients: Array1<f64>,
    resolution: f64,
    factor: Option<Arc<Factor>>,
}

struct Factor {
    weights: Vec<f64>,
    inverse_root: Array2<f64>,
}

impl Columns {
    pub fn new(values: Array2<f64>, rows: usize, magnitudes: Vec<f64>) -> Self {
        Self { values, rows, magnitudes }
    }

    pub fn rank(&self) -> usize {
        self.values.nrows() - 1
    }

    pub fn target(&self) -> &[f64] {
        self.line(self.rank(), 0..self.rows)
    }

    /// `Z'`.
    pub fn coordinates(&self) -> ArrayView2<'_, f64> {
        self.values.slice(s![..-1, ..self.rows])
    }

    /// `F`, with `F F' = (Z'W Z)^-1`.
    pub fn inverse_root(&self, weights: &[f64]) -> Result<Array2<f64>> {
        let rank = self.rank();
        let block = |rows: Range<usize>| {
            let observed = rows.start.min(self.rows)..rows.end.min(self.rows);
            let mut block = Array2::zeros((rank, rows.len()));
            let lines = block.as_slice_mut().expect("a new array is row-major");
            vectorized!(_ => {
                let roots: Vec<f64> = weights[observed.clone()].iter().map(|w| w.sqrt()).collect();
                for (index, out) in lines.chunks_exact_mut(rows.len()).enumerate() {
                    let values = self.line(index, observed.clone());
                    for ((out, value), root) in out.iter_mut().zip(values).zip(&roots) {
                        *out = value * root;
                    }
                    if rows.contains(&(self.rows + index)) {
                        out[self.rows + index - rows.start] = DAMPING;
                    }
                }
            });
            block.reversed_axes().into()
        };
        Ok(inverse_triangle(triangle((self.rows + rank, rank), block)?.view()))
    }

    #[inline(always)]
    fn entries(&self) -> &[f64] {
        self.values.as_slice().expect("lines are contiguous")
    }

    #[inline(always)]
    fn line(&self, index: usize, rows: Range<usize>) -> &[f64] {
        &self.entries()[index * self.values.ncols()..][rows]
    }

    fn task_rows(&self) -> usize {
        (TASK_ENTRIES / self.values.nrows()).max(1).next_multiple_of(RUN_ROWS)
    }
}

impl Plane {
    pub fn new(data: &Columns, coefficients: Array1<f64>) -> Self {
        let terms = coefficients.iter().chain(&[1.0]).zip(&data.magnitudes);
        let resolution = 4.0 * f64::EPSILON * terms.map(|(b, size)| b.abs() * size).sum::<f64>();
        Self { coefficients, resolution, factor: None }
    }

    /// The plane at the typical target.
    pub fn level(data: &Columns) -> Self {
        Self::new(data, Array1::zeros(data.rank()))
    }

    /// The residual of every row, padded with infinity.
    pub fn all_residuals<S: Simd>(&self, simd: S, data: &Columns) -> Vec<f64> {
        let mut residuals = vec![0.0; padded(data.rows)];
        self.residuals(simd, data, &mut residuals);
        residuals[data.rows..].fill(f64::INFINITY);
        residuals
    }

    /// The residuals of as many rows from `first` on as `out` holds, in whole vectors.
    #[simd]
    fn residuals_from<S: Simd>(&self, simd: S, data: &Columns, first: usize, out: &mut [f64]) {
        let (groups, rest) = blocks_mut(out).as_chunks_mut::<GROUP_VECTORS>();
        for (index, group) in groups.iter_mut().enumerate() {
            *group = self.residual_group(simd, data, first + index * GROUP_VECTORS * LANES);
        }
        let first = first + groups.len() * GROUP_VECTORS * LANES;
        for (index, block) in rest.iter_mut().enumerate() {
            [*block] = self.residual_group(simd, data, first + index * LANES);
        }
    }

    /// The residuals of a few vectors of rows, which stay in registers while the columns pass.
    #[inline(always)]
    fn residual_group<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        data: &Columns,
        first: usize,
    ) -> [[f64; LANES]; VECTORS] {
        let (values, stride) = (data.entries(), data.values.ncols());
        let line = |index: usize| blocks(&values[index * stride + first..][..VECTORS * LANES]);
        let mut sums = [f64x8::splat(simd, 0.0); VECTORS];
        for (sum, block) in sums.iter_mut().zip(line(data.rank())) {
            *sum = f64x8::load_array_ref(simd, block);
        }
        let coefficients = self.coefficients.as_slice().expect("coefficients are contiguous");
        for (index, coefficient) in coefficients.iter().enumerate() {
            for (sum, block) in sums.iter_mut().zip(line(index)) {
                *sum = f64x8::load_array_ref(simd, block).mul_add(-coefficient, *sum);
            }
        }
        sums.map(|sum| *sum)
    }

    /// `Z'W r` over as many rows from `first` on as there are `weights`.
    #[simd]
    fn moments<S: Simd>(
        &self,
        simd: S,
        data: &Columns,
        first: usize,
        weights: &[f64],
    ) -> Array1<f64> {
        let (mut moments, mut scratch) = (Array1::zeros(data.rank()), [0.0; RUN_ROWS]);
        for (run, weights) in weights.chunks(RUN_ROWS).enumerate() {
            let (start, weighted) = (first + run * RUN_ROWS, &mut scratch[..weights.len()]);
            self.residuals_from(simd, data, start, weighted);
            for (residual, weight) in weighted.iter_mut().zip(weights) {
                *residual *= weight;
            }
            for (index, moment) in moments.iter_mut().enumerate() {
                *moment += dot(simd, weighted, data.line(index, start..start + weights.len()));
            }
        }
        moments
    }
}

impl Factor {
    #[simd]
    fn serves<S: Simd>(&self, _: S, weights: &[f64]) -> bool {
        let is_near = |(old, new): (&f64, &f64)| {
            (new - old).abs() <= STALE_SHARE * old + STALE_SLACK * old.sqrt()
        };
        self.weights.len() == weights.len()
            && self.weights.iter().zip(weights).fold(true, |all, pair| all & is_near(pair))
    }
}

impl Model for Plane {
    type Data = Columns;

    fn rows(data: &Columns) -> usize {
        data.rows
    }

    fn minimal_rows(data: &Columns) -> usize {
        data.rank()
    }

    fn residuals<S: Simd>(&self, simd: S, data: &Columns, out: &mut [f64]) {
        let height = data.task_rows();
        if out.len() <= height {
            return self.residuals_from(simd, data, 0, out);
        }
        // Only cancellation fails here, and the loop meets that again at its next checkpoint.
        drop(parallel_map(out.chunks_mut(height).enumerate(), |(task, out)| {
            self.residuals_from(simd, data, task * height, out);
            Ok(())
        }));
    }

    fn refit<S: Simd>(&self, simd: S, data: &Columns, weights: &[f64]) -> Option<Self> {
        let factor = match &self.factor {
            Some(factor) if factor.serves(simd, weights) => Arc::clone(factor),
            _ => {
                let inverse_root = data.inverse_root(weights).ok()?;
                Arc::new(Factor { weights: weights.to_vec(), inverse_root })
            }
        };
        let height = data.task_rows();
        let parts = parallel_map(weights.chunks(height).enumerate(), |(task, weights)| {
            Ok(self.moments(simd, data, task * height, weights))
        });
        let moments = parts.ok()?.into_iter().reduce(|total, part| total + part)?;
        let root = factor.inverse_root.view();
        let step = apply(root, apply(root.t(), moments.view()).view());
        let next = Self::new(data, step + &self.coefficients);
        next.resolution.is_finite().then_some(Self { factor: Some(factor), ..next })
    }

    fn movement(&self, next: &Self) -> f64 {
        (&next.coefficients - &self.coefficients).pow2().sum().sqrt()
    }

    fn resolution(&self) -> f64 {
        self.resolution
    }
}

impl Elemental for Plane {
    fn through(data: &Columns, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        /// A pivot this small is rounding: the rows leave some direction open.
        const SINGULAR: f64 = 1e-9;
        let rank = data.rank();
        let matrix = DMatrix::from_fn(rank, rank, |at, index| data.values[[index, rows[at]]]);
        let mut solution = DVector::from_fn(rank, |at, _| data.values[[rank, rows[at]]]);
        let factors = matrix.lu();
        let is_regular =
            factors.lu_internal().diagonal().iter().all(|pivot| pivot.abs() > SINGULAR);
        let plane = (is_regular && factors.solve_mut(&mut solution))
            .then(|| Self::new(data, ArrayView1::from(solution.as_slice()).to_owned()))?;
        plane.resolution.is_finite().then_some(plane)
    }

    fn subset(data: &Columns, rows: &[usize]) -> Columns {
        let mut values = Array2::zeros((data.values.nrows(), padded(rows.len())));
        for (mut out, line) in values.outer_iter_mut().zip(data.values.axis_iter(Axis(0))) {
            out.slice_mut(s![..rows.len()])
                .iter_mut()
                .zip(rows)
                .for_each(|(out, &row)| *out = line[row]);
        }
        Columns::new(values, rows.len(), data.magnitudes.clone())
    }
}
