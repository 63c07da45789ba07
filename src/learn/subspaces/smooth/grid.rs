//! The grid on which the features lie, and the way to and from its frequencies.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::error::{Error, Result};
use crate::linalg::dct::{Dct, Direction};
use crate::linalg::operator::require_gram_order;
use crate::runtime::parallel_map;
use crate::runtime::simd::vectorized;

/// Entries transformed at once, which stay in cache, and such blocks per task.
const BLOCK_ENTRIES: usize = 1 << 13;
const BLOCKS_PER_TASK: usize = 8;

const ROW_MAJOR: &str = "signals are row-major";

pub struct Grid {
    shape: Vec<usize>,
    dct: Dct,
    /// The magnitude of the Laplacian's eigenvalue at each frequency. Only the first is zero.
    pub laplacian: Array1<f64>,
}

impl Grid {
    /// A row-major grid for samples of the shape `(rows, features)`.
    pub fn new(shape: Vec<usize>, (rows, features): (usize, usize)) -> Result<Self> {
        require_gram_order((rows, features))?;
        let points = shape.iter().fold(1usize, |points, &length| points.saturating_mul(length));
        if points != features || features == 0 {
            let problem = format!("{shape:?} has {points} points, but X has {features} features");
            return Err(Error::invalid("grid_shape", problem));
        }
        let dct = Dct::new(&shape);
        Ok(Self { shape, laplacian: dct.laplacian(), dct })
    }

    /// The DCT of so many `rows`, times `scale`. `signals` supplies any run of them, row-major.
    pub fn analyze(
        &self,
        rows: usize,
        signals: impl Fn(Range<usize>) -> Array2<f64> + Sync,
        scale: &Array1<f64>,
    ) -> Result<Array2<f64>> {
        self.by_blocks(rows, scale, |rows| self.dct.apply(signals(rows), Direction::Forward))
    }

    /// The inverse DCT of each row of `coefficients` times `scale`.
    pub fn synthesize(
        &self,
        coefficients: ArrayView2<f64>,
        scale: &Array1<f64>,
    ) -> Result<Array2<f64>> {
        self.by_blocks(coefficients.nrows(), &Array1::ones(scale.len()), |rows| {
            let mut block = Array2::zeros((rows.len(), coefficients.ncols()));
            block.assign(&coefficients.slice_axis(Axis(0), rows.into()));
            self.dct.apply(block * scale, Direction::Inverse)
        })
    }

    /// Stacks blocks of rows, with their columns times `scale`.
    fn by_blocks(
        &self,
        rows: usize,
        scale: &Array1<f64>,
        block: impl Fn(Range<usize>) -> Array2<f64> + Sync,
    ) -> Result<Array2<f64>> {
        let (scale, points) = (scale.as_slice().expect(ROW_MAJOR), scale.len());
        let height = BLOCK_ENTRIES.div_ceil(points);
        let share = height * BLOCKS_PER_TASK;
        let mut out = Array2::zeros((rows, points));
        let tasks = out.as_slice_mut().expect(ROW_MAJOR).chunks_mut(share * points);
        parallel_map(tasks.enumerate(), |(task, out)| {
            for (top, out) in (task * share..).step_by(height).zip(out.chunks_mut(height * points))
            {
                let block = block(top..rows.min(top + height));
                let block = block.as_slice().expect(ROW_MAJOR).chunks_exact(points);
                vectorized!(_ => for (out, row) in out.chunks_exact_mut(points).zip(block) {
                    for ((out, value), scale) in out.iter_mut().zip(row).zip(scale) {
                        *out = value * scale;
                    }
                });
            }
            Ok(())
        })?;
        Ok(out)
    }

    /// Whether the samples are far smoother on the grid with its axes reversed, as they are when
    /// width and height were confused.
    pub fn seems_transposed(&self, samples: ArrayView2<f64>) -> bool {
        const SAMPLES_TRIED: usize = 12;
        const FAR_SMOOTHER: f64 = 0.6;
        let reversed: Vec<_> = self.shape.iter().rev().copied().collect();
        let total = |shape: &[usize]| -> f64 {
            let rows = samples.outer_iter().step_by(samples.nrows().div_ceil(SAMPLES_TRIED).max(1));
            rows.filter_map(|row| row.to_slice()).map(|row| roughness(row, shape)).sum()
        };
        reversed != self.shape && total(&reversed) < FAR_SMOOTHER * total(&self.shape)
    }
}

/// The sum, over the axes, of the mean squared difference between neighbours.
fn roughness(signal: &[f64], shape: &[usize]) -> f64 {
    let (mut total, mut slab) = (0.0, signal.len());
    for &length in shape.iter().filter(|&&length| length > 1) {
        let stride = slab / length;
        let steps = signal.chunks(slab).flat_map(|slab| slab.iter().zip(&slab[stride..]));
        let pairs = signal.len() / length * (length - 1);
        total += steps.map(|(here, next)| (next - here).powi(2)).sum::<f64>() / pairs as f64;
        slab = stride;
    }
    total
}
