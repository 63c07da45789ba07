//! The held-out squared error of least-squares LDA along a path of penalties.
//!
//! Every fold regresses its rows of the whole data's indicator matrix, with an intercept.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2};

use super::lasso::{Reduced, Settings};
use super::least_squares::{
    CHOOSING_ORDER, affordable_gram, choose_ridge, largest_alpha, typical_ridge,
};
use crate::error::{Error, Result};
use crate::learn::classes::{Classes, Indicators};
use crate::linalg::centered::{Centered, Samples, Table, combine_columns};
use crate::linalg::conjugate_gradients::{Convergence, observe_path};
use crate::linalg::dense::{add_product, multiply_into};
use crate::linalg::lanes;
use crate::linalg::operator::require_table;
use crate::linalg::spectrum::Spectrum;
use crate::runtime::parallel_map;
use crate::runtime::simd::Block;
use crate::runtime::simd::vectorized;

/// Decades below the largest L1 penalty, or to each side of the typical ridge.
const DECADES: f64 = 3.0;
/// The ridges go further down where leave-one-out asks for that, as far as a Gram matrix has digits.
const MAX_DECADES: f64 = 12.0;

/// The rows to train on, and the rows to judge by.
pub struct Fold {
    pub training: Vec<usize>,
    pub held_out: Vec<usize>,
}

impl Fold {
    /// Refuses it unless both parts have rows, and all are among so many.
    pub fn validate(&self, count: usize) -> Result<()> {
        let is_usable = |rows: &[usize]| !rows.is_empty() && rows.iter().all(|&row| row < count);
        if is_usable(&self.training) && is_usable(&self.held_out) {
            return Ok(());
        }
        Err(Error::invalid("cv", "must give every fold rows of X to train and test on"))
    }
}

/// `count` penalties that suit the data, evenly spaced in their logarithm, largest first.
pub fn default_alphas(
    samples: Samples,
    classes: &Classes,
    l1_ratio: f64,
    count: usize,
) -> Result<Array1<f64>> {
    let (centered, targets) = Indicators::center(samples, classes)?;
    if l1_ratio > 0.0 {
        return Ok(
            Array1::logspace(10.0, 0.0, -DECADES, count) * largest_alpha(&targets, l1_ratio)?
        );
    }
    let gram = affordable_gram(&centered, CHOOSING_ORDER)?;
    let spectrum =
        gram.map(|gram| Spectrum::from_gram(centered.operator(), gram.view())).transpose()?;
    default_ridges(&centered, &targets, spectrum.as_ref(), count)
}

/// The same for a ridge, given the samples' spectrum if that is affordable.
pub fn default_ridges(
    samples: &Centered,
    targets: &Indicators,
    spectrum: Option<&Spectrum>,
    count: usize,
) -> Result<Array1<f64>> {
    let typical = typical_ridge(samples)?;
    let chosen = spectrum.map_or(Ok(typical), |spectrum| choose_ridge(spectrum, targets))?;
    let lowest = ((chosen / typical).log10() - 1.0).clamp(-MAX_DECADES, -DECADES);
    Ok(Array1::logspace(10.0, DECADES, lowest, count) * typical)
}

/// Per fold, in parallel: the mean squared error at each of the positive, descending `alphas`.
pub fn held_out_errors(
    samples: Samples,
    classes: &Classes,
    folds: &[Fold],
    alphas: &[f64],
    settings: Settings,
) -> Result<Vec<(Array1<f64>, Convergence)>> {
    parallel_map(folds, |fold| {
        fold.validate(classes.labels.len())?;
        let part = classes.select(&fold.training);
        let (training, targets) =
            Indicators::center_part(samples.select_rows(&fold.training), &part, classes)?;
        let labels = classes.select(&fold.held_out).labels;
        let mut held_out = samples.select_rows(&fold.held_out);
        if let Samples::Dense(Table::Double(values)) = &mut held_out {
            *values -= &training.summary().mean;
        }
        let trial = Trial { training: &training, targets: &targets, held_out, labels };
        let (errors, convergence) = if settings.l1_ratio == 0.0 {
            trial.ridge_path(alphas, settings)?
        } else {
            let errors = |block: &_, weights: &_| trial.error(block, &trial.predict(weights));
            let blocks = Reduced::new(&training, &targets)?.follow(alphas, settings, errors)?;
            add_blocks(blocks.into_iter().map(|(last, errors)| (errors, last.convergence)), alphas)
        };
        Ok((errors / (fold.held_out.len() * classes.count()) as f64, convergence))
    })
}

struct Trial<'a> {
    training: &'a Centered<'static>,
    targets: &'a Indicators<'a>,
    /// Less the training mean if dense.
    held_out: Samples<'static>,
    labels: Vec<usize>,
}

impl Trial<'_> {
    fn predict(&self, weights: &[Block]) -> Vec<Block> {
        let mut out = vec![Block::ZERO; self.labels.len()];
        match &self.held_out {
            Samples::Dense(table) => {
                let values = table.tile(0..self.labels.len(), 0..weights.len());
                multiply_into(lanes::view_mut(&mut out), values.view(), lanes::view(weights));
            }
            Samples::Sparse(columns) => {
                let mean = self.training.summary().mean.as_slice().expect("it is contiguous");
                let order = 0..weights.len();
                vectorized!(simd => combine_columns(simd, columns, order, (mean, None), #[inline(always)] |column| weights[column].load(simd), &mut out));
            }
        }
        out
    }

    /// The sum of squared errors over one block of classes.
    fn error(&self, block: &Range<usize>, predicted: &[Block]) -> f64 {
        let errors = self.targets.block(&self.labels, block).into_iter().zip(predicted);
        Block::total(errors.map(|(truth, &guess)| (truth - guess) * (truth - guess))).0.iter().sum()
    }

    fn ridge_path(&self, alphas: &[f64], settings: Settings) -> Result<(Array1<f64>, Convergence)> {
        let rows = self.targets.classes.labels.len() as f64;
        let penalties: Vec<_> = alphas.iter().map(|alpha| alpha * rows).collect();
        let training = match (self.training, &self.held_out) {
            (Centered::Sparse(training), _) => training,
            (_, Samples::Dense(Table::Double(held_out))) => {
                return self.by_spectrum(held_out.view(), &penalties);
            }
            _ => unreachable!("both parts of a fold are stored alike"),
        };
        let blocks = parallel_map(lanes::runs(self.targets.classes.count()), |block| {
            let (moments, predict) = (self.targets.moments_block(&block), |w: &_| self.predict(w));
            let (predictions, convergence) =
                observe_path(training, moments, &penalties, settings.stopping, predict)?;
            Ok((predictions.iter().map(|guess| self.error(&block, guess)).collect(), convergence))
        })?;
        Ok(add_blocks(blocks, alphas))
    }

    /// One decomposition serves every penalty.
    fn by_spectrum(
        &self,
        held_out: ArrayView2<f64>,
        penalties: &[f64],
    ) -> Result<(Array1<f64>, Convergence)> {
        require_table(
            "held-out samples times classes",
            self.labels.len(),
            self.targets.classes.count(),
        )?;
        let smallest = penalties.iter().copied().fold(f64::INFINITY, f64::min);
        let spectrum = Spectrum::with_penalty(self.training.operator(), |_| Ok(smallest))?.0;
        let scores = spectrum.scores(held_out)?;
        let (coordinates, truth) =
            (spectrum.coordinates(self.targets)?, self.targets.rows(&self.labels));
        let errors = parallel_map(penalties, |&penalty| {
            let mut errors: Array2<f64> = truth.clone();
            let weights = &coordinates * &spectrum.ridge_filter(penalty);
            add_product(errors.view_mut(), -1.0, scores.view(), weights.view());
            Ok(errors.pow2().sum())
        })?;
        Ok((errors.into(), Convergence::DIRECT))
    }
}

fn add_blocks(
    blocks: impl IntoIterator<Item = (Vec<f64>, Convergence)>,
    alphas: &[f64],
) -> (Array1<f64>, Convergence) {
    let start = (Array1::zeros(alphas.len()), Convergence::DIRECT);
    blocks.into_iter().fold(start, |(total, all), (errors, convergence)| {
        (total + Array1::from(errors), all.and(convergence))
    })
}
