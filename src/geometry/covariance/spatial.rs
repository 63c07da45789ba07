//! Noise on a surface, as a Gaussian random field seen through the means of some cells.
//!
//! A k-d split makes cells of equal count. Several correlation functions are fitted to the cells'
//! mean residuals, and averaged by their restricted (REML) likelihoods. Each takes its variance from
//! the means' sum of squares, with Satterthwaite's degrees of freedom: the likelihood's own variance
//! leans on the finest detail, which tells little of a smooth field's broad swell.
//! Correlation within a cell shows in the variance of those means.

use nalgebra::{DMatrix, DVector, SMatrix, SVector};

use super::noise::{Noise, student_widening};
use crate::geometry::vector::Vector;
use crate::solve::order::middle;

/// So there are 64 cells, or 32 for few points. The cost grows with the cube of their number.
const SPLITS: usize = 6;
const FEW_POINTS: usize = 128;
/// The fields are exp(-(d / range)²) with each share of white noise, and exp(-d / range). Ranges are
/// in cell spacings. These and the prior odds on no correlation were set by simulating white, smooth,
/// rough, mixed and row-wise noise on grids, strips and scattered points.
const SMOOTH_RANGES: [f64; 6] = [0.8, 1.2, 1.7, 2.4, 3.4, 5.0];
const WHITE_SHARES: [f64; 3] = [0.003, 0.05, 0.4];
const ROUGH_RANGES: [f64; 4] = [1.0, 2.0, 4.0, 8.0];
const ODDS_ON_WHITE: f64 = 25.0;
/// A field's kind, range and white share are estimated too, and each costs a degree of freedom.
const FIELD_PARAMETERS: f64 = 3.0;

/// `basis` and `residuals` have an entry for each of the `feet`.
pub fn noise<const K: usize>(
    feet: &[Vector],
    basis: &[SVector<f64, K>],
    residuals: &[f64],
) -> Noise<K> {
    let (mut cells, spare) = (Vec::new(), feet.len().saturating_sub(K) as f64);
    let mut rows: Vec<_> = (0..feet.len()).collect();
    split(feet, &mut rows, SPLITS - usize::from(feet.len() < FEW_POINTS), &mut cells);
    let own: SMatrix<f64, K, K> = basis.iter().map(|row| row * row.transpose()).sum();
    let variance = residuals.iter().map(|value| value * value).sum::<f64>() / spare;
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
    let means = DVector::from_fn(count, |cell, _| sum(cells[cell], &|row| residuals[row]));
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

/// Xᵀ V X, for the covariance V of the `means` about their regression on the `design` X, widened
/// by Student's t as far as correlation costs degrees of freedom.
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

    let span = design.clone().qr().q();
    let squares = means.norm_squared() - span.tr_mul(means).norm_squared();
    let fit = |field: &DMatrix<f64>, white_share: f64, odds: f64| {
        let mut correlation = field * (1.0 - white_share);
        correlation.fill_diagonal(1.0);
        // With M the projection off the design: the traces of M C and of its square.
        let spread = &correlation * &span;
        let absorbed = span.tr_mul(&spread);
        let expected = count as f64 - absorbed.trace();
        let scatter =
            correlation.norm_squared() - 2.0 * spread.norm_squared() + absorbed.norm_squared();
        let freedom = expected * expected / scatter;
        let freedom = (freedom - FIELD_PARAMETERS).max(0.5 * freedom);
        let widening = student_widening(freedom) / student_widening(spare);
        let variance = squares / expected * widening * widening;
        let projected = design.tr_mul(&correlation) * design * variance;

        let factor = correlation.cholesky()?;
        let (x, y) = (
            factor.l_dirty().solve_lower_triangular(design)?,
            factor.l_dirty().solve_lower_triangular(means)?,
        );
        let gram = x.tr_mul(&x).cholesky()?;
        let misfit = (&y - &x * gram.solve(&x.tr_mul(&y))).norm_squared();
        let deviance = factor.ln_determinant() + gram.ln_determinant() + spare * misfit.ln();
        (deviance.is_finite() && variance > 0.0).then(|| (odds.ln() - 0.5 * deviance, projected))
    };
    let field =
        |range: f64, power: i32| distances.map(|d| (-(d / (range * spacing)).powi(power)).exp());
    let mut fits = vec![fit(&distances, 1.0, ODDS_ON_WHITE)?];
    for smooth in SMOOTH_RANGES.map(|range| field(range, 2)) {
        fits.extend(WHITE_SHARES.iter().filter_map(|&share| fit(&smooth, share, 1.0)));
    }
    fits.extend(ROUGH_RANGES.iter().filter_map(|&range| fit(&field(range, 1), 0.0, 1.0)));

    // The mean of the standard errors: in that of the variances, an unlikely long range would rule.
    let best = fits.iter().map(|fit| fit.0).fold(f64::NEG_INFINITY, f64::max);
    let (mut total, mut size, mut pattern) = (0.0, 0.0, 0.0 * &fits[0].1);
    for (likelihood, projected) in fits {
        let (weight, trace) = ((likelihood - best).exp(), projected.trace());
        (total, size) = (total + weight, size + weight * trace.sqrt());
        pattern += projected * (weight / trace);
    }
    Some(pattern * ((size / total).powi(2) / total))
}
