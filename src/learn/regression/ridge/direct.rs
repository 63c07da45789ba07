//! Tikhonov regularisation with a given matrix: least squares on the stack `[X; L] N`.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};

use super::constraints::Eliminated;
use super::design::Design;
use super::penalty::Penalty;
use super::system::System;
use crate::error::{Error, Result, require_at_most};
use crate::learn::regression::linear::MAX_FEATURES;
use crate::linalg::dense::{gram, product, thin_svd};
use crate::linalg::least_squares::{inverse_triangle, triangle};

/// A column this close to the span of the others, as a share of its length, depends on them.
const DEPENDENT: f64 = 1e-12;
const NAMED_COLUMNS: usize = 8;

pub fn system(
    design: &Design,
    reduced: &Array2<f64>,
    constraints: &Eliminated,
    penalty: Penalty,
) -> Result<System> {
    require_at_most("the number of features for this alpha", design.features(), MAX_FEATURES)?;
    let data = constraints.restrict(reduced.slice(s![.., ..-1]))?;
    let root = constraints.restrict(penalty.root().view())?;
    let (free, free_rows) = (data.ncols(), design.free_rows());
    if root.nrows() + free_rows < free {
        return Err(Error::undetermined(format!(
            "{} sample(s) cannot determine {free} coefficients: penalise or constrain more of them",
            design.used_rows
        )));
    }
    let stack = concatenate![Axis(0), data, root];
    let upper = triangle(stack.dim(), |rows| stack.slice(s![rows, ..]).into())?;
    let inverse = inverse_triangle(upper.view());

    // Rounding goes with a column's length before centring.
    let lengths = (design.spreads.pow2()
        + design.means.slice(s![..-1]).pow2() * design.total_weight)
        .select(Axis(0), &constraints.free)
        .sqrt();
    let is_determined = |(row, length): (ndarray::ArrayView1<f64>, &f64)| {
        row.dot(&row).sqrt() * length < DEPENDENT.recip()
    };
    if !inverse.outer_iter().zip(&lengths).all(is_determined) {
        return Err(dependence(upper.view(), &lengths, constraints)?);
    }

    let inverse_root = constraints.expand(inverse.clone())?;
    let mut unexplained = free_rows as f64 - free as f64;
    let mut covariance_root = inverse_root.clone();
    if !root.is_empty() {
        let whitened = product(data.view(), inverse.view())?;
        covariance_root = product(inverse_root.view(), whitened.t())?;
        // The eigenvalues of this are those of I - H.
        let shrinkage = gram(product(root.view(), inverse.view())?.view())?;
        unexplained += shrinkage.pow2().sum();
    }
    let mut start = Array1::zeros(design.features());
    constraints.enforce(&mut start);
    Ok(System { penalty, start, inverse_root, covariance_root, residual_freedom: unexplained })
}

/// The error that names the columns of the weakest direction.
fn dependence(
    upper: ArrayView2<f64>,
    lengths: &Array1<f64>,
    constraints: &Eliminated,
) -> Result<Error> {
    let scaled = &upper / lengths;
    // A strong penalty on one column must not drown the others.
    let sizes = scaled.pow2().sum_axis(Axis(0)).sqrt().mapv(|size| size.max(1.0));
    let directions = thin_svd((scaled / sizes).view())?.right;
    let involved = directions
        .slice(s![.., -1])
        .into_iter()
        .zip(&constraints.free)
        .filter(|x| x.0.abs() > 1e-3);
    let mut names: Vec<_> = involved.map(|(_, column)| column.to_string()).collect();
    if names.len() > NAMED_COLUMNS {
        names.splice(NAMED_COLUMNS.., ["...".into()]);
    }
    Ok(Error::undetermined(format!(
        "X is constant or collinear in column(s) {}, so their coefficients are not determined: \
         drop one, add a constraint, or raise alpha",
        names.join(", ")
    )))
}
