//! Least-squares LDA (Ye, 2007), with scikit-learn's elastic-net penalty. For each class,
//!
//! ```text
//! min_w  |y - X w|^2 / 2n + alpha r |w|_1 + alpha (1 - r) |w|^2 / 2        r = l1_ratio
//! ```
//!
//! where `X` is centred and `y` is the class's column of the [`Indicators`].

use ndarray::{Array1, Array2};

use super::lasso::{Reduced, Settings, Solved};
use crate::error::Result;
use crate::learn::classes::{Classes, Indicators};
use crate::learn::projection::{Projection, no_direction};
use crate::linalg::centered::{Centered, Samples};
use crate::linalg::conjugate_gradients::{self, Convergence, Stopping};
use crate::linalg::lanes;
use crate::linalg::ridge;
use crate::runtime::parallel_map;
use crate::runtime::simd::Block;

/// Sparse samples are solved directly if their shorter side is at most this. Without a penalty,
/// iteration is slow, so the direct solve pays for longer. How the two were set is not recorded.
const DIRECT_ORDER: usize = 512;
const DIRECT_ORDER_UNPENALISED: usize = 4096;

/// The default L1 penalty, as a share of the least that leaves no feature: glmnet's for wide data.
const DEFAULT_SPARSITY: f64 = 0.01;

pub struct Fit {
    pub projection: Projection,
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
    let features = samples.dim().1;
    let (samples, kept) = samples.without_empty_columns();
    let (centered, targets) = Indicators::center(samples, classes)?;
    let alpha = match alpha {
        Some(alpha) => alpha,
        None if settings.l1_ratio == 0.0 => default_ridge(&centered)?,
        None => DEFAULT_SPARSITY * largest_alpha(&targets, settings.l1_ratio)?,
    };
    let Solution { weights, gaps, convergence } = if alpha * settings.l1_ratio == 0.0 {
        solve_ridge(&centered, &targets, alpha, settings.stopping)?
    } else {
        let blocks = Reduced::new(&centered, &targets)?.follow(&[alpha], settings, |_, _| ())?;
        Solution::from_blocks(&targets, blocks.into_iter().map(|(block, _)| block).collect())
    };
    let projection = Projection { mean: centered.summary().mean.clone(), directions: weights };
    Ok(Fit { projection: projection.restore_features(kept, features), alpha, gaps, convergence })
}

/// The `alpha` for which `n alpha` is the mean squared length of a centred sample.
pub fn default_ridge(samples: &Centered) -> Result<f64> {
    let alpha = samples.summary().squares.sum() / (samples.operator().dim().0 as f64).powi(2);
    if alpha > 0.0 { Ok(alpha) } else { Err(no_direction()) }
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
    stopping: Stopping,
) -> Result<Solution> {
    let (rows, columns) = samples.operator().dim();
    let penalty = alpha * rows as f64;
    let direct_order = if alpha == 0.0 { DIRECT_ORDER_UNPENALISED } else { DIRECT_ORDER };
    let sparse = match samples {
        Centered::Sparse(sparse) if rows.min(columns) > direct_order => sparse,
        _ => {
            let weights = ridge::solve(samples.operator(), targets, penalty)?;
            let gaps = Array1::zeros(weights.ncols());
            return Ok(Solution { weights, gaps, convergence: Convergence::DIRECT });
        }
    };
    let blocks = parallel_map(lanes::runs(targets.classes.count()), |block| {
        let moments = targets.moments_block(&block);
        let (weights, squares, convergence) =
            conjugate_gradients::solve(sparse, moments, penalty, stopping)?;
        // An unpenalised problem has no finite gap short of its exact solution.
        let gap = |lane| if squares[lane] > 0.0 { squares[lane] / (2.0 * penalty) } else { 0.0 };
        Ok(Solved { weights, gaps: Block::from_fn(gap), convergence })
    })?;
    Ok(Solution::from_blocks(targets, blocks))
}

impl Solution {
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
