//! Linear features from the parts `W` of a factorisation.

use ndarray::{Array2, ArrayView2, s};

use crate::error::Result;
use crate::learn::classes::Classes;
use crate::learn::projection::{Projection, component_count, leading_directions, no_direction};
use crate::linalg::centered::CenteredDense;
use crate::linalg::dense::{Cholesky, gram, orthonormal_rows, product, thin_svd};
use crate::linalg::operator::Operator;

/// The ridge on the within-class scatter, over its mean eigenvalue. Set on the ORL faces.
const RIDGE: f64 = 0.1;
/// The within-class scatter counts as at least this share of the total.
const LEAST_WITHIN: f64 = 1e-9;
/// Parts that have converged to one another differ by less than this share, and count as one.
const DISTINCT: f64 = 1e-6;

/// `W^+`, which gives the codes that best restore a sample.
pub fn encoder(parts: ArrayView2<f64>) -> Result<Array2<f64>> {
    let svd = thin_svd(parts.t())?;
    let rank = svd.values.iter().take_while(|&&value| value > DISTINCT * svd.values[0]).count();
    let shrunk = &svd.right.slice(s![.., ..rank]) / &svd.values.slice(s![..rank]);
    product(svd.left.slice(s![.., ..rank]), shrunk.t())
}

/// Ridge LDA on the overlaps `X W'`, as directions in the space of the row-major samples.
///
/// They are of unit within-class variance, ridge included, or else orthonormalised in order.
pub fn discriminate(
    samples: ArrayView2<f64>,
    classes: &Classes,
    parts: ArrayView2<f64>,
    orthogonalize: bool,
) -> Result<Projection> {
    let centered = CenteredDense::new(samples)?;
    let overlaps = centered.times(parts.t())? / (samples.nrows() as f64).sqrt();
    let deviations = classes.deviations(overlaps.view());
    let mut within = gram(deviations.view())?;
    let between = gram((&overlaps - deviations).view())?;

    let scatter = within.diag().sum().max(LEAST_WITHIN * between.diag().sum());
    within.diag_mut().mapv_inplace(|pivot| pivot + RIDGE * scatter / parts.nrows() as f64);
    let whitener = Cholesky::new(within).ok_or_else(no_direction)?.inverse_lower();
    let whitened = product(product(whitener.view(), between.view())?.view(), whitener.t())?;
    let (ratios, mixtures) =
        leading_directions(whitened.view(), classes.count() - 1, whitener.t())?;
    component_count(None, usize::MAX, ratios.len())?;

    let mut directions = product(mixtures.t(), parts)?;
    if orthogonalize {
        directions = orthonormal_rows(directions).ok_or_else(no_direction)?;
    }
    Ok(Projection::with_fixed_signs(centered.summary.mean, directions.reversed_axes()))
}
