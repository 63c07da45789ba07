//! A fitted linear projection, and the steps that every search for directions ends with.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::error::{Error, Result};
use crate::linalg::dense::{Eigen, gram, product, sign_of_largest, symmetric_eigen, thin_svd};
use crate::linalg::vector::unit_rows;

/// Class means that explain less than this share of the variance differ only by rounding.
pub const NO_SEPARATION: f64 = 1e-24;
/// Eigenvalues that differ by less than this share are equal.
pub const TIED: f64 = 1e-9;

/// The map `x -> (x - mean) directions`.
pub struct Projection {
    pub mean: Array1<f64>,
    /// A row per feature and a column per component.
    pub directions: Array2<f64>,
}

impl Projection {
    /// Makes the largest entry of each direction positive, and the layout row-major.
    pub fn with_fixed_signs(mean: Array1<f64>, directions: Array2<f64>) -> Self {
        let signs = directions.map_axis(Axis(0), sign_of_largest);
        let directions = if directions.is_standard_layout() {
            directions
        } else {
            directions.as_standard_layout().into_owned()
        };
        Self { mean, directions: directions * signs }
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

/// Decomposes a matrix of separations, which is symmetric but for rounding and has no units.
/// Returns at most `limit` eigenvalues that are not zero, and `basis` times their vectors.
pub fn leading_directions(
    matrix: ArrayView2<f64>,
    limit: usize,
    basis: ArrayView2<f64>,
) -> Result<(Array1<f64>, Array2<f64>)> {
    let Eigen { values, vectors } = symmetric_eigen(((&matrix + &matrix.t()) / 2.0).view())?;
    let floor = (1e-10 * values.first().unwrap_or(&0.0)).max(NO_SEPARATION);
    let count = values.iter().take(limit).take_while(|&&value| value > floor).count();
    Ok((values.slice_move(s![..count]), product(basis, vectors.slice(s![.., ..count]))?))
}

/// With more classes than features, only so many orthonormal combinations of the classes matter.
/// Finds them, one per column, from `X'Y`.
pub fn class_combinations(moments: ArrayView2<f64>) -> Result<Array2<f64>> {
    Ok(thin_svd(unit_rows(moments).view())?.right)
}

/// Among directions with equal eigenvalues, puts the shortest first: it has the widest margin.
///
/// Ties are the rule when classes are separable or equally large, and rounding would settle them.
pub fn order_ties(values: &Array1<f64>, directions: &mut Array2<f64>) -> Result<()> {
    let mut first = 0;
    for run in values.to_vec().chunk_by(|value, next| value - next <= TIED * value.abs()) {
        let mut tied = directions.slice_mut(s![.., first..first + run.len()]);
        first += run.len();
        if run.len() > 1 {
            let longest_first = symmetric_eigen(gram(tied.view())?.view())?.vectors;
            product(tied.view(), longest_first.slice(s![.., ..;-1]))?.assign_to(&mut tied);
        }
    }
    Ok(())
}

/// The error for samples in which no direction is better than another.
pub fn no_direction() -> Error {
    Error::undetermined("the data determine no direction: the samples or class means all coincide")
}
