//! Noise on a surface, as a Gaussian random field seen through the means of some cells.
//!
//! A k-d split makes cells of equal count. Several correlation functions are fitted to the cells'
//! mean residuals by restricted maximum likelihood (REML), and averaged by their posterior weights.
//! Correlation within a cell shows in the variance of those means.

use nalgebra::{DMatrix, DVector, SMatrix, SVector};

use super::noise::Noise;
use crate::geometry::vector::Vector;
use crate::solve::order::middle;

/// So there are 64 cells. The cost grows with the cube of their number.
const SPLITS: usize = 6;
/// The power and range, in cell spacings, of exp(-(d / range)^power), and the uncorrelated share.
/// These and the prior odds on no correlation were set by simulating white, smooth, mixed and
/// row-wise noise on grids of 12 to 60 points a side.
const FIELDS: [(i32, f64, f64); 11] = [
    (1, 0.5, 0.0),
    (1, 1.0, 0.0),
    (1, 2.0, 0.0),
    (1, 4.0, 0.0),
    (1, 1.5, 0.6),
    (1, 3.0, 0.6),
    (2, 1.0, 0.02),
    (2, 1.6, 0.02),
    (2, 2.5, 0.02),
    (2, 4.0, 0.02),
    (2, 2.0, 0.3),
];
const ODDS_ON_WHITE: f64 = 25.0;

/// `basis` and `influences` have an entry for each of the `feet`.
pub fn noise<const K: usize>(
    feet: &[Vector],
    basis: &[SVector<f64, K>],
    influences: &[f64],
) -> Noise<K> {
    let (mut cells, spare) = (Vec::new(), feet.len().saturating_sub(K) as f64);
    let mut rows: Vec<_> = (0..feet.len()).collect();
    split(feet, &mut rows, SPLITS, &mut cells);
    let own: SMatrix<f64, K, K> = basis.iter().map(|row| row * row.transpose()).sum();
    let variance = influences.iter().map(|value| value * value).sum::<f64>() / spare;
    let white = Noise { projected: own, expected_squares: spare, freedom: spare };
    if cells.len() < 2 * K + 4 || variance == 0.0 {
        return white;
    }

    // Scaled so that white noise keeps its variance. Parameters that are held are left out.
    let free: Vec<_> = (0..K).filter(|&column| own[(column, column)] > 0.5).collect();
    let sum = |cell: &[usize], value: &dyn Fn(usize) -> f64| {
        cell.iter().map(|&row| value(row)).sum::<f64>() / (cell.len() as f64).sqrt()
    };
    let count = cells.len();
    let means = DVector::from_fn(count, |cell, _| sum(cells[cell], &|row| influences[row]));
    let design = DMatrix::from_fn(count, free.len(), |cell, column| {
        sum(cells[cell], &|row| basis[row][free[column]])
    });
    let center =
        |cell: &&[usize]| cell.iter().map(|&row| feet[row]).sum::<Vector>() / cell.len() as f64;
    let centers: Vec<_> = cells.iter().map(center).collect();
    let Some(between) = between_cells(&centers, &design, &means) else { return white };

    let excess = between / variance - design.tr_mul(&design);
    let mut projected = own;
    for (row, column) in
        (0..free.len()).flat_map(|row| (0..free.len()).map(move |column| (row, column)))
    {
        projected[(free[row], free[column])] += excess[(row, column)];
    }
    Noise { projected, freedom: (count - free.len()) as f64, ..white }
}

/// Halves the rows across their widest extent, this many times.
fn split<'a>(feet: &[Vector], rows: &'a mut [usize], splits: usize, cells: &mut Vec<&'a [usize]>) {
    if splits == 0 || rows.len() < 2 {
        return cells.push(rows);
    }
    let first = feet[rows[0]];
    let (low, high) = rows
        .iter()
        .fold((first, first), |(low, high), &row| (low.inf(&feet[row]), high.sup(&feet[row])));
    // The slant breaks a grid's ties by position, where the order of the rows otherwise would.
    let across = Vector::ith((high - low).imax(), 1.0) + Vector::new(1e-4, 1.3e-4, 1.7e-4);
    let (half, key) = (rows.len() / 2, |row: &usize| across.dot(&(feet[*row] - low)));
    rows.select_nth_unstable_by(half, |a, b| key(a).total_cmp(&key(b)));
    let (lower, upper) = rows.split_at_mut(half);
    split(feet, lower, splits - 1, cells);
    split(feet, upper, splits - 1, cells);
}

/// Xᵀ V X, for the covariance V of the `means` about their regression on the `design` X.
fn between_cells(
    centers: &[Vector],
    design: &DMatrix<f64>,
    means: &DVector<f64>,
) -> Option<DMatrix<f64>> {
    let (count, spare) = (centers.len(), (centers.len() - design.ncols()) as f64);
    let distances = DMatrix::from_fn(count, count, |a, b| (centers[a] - centers[b]).norm());
    let nearest = |row: usize| {
        distances.column(row).iter().copied().filter(|&d| d > 0.0).fold(f64::INFINITY, f64::min)
    };
    let spacing = middle((0..count).map(nearest).collect());

    let fit = |(power, range, nugget): (i32, f64, f64), odds: f64| {
        let mut correlation =
            distances.map(|d| (1.0 - nugget) * (-(d / (range * spacing)).powi(power)).exp());
        correlation.fill_diagonal(1.0);
        let projected = design.tr_mul(&correlation) * design;
        let factor = correlation.cholesky()?;
        let (x, y) = (
            factor.l_dirty().solve_lower_triangular(design)?,
            factor.l_dirty().solve_lower_triangular(means)?,
        );
        let gram = x.tr_mul(&x).cholesky()?;
        let variance = (&y - &x * gram.solve(&x.tr_mul(&y))).norm_squared() / spare;
        let deviance = factor.ln_determinant() + gram.ln_determinant() + spare * variance.ln();
        deviance.is_finite().then(|| (odds.ln() - 0.5 * deviance, projected * variance))
    };
    let fields = FIELDS.into_iter().filter_map(|field| fit(field, 1.0));
    let fits: Vec<_> = fields.chain([fit((1, 1.0, 1.0), ODDS_ON_WHITE)?]).collect();

    // The mean of the logarithms, so that an unlikely field of long range cannot dominate.
    let best = fits.iter().map(|fit| fit.0).fold(f64::NEG_INFINITY, f64::max);
    let (mut total, mut size, mut pattern) = (0.0, 0.0, 0.0 * &fits[0].1);
    for (likelihood, projected) in fits {
        let (weight, trace) = ((likelihood - best).exp(), projected.trace());
        (total, size) = (total + weight, size + weight * trace.ln());
        pattern += projected * (weight / trace);
    }
    Some(pattern * ((size / total).exp() / total))
}
