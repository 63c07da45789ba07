//! The Gram matrix of many single-precision samples, in that precision where it suffices.
//!
//! Samples are centred and standardised in double precision, and then rounded. An entry of the
//! result is good to about 1e-7 of its columns' lengths, so a solve keeps four digits or more as long
//! as the columns prove independent enough. If they do not, the caller starts over in double precision.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::summary::Centering;
use super::table::Table;
use crate::error::Result;
use crate::linalg::dense::{Cholesky, gram_of_single_blocks};
use crate::runtime::simd::vectorized;

const MIN_INDEPENDENCE: f64 = 1e-3;
/// With fewer multiplications there is no time worth saving.
const MIN_WORK: usize = 1 << 26;
/// One row in so many is tried first, so that dependent columns waste little time.
const ROWS_PER_TRIAL: usize = 8;
const TRIAL_ROWS_PER_COLUMN: usize = 4;

/// `[X extra]' [X extra]`, if single precision repays and proves good enough. `X` is the weighted
/// table less its `mean`, times `scale`; `factors` would give its columns unit length instead.
pub fn gram(
    table: &Table,
    centering: Centering,
    [mean, scale, factors]: [&Array1<f64>; 3],
    extra: ArrayView2<f64>,
) -> Result<Option<Array2<f64>>> {
    let ((rows, columns), Table::Single(values)) = (table.dim(), table) else {
        return Ok(None);
    };
    let (width, head) = (columns + extra.ncols(), rows / ROWS_PER_TRIAL);
    if head < TRIAL_ROWS_PER_COLUMN * width || rows * width * width < MIN_WORK {
        return Ok(None);
    }
    let extra_lengths = extra.map_axis(Axis(0), |column| column.dot(&column).sqrt());
    let (mean, factors) = (mean.to_vec(), factors.to_vec());
    let block = |run: Range<usize>| {
        let mut block = Array2::zeros((run.len(), width));
        let roots = run.clone().map(|row| centering.weight(row).sqrt());
        if values.strides()[1] == 1 {
            narrow(values.slice(s![run.clone(), ..]), roots, (&mean, &factors), &mut block);
        } else {
            let tile = table.tile(run.clone(), 0..columns);
            narrow(tile.view(), roots, (&mean, &factors), &mut block);
        }
        for (at, length) in extra_lengths.iter().enumerate() {
            let mut out = block.column_mut(columns + at);
            out.zip_mut_with(&extra.slice(s![run.clone(), at]), |out, value| {
                *out = (value / length) as f32
            });
        }
        block
    };

    let mut gram = Array2::zeros((width, width));
    for part in [0..head, head..rows] {
        let shifted = |run: Range<usize>| block(part.start + run.start..part.start + run.end);
        gram += &gram_of_single_blocks((part.len(), width), shifted)?;
        let mut varying = gram.clone();
        (0..columns).for_each(|at| varying[[at, at]] += f64::from(factors[at] == 0.0));
        if Cholesky::new(varying).is_none_or(|factor| factor.independence() < MIN_INDEPENDENCE) {
            return Ok(None);
        }
    }
    let length = |(scale, factor): (&f64, f64)| if factor > 0.0 { scale / factor } else { 0.0 };
    let lengths: Array1<f64> = scale.iter().zip(factors).map(length).chain(extra_lengths).collect();
    Ok(Some(gram * &lengths * lengths.view().insert_axis(Axis(1))))
}

/// Writes each row's `(values - mean) factors root` at the start of its row of `block`.
fn narrow<T: Copy + Into<f64>>(
    values: ArrayView2<T>,
    roots: impl Iterator<Item = f64>,
    (mean, factors): (&[f64], &[f64]),
    block: &mut Array2<f32>,
) {
    vectorized!(_ => for ((values, root), out) in values.outer_iter().zip(roots).zip(block.outer_iter_mut()) {
        let (values, out) = values.to_slice().zip(out.into_slice()).expect("rows are contiguous");
        for ((out, &value), (mean, factor)) in out.iter_mut().zip(values).zip(mean.iter().zip(factors)) {
            *out = ((value.into() - mean) * (factor * root)) as f32;
        }
    });
}
