//! Local non-negative matrix factorisation (Li et al., 2001): `X ~ H W`.
//!
//! `H` holds a row of codes per sample and `W` a part per row. With `*` and `/` elementwise,
//!
//! ```text
//! H <- sqrt(H * ((X / HW) W'))        W <- W * (H' (X / HW)), then each row divided by its sum
//! ```
//!
//! Without the root, and with `H` taking up the scale, this is Lee and Seung's rule for the
//! Kullback-Leibler divergence. Both halves are one kernel, applied to `X` and to `X'`.

pub mod features;
mod kernel;

use ndarray::{Array2, ArrayView2};

pub use kernel::Real;

use self::kernel::{Tiled, multiply_by_ratios};
use crate::error::{Error, Result};
use crate::runtime::simd::*;

/// A factorisation in progress, in the precision `T`.
pub struct Factorization<T> {
    samples: Tiled<T>,
    transposed: Tiled<T>,
    /// `H` for samples whose largest entry is one, and `W'`, each with room for its successor.
    codes: [Tiled<T>; 2],
    parts: [Tiled<T>; 2],
    local: bool,
}

/// The part of a [`Factorization`] that does not depend on its precision.
pub trait Iterate: Send + Sync {
    /// Updates both factors, and returns the most that any part moved, as a share of its sum.
    fn iterate(&mut self) -> Result<f64>;

    /// `W`.
    fn parts(&self) -> Array2<f64>;

    /// Iterates up to `count` times. If then no part moves by `tolerance`, says after how many.
    fn advance(&mut self, count: usize, tolerance: f64) -> Result<Option<usize>> {
        for iteration in 1..=count {
            if self.iterate()? < tolerance {
                return Ok(Some(iteration));
            }
        }
        Ok(None)
    }
}

impl<T: Real> Factorization<T> {
    /// Starts from positive `codes` and `parts`.
    pub fn new(
        samples: ArrayView2<T>,
        codes: ArrayView2<f64>,
        parts: ArrayView2<f64>,
        local: bool,
    ) -> Result<Self> {
        if (codes.nrows(), parts.ncols()) != samples.dim()
            || codes.ncols() != parts.nrows()
            || parts.is_empty()
        {
            return Err(Error::invalid("the starting factors", "must multiply to the shape of X"));
        }
        let largest = largest_entry(samples)?;
        let entry = |index| match samples[index].into() / largest {
            // Products with smaller numbers would be subnormal, and slow.
            share if share < kernel::FLOOR => 0.0,
            share => share,
        };
        let sums = parts.sum_axis(ndarray::Axis(1));
        let codes = || Tiled::factor(codes.dim(), |(row, part)| codes[[row, part]] * sums[part]);
        let parts =
            || Tiled::factor(parts.t().dim(), |(row, part)| parts[[part, row]] / sums[part]);
        Ok(Self {
            samples: Tiled::data(samples.dim(), entry),
            transposed: Tiled::data(samples.t().dim(), |(column, row)| entry((row, column))),
            codes: [codes(), codes()],
            parts: [parts(), parts()],
            local,
        })
    }
}

impl<T: Real> Iterate for Factorization<T> {
    fn iterate(&mut self) -> Result<f64> {
        let ([old_codes, codes], [old_parts, parts]) = (&mut self.codes, &mut self.parts);
        multiply_by_ratios(&self.samples, old_codes, old_parts, self.local, codes)?;
        multiply_by_ratios(&self.transposed, old_parts, codes, false, parts)?;

        let sums = vectorized!(simd => parts.column_sums(simd));
        let shrink: Vec<_> = sums.iter().map(|sum| sum.recip()).collect();
        let moved = vectorized!(simd => parts.scale_columns(simd, &shrink, old_parts));
        if !self.local {
            let totals = vectorized!(simd => codes.column_sums(simd));
            let growth: Vec<_> = sums.iter().zip(totals).map(|(sum, total)| sum / total).collect();
            vectorized!(simd => codes.scale_columns(simd, &growth, old_codes));
        }
        self.codes.swap(0, 1);
        self.parts.swap(0, 1);
        Ok(moved)
    }

    fn parts(&self) -> Array2<f64> {
        self.parts[0].transposed()
    }
}

fn largest_entry<T: Real>(samples: ArrayView2<T>) -> Result<f64> {
    let mut largest = 0.0;
    for (row, values) in samples.outer_iter().enumerate() {
        for &value in values {
            let value: f64 = value.into();
            if !(0.0..f64::INFINITY).contains(&value) {
                let problem =
                    format!("must be finite and not negative, but row {row} holds {value}");
                return Err(Error::invalid("X", problem));
            }
            largest = value.max(largest);
        }
    }
    if largest > 0.0 { Ok(largest) } else { Err(Error::undetermined("the samples are all zero")) }
}
