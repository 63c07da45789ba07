//! The problem in standard form: a plain ridge, without constraints.
//!
//! In a metric `D`, the coefficients are `D^-1 (start + c)`. The start is the shortest feasible
//! point, and `c` is regressed on `X D^-1` less its part along the constraints' normals.

use ndarray::{Array1, Array2, Axis, s};

use super::constraints::Eliminated;
use super::design::{Condensed, Design};
use crate::error::Result;
use crate::learn::regression::linear::scale_rows;
use crate::linalg::centered::Centered;
use crate::linalg::conjugate_gradients::{self, Stopping};
use crate::linalg::dense::qr::triangle_of_blocks;
use crate::linalg::dense::{apply, product, solve_lower_triangular};
use crate::linalg::lanes;
use crate::linalg::operator::Operator;
use crate::linalg::ridge;
use crate::runtime::parallel_map;

/// Sparse samples with a longer short side than this are tried by conjugate gradients first.
/// Around here, a hundred passes over text cost what the direct solve does.
pub const ITERATIVE_ORDER: usize = 1000;

enum Matrix<'a> {
    Implicit(Centered<'a>),
    Explicit(Array2<f64>),
}

pub struct Standard<'a> {
    matrix: Matrix<'a>,
    pub targets: Array2<f64>,
    pub metric: Array1<f64>,
    start: Array1<f64>,
    /// Orthonormal rows.
    pub normals: Array2<f64>,
    /// The singular value that rounding can leave along them.
    pub floor: f64,
}

impl<'a> Standard<'a> {
    /// Without condensed `data` there must be no constraints, and the samples are not copied.
    pub fn new(
        design: &'a Design,
        data: Option<&Condensed>,
        constraints: &Eliminated,
        metric: Array1<f64>,
    ) -> Result<Self> {
        let factors = &design.varies / &metric;
        let (normals, offsets) = orthonormalized(constraints, &metric)?;
        let start = apply(normals.t(), offsets.view());
        let Some(data) = data else {
            let matrix = Matrix::Implicit(design.features.rescaled(&factors));
            return Ok(Self {
                matrix,
                targets: design.targets.clone(),
                metric,
                start,
                normals,
                floor: 0.0,
            });
        };
        let mut matrix = &data.features * &factors;
        let targets = &data.targets - &apply(matrix.view(), start.view()).insert_axis(Axis(1));
        let mut floor = 0.0;
        if !normals.is_empty() {
            floor = 1e-14 * matrix.pow2().sum().sqrt();
            matrix -= &product(product(matrix.view(), normals.t())?.view(), normals.view())?;
        }
        Ok(Self { matrix: Matrix::Explicit(matrix), targets, metric, start, normals, floor })
    }

    /// Shows `work` the matrix.
    pub fn with_operator<T>(&self, work: impl FnOnce(&dyn Operator) -> T) -> T {
        match &self.matrix {
            Matrix::Implicit(centered) => work(centered.operator()),
            Matrix::Explicit(matrix) => work(&matrix.view()),
        }
    }

    /// The coefficients for these changes `c`.
    pub fn coefficients(&self, changes: Array2<f64>) -> Array2<f64> {
        scale_rows(changes + self.start.view().insert_axis(Axis(1)), &self.metric.recip())
    }

    /// The coefficients under the penalty `D^2`.
    pub fn solve(&self) -> Result<Array2<f64>> {
        let changes = match self.iterate()? {
            Some(changes) => changes,
            None => self.with_operator(|matrix| ridge::solve(matrix, &self.targets, 1.0))?,
        };
        Ok(self.coefficients(changes))
    }

    /// `None` if the samples do not call for iteration, or it does not converge.
    fn iterate(&self) -> Result<Option<Array2<f64>>> {
        const STOPPING: Stopping = Stopping { tolerance: 1e-10, max_iterations: 2000 };
        let Matrix::Implicit(Centered::Sparse(sparse)) = &self.matrix else { return Ok(None) };
        if sparse.dim().0.min(sparse.dim().1) <= ITERATIVE_ORDER {
            return Ok(None);
        }
        let moments = sparse.transposed_times(self.targets.view())?;
        let parts = parallel_map(lanes::runs(moments.ncols()), |run| {
            let moments = lanes::pack(moments.slice(s![.., run]));
            let (changes, _, end) = conjugate_gradients::solve(sparse, moments, 1.0, STOPPING)?;
            Ok(end.converged.then_some(changes))
        })?;
        Ok(parts
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .map(|parts| lanes::unpack(moments.dim(), parts)))
    }
}

/// The same constraints on `D b`, with orthonormal rows.
fn orthonormalized(
    constraints: &Eliminated,
    metric: &Array1<f64>,
) -> Result<(Array2<f64>, Array1<f64>)> {
    let (mut normals, mut offsets) = (&constraints.rows / metric, constraints.values.clone());
    if normals.is_empty() {
        return Ok((normals, offsets));
    }
    let columns = normals.t();
    let upper = triangle_of_blocks(columns.dim(), |rows| columns.slice_move(s![rows, ..]).into())?;
    solve_lower_triangular(upper.t(), normals.view_mut());
    solve_lower_triangular(upper.t(), offsets.view_mut().insert_axis(Axis(1)));
    Ok((normals, offsets))
}
