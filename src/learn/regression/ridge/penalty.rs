//! The penalty `b'K b`: as the caller gives it, and in working units.

use ndarray::{Array1, Array2, ArrayD, ArrayView2, ArrayViewD, Axis, Ix2, s};

use super::design::Design;
use crate::error::{Error, Result, require_at_most, require_finite};
use crate::learn::regression::linear::{MAX_FEATURES, scale_rows};
use crate::linalg::dense::{gram, product, symmetric_eigen};

/// Asymmetry or a negative eigenvalue up to this share of the matrix is rounding.
const ROUNDING: f64 = 1e-10;

/// `K` in working units.
pub enum Penalty {
    Diagonal(Array1<f64>),
    /// `L`, with `K = L'L`.
    Root(Array2<f64>),
}

impl Penalty {
    /// Reads a number, a vector or a matrix.
    pub fn new(alpha: ArrayViewD<f64>, design: &Design) -> Result<Self> {
        let (features, units) = (design.dim().1, root_units(design));
        if alpha.ndim() > 2 || alpha.shape().iter().any(|&length| length != features) {
            let problem = format!(
                "must be a number, or have shape ({features},) or ({features}, {features}), \
                 but its shape is {:?}",
                alpha.shape()
            );
            return Err(Error::invalid("alpha", problem));
        }
        let width = if alpha.ndim() == 2 { features } else { 1 };
        require_finite("alpha", &alpha.flatten().to_vec(), width)?;
        if let Ok(matrix) = alpha.view().into_dimensionality::<Ix2>() {
            require_at_most("the order of a matrix alpha", features, MAX_FEATURES)?;
            return Ok(Self::Root(semidefinite_root(matrix.to_owned())? / units));
        }
        if let Some(negative) = alpha.iter().find(|&&entry| entry < 0.0) {
            return Err(Error::invalid("alpha", format!("must not be negative, not {negative}")));
        }
        // Beyond this, a coefficient is zero to every digit anyway.
        const OVERWHELMING: f64 = 1e200;
        let working = &alpha.flatten() / &units / &units;
        Ok(Self::Diagonal(working.mapv(|entry| entry.min(OVERWHELMING))))
    }

    /// `K`.
    pub fn matrix(&self) -> Result<Array2<f64>> {
        match self {
            Self::Diagonal(diagonal) => Ok(Array2::from_diag(diagonal)),
            Self::Root(root) => gram(root.view()),
        }
    }

    /// `K B`.
    pub fn times(&self, coefficients: ArrayView2<f64>) -> Result<Array2<f64>> {
        match self {
            Self::Diagonal(diagonal) => Ok(scale_rows(coefficients.to_owned(), diagonal)),
            Self::Root(root) => product(root.t(), product(root.view(), coefficients)?.view()),
        }
    }

    /// `D`, with `K = D^2`, if every column of `X D^-1` would still show beside the others.
    pub fn metric(&self) -> Option<Array1<f64>> {
        const MAX_RANGE: f64 = 1e16;
        let Self::Diagonal(diagonal) = self else { return None };
        let least = diagonal.fold(f64::INFINITY, |least, &entry| least.min(entry));
        (least > 1e-100 && diagonal.iter().all(|&entry| entry <= MAX_RANGE * least))
            .then(|| diagonal.sqrt())
    }

    /// `L`, without rows of zeros.
    pub fn root(&self) -> Array2<f64> {
        match self {
            Self::Diagonal(diagonal) => {
                let used: Vec<_> = (0..diagonal.len()).filter(|&at| diagonal[at] > 0.0).collect();
                let mut root = Array2::zeros((used.len(), diagonal.len()));
                for (row, feature) in used.into_iter().enumerate() {
                    root[[row, feature]] = diagonal[feature].sqrt();
                }
                root
            }
            Self::Root(root) => root.clone(),
        }
    }

    /// `K` in the caller's units: its diagonal, or the whole.
    pub fn to_alpha(&self, design: &Design) -> Result<ArrayD<f64>> {
        let units = root_units(design);
        Ok(match self {
            Self::Diagonal(diagonal) => (diagonal * &units * &units).into_dyn(),
            Self::Root(root) => gram((root * &units).view())?.into_dyn(),
        })
    }
}

/// The working unit of each column of `L`.
fn root_units(design: &Design) -> Array1<f64> {
    &design.units * design.weight_unit.sqrt()
}

/// Works at a unit diagonal, so that no feature's penalty is lost for its units.
fn semidefinite_root(matrix: Array2<f64>) -> Result<Array2<f64>> {
    let sizes = matrix.diag().mapv(|entry| if entry == 0.0 { 1.0 } else { entry.abs().sqrt() });
    let scaled = matrix / &sizes / sizes.view().insert_axis(Axis(1));
    if scaled.iter().zip(scaled.t()).any(|(entry, mirrored)| (entry - mirrored).abs() > ROUNDING) {
        return Err(Error::invalid("alpha", "must be symmetric"));
    }
    let eigen = symmetric_eigen(scaled.view())?;
    let largest = eigen.values[0];
    if eigen.values.iter().any(|&value| value < -ROUNDING * largest) {
        return Err(Error::invalid("alpha", "must be positive semidefinite"));
    }
    let floor = 4.0 * f64::EPSILON * largest * (sizes.len() as f64).sqrt();
    let rank = eigen.values.iter().take_while(|&&value| value > floor).count();
    let roots = eigen.values.slice(s![..rank]).sqrt();
    Ok((&eigen.vectors.slice(s![.., ..rank]) * &roots).reversed_axes() * &sizes)
}
