//! Linear discriminants.
//!
//! All but the one that learns from pairs are a regression of the class [`Indicators`] on the
//! centred samples, followed by a small step of their own.

mod classes;
pub mod cross_validation;
pub mod fisher;
pub mod least_squares;
pub mod side_information;
pub mod thresholds;
pub mod uncorrelated;

use ndarray::{Array1, Array2, Axis};

pub use classes::{Classes, Indicators};

use crate::error::{Error, Result};
use crate::linalg::dense::sign_of_largest;

/// The map `x -> (x - mean) directions`.
pub struct Projection {
    pub mean: Array1<f64>,
    /// A row per feature and a column per component.
    pub directions: Array2<f64>,
}

impl Projection {
    /// Makes the largest entry of each direction positive.
    pub fn with_fixed_signs(mean: Array1<f64>, directions: Array2<f64>) -> Self {
        let signs = directions.map_axis(Axis(0), sign_of_largest);
        Self { mean, directions: directions * signs }
    }

    /// Puts back, with no weight, the features that a fit left out of `count`.
    fn restore_features(self, kept: Option<Vec<usize>>, count: usize) -> Self {
        let Some(kept) = kept else { return self };
        let mut mean = Array1::zeros(count);
        let mut directions = Array2::zeros((count, self.directions.ncols()));
        for (position, feature) in kept.into_iter().enumerate() {
            mean[feature] = self.mean[position];
            directions.row_mut(feature).assign(&self.directions.row(position));
        }
        Self { mean, directions }
    }
}

/// How many of the `available` components to keep: those `wanted`, or else the `default`.
pub fn component_count(wanted: Option<usize>, default: usize, available: usize) -> Result<usize> {
    match wanted {
        _ if available == 0 => Err(no_direction()),
        Some(wanted) if wanted > available => Err(Error::undetermined(format!(
            "n_components is {wanted}, but these data determine only {available}"
        ))),
        _ => Ok(wanted.unwrap_or(default.clamp(1, available))),
    }
}

fn no_direction() -> Error {
    Error::undetermined("the data determine no direction: the samples or class means all coincide")
}
