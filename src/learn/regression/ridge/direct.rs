//! Tikhonov regularisation with a given matrix: least squares on the stack `[X; L] N`.
//!
//! Where digits are at stake, the Newton step is repeated with a gradient summed in doubled
//! precision from the raw observations. That wins back what centring and factoring lose.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};

use super::constraints::Eliminated;
use super::design::{Condensed, Design};
use super::gradient::{Gradient, Raw};
use super::penalty::Penalty;
use crate::error::{Error, Result};
use crate::linalg::dense::qr::triangle_of_blocks;
use crate::linalg::dense::{
    gram, product, solve_lower_triangular, solve_upper_triangular, thin_svd,
};
use crate::linalg::least_squares::{inverse_triangle, trusted_factor};

/// A column this close to the span of the others, as a share of its length, depends on them.
const DEPENDENT: f64 = 1e-12;
const NAMED_COLUMNS: usize = 8;
/// Each refinement gains as many digits as the first solve kept, so this many are never needed.
const MAX_REFINEMENTS: usize = 8;
/// After a correction this small, the next would be lost in rounding.
const REFINED: f64 = 1e-12;

pub struct Direct<'a> {
    constraints: &'a Eliminated,
    penalty: &'a Penalty,
    /// `T`, with `T'T = N'(X'X + K) N`.
    triangle: Array2<f64>,
    /// Whether a Gram matrix sufficed for it.
    pub is_well_conditioned: bool,
}

impl<'a> Direct<'a> {
    pub fn new(
        design: &Design,
        data: &Condensed,
        constraints: &'a Eliminated,
        penalty: &'a Penalty,
    ) -> Result<Self> {
        // Rounding goes with a column's length before centring.
        let lengths = design.spreads.pow2() + design.means.pow2() * design.total_weight;
        let lengths = lengths.select(Axis(0), &constraints.free).sqrt();
        let stands_out = |(size, length): (&f64, &f64)| *size > DEPENDENT * length;

        let system = data.products()? + penalty.matrix()?;
        let factor =
            trusted_factor(constraints.restrict(constraints.restrict(system.view())?.t())?);
        if let Some(factor) =
            factor.filter(|it| it.lower().diag().iter().zip(&lengths).all(stands_out))
        {
            return Ok(Self {
                constraints,
                penalty,
                triangle: factor.into_upper(),
                is_well_conditioned: true,
            });
        }
        let root = penalty.root();
        if root.nrows() + design.free_rows < lengths.len() {
            return Err(Error::undetermined(format!(
                "{} sample(s) cannot determine {} coefficients: penalise or constrain more of them",
                design.free_rows + usize::from(design.centering.removes_mean),
                lengths.len(),
            )));
        }
        let stack = constraints.restrict(concatenate![Axis(0), data.features, root].view())?;
        let triangle = triangle_of_blocks(stack.dim(), |rows| stack.slice(s![rows, ..]).into())?;
        let distances = inverse_triangle(triangle.view()).pow2().sum_axis(Axis(1)).sqrt().recip();
        if !distances.iter().zip(&lengths).all(stands_out) {
            return Err(dependence(triangle.view(), &lengths, constraints)?);
        }
        Ok(Self { constraints, penalty, triangle, is_well_conditioned: false })
    }

    /// A column of coefficients for each target.
    pub fn solve(&self, data: &Condensed) -> Result<Array2<f64>> {
        let mut coefficients = Array2::zeros((data.features.ncols(), data.targets.ncols()));
        coefficients.columns_mut().into_iter().for_each(|column| self.constraints.enforce(column));
        for _ in 0..=usize::from(!self.is_well_conditioned) {
            let residuals = &data.targets - product(data.features.view(), coefficients.view())?;
            coefficients +=
                &self.step(coefficients.view(), product(data.features.t(), residuals.view())?)?;
        }
        Ok(coefficients)
    }

    /// Refines one target's `coefficients` and `intercept`; returns its sum of squared residuals.
    pub fn refine(
        &self,
        design: &Design,
        raw: Raw,
        coefficients: &mut Array1<f64>,
        intercept: &mut f64,
    ) -> Result<f64> {
        let (mut squares, mut last_size) = (f64::NAN, f64::INFINITY);
        for _ in 0..MAX_REFINEMENTS {
            let gradient = Gradient::at(design, raw, coefficients.view(), *intercept)?;
            let (column, moments) =
                (coefficients.view().insert_axis(Axis(1)), gradient.features.insert_axis(Axis(1)));
            let step = self.step(column, moments)?.remove_axis(Axis(1));
            let size = step.dot(&step).sqrt();
            squares = gradient.squares;
            *coefficients += &step;
            if design.centering.removes_mean {
                *intercept += gradient.intercept / design.total_weight - design.means.dot(&step);
            }
            if size <= REFINED * coefficients.dot(coefficients).sqrt() || size > last_size / 2.0 {
                break;
            }
            last_size = size;
        }
        Ok(squares)
    }

    /// `C`, with `C C' = M X'X M`; and `2 tr H - tr H^2`.
    pub fn covariance_root(&self, data: &Condensed) -> Result<(Array2<f64>, f64)> {
        let inverse = self.constraints.expand(inverse_triangle(self.triangle.view()))?;
        let (root, free) = (self.penalty.root(), inverse.ncols() as f64);
        if root.is_empty() {
            return Ok((inverse, free));
        }
        // The eigenvalues of this are those of I - H.
        let shrinkage = gram(product(root.view(), inverse.view())?.view())?;
        let whitened = product(data.features.view(), inverse.view())?;
        Ok((product(inverse.view(), whitened.t())?, free - shrinkage.pow2().sum()))
    }

    /// The Newton step from `coefficients`, at which the residuals have these `moments`.
    fn step(&self, coefficients: ArrayView2<f64>, moments: Array2<f64>) -> Result<Array2<f64>> {
        let gradient = moments - self.penalty.times(coefficients)?;
        let mut step = self.constraints.restrict(gradient.t())?.reversed_axes();
        solve_lower_triangular(self.triangle.t(), step.view_mut());
        solve_upper_triangular(self.triangle.view(), step.view_mut());
        self.constraints.expand(step)
    }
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
