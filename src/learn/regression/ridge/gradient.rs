//! The gradient of the squared error, from the raw observations and in doubled precision.
//!
//! Near the optimum it is a small difference of large sums. Each sum is therefore carried with its
//! own rounding error (Ogita, Rump and Oishi's compensated dot product).

use std::ops::Range;

use ndarray::{Array1, ArrayView1, ArrayView2};

use super::design::Design;
use crate::error::Result;
use crate::linalg::centered::Table;
use crate::runtime::parallel_map;
use crate::runtime::simd::*;

/// Entries in one task of a pass over the rows.
const TASK_ENTRIES: usize = 1 << 18;

/// The samples and one target, as they were given.
pub type Raw<'a, 'b, 'c> = (&'a Table<'b>, ArrayView1<'c, f64>);

/// Sums over the residuals `e = y - intercept - X coefficients`, in working units.
pub struct Gradient {
    /// `(X - means)' W e`.
    pub features: Array1<f64>,
    /// `1' W e`.
    pub intercept: f64,
    /// `e' W e`.
    pub squares: f64,
}

/// Eight numbers, each the sum of a `high` part and a far smaller `low` one.
#[derive(Clone, Copy)]
struct Doubled<S: Simd> {
    high: f64x8<S>,
    low: f64x8<S>,
}

impl<S: Simd> Doubled<S> {
    #[inline(always)]
    fn new(high: f64x8<S>) -> Self {
        Self { high, low: f64x8::splat(high.simd, 0.0) }
    }

    /// Knuth's error-free sum.
    #[inline(always)]
    fn add(&mut self, term: f64x8<S>) {
        let sum = self.high + term;
        let added = sum - self.high;
        self.low += (self.high - (sum - added)) + (term - added);
        self.high = sum;
    }

    #[inline(always)]
    fn add_product(&mut self, left: f64x8<S>, right: f64x8<S>) {
        let product = left * right;
        self.add(product);
        self.low += left.mul_sub_precise(right, product);
    }

    #[inline(always)]
    fn add_multiple(&mut self, factor: f64x8<S>, term: Self) {
        self.add_product(factor, term.high);
        self.low = factor.mul_add(term.low, self.low);
    }

    /// The same numbers, with as much as possible in the high part.
    #[inline(always)]
    fn normalized(self) -> Self {
        let mut sum = Self::new(self.high);
        sum.add(self.low);
        sum
    }

    #[inline(always)]
    fn merge(&mut self, other: Self) {
        self.add(other.high);
        self.low += other.low;
    }

    /// The sum of all eight, rounded once.
    #[inline(always)]
    fn total(mut self) -> f64 {
        let Self { high, low } = self;
        self.merge(Self { high: high.reverse(), low: low.reverse() });
        let Self { high, low } = self;
        self.merge(Self {
            high: high.rotate_elements_left::<2>(),
            low: low.rotate_elements_left::<2>(),
        });
        let Self { high, low } = self;
        self.merge(Self {
            high: high.rotate_elements_left::<1>(),
            low: low.rotate_elements_left::<1>(),
        });
        self.high[0] + self.low[0]
    }
}

impl Gradient {
    pub fn at(
        design: &Design,
        raw: Raw,
        coefficients: ArrayView1<f64>,
        intercept: f64,
    ) -> Result<Self> {
        let coefficients = coefficients.to_vec();
        vectorized!(simd => Self::summed(simd, design, raw, &coefficients, intercept))
    }

    #[simd]
    fn summed<S: Simd>(
        simd: S,
        design: &Design,
        raw: Raw,
        coefficients: &[f64],
        intercept: f64,
    ) -> Result<Self> {
        let (rows, features) = design.dim();
        let height = padded(TASK_ENTRIES / features).max(32 * LANES);
        let mut parts = parallel_map((0..rows).step_by(height), |top| {
            let rows = top..rows.min(top + height);
            let tile = raw.0.tile(rows.clone(), 0..features);
            Ok(sums_over(simd, design, (tile.view(), raw.1), rows, coefficients, intercept))
        })?;
        let (mut sums, mut squares) = parts.pop().unwrap_or_default();
        for (part, part_squares) in parts {
            squares += part_squares;
            for (sum, part) in sums.iter_mut().zip(part) {
                sum.merge(part);
            }
        }
        let ones = sums[coefficients.len()];
        let mut features = Array1::zeros(coefficients.len());
        for ((feature, sum), mean) in features.iter_mut().zip(&mut sums).zip(&design.means) {
            sum.add_multiple(f64x8::splat(simd, -mean), ones);
            *feature = sum.total();
        }
        Ok(Self { features, intercept: ones.total(), squares })
    }
}

/// `[X 1]' W e` and `e' W e` over these rows, with a row in each lane.
#[simd]
fn sums_over<S: Simd>(
    simd: S,
    design: &Design,
    (tile, target): (ArrayView2<f64>, ArrayView1<f64>),
    rows: Range<usize>,
    coefficients: &[f64],
    intercept: f64,
) -> (Vec<Doubled<S>>, f64) {
    let (features, zero) = (coefficients.len(), f64x8::splat(simd, 0.0));
    let factors = design.units.recip().to_vec();
    let (mut sums, mut squares) = (vec![Doubled::new(zero); features + 1], zero);
    let mut columns = vec![zero; features];
    let blank = vec![0.0; features];
    for first in rows.clone().step_by(LANES) {
        let (mut lanes, mut targets, mut weights) = ([&blank[..]; LANES], zero, zero);
        for (lane, row) in (first..rows.end).take(LANES).enumerate() {
            weights[lane] = design.centering.weight(row);
            if weights[lane] > 0.0 {
                lanes[lane] = tile.row(row - rows.start).to_slice().expect("rows are contiguous");
                targets[lane] = target[row];
            }
        }
        let mut residual = Doubled::new(targets);
        residual.add(f64x8::splat(simd, -intercept));
        for (index, column) in columns.iter_mut().enumerate() {
            let values = std::array::from_fn(|lane| lanes[lane][index]);
            *column = f64x8::load_array(simd, values) * factors[index];
            residual.add_product(*column, f64x8::splat(simd, -coefficients[index]));
        }
        let (residual, mut weighted) = (residual.normalized(), Doubled::new(zero));
        weighted.add_multiple(weights, residual);
        squares += weighted.high * residual.high;
        for (sum, &column) in sums.iter_mut().zip(&columns) {
            sum.add_multiple(column, weighted);
        }
        sums[features].merge(weighted);
    }
    (sums, squares.reduce_sum())
}
