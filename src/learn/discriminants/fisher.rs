//! Fisher's linear discriminant: the direction for two classes.
//!
//! It is `St^+ (u1 - u0)` on standardised columns. That is parallel to `Sw^-1 (u1 - u0)` wherever
//! the latter exists, and keeps a perfectly separating direction, which `Sw^+` would discard.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::thresholds::Scores;
use crate::error::{Error, Result};
use crate::learn::classes::Classes;
use crate::learn::projection::{NO_SEPARATION, no_direction};
use crate::linalg::centered::CenteredDense;
use crate::linalg::operator::{Operator, Targets};
use crate::linalg::projection::project_dense;
use crate::linalg::ridge;

pub struct Fit {
    /// Scaled so that the mean of class 1 projects one unit above that of class 0.
    pub direction: Array1<f64>,
    /// Where the overall mean projects. The scores are measured from there.
    pub origin: f64,
    pub scores: Scores,
}

/// The centred indicator of class 1.
struct Contrast<'a> {
    classes: &'a Classes,
    moments: Array2<f64>,
}

impl Targets for Contrast<'_> {
    fn values(&self) -> Array2<f64> {
        let (labels, share) = (&self.classes.labels, self.classes.shares()[1]);
        Array2::from_shape_fn((labels.len(), 1), |(row, _)| labels[row] as f64 - share)
    }

    fn moments(&self, _: &dyn Operator) -> Result<Array2<f64>> {
        Ok(self.moments.clone())
    }
}

/// Fits row-major samples.
pub fn fit(samples: ArrayView2<f64>, classes: &Classes) -> Result<Fit> {
    let &[zeros, ones] = classes.sizes.as_slice() else {
        return Err(Error::invalid("y", "must hold exactly two classes"));
    };
    let (centered, sums) = CenteredDense::with_sums(samples.into(), classes.groups())?;
    let centered = centered.standardized();
    let moments = (&sums.column(1) * &centered.scale).insert_axis(Axis(1));
    let contrast = Contrast { classes, moments };
    let weights = ridge::solve(&centered, &contrast, 0.0)?;

    // The distance between the projected means is also the share of variance that they explain.
    let distance = weights.column(0).dot(&contrast.moments.column(0))
        * (1.0 / zeros as f64 + 1.0 / ones as f64);
    if distance < NO_SEPARATION {
        return Err(no_direction());
    }
    let direction = &weights.column(0) * &centered.scale / distance;
    let origin = direction.dot(&centered.summary.mean);
    let scores = project_dense(samples, direction.view().insert_axis(Axis(1)), &[origin])?;
    let scores = Scores::new(scores.as_slice().expect("a product is row-major"), classes);
    Ok(Fit { direction, origin, scores })
}
