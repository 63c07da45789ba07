//! Smooth functions on a shape, as orthonormal columns of their values at some points.
//!
//! Polynomials come from Arnoldi's process: each degree is the last times every coordinate, less
//! what is already spanned. On a circle that gives Fourier's series, and on a line Legendre's.

use crate::geometry::points::Points;
use crate::linalg::vector::{add_scaled, dot};
use crate::runtime::simd::*;

/// A column that keeps less than this share of its length was in the span already.
const DEPENDENT: f64 = 1e-6;

/// A value for each point, padded with zeros.
pub type Column = Vec<f64>;

#[derive(Clone, Default)]
pub struct Basis {
    pub columns: Vec<Column>,
    /// Where the highest degree starts.
    newest: usize,
}

impl Basis {
    #[simd]
    pub fn spanning<S: Simd>(simd: S, columns: Vec<Column>) -> Self {
        let mut basis = Self::default();
        columns.into_iter().for_each(|column| basis.extend(simd, column));
        basis
    }

    pub fn len(&self) -> usize {
        self.columns.len()
    }

    /// Adds the next degree, and tells whether that spans anything new.
    #[simd]
    pub fn raise<S: Simd>(&mut self, simd: S, coordinates: &[Column]) -> bool {
        let last = std::mem::replace(&mut self.newest, self.columns.len())..self.columns.len();
        for index in last {
            for coordinate in coordinates {
                self.extend(simd, product(&self.columns[index], coordinate));
            }
        }
        self.columns.len() > self.newest
    }

    /// Leaves in `column` what least squares on the basis does not explain.
    #[simd]
    pub fn remove_from<S: Simd>(&self, simd: S, column: &mut [f64]) {
        for unit in &self.columns {
            add_scaled(simd, column, -dot(simd, column, unit), unit);
        }
    }

    /// The combination whose product with `factors` best explains `target`, beside the `others`.
    #[simd]
    pub fn regress<S: Simd>(
        &self,
        simd: S,
        factors: &[f64],
        target: &[f64],
        others: &Self,
    ) -> Option<Column> {
        // Gram-Schmidt on each term's effect, which carries the term itself along.
        let (mut done, mut sum) = (Vec::<(Column, Column, f64)>::new(), vec![0.0; target.len()]);
        for term in &self.columns {
            let (mut effect, mut term) = (product(factors, term), term.clone());
            others.remove_from(simd, &mut effect);
            for (other_effect, other_term, square) in &done {
                let overlap = -dot(simd, &effect, other_effect) / square;
                add_scaled(simd, &mut effect, overlap, other_effect);
                add_scaled(simd, &mut term, overlap, other_term);
            }
            let square = Some(dot(simd, &effect, &effect))
                .filter(|&square| square > DEPENDENT * DEPENDENT)?;
            add_scaled(simd, &mut sum, dot(simd, target, &effect) / square, &term);
            done.push((effect, term, square));
        }
        Some(sum)
    }

    #[simd]
    fn extend<S: Simd>(&mut self, simd: S, mut column: Column) {
        let before = dot(simd, &column, &column);
        self.remove_from(simd, &mut column);
        let after = dot(simd, &column, &column);
        if after > DEPENDENT * DEPENDENT * before {
            let per_length = after.sqrt().recip();
            column.iter_mut().for_each(|value| *value *= per_length);
            self.columns.push(column);
        }
    }
}

#[inline(always)]
pub fn column(count: usize, value: impl Fn(usize) -> f64) -> Column {
    let mut column = Vec::with_capacity(padded(count));
    column.extend((0..count).map(value));
    column.resize(padded(count), 0.0);
    column
}

/// For each of the `points`, the label of the nearest other point in the `sample`.
#[simd]
pub fn label_by_nearest<S: Simd>(
    simd: S,
    points: &Points,
    sample: &Points,
    labels: &[f64],
) -> Column {
    let (sample, mut out): (Vec<_>, _) =
        (sample.iter().zip(labels).collect(), vec![0.0; padded(points.len())]);
    for (at, out) in points.lanes(simd, points.dimension()).zip(blocks_mut(&mut out)) {
        let (mut nearest, mut chosen) = (at.splat(f64::INFINITY), at.splat(0.0));
        for (point, label) in &sample {
            let square = at.relative_to(point).norm_squared();
            let is_nearer = square.simd_lt(nearest) & square.simd_gt(0.0);
            (chosen, nearest) =
                (is_nearer.select(at.splat(**label), chosen), is_nearer.select(square, nearest));
        }
        *out = *chosen;
    }
    out
}

#[inline(always)]
pub fn product(first: &[f64], second: &[f64]) -> Column {
    first.iter().zip(second).map(|(first, second)| first * second).collect()
}
