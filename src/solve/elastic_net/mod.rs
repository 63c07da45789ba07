//! The elastic net by coordinate descent on working sets, for eight targets at a time:
//!
//! ```text
//! min_w  |y - X w|^2 / 2 + l1 |w|_1 + l2 |w|^2 / 2
//! ```
//!
//! A round makes one pass over `X`, which gives `X'e` for all the residuals `e`, and so each
//! problem's duality gap and the columns that violate its optimality conditions. Each then descends
//! on its support and its worst violators alone. The gap is that of the equivalent lasso:
//!
//! ```text
//! s = e'e + l2 w'w        c = l1 / max(l1, max |X'e - l2 w|)
//! gap = s / 2 + l1 |w|_1 - c e'y + c^2 s / 2
//! ```

mod columns;
mod descent;

pub use columns::{Columns, DenseColumns};
pub use descent::Penalty;

use self::descent::WorkingSet;
use crate::error::Result;
use crate::linalg::conjugate_gradients::{Convergence, Stopping};
use crate::linalg::vector::{dot, squared_norm};
use crate::runtime::checkpoint;
use crate::runtime::simd::*;

/// A working set takes in this many violators, or as many as it has weights if that is more.
/// How this and the next were set is not recorded; they affect only the time.
const MIN_NEWCOMERS: usize = 50;
/// A round aims to cut the worst violation to this share.
const PROGRESS_PER_ROUND: f64 = 0.1;

/// Solves for one penalty after another, each from the solution before.
pub struct ElasticNet<'a, C> {
    columns: &'a C,
    problems: Vec<Problem>,
    weights: Vec<Block>,
    /// `X'e`, always up to date.
    correlations: Vec<Block>,
    gaps: Block,
}

struct Problem {
    target: Vec<f64>,
    residual: Vec<f64>,
    /// `y'y`, and the part of it that lies outside `target`, beyond the reach of any `w`.
    squares: f64,
    unreachable: f64,
    /// The worst violation before the last descent at this penalty.
    last_violation: f64,
}

/// How far one problem is from its optimum.
struct Diagnosis {
    gap: f64,
    support: Vec<usize>,
    /// Each column off the support that should be on it, after the decrease that it promises.
    violators: Vec<(f64, usize)>,
    worst_violation: f64,
    absolute_sum: f64,
}

impl<'a, C: Columns> ElasticNet<'a, C> {
    /// Starts from zero weights, at which the `correlations` are `X'y`. Targets must be centred if
    /// the columns are.
    ///
    /// `squares` holds each `y'y`. It exceeds that of `targets` if tall data were reduced to a
    /// square root of their Gram matrix, and `targets` to their coordinates in its range.
    pub fn new(
        columns: &'a C,
        targets: &[Block],
        correlations: Vec<Block>,
        squares: Block,
    ) -> Self {
        let problem = |lane| {
            let target: Vec<_> = targets.iter().map(|row| row[lane]).collect();
            let unreachable = (squares[lane] - squared_norm(&target)).max(0.0);
            let (residual, squares) = (target.clone(), squares[lane]);
            Problem { residual, target, squares, unreachable, last_violation: f64::INFINITY }
        };
        let weights = vec![Block::ZERO; columns.squares().len()];

        let problems = (0..LANES).map(problem).collect();
        Self { columns, problems, weights, correlations, gaps: Block::ZERO }
    }

    /// A row per column of `X`.
    pub fn weights(&self) -> &[Block] {
        &self.weights
    }

    /// The weights and the duality gaps.
    pub fn finish(self) -> (Vec<Block>, Block) {
        (self.weights, self.gaps)
    }

    /// Iterates until every gap is at most `tolerance y'y / 2`.
    pub fn solve(&mut self, penalty: Penalty, stopping: Stopping) -> Result<Convergence> {
        let mut open: Vec<usize> = (0..LANES).collect();
        let mut iterations = 0;
        self.problems.iter_mut().for_each(|problem| problem.last_violation = f64::INFINITY);
        loop {
            checkpoint()?;
            let suspects = vectorized!(simd => self.suspects(simd, penalty.l1));
            let mut unsolved = Vec::new();
            for lane in open {
                let diagnosis = self.diagnose(lane, &suspects, penalty);
                // A gap is a difference of terms the size of `y'y`, so it cannot be finer.
                let tolerance = stopping.tolerance.max(64.0 * f64::EPSILON);
                let goal = tolerance * self.problems[lane].squares / 2.0;
                self.gaps[lane] = diagnosis.gap.max(0.0);
                if diagnosis.gap > goal {
                    unsolved.push(lane);
                    if iterations < stopping.max_iterations {
                        self.improve(lane, diagnosis, penalty, goal)?;
                    }
                }
            }
            if unsolved.is_empty() || iterations == stopping.max_iterations {
                return Ok(Convergence { iterations, converged: unsolved.is_empty() });
            }
            let residuals: Vec<_> = (0..self.problems[0].residual.len())
                .map(|row| Block::from_fn(|lane| self.problems[lane].residual[row]))
                .collect();
            self.columns.correlate(&residuals, &mut self.correlations);
            (open, iterations) = (unsolved, iterations + 1);
        }
    }

    /// The columns that have a weight, or should have one, in any problem.
    #[simd]
    fn suspects<S: Simd>(&self, simd: S, l1: f64) -> Vec<usize> {
        let mut suspects = Vec::new();
        for (column, (weights, slopes)) in self.weights.iter().zip(&self.correlations).enumerate() {
            let weighted = f64x8::load_array_ref(simd, &weights.0).simd_ne(0.0);
            if (weighted | f64x8::load_array_ref(simd, &slopes.0).abs().simd_gt(l1)).any_true() {
                suspects.push(column);
            }
        }
        suspects
    }

    fn diagnose(&self, lane: usize, suspects: &[usize], Penalty { l1, l2 }: Penalty) -> Diagnosis {
        let (mut support, mut violators) = (Vec::new(), Vec::new());
        let (mut steepest, mut worst_violation, mut absolute_sum, mut squares) =
            (l1, 0.0, 0.0, 0.0);
        for &column in suspects {
            let weight = self.weights[column][lane];
            let slope = self.correlations[column][lane] - l2 * weight;
            steepest = steepest.max(slope.abs());
            if weight != 0.0 {
                support.push(column);
                worst_violation = (slope - l1.copysign(weight)).abs().max(worst_violation);
                absolute_sum += weight.abs();
                squares += weight * weight;
            } else if slope.abs() > l1 {
                let decrease = (slope.abs() - l1).powi(2) / (self.columns.squares()[column] + l2);
                violators.push((decrease, column));
            }
        }
        let Problem { target, residual, unreachable, .. } = &self.problems[lane];
        let loss = squared_norm(residual) + unreachable + l2 * squares;
        let alignment = vectorized!(simd => dot(simd, residual, target));
        let shrink = l1 / steepest;
        let gap = loss * (1.0 + shrink * shrink) / 2.0 + l1 * absolute_sum
            - shrink * (alignment + unreachable);
        let worst_violation = worst_violation.max(steepest - l1);
        Diagnosis { gap, support, violators, worst_violation, absolute_sum }
    }

    fn improve(
        &mut self,
        lane: usize,
        found: Diagnosis,
        penalty: Penalty,
        goal: f64,
    ) -> Result<()> {
        let Diagnosis { mut support, mut violators, worst_violation, absolute_sum, .. } = found;
        let room = MIN_NEWCOMERS.max(support.len());
        let is_settled = violators.len() <= room;
        if !is_settled {
            violators.select_nth_unstable_by(room, |a, b| b.0.total_cmp(&a.0));
            violators.truncate(room);
        }
        support.extend(violators.iter().map(|&(_, column)| column));
        support.sort_unstable();

        // Near the optimum the gap is about the worst violation times `|w|_1`. Far from it,
        // precision is wasted on a working set that will change.
        let sufficient = 0.5 * (goal / absolute_sum).min(worst_violation);
        let accuracy = sufficient.max(PROGRESS_PER_ROUND * worst_violation);

        let weights = support.iter().map(|&column| self.weights[column][lane]).collect();
        let mut set = WorkingSet { columns: self.columns, members: support, weights, penalty };
        let Problem { residual, last_violation, .. } = &mut self.problems[lane];
        let stalled = is_settled && worst_violation > 0.5 * *last_violation;
        *last_violation = worst_violation;
        set.descend(residual, accuracy, stalled)?;
        for (&column, weight) in set.members.iter().zip(set.weights) {
            self.weights[column][lane] = weight;
        }
        Ok(())
    }
}
