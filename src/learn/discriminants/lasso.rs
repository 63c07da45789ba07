//! Least-squares LDA under an L1 penalty: the problem as coordinate descent wants it, and its path.

use std::ops::Range;

use ndarray::{Array2, s};

use crate::error::Result;
use crate::learn::classes::Indicators;
use crate::linalg::centered::{Centered, CenteredSparse};
use crate::linalg::conjugate_gradients::{Convergence, Stopping};
use crate::linalg::lanes;
use crate::linalg::operator::Operator;
use crate::linalg::ridge::condensed;
use crate::runtime::parallel_map;
use crate::runtime::simd::Block;
use crate::solve::elastic_net::{Columns, DenseColumns, ElasticNet, Penalty};

#[derive(Clone, Copy)]
pub struct Settings {
    pub l1_ratio: f64,
    pub stopping: Stopping,
}

/// The solution for one block of classes. Its gaps are `n` times those of the stated objective.
pub struct Solved {
    pub weights: Vec<Block>,
    pub gaps: Block,
    pub convergence: Convergence,
}

/// The problem in the form that suits coordinate descent.
pub struct Reduced<'a> {
    form: Form<'a>,
    targets: &'a Indicators<'a>,
}

enum Form<'a> {
    Sparse(&'a CenteredSparse<'a>),
    Dense(DenseColumns),
    /// For tall samples `X = U S V'`: the square matrix `S V'`, and `U'Y` as its targets.
    Root(DenseColumns, Array2<f64>),
}

impl<'a> Reduced<'a> {
    pub fn new(samples: &'a Centered, targets: &'a Indicators) -> Result<Self> {
        let form = match samples {
            Centered::Sparse(sparse) => Form::Sparse(sparse),
            Centered::Dense(dense) if is_worth_reducing(dense.dim()) => {
                let (root, coordinates) = condensed(dense, dense.gram()?, targets)?;
                Form::Root(DenseColumns::new(root.dim(), std::iter::once(root)), coordinates)
            }
            Centered::Dense(dense) => {
                let (rows, columns) = dense.dim();
                let panels = lanes::runs(columns).map(|run| dense.tile(0..rows, run));
                Form::Dense(DenseColumns::new((rows, columns), panels))
            }
        };
        Ok(Self { form, targets })
    }

    /// Solves for each `alpha` in turn, blocks of classes in parallel, and shows each block's
    /// weights to `observe`. Per block, returns the last solution and all the observations.
    pub fn follow<T: Send>(
        &self,
        alphas: &[f64],
        settings: Settings,
        observe: impl Fn(&Range<usize>, &[Block]) -> T + Sync,
    ) -> Result<Vec<(Solved, Vec<T>)>> {
        parallel_map(lanes::runs(self.targets.classes.count()), |block| {
            let mut seen = Vec::new();
            let observe = &mut |weights: &[Block]| seen.push(observe(&block, weights));
            let last = match &self.form {
                Form::Sparse(columns) => {
                    self.follow_block(*columns, &block, alphas, settings, observe)
                }
                Form::Dense(columns) | Form::Root(columns, _) => {
                    self.follow_block(columns, &block, alphas, settings, observe)
                }
            }?;
            Ok((last, seen))
        })
    }

    fn follow_block(
        &self,
        columns: &impl Columns,
        block: &Range<usize>,
        alphas: &[f64],
        Settings { l1_ratio, stopping }: Settings,
        observe: &mut dyn FnMut(&[Block]),
    ) -> Result<Solved> {
        let labels = &self.targets.classes.labels;
        let targets = match &self.form {
            Form::Root(_, coordinates) => lanes::pack(coordinates.slice(s![.., block.clone()])),
            _ => self.targets.block(labels, block),
        };
        let (moments, squares) = (self.targets.moments_block(block), self.targets.squares(block));
        let mut solver = ElasticNet::new(columns, &targets, moments, squares);
        let mut convergence = Convergence::DIRECT;
        for alpha in alphas {
            let total = alpha * labels.len() as f64;
            let penalty = Penalty { l1: total * l1_ratio, l2: total * (1.0 - l1_ratio) };
            convergence = convergence.and(solver.solve(penalty, stopping)?);
            observe(solver.weights());
        }
        let (weights, gaps) = solver.finish();
        Ok(Solved { weights, gaps, convergence })
    }
}

/// Whether a Gram matrix and its decomposition cost less than the sweeps that they shorten.
fn is_worth_reducing((rows, columns): (usize, usize)) -> bool {
    rows > 4 * columns && columns <= 2048
}
