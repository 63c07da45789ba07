//! Fisher's linear discriminant for two classes, with Ledoit and Wolf's shrinkage.
//!
//! The direction is `((1 - g) Sw + g diag(Sw))^-1 (u1 - u0)`. That is parallel to a ridge regression
//! of the class on columns of unit scatter within the classes. The regression also keeps a
//! perfectly separating direction, which `Sw^+` would discard.

use ndarray::{Array1, Array2, Axis, Zip};

use super::thresholds::Scores;
use crate::error::{Error, Result};
use crate::learn::classes::Classes;
use crate::learn::projection::{NO_SEPARATION, no_direction};
use crate::linalg::centered::{CenteredDense, Table};
use crate::linalg::dense::apply;
use crate::linalg::operator::{Operator, Targets};
use crate::linalg::projection::project_table;
use crate::linalg::ridge;
use crate::linalg::vector::{add_scaled, dot};
use crate::runtime::parallel_map;
use crate::runtime::simd::vectorized;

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

/// The centred indicator of class 1.
struct Contrast<'a> {
    classes: &'a Classes,
    moments: Array1<f64>,
    /// `1 / n0 + 1 / n1`, which turns the moments into the difference of the class means.
    factor: f64,
}

impl Targets for Contrast<'_> {
    fn values(&self) -> Array2<f64> {
        let (labels, share) = (&self.classes.labels, self.classes.shares()[1]);
        Array2::from_shape_fn((labels.len(), 1), |(row, _)| labels[row] as f64 - share)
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
    let (centered, sums) = CenteredDense::with_sums(samples.view(), classes.groups())?;
    let (mut centered, factor) = (centered.standardized(), 1.0 / zeros as f64 + 1.0 / ones as f64);
    if shrinkage != Some(0.0) {
        Zip::from(&mut centered.scale).and(sums.column(1)).for_each(|scale, sum| {
            *scale /= (1.0 - factor * (sum * *scale).powi(2)).max(LEAST_WITHIN).sqrt();
        });
    }
    let contrast = Contrast { classes, moments: &sums.column(1) * &centered.scale, factor };
    let gram = centered.gram()?;
    let shrinkage = shrinkage.map_or_else(|| ledoit_wolf(&centered, &gram, &contrast), Ok)?;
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

/// The sampling variance of `Sw`, over its squared distance from a multiple of the identity.
fn ledoit_wolf(samples: &CenteredDense, gram: &Array2<f64>, contrast: &Contrast) -> Result<f64> {
    const TASK_ENTRIES: usize = 1 << 14;
    let ((rows, columns), Contrast { classes, moments, factor }) = (samples.dim(), contrast);
    // `Sw` is the total scatter less one of rank one.
    let along_moments = match samples.is_tall() {
        true => apply(gram.view(), moments.view()).dot(moments),
        false => apply(gram.view(), contrast.values().column(0)).pow2().sum(),
    };
    let between = factor * moments.dot(moments);
    let squares = gram.pow2().sum() - 2.0 * factor * along_moments + between * between;
    let varying = samples.scale.iter().filter(|&&scale| scale > 0.0).count();
    let trace = gram.diag().sum() - between;
    let distance = squares - trace * trace / varying as f64;

    let (height, moments) = (TASK_ENTRIES.div_ceil(columns), moments.to_vec());
    let shifts = [1.0 / classes.sizes[0] as f64, -1.0 / classes.sizes[1] as f64];
    let parts = parallel_map(classes.labels.chunks(32 * height).enumerate(), |(task, labels)| {
        let mut sum = 0.0;
        for (top, labels) in (32 * height * task..).step_by(height).zip(labels.chunks(height)) {
            let mut tile = samples.tile(top..top + labels.len(), 0..columns);
            let lines = tile.as_slice_mut().expect("a tile is row-major").chunks_exact_mut(columns);
            vectorized!(simd => for (row, &label) in lines.zip(labels) {
                add_scaled(simd, row, shifts[label], &moments);
                sum += dot(simd, row, row).powi(2);
            });
        }
        Ok(sum)
    })?;
    // A rare dummy's fourth moment swamps the estimate, so that for normal data (Chen's OAS) caps it.
    let if_normal = (squares + trace * trace) / (rows + 1) as f64;
    let variance = (parts.iter().sum::<f64>() - squares / rows as f64).min(if_normal);
    Ok(if varying > 1 && distance > 0.0 { (variance / distance).clamp(0.0, 1.0) } else { 0.0 })
}
