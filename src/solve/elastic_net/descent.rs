//! Cyclic coordinate descent on a few columns, with Anderson's extrapolation.
//!
//! Once the signs have settled, a sweep is a fixed linear map. The combination of the last few
//! iterates that best cancels their steps then lies far nearer its fixed point than the last does.
//!
//! A fixed order is at its worst when one factor runs through all the columns, and a random order
//! then converges at once. So slow descents try that, and keep to it for as long as it is fast.

use ndarray::{Array1, Array2, s};

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::columns::Columns;
use crate::error::Result;
use crate::linalg::dense::{Cholesky, apply};
use crate::linalg::vector::squared_norm;
use crate::runtime::checkpoint;
use crate::runtime::simd::*;

/// Sweeps in a cycle, and cycles before the working set is renewed. They affect only the time.
const MEMORY: usize = 5;
const MAX_CYCLES: usize = 30;
const CYCLES_BEFORE_SHUFFLING: usize = 3;

#[derive(Clone, Copy)]
pub struct Penalty {
    /// Above zero.
    pub l1: f64,
    pub l2: f64,
}

pub struct WorkingSet<'a, C> {
    pub columns: &'a C,
    pub members: Vec<usize>,
    /// One per member.
    pub weights: Vec<f64>,
    pub penalty: Penalty,
}

impl<C: Columns> WorkingSet<'_, C> {
    /// Sweeps until no member violates its optimality condition by more than `accuracy`.
    ///
    /// If the last descent `stalled`, this one starts in random order.
    pub fn descend(&mut self, residual: &mut Vec<f64>, accuracy: f64, stalled: bool) -> Result<()> {
        let mut history = Array2::zeros((MEMORY + 1, self.members.len()));
        let mut order: Vec<_> = (0..self.members.len()).collect();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(accuracy.to_bits());
        let mut shuffled = stalled;
        for cycle in 0..MAX_CYCLES {
            history.row_mut(0).assign(&ndarray::aview1(&self.weights));
            let mut violations = [0.0; MEMORY];
            for (sweep, violation) in violations.iter_mut().enumerate() {
                checkpoint()?;
                if shuffled {
                    order.shuffle(&mut random);
                }
                *violation = vectorized!(simd => self.sweep(simd, &order, residual, sweep > 0));
                if *violation <= accuracy {
                    return Ok(());
                }
                history.row_mut(sweep + 1).assign(&ndarray::aview1(&self.weights));
            }
            if shuffled {
                shuffled = violations[MEMORY - 1] < 0.5 * violations[0];
                order.sort_unstable();
                continue;
            }
            if let Some(guess) = extrapolate(&history) {
                vectorized!(simd => self.accept_if_better(simd, guess, residual));
            }
            shuffled = cycle + 1 == CYCLES_BEFORE_SHUFFLING;
        }
        Ok(())
    }

    /// Minimises over each member in turn, and returns the worst violation that it met.
    #[simd]
    fn sweep<S: Simd>(
        &mut self,
        simd: S,
        order: &[usize],
        residual: &mut [f64],
        skip_zeros: bool,
    ) -> f64 {
        let Penalty { l1, l2 } = self.penalty;
        let (rows, mut worst) = (residual.len() as f64, 0.0);
        // The true residual is `residual + shift`, so that a sparse column's update stays sparse.
        let mut shift = 0.0;
        for &position in order {
            let (column, weight) = (self.members[position], &mut self.weights[position]);
            let (squares, mean) = (self.columns.squares()[column], self.columns.mean(column));
            if squares <= 0.0 || (skip_zeros && *weight == 0.0) {
                continue;
            }
            let correlation = self.columns.dot(simd, column, residual) + shift * mean * rows;
            let pull = correlation + squares * *weight;
            let updated = (pull - pull.clamp(-l1, l1)) / (squares + l2);
            let change = updated - *weight;
            if change != 0.0 {
                self.columns.add_to(simd, column, residual, -change);
                shift += change * mean;
                *weight = updated;
                worst = (change.abs() * (squares + l2)).max(worst);
            }
        }
        residual.iter_mut().for_each(|entry| *entry += shift);
        worst
    }

    #[simd]
    fn accept_if_better<S: Simd>(&mut self, simd: S, mut guess: Vec<f64>, residual: &mut Vec<f64>) {
        let (mut moved, mut shift) = (residual.clone(), 0.0);
        for ((&column, &weight), guess) in self.members.iter().zip(&self.weights).zip(&mut guess) {
            // The linear map holds only while no weight changes sign.
            if weight * *guess <= 0.0 {
                *guess = 0.0;
            }
            if weight != 0.0 {
                self.columns.add_to(simd, column, &mut moved, weight - *guess);
                shift += (*guess - weight) * self.columns.mean(column);
            }
        }
        moved.iter_mut().for_each(|entry| *entry += shift);
        if self.objective(&guess, &moved) < self.objective(&self.weights, residual) {
            (self.weights, *residual) = (guess, moved);
        }
    }

    fn objective(&self, weights: &[f64], residual: &[f64]) -> f64 {
        let absolute_sum: f64 = weights.iter().map(|weight| weight.abs()).sum();
        let squares = squared_norm(residual) + self.penalty.l2 * squared_norm(weights);
        squares / 2.0 + self.penalty.l1 * absolute_sum
    }
}

/// The affine combination of the iterates, one per row, whose steps come nearest to cancelling.
fn extrapolate(history: &Array2<f64>) -> Option<Vec<f64>> {
    let later = history.slice(s![1.., ..]);
    let steps = &later - &history.slice(s![..-1, ..]);
    let overlap = |(first, second)| steps.row(first).dot(&steps.row(second));
    let mut overlaps = Array2::from_shape_fn((MEMORY, MEMORY), overlap);
    overlaps.diag_mut().mapv_inplace(|squares: f64| squares * (1.0 + 1e-12));
    let shares = Cholesky::new(overlaps)?.solve_vector(Array1::ones(MEMORY).view());
    Some(apply(later.t(), (&shares / shares.sum()).view()).to_vec())
}
