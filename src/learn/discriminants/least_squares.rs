//! Least-squares LDA (Ye, 2007), with scikit-learn's elastic-net penalty. For each class,
//!
//! ```text
//! min_w  |y - X w|^2 / 2n + alpha r |w|_1 + alpha (1 - r) |w|^2 / 2        r = l1_ratio
//! ```
//!
//! where `X` is centred and `y` is the class's column of the [`Indicators`].

use ndarray::{Array1, Array2, s};

use super::decision::{Decision, Solver, spread_rows};
use super::lasso::{Reduced, Settings, Solved};
use crate::error::Result;
use crate::learn::classes::{Classes, Indicators};
use crate::learn::penalty::{Evidence, Unpenalized};
use crate::learn::projection::{Projection, no_direction};
use crate::linalg::centered::{Centered, Samples, select_rows};
use crate::linalg::conjugate_gradients::{self, Convergence, Stopping};
use crate::linalg::dense::product;
use crate::linalg::lanes;
use crate::linalg::ridge;
use crate::linalg::spectrum::Spectrum;
use crate::runtime::parallel_map;
use crate::runtime::simd::Block;

/// Sparse samples are solved directly if their shorter side is at most this: about where a direct
/// solve of text starts to cost more than iteration.
const DIRECT_ORDER: usize = 512;
/// Without a penalty iteration may be slow, and up to this order a direct solve then takes over.
const FALLBACK_ORDER: usize = 4096;
/// The largest order at which sparse samples are decomposed to choose a ridge: a fifth of a second.
pub const CHOOSING_ORDER: usize = 1024;

/// The default L1 penalty, as a share of the least that leaves no feature: glmnet's for wide data.
const DEFAULT_SPARSITY: f64 = 0.01;

pub struct Fit {
    pub projection: Projection,
    pub decision: Decision,
    pub alpha: f64,
    /// One per class.
    pub gaps: Array1<f64>,
    pub convergence: Convergence,
}

/// A column of weights per class, and how well they were found.
pub struct Solution {
    pub weights: Array2<f64>,
    pub gaps: Array1<f64>,
    pub convergence: Convergence,
}

/// Fits with this `alpha`, or with one that suits the data.
pub fn fit(
    samples: Samples,
    classes: &Classes,
    alpha: Option<f64>,
    settings: Settings,
) -> Result<Fit> {
    let (centered, targets) = Indicators::center(samples, classes)?;
    if settings.l1_ratio == 0.0 || alpha == Some(0.0) {
        let gram = affordable_gram(
            &centered,
            if alpha.is_some() { DIRECT_ORDER } else { CHOOSING_ORDER },
        )?;
        return fit_ridge(&centered, &targets, gram, alpha, settings.stopping);
    }
    let default = || Ok(DEFAULT_SPARSITY * largest_alpha(&targets, settings.l1_ratio)?);
    let alpha = alpha.map_or_else(default, Result::Ok)?;
    let blocks = Reduced::new(&centered, &targets)?.follow(&[alpha], settings, |_, _| ())?;
    Solution::from_blocks(&targets, blocks.into_iter().map(|(block, _)| block).collect()).into_fit(
        &centered,
        &targets,
        alpha,
        Solver::ElasticNet,
    )
}

/// The same without an L1 penalty. It is solved directly if there is a Gram matrix.
pub fn fit_ridge(
    samples: &Centered,
    targets: &Indicators,
    gram: Option<Array2<f64>>,
    alpha: Option<f64>,
    stopping: Stopping,
) -> Result<Fit> {
    let (matrix, rows) = (samples.operator(), targets.classes.labels.len() as f64);
    let Some(gram) = gram else {
        let alpha = alpha.map_or_else(|| typical_ridge(samples), Ok)?;
        let solution = solve_ridge(samples, targets, alpha, stopping)?;
        return solution.into_fit(samples, targets, alpha, Solver::Iterative(alpha * rows));
    };
    let (alpha, weights) = match alpha {
        Some(alpha) => {
            (alpha, ridge::solve_from_gram(matrix, gram.clone(), targets, alpha * rows)?)
        }
        None => {
            let spectrum = Spectrum::from_gram(matrix, gram.view())?;
            let alpha = choose_ridge(&spectrum, targets)?;
            (alpha, spectrum.solve(targets, alpha * rows)?)
        }
    };
    Solution::direct(weights).into_fit(samples, targets, alpha, Solver::Direct(gram, alpha * rows))
}

/// The smaller Gram matrix of dense samples, or of sparse ones up to this order.
pub fn affordable_gram(samples: &Centered, sparse_order: usize) -> Result<Option<Array2<f64>>> {
    let is_affordable = matches!(samples, Centered::Dense(_)) || order(samples) <= sparse_order;
    is_affordable.then(|| samples.operator().gram()).transpose()
}

/// The `alpha` for which `n alpha` is the mean squared length of a centred sample.
///
/// A sparse sample is measured by its sparse columns, which one of incomes would otherwise drown.
pub fn typical_ridge(samples: &Centered) -> Result<f64> {
    let (rows, squares) = (samples.operator().dim().0, &samples.summary().squares);
    let mut total = squares.sum();
    if let Centered::Sparse(sparse) = samples
        && order(samples) > CHOOSING_ORDER
    {
        let columns = sparse.columns.lines().zip(squares);
        let of_sparse: f64 = columns.filter(|it| 2 * it.0.values.len() < rows).map(|it| it.1).sum();
        total = if of_sparse > 0.0 { of_sparse } else { total };
    }
    if total > 0.0 { Ok(total / (rows as f64).powi(2)) } else { Err(no_direction()) }
}

/// The `alpha` with the least leave-one-out error.
pub fn choose_ridge(spectrum: &Spectrum, targets: &Indicators) -> Result<f64> {
    /// With so many rows for each feature, leverages are alike, and their mean stands for each.
    const ROWS_PER_FEATURE: usize = 4;
    /// Rows times directions times classes: beyond this, the error is taken over some of the rows.
    const MAX_WORK: usize = 1 << 23;
    const BLOCK_ROWS: usize = 256;
    let (rows, columns) = (targets.classes.labels.len(), targets.moments.nrows());
    let (rank, classes) = (spectrum.rank().min(rows - 1), targets.classes);
    if rank == 0 {
        return Err(no_direction());
    }
    let (strengths, coordinates) = (spectrum.values.pow2(), spectrum.coordinates(targets)?);
    let (strengths, coordinates) = (strengths.slice(s![..rank]), coordinates.slice(s![..rank, ..]));
    let outside = ((rows * (classes.count() - 1)) as f64 - coordinates.pow2().sum()).max(0.0);
    let evidence = Evidence { strengths, coordinates, outside, freedom: rows - 1 };
    let penalty = if rows > ROWS_PER_FEATURE * columns {
        evidence.generalized()?
    } else {
        let left = spectrum.left(rank)?;
        let chosen = spread_rows(rows, BLOCK_ROWS.max(MAX_WORK / coordinates.len()));
        let blocks: Vec<_> = chosen.chunks(BLOCK_ROWS).collect();
        evidence.left_out(blocks.len(), |block| {
            let (left, labels) =
                (select_rows(left.view(), blocks[block]), classes.select(blocks[block]).labels);
            let residuals = targets.rows(&labels) - product(left.view(), coordinates)?;
            Ok(Unpenalized {
                left,
                residuals,
                mean_leverages: Array1::from_elem(labels.len(), 1.0 / rows as f64),
            })
        })?
    };
    Ok(penalty / rows as f64)
}

/// The shorter side.
fn order(samples: &Centered) -> usize {
    samples.operator().dim().0.min(samples.operator().dim().1)
}

/// The least `alpha` that leaves no feature.
pub fn largest_alpha(targets: &Indicators, l1_ratio: f64) -> Result<f64> {
    let largest = targets.moments.fold(0.0, |top, m| if m.abs() > top { m.abs() } else { top });
    let alpha = largest / (targets.classes.labels.len() as f64 * l1_ratio);
    if alpha > 0.0 { Ok(alpha) } else { Err(no_direction()) }
}

/// Solves directly, unless the samples are sparse, and too many for that.
pub fn solve_ridge(
    samples: &Centered,
    targets: &Indicators,
    alpha: f64,
    mut stopping: Stopping,
) -> Result<Solution> {
    /// A factorisation of order `m` takes about as long as `m^3` over this many entries of a pass.
    const CUBE_PER_ENTRY: usize = 300;
    let penalty = alpha * samples.operator().dim().0 as f64;
    let direct = || ridge::solve(samples.operator(), targets, penalty).map(Solution::direct);
    let (Centered::Sparse(sparse), true) = (samples, order(samples) > DIRECT_ORDER) else {
        return direct();
    };
    let may_fall_back = alpha == 0.0 && order(samples) <= FALLBACK_ORDER;
    if may_fall_back {
        let pass = sparse.columns.stored().max(1) * lanes::runs(targets.classes.count()).count();
        stopping.max_iterations = order(samples).pow(3) / (CUBE_PER_ENTRY * pass);
    }
    let blocks = parallel_map(lanes::runs(targets.classes.count()), |block| {
        let moments = targets.moments_block(&block);
        let (weights, squares, convergence) =
            conjugate_gradients::solve(sparse, moments, penalty, stopping)?;
        // An unpenalised problem has no finite gap short of its exact solution.
        let gap = |lane| if squares[lane] > 0.0 { squares[lane] / (2.0 * penalty) } else { 0.0 };
        Ok(Solved { weights, gaps: Block::from_fn(gap), convergence })
    })?;
    let solution = Solution::from_blocks(targets, blocks);
    if may_fall_back && !solution.convergence.converged { direct() } else { Ok(solution) }
}

impl Solution {
    fn direct(weights: Array2<f64>) -> Self {
        Self { gaps: Array1::zeros(weights.ncols()), weights, convergence: Convergence::DIRECT }
    }

    fn into_fit(
        self,
        samples: &Centered,
        targets: &Indicators,
        alpha: f64,
        solver: Solver,
    ) -> Result<Fit> {
        let Self { weights, gaps, convergence } = self;
        let decision = Decision::new(samples, targets, &weights, solver)?;
        let projection = Projection { mean: samples.summary().mean.clone(), directions: weights };
        Ok(Fit { projection, decision, alpha, gaps, convergence })
    }

    fn from_blocks(targets: &Indicators, blocks: Vec<Solved>) -> Self {
        let (rows, shape) = (targets.classes.labels.len() as f64, targets.moments.dim());
        let gaps = blocks.iter().flat_map(|block| block.gaps.0).take(shape.1);
        Self {
            gaps: gaps.map(|gap| gap / rows).collect(),
            convergence: blocks
                .iter()
                .fold(Convergence::DIRECT, |all, block| all.and(block.convergence)),
            weights: lanes::unpack(shape, blocks.into_iter().map(|block| block.weights)),
        }
    }
}
