//! Cross-validation of a ridge on wide dense samples, with one decomposition for all folds.
//!
//! With `X = U S V'` and the penalty `k`, let `A = U k / (S^2 + k) U'`. A fit without the rows `R`
//! misses them by `A_RR^-1 (A Y)_R`, of which leave-one-out is the smallest case.

use ndarray::{Array1, Array2, Axis};

use super::cross_validation::{Fold, default_ridges};
use super::least_squares::{Fit, fit_ridge};
use crate::error::Result;
use crate::learn::classes::{Classes, Indicators};
use crate::linalg::centered::{Samples, Table, select_rows};
use crate::linalg::conjugate_gradients::Stopping;
use crate::linalg::dense::{Cholesky, gram, product};
use crate::linalg::spectrum::Spectrum;
use crate::runtime::parallel_map;

/// An eigendecomposition of order `n` takes about as long as so many times `n^3` multiplications.
const EIGEN_COST: usize = 12;

pub struct Path {
    pub alphas: Array1<f64>,
    /// A row for each `alpha`, and a column for each fold.
    pub errors: Array2<f64>,
    /// To all rows, at the `alpha` with the least error.
    pub fit: Fit,
}

/// Tries the `given` penalties, or else `count` that suit the data.
///
/// `None` where the folds are better fitted one by one: the samples are tall or dependent, a fold
/// repeats or tests a training row, or it leaves out too many.
pub fn path(
    samples: Table,
    classes: &Classes,
    folds: &[Fold],
    (given, count): (Option<Array1<f64>>, usize),
    stopping: Stopping,
) -> Result<Option<Path>> {
    let (rows, columns) = samples.dim();
    folds.iter().try_for_each(|fold| fold.validate(rows))?;
    let is_cheaper =
        |removed: &Vec<usize>| removed.len().pow(2) * count <= rows * (columns + EIGEN_COST * rows);
    let removals = folds.iter().map(|fold| removed_rows(fold, rows).filter(is_cheaper));
    let Some(removals) = removals.collect::<Option<Vec<_>>>().filter(|_| rows <= columns) else {
        return Ok(None);
    };
    let (centered, targets) = Indicators::center(Samples::Dense(samples), classes)?;
    let products = centered.operator().gram()?;
    let spectrum = Spectrum::from_gram(centered.operator(), products.view())?;
    if spectrum.rank() != rows - 1 {
        return Ok(None);
    }
    let alphas =
        given.map_or_else(|| default_ridges(&centered, &targets, Some(&spectrum), count), Ok)?;
    let (left, coordinates) = (spectrum.left(rows - 1)?, spectrum.coordinates(&targets)?);

    let mut errors = Array2::zeros((alphas.len(), folds.len()));
    for ((fold, removed), mut out) in folds.iter().zip(removals).zip(errors.columns_mut()) {
        let left = select_rows(left.view(), &removed);
        let places = Vec::from_iter(
            fold.held_out.iter().map(|row| removed.partition_point(|other| other < row)),
        );
        let found = parallel_map(&alphas, |alpha| {
            let penalty = alpha * fold.training.len() as f64;
            let roots =
                spectrum.values.mapv(|value| (1.0 + value * value / penalty).sqrt().recip());
            let half = &left * &roots;
            let mut misses =
                product(half.view(), (&coordinates * &roots.insert_axis(Axis(1))).view())?;
            Ok(Cholesky::new(gram(half.t())?).and_then(|factor| {
                factor.solve_in_place(misses.view_mut());
                select_rows(misses.view(), &places).pow2().mean()
            }))
        })?;
        let Some(found) = found.into_iter().collect::<Option<Array1<f64>>>() else {
            return Ok(None);
        };
        out.assign(&found);
    }
    let totals = errors.sum_axis(Axis(1));
    let best = totals.iter().zip(&alphas).min_by(|a, b| a.0.total_cmp(b.0)).map(|least| *least.1);
    let fit = fit_ridge(&centered, &targets, Some(products), best, stopping)?;
    Ok(Some(Path { alphas, errors, fit }))
}

/// In ascending order, if the fold trains on each other row once and tests none of those.
fn removed_rows(fold: &Fold, rows: usize) -> Option<Vec<usize>> {
    let mut is_removed = vec![true; rows];
    fold.training.iter().for_each(|&row| is_removed[row] = false);
    let removed = Vec::from_iter((0..rows).filter(|&row| is_removed[row]));
    let is_split = removed.len() + fold.training.len() == rows;
    (is_split && fold.held_out.iter().all(|&row| is_removed[row])).then_some(removed)
}
