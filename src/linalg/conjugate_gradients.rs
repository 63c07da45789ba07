//! Ridge regression on sparse samples by conjugate gradients, eight targets at a time.
//!
//! The system is `(X'X + penalty I) W = X'Y`. From `W = 0` every iterate lies in the row space of
//! `X`, so without a penalty the limit is the shortest solution. Iteration stops on the relative
//! residual, with each equation scaled to a unit diagonal so that no column's units decide.
//!
//! A common word's column grows with the corpus, and the condition number with it, so the longest
//! columns are damped. The others are left alone: Jacobi's scaling of all of them slows real text.

use super::centered::{CenteredSparse, read_ahead};
use crate::error::Result;
use crate::runtime::checkpoint;
use crate::runtime::simd::*;

/// Past this relative residual, rounding would undo the progress on a singular system.
const FINEST_TOLERANCE: f64 = 1e-14;
/// A column is damped once its squared length is so many times that of a typical row.
/// How this and the next were set is not recorded.
const LONG_COLUMN: f64 = 5.0;
/// Damping leaves the row space, and a penalty below this share of a row would not pull it back.
const LEAST_PULL: f64 = 0.01;

/// When an iterative solver gives up or is satisfied.
#[derive(Clone, Copy)]
pub struct Stopping {
    pub tolerance: f64,
    /// Passes over the samples.
    pub max_iterations: usize,
}

/// How an iterative solver ended.
#[derive(Clone, Copy)]
pub struct Convergence {
    pub iterations: usize,
    pub converged: bool,
}

impl Convergence {
    /// A direct solve counts as one pass.
    pub const DIRECT: Self = Self { iterations: 1, converged: true };

    /// The worse of two.
    pub fn and(self, other: Self) -> Self {
        let iterations = self.iterations.max(other.iterations);
        Self { iterations, converged: self.converged && other.converged }
    }
}

/// Returns `W`, and the squared length of each column's residual.
pub fn solve(
    samples: &CenteredSparse,
    moments: Vec<Block>,
    penalty: f64,
    stopping: Stopping,
) -> Result<(Vec<Block>, Block, Convergence)> {
    let mut search = Krylov::new(samples, moments, penalty, damping(samples, penalty), stopping);
    while search.advance()? {}
    let squares = Block::total(search.residual.iter().map(|&residual| residual * residual));
    let convergence = search.convergence();
    let Krylov { mut weights, direction, step, .. } = search;
    weights.iter_mut().zip(direction).for_each(|(weights, last)| *weights = *weights + step * last);
    Ok((weights, squares, convergence))
}

/// The diagonal of the preconditioner's inverse.
fn damping(samples: &CenteredSparse, penalty: f64) -> Vec<f64> {
    let squares = &samples.summary.squares;
    let row = squares.sum() / samples.columns.dim().1 as f64;
    if penalty <= LEAST_PULL * row {
        return vec![1.0; squares.len()];
    }
    let long = LONG_COLUMN * row.max(penalty);
    squares.iter().map(|squares| (long / (squares + penalty)).min(1.0)).collect()
}

/// Returns `observe(W)`, a linear map, for each penalty, at about the cost of the smallest.
///
/// The residuals of all these systems are multiples of one another (Jegerlehner's shifted conjugate
/// gradients), so one search serves them all, and only their images need be kept.
pub fn observe_path(
    samples: &CenteredSparse,
    moments: Vec<Block>,
    penalties: &[f64],
    stopping: Stopping,
    observe: impl Fn(&[Block]) -> Vec<Block>,
) -> Result<(Vec<Vec<Block>>, Convergence)> {
    let smallest = penalties.iter().copied().fold(f64::INFINITY, f64::min);
    let undamped = vec![1.0; moments.len()];
    let mut search = Krylov::new(samples, moments, smallest, undamped, stopping);
    let mut residual = observe(&search.residual);
    let mut systems: Vec<_> =
        penalties.iter().map(|penalty| Shifted::new(penalty - smallest, residual.len())).collect();
    while search.advance()? {
        systems.iter_mut().for_each(|system| system.follow(&search, &residual));
        residual = observe(&search.residual);
    }
    Ok((systems.into_iter().map(|system| system.solution).collect(), search.convergence()))
}

struct Krylov<'a> {
    samples: &'a CenteredSparse<'a>,
    penalty: f64,
    max_iterations: usize,
    iterations: usize,
    residual: Vec<Block>,
    direction: Vec<Block>,
    fitted: Vec<Block>,
    /// `W`, but for the last step.
    weights: Vec<Block>,
    inverse_diagonal: Vec<f64>,
    damping: Vec<f64>,
    /// Of the residual: its squared length damped, now and a step ago; and scaled, with its goal.
    squares: Block,
    previous_squares: Block,
    scaled_squares: Block,
    goal: Block,
    /// Of the last iteration: `direction = damping residual + momentum direction`, and then
    /// `W += step direction`.
    momentum: Block,
    step: Block,
}

impl<'a> Krylov<'a> {
    fn new(
        samples: &'a CenteredSparse<'a>,
        moments: Vec<Block>,
        penalty: f64,
        damping: Vec<f64>,
        stopping: Stopping,
    ) -> Self {
        let (columns, rows) = samples.columns.dim();
        let diagonal = samples.summary.squares.iter().map(|squares| squares + penalty);
        let mut search = Self {
            samples,
            penalty,
            max_iterations: stopping.max_iterations,
            iterations: 0,
            residual: moments,
            direction: vec![Block::ZERO; columns],
            fitted: vec![Block::ZERO; rows],
            weights: vec![Block::ZERO; columns],
            inverse_diagonal: diagonal.map(|pivot| ratio(1.0, pivot)).collect(),
            damping,
            squares: Block::ZERO,
            previous_squares: Block::ZERO,
            scaled_squares: Block::ZERO,
            goal: Block::ZERO,
            momentum: Block::ZERO,
            step: Block::ZERO,
        };
        let squares = |factors: &[f64]| {
            Block::total(
                search
                    .residual
                    .iter()
                    .zip(factors)
                    .map(|(&r, &factor)| r * r * Block::splat(factor)),
            )
        };
        (search.squares, search.scaled_squares) =
            (squares(&search.damping), squares(&search.inverse_diagonal));
        let tolerance = stopping.tolerance.max(FINEST_TOLERANCE);
        search.goal = search.scaled_squares * Block::splat(tolerance * tolerance);
        search
    }

    fn is_done(&self, lane: usize) -> bool {
        self.scaled_squares[lane] <= self.goal[lane]
    }

    fn convergence(&self) -> Convergence {
        let converged = (0..LANES).all(|lane| self.is_done(lane));
        Convergence { iterations: self.iterations, converged }
    }

    /// Takes a step, unless it is time to stop. A lane that is done stands still.
    fn advance(&mut self) -> Result<bool> {
        checkpoint()?;
        if self.convergence().converged || self.iterations == self.max_iterations {
            return Ok(false);
        }
        self.iterations += 1;
        vectorized!(simd => self.take_step(simd));
        Ok(true)
    }

    /// The vectors are updated during the two passes over the samples, as they do not fit in cache.
    #[simd]
    fn take_step<S: Simd>(&mut self, simd: S) {
        let live = Block::from_fn(|lane| f64::from(!self.is_done(lane))) * self.squares;
        self.momentum = Block::from_fn(|lane| ratio(live[lane], self.previous_squares[lane]));
        let (momentum, step) = (self.momentum.load(simd), self.step.load(simd));
        let [mut length, mut squares, mut scaled_squares] = [f64x8::splat(simd, 0.0); 3];
        self.samples.combine(
            simd,
            #[inline(always)]
            |column| {
                read_ahead([&self.direction, &self.residual, &self.weights], column);
                let (last, weights) =
                    (self.direction[column].load(simd), &mut self.weights[column]);
                weights.store(last.mul_add(step, weights.load(simd)));
                let next =
                    last.mul_add(momentum, self.residual[column].load(simd) * self.damping[column]);
                self.direction[column].store(next);
                length = next.mul_add(next, length);
                next
            },
            &mut self.fitted,
        );
        let mut curvature = length * self.penalty;
        for fitted in &self.fitted {
            curvature = fitted.load(simd).mul_add(fitted.load(simd), curvature);
        }
        self.step = Block::from_fn(|lane| ratio(live[lane], curvature[lane]));

        let step = self.step.load(simd);
        self.samples.correlate(
            simd,
            &self.fitted,
            #[inline(always)]
            |column, image| {
                read_ahead([&self.direction, &self.residual], column);
                let change = self.direction[column].load(simd).mul_add(self.penalty, image);
                let residual = self.residual[column].load(simd) - step * change;
                self.residual[column].store(residual);
                squares = (residual * residual).mul_add(self.damping[column], squares);
                scaled_squares =
                    (residual * residual).mul_add(self.inverse_diagonal[column], scaled_squares);
            },
        );
        self.previous_squares = self.squares;
        self.squares.store(squares);
        self.scaled_squares.store(scaled_squares);
    }
}

/// A system whose penalty exceeds that of the search by `shift`, as seen through `observe`.
struct Shifted {
    shift: f64,
    solution: Vec<Block>,
    direction: Vec<Block>,
    /// Its residual over that of the search, and the factor by which that last fell.
    share: Block,
    fall: Block,
    previous_step: Block,
}

impl Shifted {
    fn new(shift: f64, rows: usize) -> Self {
        let (zeros, one) = (vec![Block::ZERO; rows], Block::splat(1.0));
        let (solution, direction) = (zeros.clone(), zeros);
        Self { shift, solution, direction, share: one, fall: one, previous_step: one }
    }

    /// Mirrors the step that `search` just took from the observed `residual`.
    fn follow(&mut self, search: &Krylov, residual: &[Block]) {
        if self.share.0.iter().all(|&share| share < f64::EPSILON) {
            return;
        }
        let momentum = search.momentum * self.fall * self.fall;
        self.fall = Block::from_fn(|lane| {
            let step = search.step[lane];
            let memory = ratio(step * search.momentum[lane], self.previous_step[lane]);
            1.0 / (1.0 + self.shift * step + memory * (1.0 - self.fall[lane]))
        });
        let step = search.step * self.fall;
        let states = self.solution.iter_mut().zip(&mut self.direction);
        for ((solution, direction), &residual) in states.zip(residual) {
            *direction = self.share * residual + momentum * *direction;
            *solution = *solution + step * *direction;
        }
        (self.share, self.previous_step) = (self.share * self.fall, search.step);
    }
}

#[inline(always)]
fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator > 0.0 { numerator / denominator } else { 0.0 }
}
