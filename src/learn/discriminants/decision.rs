//! From the scores of least-squares LDA to a class, and to probabilities.
//!
//! The regression's own rule takes the largest fitted indicator, and temperature scaling turns those
//! into probabilities, at the temperature that suits rows that are left out. It is safe where the fit is close, as with many features. But it can mask a
//! class that lies between others, or a rare one. Gaussian classes with a common covariance do
//! neither, and are used where there are rows enough to fit them and they prove better.

use ndarray::{Array1, Array2, ArrayD, ArrayView1, Axis, s};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::left_out::{exact_scores, rough_inflations};
use crate::error::Result;
use crate::learn::classes::Indicators;
use crate::linalg::centered::{Centered, select_rows};
use crate::linalg::dense::{Eigen, gram, product, symmetric_eigen};
use crate::linalg::lanes;
use crate::runtime::parallel_map;
use crate::runtime::simd::Block;
use crate::solve::roots::{Rise, Scan};

// Both were set on the KEEL sets and a dozen others, as the least that never lost two points.
/// The Gaussian rule needs so many rows for each feature in use, and so many more rows right.
const ROWS_PER_FEATURE: usize = 3;
const MARGIN: usize = 2;
/// With more classes, its square matrix would slow every prediction.
const MAX_GAUSSIAN_CLASSES: usize = 256;
/// The rules see this many scores, but at least so many rows for each class, up to those classes.
const SAMPLE_SCORES: usize = 1 << 15;
const ROWS_PER_CLASS: usize = 10;
/// So many rows are left out exactly, unless there are so many for each feature that none need be.
const LEFT_OUT_ROWS: usize = 256;
const AMPLE_ROWS_PER_FEATURE: usize = 10;

/// How the weights were found.
pub enum Solver {
    /// A ridge with this penalty, from this Gram matrix.
    Direct(Array2<f64>, f64),
    /// A ridge with this penalty, by conjugate gradients.
    Iterative(f64),
    /// No row can be left out of this cheaply, so the training scores stand in.
    ElasticNet,
}

/// Log-probabilities, but for a constant in each row: `scores mixing + bias`.
pub struct Decision {
    /// A matrix, or only its diagonal.
    pub mixing: ArrayD<f64>,
    pub bias: Array1<f64>,
}

impl Decision {
    pub fn new(
        samples: &Centered,
        targets: &Indicators,
        weights: &Array2<f64>,
        solver: Solver,
    ) -> Result<Self> {
        let (classes, count) = (targets.classes, weights.ncols());
        let in_use = weights.outer_iter().filter(|row| row.iter().any(|&weight| weight != 0.0));
        let may_be_gaussian = count <= MAX_GAUSSIAN_CLASSES
            && in_use.take(classes.labels.len()).count() * ROWS_PER_FEATURE <= classes.labels.len();
        let least = if may_be_gaussian { ROWS_PER_CLASS * count } else { MAX_GAUSSIAN_CLASSES };
        let mut rows = spread_rows(classes.labels.len(), least.max(SAMPLE_SCORES / count));
        let (mut scores, labels) =
            (scores_of(samples, &rows, weights)?, classes.select(&rows).labels);

        let shares = classes.shares();
        let indicators = |scores: &Array2<f64>| scores * &shares.sqrt() + &shares;
        if may_be_gaussian {
            let sizes = (shares.sqrt() * classes.labels.len() as f64).insert_axis(Axis(1));
            let means = product(targets.moments.t(), weights.view())? / sizes;
            let (mixing, bias) = gaussian(&scores, &labels, &means, shares.ln())?;
            let right = hits(&(product(scores.view(), mixing.view())? + &bias), &labels);
            if right >= hits(&indicators(&scores), &labels) + MARGIN {
                return Ok(Self { mixing: mixing.into_dyn(), bias });
            }
        }
        match (solver, samples) {
            (Solver::Direct(gram, penalty), _)
                if classes.labels.len() < AMPLE_ROWS_PER_FEATURE * gram.nrows() =>
            {
                let few = spread_rows(classes.labels.len(), LEFT_OUT_ROWS);
                if let Some(left_out) = exact_scores(samples, targets, (gram, penalty), &few)? {
                    (rows, scores) = (few, left_out);
                }
            }
            (Solver::Iterative(penalty), Centered::Sparse(sparse)) => {
                let inflations = rough_inflations(sparse, penalty).select(Axis(0), &rows);
                let truth = targets.rows(&labels);
                scores = (scores - &truth) * inflations.insert_axis(Axis(1)) + truth;
            }
            _ => {}
        }
        let gain = inverse_temperature(&indicators(&scores), &classes.select(&rows).labels)?;
        Ok(Self { mixing: (shares.sqrt() * gain).into_dyn(), bias: shares * gain })
    }
}

/// One row at random from each of `count` strata, as a fixed stride could fall in step with labels.
pub fn spread_rows(rows: usize, count: usize) -> Vec<usize> {
    let (count, mut random) = (count.min(rows), Xoshiro256PlusPlus::seed_from_u64(0));
    (0..count).map(|at| random.random_range(at * rows / count..(at + 1) * rows / count)).collect()
}

fn scores_of(samples: &Centered, rows: &[usize], weights: &Array2<f64>) -> Result<Array2<f64>> {
    let count = samples.operator().dim().0;
    match samples {
        _ if rows.len() == count => samples.operator().times(weights.view()),
        Centered::Dense(dense) => product(dense.select_rows(rows).view(), weights.view()),
        Centered::Sparse(sparse) => {
            let parts = parallel_map(lanes::runs(weights.ncols()), |run| {
                let mut all = vec![Block::ZERO; count];
                sparse.times_lanes(&lanes::pack(weights.slice(s![.., run])), &mut all);
                Ok(rows.iter().map(|&row| all[row]).collect())
            })?;
            Ok(lanes::unpack((rows.len(), weights.ncols()), parts))
        }
    }
}

/// Linear discriminant analysis of the scores, whose classes have these `means`.
fn gaussian(
    scores: &Array2<f64>,
    labels: &[usize],
    means: &Array2<f64>,
    log_priors: Array1<f64>,
) -> Result<(Array2<f64>, Array1<f64>)> {
    /// No direction scatters by less than this share of the scores' variance.
    const LEAST_SCATTER: f64 = 1e-9;
    let within = gram((scores - select_rows(means.view(), labels)).view())?;
    let Eigen { values, vectors } = symmetric_eigen(within.view())?;
    let floor = (LEAST_SCATTER * scores.pow2().sum()).max(1e-200);
    let whitener = vectors / values.mapv(|value| (value.max(floor) / labels.len() as f64).sqrt());
    let whitened = product(means.view(), whitener.view())?;
    let bias = log_priors - whitened.pow2().sum_axis(Axis(1)) / 2.0;
    Ok((product(whitener.view(), whitened.t())?, bias))
}

fn largest(row: ArrayView1<f64>) -> f64 {
    row.fold(f64::NEG_INFINITY, |top, &value| top.max(value))
}

fn hits(scores: &Array2<f64>, labels: &[usize]) -> usize {
    scores.outer_iter().zip(labels).filter(|&(row, &label)| row[label] == largest(row)).count()
}

/// The likeliest factor inside a softmax. As in Platt's scaling, the labels are softened by the rule
/// of succession, so that the factor stays finite where the training rows are all right.
fn inverse_temperature(scores: &Array2<f64>, labels: &[usize]) -> Result<f64> {
    let (rows, count) = scores.dim();
    let below = scores - &scores.map_axis(Axis(1), largest).insert_axis(Axis(1));
    let own: f64 = labels.iter().enumerate().map(|(row, &label)| below[[row, label]]).sum();
    let doubt = 1.0 / (rows + 2) as f64;
    let observed = (1.0 - doubt) * own + doubt * (below.sum() - own) / (count - 1) as f64;
    let scan =
        Scan { start: 2.0, step: 0.7, widening: 1.5, lowest: -3.0, highest: 30.0, tolerance: 1e-4 };
    let rise = scan.first_rise(|log_gain| {
        let gain = log_gain.exp();
        let expected = |row: ArrayView1<f64>| {
            let add = |(sum, total), &score: &f64| {
                let odds = (gain * score).exp();
                (sum + odds * score, total + odds)
            };
            let (sum, total) = row.fold((0.0, 0.0), add);
            sum / total
        };
        Ok(below.outer_iter().map(expected).sum::<f64>() - observed)
    })?;
    Ok(match rise {
        Rise::At(log_gain) => log_gain.exp(),
        Rise::Always => scan.lowest.exp(),
        Rise::Never => scan.highest.exp(),
    })
}
