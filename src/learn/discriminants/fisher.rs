//! Fisher's linear discriminant for two classes, with shrinkage.
//!
//! The direction is `((1 - g) Sw + g diag(Sw))^-1 (u1 - u0)`. That is parallel to a ridge regression
//! of the class on columns of unit scatter within the classes. The regression also keeps a
//! perfectly separating direction, which `Sw^+` would discard.
//!
//! Where `g` is left to the data, each class makes half of `Sw`. Errors in a rare class count as much
//! as those in the other, and pooled by counts its scatter would have no say.

use ndarray::{Array1, Array2, Axis, Zip};

use super::thresholds::Scores;
use crate::error::{Error, Result};
use crate::learn::classes::Classes;
use crate::learn::projection::{NO_SEPARATION, no_direction};
use crate::linalg::centered::{CenteredDense, Centering, Table};
use crate::linalg::dense::apply;
use crate::linalg::operator::{Operator, Targets};
use crate::linalg::projection::project_table;
use crate::linalg::ridge;

/// A column's scatter within the classes counts as at least this share of its total. That is
/// enough for a separating column to outweigh all others, and leaves digits for them.
const LEAST_WITHIN: f64 = 1e-6;
/// Beyond this, the direction no longer changes.
const MAX_PENALTY: f64 = 1e16;

pub struct Fit {
    /// Scaled so that the mean of class 1 projects one unit above that of class 0.
    pub direction: Array1<f64>,
    /// Where the overall mean projects. The scores are measured from there.
    pub origin: f64,
    pub scores: Scores,
    pub shrinkage: f64,
}

/// The centred indicator of class 1, with each row times the root of its weight.
struct Contrast<'a> {
    classes: &'a Classes,
    /// Of a row of each class, and of all its rows.
    weights: [f64; 2],
    totals: [f64; 2],
    moments: Array1<f64>,
}

impl Targets for Contrast<'_> {
    fn values(&self) -> Array2<f64> {
        let (labels, [zeros, ones]) = (&self.classes.labels, self.totals);
        let value =
            |label: usize| (label as f64 - ones / (zeros + ones)) * self.weights[label].sqrt();
        Array2::from_shape_fn((labels.len(), 1), |(row, _)| value(labels[row]))
    }

    fn moments(&self, _: &dyn Operator) -> Result<Array2<f64>> {
        Ok(self.moments.clone().insert_axis(Axis(1)))
    }
}

/// Fits with this `shrinkage` from zero to one, or with one that suits the data.
pub fn fit(samples: Table, classes: &Classes, shrinkage: Option<f64>) -> Result<Fit> {
    let &[zeros, ones] = classes.sizes.as_slice() else {
        return Err(Error::invalid("y", "must hold exactly two classes"));
    };
    let sizes = [zeros, ones].map(|size| size as f64);
    let totals = if shrinkage.is_none() { [sizes[0].min(sizes[1]); 2] } else { sizes };
    let weights = [0, 1].map(|class| totals[class] / sizes[class]);
    let by_row = (totals != sizes)
        .then(|| Vec::from_iter(classes.labels.iter().map(|&label| weights[label])));
    let centering = Centering { weights: by_row.as_deref(), removes_mean: true };
    let (centered, [sums, within]) =
        CenteredDense::with_sums(samples.view(), classes.groups(), centering)?;
    // This factor turns the moments into the difference of the class means.
    let (mut centered, factor) = (centered.standardized(), totals[0].recip() + totals[1].recip());
    if shrinkage != Some(0.0) {
        Zip::from(&mut centered.scale).and(within.rows()).for_each(|scale, squares| {
            *scale /= (squares.sum() * *scale * *scale).max(LEAST_WITHIN).sqrt();
        });
    }
    let contrast =
        Contrast { classes, weights, totals, moments: &sums.column(1) * &centered.scale };
    let gram = centered.gram()?;
    let shrinkage =
        shrinkage.unwrap_or_else(|| oracle_shrinkage(&centered, &gram, &contrast, &within));
    let penalty = (shrinkage / (1.0 - shrinkage)).min(MAX_PENALTY);
    let weights = ridge::solve_from_gram(&centered, gram, &contrast, penalty)?;

    // Without a penalty, the distance between the projected means is their share of the variance.
    let distance = weights.column(0).dot(&contrast.moments) * factor;
    if distance * (1.0 + penalty) < NO_SEPARATION {
        return Err(no_direction());
    }
    let direction = &weights.column(0) * &centered.scale / distance;
    let origin = direction.dot(&centered.summary.mean);
    let scores = project_table(&samples, direction.view().insert_axis(Axis(1)), &[origin])?;
    let scores = Scores::new(scores.as_slice().expect("a product is row-major"), classes);
    Ok(Fit { direction, origin, scores, shrinkage })
}

/// The sampling variance of `Sw` for normal classes, over its squared distance from a multiple of the
/// identity: Chen's OAS, for a sum of two scatters. Ledoit and Wolf's estimate of that variance would
/// be swamped by the fourth moment of any rare dummy.
fn oracle_shrinkage(
    samples: &CenteredDense,
    gram: &Array2<f64>,
    contrast: &Contrast,
    within: &Array2<f64>,
) -> f64 {
    let Contrast { classes, totals, moments, .. } = contrast;
    // `Sw` is the total scatter less one of rank one.
    let along_moments = match samples.is_tall() {
        true => apply(gram.view(), moments.view()).dot(moments),
        false => apply(gram.view(), contrast.values().column(0)).pow2().sum(),
    };
    let factor = totals[0].recip() + totals[1].recip();
    let between = factor * moments.dot(moments);
    let squares = gram.pow2().sum() - 2.0 * factor * along_moments + between * between;
    let varying = samples.scale.iter().filter(|&&scale| scale > 0.0).count();
    let traces = apply(within.t(), samples.scale.pow2().view());
    let trace = traces.sum();
    let distance = squares - trace * trace / varying as f64;
    if varying < 2 || distance <= 0.0 || trace <= 0.0 {
        return 0.0;
    }

    let noise = |class: usize| traces[class].powi(2) / (classes.sizes[class] - 1).max(1) as f64;
    ((squares / (trace * trace) + 1.0) * (noise(0) + noise(1)) / distance).min(1.0)
}
