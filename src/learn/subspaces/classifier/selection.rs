//! The choice between spans through the origin and affine hulls, by leave-one-out.
//!
//! Spans suit images, whose lighting scales them. Ordinary tables need hulls. No refit is needed to
//! leave a sample out: at a squared distance `q` from rows that include it, it lies at
//! `q / (1 - q / alpha)` from the others.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::forms::{self, Fit, Settings};
use super::hull;
use super::scores::{LeftOut, Model};
use crate::error::Result;
use crate::learn::classes::Classes;
use crate::linalg::centered::select_rows;

/// The ridge of a hull, as a share of the mean variance along the directions that a class spans.
/// It was the best compromise on the KEEL sets and a dozen others.
const HULL_RIDGE: f64 = 0.5;
/// The ridge that spectra need, in variances of a feature.
const FINE_RIDGE: f64 = 0.002;
/// About so many samples are left out in turn, equally many of each class.
const TRIALS: usize = 256;
/// A rival must be better by so many standard errors: a chance of one in ten.
const SIGNIFICANT: f64 = 1.28;
/// With a smaller share of errors, no rival is worth its time.
const FEW_ERRORS: f64 = 0.02;

/// Fits row-major samples: with hulls if `affine`, or else with whichever classify them better.
///
/// A given ridge or rank is meant for spans, unless hulls are asked for.
pub fn fit(
    samples: ArrayView2<f64>,
    classes: &Classes,
    settings: Settings,
    affine: Option<bool>,
) -> Result<Fit> {
    let hulls = |alpha| -> Result<Fit> {
        let frame = hull::frame(samples)?;
        let roots: Array1<f64> =
            classes.labels.iter().map(|&label| (classes.sizes[label] as f64).sqrt()).collect();
        let lifted = hull::lifted(samples, frame.view()) / roots.insert_axis(Axis(1));
        let fit = forms::fit(lifted.view(), classes, Settings { alpha: Some(alpha), ..settings })?;
        Ok(Fit { hull: Some(frame), ..fit })
    };
    // With fewer samples than features, a class has all its variance in as few directions.
    let crowding = (samples.ncols() * classes.count()) as f64 / samples.nrows() as f64;
    let ridge = HULL_RIDGE * crowding.max(1.0);
    if affine == Some(true) {
        return hulls(settings.alpha.unwrap_or(ridge));
    }
    let mut best = forms::fit(samples, classes, settings)?;
    if affine.is_some() || settings.alpha.is_some() || settings.rank.is_some() {
        return Ok(best);
    }
    let trials = Trials::new(samples, classes);
    let mut errors = trials.errors(&best, settings)?;
    // Once a class spans the whole space, spans deserve no benefit of the doubt.
    let mut bar =
        if classes.sizes.iter().any(|&size| size > samples.ncols()) { 0.0 } else { SIGNIFICANT };
    for alpha in [ridge, FINE_RIDGE] {
        if errors.sum() <= FEW_ERRORS * trials.weights.sum() {
            break;
        }
        let rival = hulls(alpha)?;
        let gains = &errors - &trials.errors(&rival, settings)?;
        if gains.sum() > bar * gains.dot(&gains).sqrt() + 1e-9 {
            (best, errors, bar) = (rival, errors - gains, SIGNIFICANT);
        }
    }
    Ok(best)
}

struct Trials<'a> {
    classes: &'a Classes,
    samples: Array2<f64>,
    labels: Vec<usize>,
    /// Each class's sum to one, so that a rare class counts in full.
    weights: Array1<f64>,
}

impl<'a> Trials<'a> {
    fn new(samples: ArrayView2<f64>, classes: &'a Classes) -> Self {
        let (mut rows, mut weights) = (Vec::new(), Vec::new());
        // A class's only sample has nothing left to be near to.
        for members in classes.members().into_iter().filter(|members| members.len() > 1) {
            let count = members.len().min(TRIALS.div_ceil(classes.count()));
            rows.extend((0..count).map(|at| members[at * members.len() / count]));
            weights.resize(rows.len(), 1.0 / count as f64);
        }
        Self {
            classes,
            samples: select_rows(samples, &rows),
            labels: classes.select(&rows).labels,
            weights: weights.into(),
        }
    }

    /// The weight of each sample that `fit` would get wrong without it, and zero for the others.
    fn errors(&self, fit: &Fit, settings: Settings) -> Result<Array1<f64>> {
        let terms = fit.terms.as_slice().expect("the terms are row-major").as_chunks().0;
        let hull = fit.hull.as_ref().map(|frame| frame.view());
        let model =
            Model::new((fit.shared.view(), fit.factors.view(), terms), hull, settings.rule)?;
        let size =
            |label: usize| if hull.is_some() { self.classes.sizes[label] as f64 } else { 1.0 };
        let left_out = Vec::from_iter(
            self.labels.iter().map(|&label| LeftOut { label, ridge: fit.alpha * size(label) }),
        );
        let scores = model.scores(self.samples.view(), &left_out)?;
        let is_wrong = |(row, &label): (ndarray::ArrayView1<f64>, &usize)| {
            f64::from(row.iter().any(|&score| score > row[label]))
        };
        Ok(scores.outer_iter().zip(&self.labels).map(is_wrong).collect::<Array1<f64>>()
            * &self.weights)
    }
}
