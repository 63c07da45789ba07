//! The grid on which the features lie, and the way to and from its frequencies.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut1, Axis};

use crate::error::{Error, Result};
use crate::linalg::centered::{CenteredDense, Summary};
use crate::linalg::dct::{Dct, Direction};
use crate::linalg::operator::require_gram_order;
use crate::runtime::parallel_map;

/// Entries transformed at once, which stay in cache, and such blocks per task.
const BLOCK_ENTRIES: usize = 1 << 13;
const BLOCKS_PER_TASK: usize = 8;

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

    /// A summary of row-major samples, and the DCT of each less their mean, as `finish` leaves it.
    pub fn analyze(
        &self,
        samples: ArrayView2<f64>,
        finish: impl Fn(usize, ArrayViewMut1<f64>) + Sync,
    ) -> Result<(Summary, Array2<f64>)> {
        let centered = CenteredDense::new(samples)?;
        let coefficients = self.by_blocks(samples.nrows(), |rows| {
            let block = centered.tile(rows.clone(), 0..samples.ncols());
            let mut block = self.dct.apply(block, Direction::Forward);
            rows.zip(block.outer_iter_mut()).for_each(|(index, row)| finish(index, row));
            block
        })?;
        Ok((centered.summary, coefficients))
    }

    /// The inverse DCT of each row of `coefficients`, as `prepare` leaves it.
    pub fn synthesize(
        &self,
        coefficients: ArrayView2<f64>,
        prepare: impl Fn(ArrayViewMut1<f64>) + Sync,
    ) -> Result<Array2<f64>> {
        self.by_blocks(coefficients.nrows(), |rows| {
            let mut block = Array2::zeros((rows.len(), coefficients.ncols()));
            block.assign(&coefficients.slice_axis(Axis(0), rows.into()));
            block.outer_iter_mut().for_each(&prepare);
            self.dct.apply(block, Direction::Inverse)
        })
    }

    fn by_blocks(
        &self,
        rows: usize,
        block: impl Fn(std::ops::Range<usize>) -> Array2<f64> + Sync,
    ) -> Result<Array2<f64>> {
        let height = BLOCK_ENTRIES.div_ceil(self.laplacian.len());
        let share = height * BLOCKS_PER_TASK;
        let mut out = Array2::zeros((rows, self.laplacian.len()));
        parallel_map(out.axis_chunks_iter_mut(Axis(0), share).enumerate(), |(task, mut out)| {
            let blocks = out.axis_chunks_iter_mut(Axis(0), height);
            for (top, mut out) in (task * share..).step_by(height).zip(blocks) {
                out.assign(&block(top..rows.min(top + height)));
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
