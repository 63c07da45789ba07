//! Non-negative least squares from the normal equations: minimise `x'G x - 2 m'x` over `x >= 0`.
//!
//! This is Lawson and Hanson's active-set method on a tableau `[G m]`. Sweeping a variable in or
//! out updates the solution for the free variables and the gradient for the others at once, so
//! nothing is factored twice, and a run of similar problems allocates nothing.

use super::termination::Termination;

/// A variable whose pivot falls to this share of its diagonal depends on the free ones.
const DEPENDENT: f64 = 1e-12;
/// A gradient below this share of the problem's size is rounding.
const ROUNDING: f64 = 1e-14;

/// A solver for problems of one order.
pub struct Nnls {
    /// `order` rows of `order + 1`.
    tableau: Vec<f64>,
    pivot_row: Vec<f64>,
    is_free: Vec<bool>,
    diagonal: Vec<f64>,
}

impl Nnls {
    pub fn new(order: usize) -> Self {
        Self {
            tableau: vec![0.0; order * (order + 1)],
            pivot_row: vec![0.0; order + 1],
            is_free: vec![false; order],
            diagonal: vec![0.0; order],
        }
    }

    /// Solves for the row-major `[G m]`, from the non-negative `solution` of a similar problem.
    pub fn solve(&mut self, equations: &[f64], solution: &mut [f64]) -> Termination {
        let order = solution.len();
        self.load(equations);
        let size = (0..order).map(|index| self.gain(index).abs()).fold(0.0, f64::max);
        for (index, value) in solution.iter_mut().enumerate() {
            if *value > 0.0 && self.is_independent(index) {
                self.sweep(index);
            } else {
                *value = 0.0;
            }
        }
        // Each round lowers the objective, so only rounding could use up this many.
        for _ in 0..=4 * order {
            self.descend(solution);
            let bound = (0..order).filter(|&at| !self.is_free[at] && self.is_independent(at));
            match bound.max_by(|&a, &b| self.gain(a).total_cmp(&self.gain(b))) {
                Some(best) if self.gain(best) > ROUNDING * size => self.sweep(best),
                _ => return Termination::Converged,
            }
        }
        Termination::Limit
    }

    /// Whether the `G` of these equations has no dependent variable.
    pub fn has_full_rank(&mut self, equations: &[f64]) -> bool {
        self.load(equations);
        (0..self.is_free.len())
            .all(|index| self.is_independent(index).then(|| self.sweep(index)).is_some())
    }

    fn load(&mut self, equations: &[f64]) {
        self.tableau.copy_from_slice(equations);
        self.is_free.fill(false);
        for index in 0..self.diagonal.len() {
            self.diagonal[index] = self.entry(index, index);
        }
    }

    /// The descent along a bound variable, whatever its unit.
    fn gain(&self, index: usize) -> f64 {
        self.entry(index, self.diagonal.len()) / self.diagonal[index].sqrt()
    }

    /// Moves to the free variables' optimum, binding each that reaches zero on the way.
    fn descend(&mut self, solution: &mut [f64]) {
        let order = solution.len();
        loop {
            let blocked = (0..order).filter(|&at| self.is_free[at] && self.entry(at, order) < 0.0);
            let share = |at: usize| (solution[at] / (solution[at] - self.entry(at, order)), at);
            let first = blocked.map(share).min_by(|a, b| a.0.total_cmp(&b.0));
            for index in (0..order).filter(|&at| self.is_free[at]) {
                let (from, to) = (solution[index], self.entry(index, order));
                solution[index] =
                    first.map_or(to, |(share, _)| from + share * (to - from)).max(0.0);
            }
            let Some((_, index)) = first else { return };
            solution[index] = 0.0;
            self.sweep(index);
        }
    }

    fn entry(&self, row: usize, column: usize) -> f64 {
        self.tableau[row * self.pivot_row.len() + column]
    }

    fn is_independent(&self, index: usize) -> bool {
        self.entry(index, index) > DEPENDENT * self.diagonal[index]
    }

    /// Frees a bound variable, or binds a free one: the operation is its own inverse.
    fn sweep(&mut self, index: usize) {
        let (width, inverse) = (self.pivot_row.len(), self.entry(index, index).recip());
        for (out, entry) in self.pivot_row.iter_mut().zip(&self.tableau[index * width..]) {
            *out = entry * inverse;
        }
        self.pivot_row[index] = inverse;
        for row in self.tableau.chunks_exact_mut(width) {
            let factor = std::mem::take(&mut row[index]);
            row.iter_mut().zip(&self.pivot_row).for_each(|(entry, pivot)| *entry -= factor * pivot);
        }
        self.tableau[index * width..][..width].copy_from_slice(&self.pivot_row);
        self.is_free[index] ^= true;
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, s};

    use super::*;
    use crate::linalg::dense::testing::random_matrix;

    #[test]
    fn solutions_meet_the_optimality_conditions_from_any_start() {
        for (order, start) in (1..25).flat_map(|order| [(order, 0.0), (order, 1.0)]) {
            let data = random_matrix(20, order + 1);
            let equations = data.slice(s![.., ..-1]).t().dot(&data);
            let mut solution = vec![start; order];
            let entries: Vec<f64> = equations.iter().copied().collect();
            assert_eq!(Nnls::new(order).solve(&entries, &mut solution), Termination::Converged);
            let solution = Array1::from(solution);
            let gradient = &equations.column(order) - equations.slice(s![.., ..-1]).dot(&solution);
            for (&value, &slope) in solution.iter().zip(&gradient) {
                assert!(value >= 0.0 && slope < 1e-8 && (value * slope).abs() < 1e-8);
            }
        }
    }
}
